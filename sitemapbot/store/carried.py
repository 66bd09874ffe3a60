"""Pages' digests, and the dates that come from outside the store: the previous sitemap's, and the user's own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from sitemapbot.page.claims import PUBLISHED
from sitemapbot.page.content import Block, editable
from sitemapbot.store.contents import load_contents
from sitemapbot.store.database import Database, batched

_AT_ONCE = 200
_PAGES = """
    SELECT v.url_id, p.content, p.content_reader, v.lastmod, v.lastmod_source, e.date, r.url_id IS NULL,
           COALESCE(r.digest, o.digest), r.digested, o.lastmod
    FROM verdicts v JOIN pages p ON p.url_id = v.url_id JOIN urls u ON u.id = v.url_id
    LEFT JOIN records r ON r.url_id = v.url_id LEFT JOIN previous o ON o.address = u.address
    LEFT JOIN evidence e ON e.url_id = v.url_id AND e.label = ? WHERE v.run = ? AND v.reason IS NULL"""
_LEFT = """
    SELECT o.digest FROM previous o WHERE NOT EXISTS (
        SELECT 1 FROM urls u JOIN verdicts v ON v.url_id = u.id WHERE u.address = o.address AND {0})
    UNION ALL SELECT r.digest FROM records r WHERE r.digest IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM verdicts v WHERE v.url_id = r.url_id AND {0})""".format("v.run = ? AND v.reason IS NULL")


class CarriedPage(NamedTuple):
    url_id: int
    content: int
    reader: int
    lastmod: str | None
    source: str
    published: str | None
    """Its date of publication."""
    has_no_record: bool
    digest: str | None
    """As the last sitemap had it."""
    digested: int | None
    """The content that the digest was last held against."""
    previous_lastmod: str | None


class Carried:
    def __init__(self, database: Database, run: int) -> None:
        self._database = database
        self._run = run

    def forget_previous(self) -> None:
        self._database.execute("DELETE FROM previous")

    def add_previous(self, entries: Sequence[tuple[str | None, str | None, str]]) -> int:
        self._database.execute_many("INSERT INTO previous VALUES (?, ?, ?) ON CONFLICT DO NOTHING", entries)
        return len(entries)

    def last_seen(self) -> str | None:
        """When the last published run began or, with no state, the latest date that it wrote."""
        started = self._database.value("SELECT MAX(started) FROM runs WHERE outcome = 'published'")
        date: str | None = started or self._database.value("SELECT MAX(lastmod) FROM previous")
        return date

    def pages(self) -> Iterator[CarriedPage]:
        return map(CarriedPage._make, self._database.rows(_PAGES, PUBLISHED, self._run))

    def sample(self, size: int) -> Iterator[list[Block]]:
        """Of all listed pages, fetched in this run or not, so that a failure alters no digest."""
        listed = "FROM verdicts v JOIN pages p ON p.url_id = v.url_id WHERE v.run = ? AND v.reason IS NULL"
        step = self._database.value(f"SELECT COUNT(*) {listed}", self._run) // size + 1
        rows = self._database.rows(f"SELECT p.content {listed} ORDER BY v.position", self._run)
        return map(editable, load_contents(self._database, [key for (key,) in islice(rows, 0, None, step)]).values())

    def with_blocks(self, pages: Iterable[CarriedPage]) -> Iterator[tuple[CarriedPage, list[Block]]]:
        for batch in batched(pages, _AT_ONCE):
            contents = load_contents(self._database, list({page.content for page in batch}))
            yield from ((page, editable(contents[page.content])) for page in batch)

    def digests_of_the_unlisted(self) -> Iterator[str]:
        return (digest for (digest,) in self._database.rows(_LEFT, self._run, self._run))

    def was_left_out(self, run: int, url_id: int) -> bool:
        sql = "SELECT 1 FROM verdicts WHERE run = ? AND url_id = ? AND reason <> 'not_found'"
        return bool(self._database.value(sql, run, url_id))

    def save_digests(self, digests: Iterable[tuple[str, int]]) -> None:
        sql = "UPDATE verdicts SET digest = ? WHERE run = ? AND url_id = ?"
        rows = ((digest, self._run, url_id) for digest, url_id in digests)
        for batch in batched(rows, _AT_ONCE):  # making them reads the store
            self._database.execute_many(sql, batch)

    def publish(self, *, all_were_checked: bool) -> None:
        """After the records."""
        listed = "FROM verdicts v WHERE v.run = ? AND v.url_id = records.url_id AND v.reason IS NULL"
        differs = f"EXISTS (SELECT 1 {listed} AND COALESCE(v.digest, '') <> COALESCE(records.digest, ''))"
        sql = f"UPDATE records SET digested = content, digest = (SELECT v.digest {listed}) WHERE {differs}"
        self._database.execute(sql, self._run, self._run)
        if all_were_checked:
            sql = f"UPDATE records SET digested = content WHERE digested <> content AND EXISTS (SELECT 1 {listed})"
            self._database.execute(sql, self._run)
        self.forget_previous()
