"""Outlines and templates, shared by digest so that an unchanged page's are stored once."""

from collections.abc import Iterable, Sequence, Set

from sitemapbot.page.digests import digest, pack, unpack
from sitemapbot.page.outline import Outline
from sitemapbot.store.database import Database


def key_of(outline: Outline) -> int:
    return digest(outline.blocks + outline.details)


def save_outlines(database: Database, outlines: Iterable[tuple[int, Outline]]) -> None:
    rows = ((key, *outline) for key, outline in outlines)
    database.execute_many("INSERT INTO contents VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows)


def load_outlines(database: Database, keys: Sequence[int]) -> dict[int, Outline]:
    rows = database.rows_in("SELECT digest, blocks, details FROM contents WHERE digest IN ({})", keys)
    return {key: Outline(blocks, details or b"") for key, blocks, details in rows}


def save_template(database: Database, template: Set[int]) -> int:
    outline = Outline(pack(sorted(template)), b"")
    save_outlines(database, [(key := key_of(outline), outline)])
    return key


def load_template(database: Database, key: int | None) -> frozenset[int]:
    return frozenset(unpack(database.value("SELECT blocks FROM contents WHERE digest = ?", key) or b""))
