"""Packed blocks, of pages and of templates, stored once under their digest."""

from collections.abc import Iterable, Set

from sitemapbot.rules.digests import digest, pack, unpack
from sitemapbot.store.database import Database


def save_contents(database: Database, contents: Iterable[bytes]) -> list[int]:
    rows = [(digest(blocks), blocks) for blocks in contents]
    database.execute_many("INSERT INTO contents VALUES (?, ?) ON CONFLICT DO NOTHING", rows)
    return [key for key, _ in rows]


def load_content(database: Database, key: int | None) -> bytes:
    return database.value("SELECT blocks FROM contents WHERE digest = ?", key) or b""


def save_template(database: Database, template: Set[int]) -> int:
    return save_contents(database, [pack(sorted(template))])[0]


def load_template(database: Database, key: int | None) -> frozenset[int]:
    return frozenset(unpack(load_content(database, key)))
