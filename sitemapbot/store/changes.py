"""How the sitemaps of two runs differ, and the record of that for each published run."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from sitemapbot.store.database import Database

Kind = Literal["added", "changed", "removed"]

# Sorted by an expression, or the whole site would be read in the order of the index of addresses.
_DIFFERENCES = """
    SELECT u.id, u.address, o.url_id IS NOT NULL, o.reason, o.parent, o.from_sitemap,
           n.url_id IS NOT NULL, n.reason, n.detail, n.lastmod, n.lastmod_source
    FROM urls u
    LEFT JOIN verdicts o ON o.run = ? AND o.url_id = u.id
    LEFT JOIN verdicts n ON n.run = ? AND n.url_id = u.id
    WHERE (o.url_id IS NOT NULL AND o.reason IS NULL) <> (n.url_id IS NOT NULL AND n.reason IS NULL)
       OR (n.reason IS NULL AND n.lastmod <> COALESCE(o.lastmod, ''))
    ORDER BY u.address || ''"""
_CHANGES = "SELECT u.id, u.address, c.run, c.kind, c.reason, c.detail FROM changes c JOIN urls u ON u.id = c.url_id"


class OldAndNew(NamedTuple):
    """A URL that only one of two runs lists, or whose date has moved: its old verdict, then its new one."""

    url_id: int
    address: str
    was_met: bool
    old_reason: str | None
    old_parent: int | None
    was_from_sitemap: int | None
    is_met: bool
    reason: str | None
    detail: str | None
    lastmod: str | None
    lastmod_source: str | None


class StoredChange(NamedTuple):
    url_id: int
    address: str
    run: int
    kind: Kind
    reason: str | None
    """What now keeps a removed page out, unless it only lacks a link."""
    detail: str


class Changes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def differences(self, old_run: int, new_run: int) -> Iterator[OldAndNew]:
        return map(OldAndNew._make, self._database.rows(_DIFFERENCES, old_run, new_run))

    def save(self, changes: Iterable[StoredChange]) -> None:
        rows = ((change.url_id, *change[2:]) for change in changes)
        self._database.execute_many("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", rows)

    def of_address(self, address: str) -> list[StoredChange]:
        rows = self._database.few_rows(f"{_CHANGES} WHERE u.address = ? ORDER BY c.run", address)
        return list(map(StoredChange._make, rows))

    def after(self, run: int) -> Iterator[StoredChange]:
        """By address, and the oldest first."""
        sql = f"{_CHANGES} WHERE c.run > ? ORDER BY u.address || '', c.run"
        return map(StoredChange._make, self._database.rows(sql, run))

    def still_out(self, first_run: int) -> Iterator[StoredChange]:
        """The removals with a reason, from that run on, of pages that have not come back. By address."""
        sql = f"""{_CHANGES} WHERE c.run >= ? AND c.reason IS NOT NULL
                  AND c.run = (SELECT MAX(run) FROM changes WHERE url_id = c.url_id) ORDER BY u.address || ''"""
        return map(StoredChange._make, self._database.rows(sql, first_run))
