"""What a run publishes: its listed pages, their parts, faults found in writing, and URLs for IndexNow."""

import json
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from sitemapbot.page.extras import Extras
from sitemapbot.store.database import Database

_KEEP_UNSENT_FOR_RUNS = 100
_FROM = "FROM verdicts v JOIN urls u ON u.id = v.url_id {} WHERE v.run = ? AND v.reason IS NULL"
_PAGES = "LEFT JOIN pages p ON p.url_id = COALESCE(v.listed_for, v.url_id)"

# Listed in the first run and not, with that date, in the second.
_DIFFERS = """
    INSERT INTO unsent SELECT u.address, ? FROM verdicts v JOIN urls u ON u.id = v.url_id
    WHERE v.run = ? AND v.reason IS NULL AND NOT EXISTS (
        SELECT 1 FROM verdicts w WHERE w.run = ? AND w.url_id = v.url_id AND w.reason IS NULL
        AND COALESCE(w.lastmod, '') = COALESCE(v.lastmod, ''))
    ON CONFLICT (address) DO UPDATE SET run = excluded.run"""


class ListedPage(NamedTuple):
    id: int
    address: str
    lastmod: str | None
    part: int | None
    title: str
    extras_json: str | None
    digest: str | None = None

    @property
    def extras(self) -> Extras:
        extras: Extras = json.loads(self.extras_json) if self.extras_json else {}
        return extras


class Part(NamedTuple):
    digest: int
    lastmod: str | None
    section: str
    folder: str


class Listed:
    def __init__(self, database: Database, run: int, *, with_details: bool) -> None:
        """Titles and extras are in the largest table, so they are read only `with_details`."""
        details, join = ("COALESCE(p.title, ''), p.extras", _PAGES) if with_details else ("'', NULL", "")
        self._details = f"{details}, v.digest {_FROM.format(join)}"
        self._database = database
        self._run = run

    def pages(
        self, order: Literal["u.address", "v.part, u.address", "v.position, u.address"] = "u.address"
    ) -> Iterator[ListedPage]:
        sql = f"SELECT u.id, u.address, v.lastmod, v.part, {self._details} ORDER BY {order}"
        return map(ListedPage._make, self._database.rows(sql, self._run))

    def addresses(self) -> Iterator[str]:
        return (address for (address,) in self._database.rows(f"SELECT u.address {_FROM.format('')}", self._run))

    def extras_of(self, address: str) -> Extras | None:
        """None if the address is not listed."""
        for _, extras, _ in self._database.few_rows(f"SELECT {self._details} AND u.address = ?", self._run, address):
            return ListedPage(0, address, None, None, "", extras).extras
        return None

    def content_of(self, page: ListedPage) -> bytes:
        join = f"{_PAGES} LEFT JOIN contents c ON c.digest = p.content"
        return self._database.value(f"SELECT c.details {_FROM.format(join)} AND u.id = ?", self._run, page.id) or b""

    def move_to_parts(self, parts: Iterable[tuple[int, int]]) -> None:
        part_of = array("I", bytes(4 * (1 + self._database.value("SELECT MAX(id) FROM urls"))))
        for url_id, part in parts:
            part_of[url_id] = part
        # In the table's own order, which is several times as fast on a large site.
        self._database.execute_many(
            "UPDATE verdicts SET part = ? WHERE run = ? AND url_id = ?",
            ((part, self._run, url_id) for url_id, part in enumerate(part_of) if part),
        )

    def newest_by_part(self) -> dict[int, str | None]:
        sql = "SELECT part, MAX(lastmod) FROM verdicts WHERE run = ? AND reason IS NULL GROUP BY part"
        return dict(self._database.rows(sql, self._run))

    def published_parts(self, urls_per_file: int) -> dict[int, Part]:
        """None, if they were laid out for another size."""
        sql = "SELECT number, digest, lastmod, section, folder FROM parts WHERE urls_per_file = ?"
        return {number: Part(*part) for number, *part in self._database.rows(sql, urls_per_file)}

    def published_folders(self) -> dict[str, str]:
        return dict(self._database.few_rows("SELECT DISTINCT section, folder FROM parts WHERE folder <> ''"))

    def publish_parts(self, parts: Mapping[int, Part], urls_per_file: int) -> None:
        self._database.execute("DELETE FROM parts")
        rows = ((number, urls_per_file, *part) for number, part in parts.items())
        self._database.execute_many("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?)", rows)

    def save_faults(self, faults: Iterable[tuple[int, str, str]]) -> None:
        """Only the latest run's are kept."""
        self._database.execute("DELETE FROM markup_faults")
        rows = ((self._run, *fault) for fault in faults)
        self._database.execute_many("INSERT INTO markup_faults VALUES (?, ?, ?, ?)", rows)


class Unsent:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_changes(self, run: int, since: int, *, with_removed: bool) -> None:
        self._database.execute("DELETE FROM unsent WHERE run <= ?", run - _KEEP_UNSENT_FOR_RUNS)
        self._database.execute(_DIFFERS, run, run, since)
        if with_removed:
            self._database.execute(_DIFFERS, run, since, run)

    def count(self) -> int:
        return int(self._database.value("SELECT COUNT(*) FROM unsent"))

    def first(self, count: int, *, below: str) -> list[str]:
        sql = f"SELECT address FROM unsent WHERE SUBSTR(address, 1, {len(below)}) = ? ORDER BY address LIMIT ?"
        return [row[0] for row in self._database.rows(sql, below, count)]

    def mark_sent(self, addresses: Sequence[str]) -> None:
        self._database.execute_many("DELETE FROM unsent WHERE address = ?", zip(addresses))
        self._database.commit()
