"""For one run, every URL that it saw: listed, or why not."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from sitemapbot.judge.listing import Decision, Entry
from sitemapbot.page.digests import unpack
from sitemapbot.reasons import Reason
from sitemapbot.store.database import Database


class Verdict(NamedTuple):
    url_id: int
    position: int
    depth: int
    parent: int | None
    reason: Reason | None
    detail: str = ""
    related: int | None = None
    fault: Reason | None = None
    from_sitemap: bool = False


class Example(NamedTuple):
    """One of several URLs that share a verdict."""

    urls: int
    address: str
    detail: str
    related: str | None


_CONTESTED = """
    WITH fetched AS (
        SELECT v.url_id, v.reason, p.target, p.fingerprint
        FROM verdicts v JOIN pages p ON p.url_id = v.url_id
        WHERE v.run = ? AND (v.reason IS NULL OR v.reason = 'redirect'))
    SELECT url_id FROM fetched WHERE reason IS NOT NULL OR target <> url_id
    UNION SELECT target FROM fetched WHERE target <> url_id
    UNION SELECT url_id FROM fetched WHERE fingerprint IN (
        SELECT fingerprint FROM fetched GROUP BY fingerprint HAVING COUNT(*) > 1)"""
_ALL = 2**61
_MOST_STEPS = 5
_WITH_ADDRESS = "FROM verdicts v JOIN urls u ON u.id = v.url_id WHERE v.run = ?"


class Verdicts:
    def __init__(self, database: Database, run: int) -> None:
        self._database = database
        self._run = run

    def save(self, verdicts: Iterable[Verdict]) -> None:
        self._insert(verdicts, "UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in Verdict._fields[1:]))

    def add_missing(self, verdicts: Iterable[Verdict]) -> None:
        self._insert(verdicts, "NOTHING")

    def _insert(self, verdicts: Iterable[Verdict], on_conflict: str) -> None:
        columns = Verdict._fields
        self._database.execute_many(
            f"""INSERT INTO verdicts (run, {", ".join(columns)}) VALUES (?{", ?" * len(columns)})
                ON CONFLICT (run, url_id) DO {on_conflict}""",
            ((self._run, *verdict[:-1], int(verdict.from_sitemap)) for verdict in verdicts),
        )

    def contested(self, also: Collection[int]) -> dict[int, Entry]:
        """The URLs whose listing may depend on another's."""
        ids = sorted({url_id for (url_id,) in self._database.rows(_CONTESTED, self._run)}.union(also))
        rows = self._database.rows_in(
            """SELECT v.url_id, u.address, v.depth, v.position, v.reason, p.target, p.fingerprint, p.alternates
               FROM verdicts v JOIN urls u ON u.id = v.url_id LEFT JOIN pages p ON p.url_id = v.url_id
               WHERE v.run = ? AND v.url_id IN ({})""",
            ids,
            self._run,
        )
        return {
            url_id: Entry(url_id, address, depth, at, why and Reason(why), target, content, unpack(others or b""))
            for url_id, address, depth, at, why, target, content, others in rows
        }

    def apply(self, decisions: Mapping[int, Decision]) -> None:
        self._database.execute_many(
            "UPDATE verdicts SET reason = ?, related = ?, detail = ? WHERE run = ? AND url_id = ?",
            ((r.reason, r.related, r.detail, self._run, url_id) for url_id, r in decisions.items()),
        )

    def name_private(self, reader: int) -> None:
        """The URLs that refuse a stranger or send one to a login page, and failing ones last read with the login."""
        closed = "SELECT url_id FROM verdicts WHERE run = ? AND reason IN ('login', 'unauthorized', 'forbidden')"
        self._database.execute(
            f"""UPDATE verdicts SET reason = ?, related = NULL, fault = NULL WHERE run = ? AND (
                    reason IN ('unauthorized', 'forbidden') OR (reason = 'redirect' AND related IN ({closed}))
                    OR (fault IS NOT NULL AND url_id IN (SELECT url_id FROM pages WHERE facts_reader <> ?)))""",
            *(Reason.PRIVATE, self._run, self._run, reader),
        )

    def keep_shallowest(self, count: int) -> None:
        self._database.execute(
            """UPDATE verdicts SET reason = ?, detail = '', related = NULL
               WHERE run = ? AND url_id IN (
                   SELECT url_id FROM verdicts WHERE run = ? AND reason IS NULL ORDER BY position LIMIT ? OFFSET ?)""",
            *(Reason.MAX_PAGES, self._run, self._run, _ALL, min(count, _ALL)),
        )

    def reasons_of(self, ids: Sequence[int]) -> dict[int, Reason | None]:
        sql = "SELECT url_id, reason FROM verdicts WHERE run = ? AND url_id IN ({})"
        return {url_id: why and Reason(why) for url_id, why in self._database.rows_in(sql, ids, self._run)}

    def with_reason(self, reason: Reason) -> Iterator[tuple[int, str]]:
        return self._database.rows(f"SELECT u.id, u.address {_WITH_ADDRESS} AND v.reason = ?", self._run, reason)

    def ids_having(self, reasons: Sequence[Reason]) -> Sequence[int]:
        sql = f"SELECT url_id FROM verdicts WHERE run = ? AND reason IN ({', '.join('?' * len(reasons))})"
        return array("I", (url_id for (url_id,) in self._database.rows(sql, self._run, *reasons)))

    def of(self, ids: Sequence[int]) -> list[tuple[str, Verdict]]:
        """For URLs that are not listed. Each comes with its address."""
        columns = ", ".join(f"v.{name}" for name in Verdict._fields)
        sql = f"SELECT u.address, {columns} {_WITH_ADDRESS} AND v.url_id IN ({{}})"
        rows = ((address, Verdict(*row)) for address, *row in self._database.rows_in(sql, ids, self._run))
        return [(address, verdict._replace(reason=Reason(verdict.reason or ""))) for address, verdict in rows]

    def on_the_site(self) -> Iterator[str]:
        """The addresses that the run has met there, less traps, and queries that were left out."""
        sql = f"SELECT u.address, v.reason {_WITH_ADDRESS} AND COALESCE(v.reason, '') NOT IN (?, ?)"
        rows = self._database.rows(sql, self._run, Reason.OFFSITE, Reason.TRAP)
        return (address for address, reason in rows if not (reason and "?" in address))

    def listed(self) -> Iterator[str]:
        return (
            address
            for (address,) in self._database.rows(f"SELECT u.address {_WITH_ADDRESS} AND v.reason IS NULL", self._run)
        )

    def listed_with_shape(self, shape: int) -> list[tuple[int, str, int | None]]:
        """Each with its fingerprint."""
        sql = """SELECT u.id, u.address, p.fingerprint FROM pages p JOIN urls u ON u.id = p.url_id
                 JOIN verdicts v ON v.url_id = p.url_id AND v.run = ? WHERE p.shape = ? AND v.reason IS NULL"""
        return self._database.few_rows(sql, self._run, shape)

    def stand_in_for(self, url_id: int) -> str | None:
        """The listed page that it is, redirects to, or was fetched and found to be a duplicate of."""
        is_fetched = "EXISTS (SELECT 1 FROM pages p WHERE p.url_id = v.url_id)"
        sql = f"SELECT u.address, v.reason, v.related {_WITH_ADDRESS} AND v.url_id = ? AND {is_fetched}"
        for _ in range(_MOST_STEPS):
            rows = self._database.few_rows(sql, self._run, url_id)
            if not rows or rows[0][1] not in (None, Reason.REDIRECT, Reason.DUPLICATE, Reason.CANONICAL):
                break
            address, reason, url_id = rows[0]
            if reason is None:
                return str(address)
        return None

    def reached_through(self, ids: Iterable[int]) -> set[int]:
        """These URLs, and those that the run found by way of them."""
        reached, sql = set(ids), "SELECT url_id, parent FROM verdicts WHERE run = ? ORDER BY depth, position"
        for url_id, parent in self._database.rows(sql, self._run) if reached else ():
            if parent in reached:
                reached.add(url_id)
        return reached

    def has_any(self, reasons: Sequence[Reason]) -> bool:
        sql = f"SELECT 1 FROM verdicts WHERE run = ? AND reason IN ({', '.join('?' * len(reasons))}) LIMIT 1"
        return bool(self._database.value(sql, self._run, *reasons))

    def count_dated(self) -> dict[str, int]:
        """By where the date is from, the commonest first."""
        sql = """SELECT lastmod_source, COUNT(*) FROM verdicts WHERE run = ? AND lastmod IS NOT NULL
                 GROUP BY lastmod_source ORDER BY 2 DESC, 1"""
        return dict(self._database.few_rows(sql, self._run))

    def by_reason(self) -> dict[Reason | None, Example]:
        return {Reason(why) if why else None: example for why, example in self._examples("v.reason", "TRUE")}

    def canonical_faults(self) -> dict[str | None, Example]:
        return dict(self._examples("v.detail", "v.reason IS NULL AND v.related IS NOT NULL"))

    def kept_despite_failures(self) -> dict[str | None, Example]:
        return dict(self._examples("v.fault", "v.reason IS NULL AND v.fault IS NOT NULL"))

    @cached_property
    def _marks_in_use(self) -> list[int]:
        return [marks for (marks,) in self._database.rows("SELECT DISTINCT marks FROM pages")]

    def listed_with_mark(self, mark: int) -> Example | None:
        """For when the walk is over."""
        if not any(marks & mark for marks in self._marks_in_use):
            return None
        marked = f"EXISTS (SELECT 1 FROM pages p WHERE p.url_id = v.url_id AND p.marks & {mark:d} <> 0)"
        return dict(self._examples("v.reason", f"v.reason IS NULL AND {marked}")).get(None)

    def _examples(self, group: str, condition: str) -> Iterator[tuple[str | None, Example]]:
        """For each group, its size and its first URL in the walk."""
        # One number carries both, so that MIN picks a row without a second pass.
        sql = f"""
            SELECT g.name, g.urls, u.address, v.detail, r.address FROM (
                SELECT {group} AS name, COUNT(*) AS urls, MIN(v.position * 4294967296 + v.url_id) AS first
                FROM verdicts v WHERE v.run = ? AND {condition} GROUP BY {group}) g
            JOIN verdicts v ON v.run = ? AND v.url_id = g.first % 4294967296
            JOIN urls u ON u.id = v.url_id
            LEFT JOIN urls r ON r.id = v.related
            ORDER BY g.urls DESC, g.name"""
        for name, *example in self._database.rows(sql, self._run, self._run):
            yield name, Example(*example)
