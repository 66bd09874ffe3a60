"""Contents and templates, shared by digest so that an unchanged page's are stored once."""

from collections.abc import Iterable, Sequence, Set

from sitemapbot.page.digests import digest, pack, unpack
from sitemapbot.store.database import Database

_SAVE = "INSERT INTO contents VALUES (?, ?, ?) ON CONFLICT DO NOTHING"


def save_contents(database: Database, contents: Iterable[tuple[int, bytes]]) -> None:
    database.execute_many(_SAVE, ((key, b"", content) for key, content in contents))


def load_contents(database: Database, keys: Sequence[int]) -> dict[int, bytes]:
    rows = database.rows_in("SELECT digest, details FROM contents WHERE digest IN ({})", keys)
    return {key: content or b"" for key, content in rows}


def save_template(database: Database, template: Set[int]) -> int:
    database.execute(_SAVE, key := digest(checksums := pack(sorted(template))), checksums, b"")
    return key


def load_template(database: Database, key: int | None) -> frozenset[int]:
    return frozenset(unpack(database.value("SELECT blocks FROM contents WHERE digest = ?", key) or b""))
