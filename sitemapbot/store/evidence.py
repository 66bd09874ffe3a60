"""Each source's date for each page, and the pages' links to feeds and to the API."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from sitemapbot.page.claims import RANKS, SOURCES
from sitemapbot.page.facts import Page
from sitemapbot.store.database import Database
from sitemapbot.store.seeds import is_the_unmarked_sitemap


class Standing(StrEnum):
    WON = "won"
    OUTRANKED = "outranked"
    STAMP = "stamp"
    NOT_CREDIBLE = "not credible"
    NOT_WANTED = "not wanted"


class Evidence(NamedTuple):
    source: str
    label: str
    date: str
    standing: str
    credible: int = 1


_COLUMNS = ", ".join(f"e.{name}" for name in Evidence._fields)
_LISTED = "v.run = ? AND v.reason IS NULL"
_OF_LISTED = f"FROM verdicts v JOIN evidence e ON e.url_id = v.url_id WHERE {_LISTED}"
_WITH_RECORD = "verdicts v JOIN pages p ON p.url_id = v.url_id LEFT JOIN records r ON r.url_id = v.url_id"
_IS_NEW = "(r.url_id IS NULL OR r.content <> p.content OR r.content_reader <> p.content_reader)"
_FROM_THE_ANSWER = "source IN ('page', 'header', 'selector', 'published')"
_DELETE = "DELETE FROM evidence WHERE url_id = ? AND label = ?"
_SAVE = """
    INSERT INTO evidence (url_id, source, label, date, standing, credible) VALUES (?, ?, ?, ?, '', ?)
    ON CONFLICT (url_id, label) DO UPDATE SET date = excluded.date, standing = '', credible = excluded.credible
    WHERE evidence.date <> excluded.date OR evidence.credible <> excluded.credible"""


def save_evidence(database: Database, pages: Mapping[int, Page[str]], ids: Mapping[str, int]) -> None:
    """Replaces what these pages' earlier answers gave."""
    claims = {(url_id, claim.label): claim for url_id, page in pages.items() for claim in page.claims}
    sql = f"SELECT url_id, label FROM evidence WHERE {_FROM_THE_ANSWER} AND url_id IN ({{}})"
    database.execute_many(_DELETE, set(database.rows_in(sql, list(pages))).difference(claims))
    database.execute_many(
        _SAVE, ((url_id, SOURCES[c.label], c.label, c.date, int(c.credible)) for (url_id, _), c in claims.items())
    )
    links = {(url_id, ids[link.address], link.post) for url_id, page in pages.items() for link in page.date_links}
    stored = set(database.rows_in("SELECT url_id, target, post FROM date_links WHERE url_id IN ({})", list(pages)))
    database.execute_many("DELETE FROM date_links WHERE url_id = ? AND target = ? AND post = ?", stored - links)
    database.execute_many("INSERT INTO date_links VALUES (?, ?, ?)", links - stored)


def load_evidence(database: Database, url_id: int) -> list[Evidence]:
    """The most trusted first."""
    rows = database.few_rows(f"SELECT {_COLUMNS} FROM evidence e WHERE url_id = ?", url_id)
    return sorted(map(Evidence._make, rows), key=lambda evidence: RANKS[evidence.label])


class ListedEvidence:
    """Of one run's listed pages."""

    def __init__(self, database: Database, run: int) -> None:
        self._database = database
        self._run = run

    def pages_by_date(self) -> dict[str, dict[str, int]]:
        """For each label."""
        counts: defaultdict[str, dict[str, int]] = defaultdict(dict)
        sql = f"SELECT e.label, e.date, COUNT(*) {_OF_LISTED} AND e.credible = 1 GROUP BY e.label, e.date"
        for label, date, pages in self._database.rows(sql, self._run):
            counts[label][date] = pages
        return counts

    def dates_from(self, label: str) -> Iterator[tuple[int, str, str]]:
        """Id, address and date."""
        sql = f"SELECT v.url_id, (SELECT address FROM urls WHERE id = v.url_id), e.date {_OF_LISTED} AND e.label = ?"
        return self._database.rows(sql, self._run, label)

    def by_page(self) -> Iterator[tuple[int, list[Evidence]]]:
        rows = self._database.rows(f"SELECT v.url_id, {_COLUMNS} {_OF_LISTED} ORDER BY v.url_id", self._run)
        for url_id, group in groupby(rows, itemgetter(0)):
            yield url_id, [Evidence._make(row[1:]) for row in group]

    def set_standings(self, standing: Standing, label: str, ids: Iterable[int]) -> None:
        sql = "UPDATE evidence SET standing = ? WHERE url_id = ? AND label = ?"
        self._database.execute_many(sql, ((standing.value, url_id, label) for url_id in ids))

    def forget_outdated(self) -> None:
        """What other files said of a page before it changed."""
        self._database.execute(
            f"""DELETE FROM evidence WHERE NOT {_FROM_THE_ANSWER} AND standing <> ? AND EXISTS (
                    SELECT 1 FROM pages p JOIN records r ON r.url_id = p.url_id
                    WHERE p.url_id = evidence.url_id AND r.content <> p.content)""",
            Standing.STAMP,
        )

    def to_be_dated(self) -> Iterator[tuple[int, bool, str | None]]:
        """The pages whose date could be set now: id, whether it is new or changed, and the label that leads."""
        return self._database.rows(
            f"""SELECT v.url_id, {_IS_NEW}, e.label FROM {_WITH_RECORD}
                LEFT JOIN evidence e ON e.url_id = v.url_id AND e.standing = ?
                WHERE {_LISTED} AND ({_IS_NEW} OR r.lastmod IS NULL)""",
            Standing.WON,
            self._run,
        )

    def listed(self) -> Iterator[int]:
        return (row[0] for row in self._database.rows(f"SELECT v.url_id FROM verdicts v WHERE {_LISTED}", self._run))

    def has(self, label: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM evidence WHERE label = ? LIMIT 1", label))

    def last_read(self, ids: Sequence[int], label: str) -> Iterator[tuple[int, str, str | None, str | None]]:
        """Id, when its body was last read, when this version first was, and the date that this source gave."""
        sql = """SELECT p.url_id, p.observed, r.since, e.date FROM pages p LEFT JOIN records r ON r.url_id = p.url_id
                 LEFT JOIN evidence e ON e.url_id = p.url_id AND e.label = ? WHERE p.url_id IN ({})"""
        return self._database.rows_in(sql, ids, label)

    def count_fetched(self) -> int:
        return int(self._database.value("SELECT COUNT(*) FROM pages WHERE run = ?", self._run))

    def feeds(self, most: int) -> list[str]:
        """Those that most pages link to."""
        sql = f"""SELECT u.address FROM verdicts v JOIN date_links d ON d.url_id = v.url_id
                  JOIN urls u ON u.id = d.target WHERE {_LISTED} AND d.post = 0
                  GROUP BY u.address ORDER BY COUNT(*) DESC, MIN(v.position), u.address LIMIT ?"""
        return [address for (address,) in self._database.few_rows(sql, self._run, most)]

    def posts(self) -> Iterator[tuple[int, str, int]]:
        """A page's id, its list in the API, and its id there."""
        sql = f"""SELECT v.url_id, u.address, d.post FROM verdicts v JOIN date_links d ON d.url_id = v.url_id
                  JOIN urls u ON u.id = d.target WHERE {_LISTED} AND d.post > 0 ORDER BY v.position"""
        return self._database.rows(sql, self._run)

    def dates_of_seeds(self) -> Iterator[tuple[int, str]]:
        """As the site's sitemap gave them before the walk."""
        return self._database.rows(
            """SELECT u.id, s.lastmod FROM seeds s JOIN urls u ON u.address = s.address
               JOIN pages p ON p.url_id = u.id WHERE s.lastmod <> ''"""
        )

    def is_our_unmarked_sitemap(self, entries: Sequence[tuple[str, str]]) -> bool:
        return is_the_unmarked_sitemap(self._database, entries)

    def ids_of(self, addresses: Sequence[str]) -> dict[str, int]:
        sql = """SELECT u.address, u.id FROM urls u JOIN pages p ON p.url_id = u.id WHERE u.address IN ({})"""
        return dict(self._database.rows_in(sql, addresses))

    def save(self, label: str, dates: Mapping[int, str], not_credible: Container[int] = ()) -> None:
        rows = (
            (url_id, SOURCES[label], label, date, int(url_id not in not_credible)) for url_id, date in dates.items()
        )
        self._database.execute_many(_SAVE, rows)
