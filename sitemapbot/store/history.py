"""Reads the verdicts of past runs. It takes no lock, so it works during a crawl."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from sitemapbot.errors import Code, SitemapError, use
from sitemapbot.options import Options
from sitemapbot.page.digests import unpack
from sitemapbot.store.changes import Changes
from sitemapbot.store.database import Database
from sitemapbot.store.evidence import Evidence, load_evidence
from sitemapbot.store.families import Learnt, load_families
from sitemapbot.store.log import Log, Logged
from sitemapbot.store.noise import Noise, load_noise
from sitemapbot.store.runs import Outcome
from sitemapbot.store.store import State, site_name
from sitemapbot.urls.addresses import Site, bare_host, origin_of
from sitemapbot.urls.robots_txt import Patterns, Robots
from sitemapbot.urls.scope import Scope

_LINES = """
    SELECT u.id, u.address, v.reason, v.detail, v.depth, v.parent, v.related, v.fault, v.from_sitemap,
           v.lastmod, v.lastmod_source, COALESCE(p.title, ''), COALESCE(p.marks, 0), p.target
    FROM verdicts v JOIN urls u ON u.id = v.url_id LEFT JOIN pages p ON p.url_id = v.url_id WHERE v.run = ?"""


class Line(NamedTuple):
    """One URL's verdict in one run."""

    id: int
    address: str
    reason: str | None
    detail: str
    depth: int
    parent: int | None
    related: int | None
    fault: str | None
    from_sitemap: int
    lastmod: str | None
    lastmod_source: str | None
    title: str
    marks: int
    target: int | None
    """Its own canonical or redirect, where `related` may be the end of a chain."""


@dataclass(frozen=True)
class PastRun:
    id: int
    started: str
    outcome: str
    origin: str
    public_origin: str
    summary: dict[str, Any]
    rules: dict[str, Any]


class History:
    """Of a store with at least one run that has ended."""

    def __init__(self, database: Database, runs: list[PastRun]) -> None:
        self._database = database
        self.runs = runs
        self.latest = runs[-1]
        self.options: dict[str, Any] = self.latest.rules["options"]
        parameters = self.options["drop_params"], self.options.get("keep_params", ())
        self.site = Site(self.latest.origin, self.latest.public_origin, *parameters)
        self.previous = next((run for run in reversed(runs[:-1]) if run.outcome == Outcome.PUBLISHED), None)
        """The last run before the latest that published."""
        self.changes = Changes(database)
        crawled: Sequence[str] = self.latest.rules.get("folder") or ("", "")
        self.folder, self.folder_url = crawled
        """The folder that the latest run crawled, and where that is served. Empty if it crawled a site."""

    @cached_property
    def robots(self) -> Robots:
        return Robots(self.latest.rules["robots"])

    def scope(self) -> Scope:
        """As the latest run had it."""
        return Scope(self.site, self.robots, Options.model_validate({"url": self.site.origin, **self.options}))

    def log(self) -> list[Logged]:
        """Every recorded run, the oldest first. The last may be later than `latest`, and have no verdicts."""
        return Log(self._database).entries()

    def lines(self, run: PastRun) -> Iterator[Line]:
        return map(Line._make, self._database.rows(f"{_LINES} ORDER BY u.address", run.id))

    def line(self, url_id: int | None, run: PastRun | None = None) -> Line | None:
        rows = self._database.few_rows(f"{_LINES} AND u.id = ?", (run or self.latest).id, url_id)
        return Line._make(rows[0]) if rows else None

    def id_of(self, address: str) -> int | None:
        url_id: int | None = self._database.value("SELECT id FROM urls WHERE address = ?", address)
        return url_id

    def links_to(self, ids: Collection[int], before: int = 2**31 - 1) -> Iterator[tuple[int, set[int]]]:
        """Each page of the latest run that links to some of these URLs, and to which. `before` is a position."""
        wanted = set(ids)
        # Under `revisit` a page may be judged as it was last read.
        sql = """SELECT p.url_id, p.links, p.nofollow_links, p.assets
                 FROM verdicts v JOIN pages p ON p.url_id = v.url_id
                 WHERE v.run = ? AND v.position < ? AND (p.run >= v.run OR v.fault IS NOT NULL OR v.reason IS NULL
                     OR v.reason = p.reason OR v.reason IN ('canonical', 'canonical_offsite', 'duplicate', 'unlisted'))
                 ORDER BY v.position"""
        rows = self._database.rows(sql, self.latest.id, before) if wanted else ()
        for url_id, links, nofollow_links, assets in rows:
            if found := wanted.intersection(unpack(links + nofollow_links + (assets or b""))):
                yield url_id, found

    def orphans(self) -> set[int]:
        """The listed pages that the walk came to by a sitemap, less those to which it had passed a link by."""
        sql = "SELECT url_id, position FROM verdicts WHERE run = ? AND reason IS NULL AND from_sitemap = 1"
        positions: dict[int, int] = dict(self._database.rows(sql, self.latest.id))
        linked = self.links_to(positions, before=min(positions.values(), default=0))
        return set(positions).difference(*(ids for _, ids in linked))

    def misaddressed(self) -> dict[int, str]:
        return dict(self._database.rows("SELECT url_id, misaddressed FROM pages WHERE misaddressed IS NOT NULL"))

    def evidence(self, url_id: int) -> list[Evidence]:
        return load_evidence(self._database, url_id)

    def families(self) -> list[Learnt]:
        return load_families(self._database, self.latest.id)

    def noise(self) -> list[Noise]:
        """One for each place and sign. What has only gone has left no name to show."""
        rows: dict[tuple[str, str], Noise] = {}
        for noise in load_noise(self._database, runs=1).values():
            if noise.name or noise.example:
                rows.setdefault((noise.name, noise.sign), noise)
        return list(rows.values())

    def last_edit(self, url_id: int) -> str | None:
        excerpt: str | None = self._database.value("SELECT excerpt FROM edits WHERE url_id = ?", url_id)
        return excerpt

    def latest_edits(self) -> dict[int, str]:
        """An excerpt of each edit that the latest run published."""
        sql = """SELECT e.url_id, e.excerpt FROM edits e JOIN records r ON r.url_id = e.url_id
                 JOIN pages p ON p.url_id = e.url_id WHERE r.since >= ? OR (r.since = p.served AND p.observed >= ?)"""
        return dict(self._database.rows(sql, self.latest.started, self.latest.started))

    def last_fetched(self, url_id: int) -> tuple[str | None, bool]:
        """When the last run began that got an answer for it, and whether it is kept with no link to it."""
        sql = """SELECT COALESCE(r.started, p.observed), p.unlinked_since IS NOT NULL
                 FROM pages p LEFT JOIN runs r ON r.id = p.run WHERE p.url_id = ?"""
        return next(iter(self._database.few_rows(sql, url_id)), (None, False))

    def has_views(self, url_id: int) -> bool:
        sql = "SELECT 1 FROM verdicts WHERE run = ? AND related = ? AND reason = 'view' LIMIT 1"
        return bool(self._database.value(sql, self.latest.id, url_id))

    def listed_with(self, fingerprints: Collection[int | None]) -> Iterator[str]:
        """The addresses of the listed pages that have one of these fingerprints."""
        sql = """SELECT u.address, p.fingerprint FROM verdicts v JOIN urls u ON u.id = v.url_id
                 JOIN pages p ON p.url_id = v.url_id
                 WHERE v.run = ? AND v.reason IS NULL AND p.fingerprint IS NOT NULL"""
        return (address for address, found in self._database.rows(sql, self.latest.id) if found in fingerprints)

    def markup_faults(self) -> Iterator[tuple[int, str, str]]:
        return self._database.rows("SELECT url_id, extension, fault FROM markup_faults WHERE run = ?", self.latest.id)

    def lines_with(self, reasons: Iterable[str]) -> Iterator[Line]:
        """Of the latest run, in no order."""
        return map(Line._make, self._database.rows_in(f"{_LINES} AND v.reason IN ({{}})", [*reasons], self.latest.id))

    def failure_details(self) -> dict[int, str]:
        """For each URL that failed in the latest run."""
        return dict(self._database.rows("SELECT url_id, detail FROM faults WHERE run >= ?", self.latest.id))

    def listed_alike(self) -> Iterator[dict[int, Sequence[int]]]:
        """Each group of listed pages with one title and content, in the walk's order, with their hreflang links."""
        listed = "FROM verdicts v JOIN pages p ON p.url_id = v.url_id WHERE v.run = ? AND v.reason IS NULL"
        shared = f"SELECT p.fingerprint {listed} GROUP BY p.fingerprint HAVING COUNT(*) > 1"
        sql = f"""SELECT p.fingerprint, p.url_id, p.alternates {listed} AND p.fingerprint IN ({shared})
                  ORDER BY p.fingerprint, v.position"""
        for _, rows in groupby(self._database.rows(sql, self.latest.id, self.latest.id), itemgetter(0)):
            yield {url_id: unpack(alternates) for _, url_id, alternates in rows}

    def close(self) -> None:
        self._database.close()


def ended_runs(database: Database) -> list[PastRun]:
    rows = database.rows(
        """SELECT id, started, outcome, origin, public_origin, summary, rules
           FROM runs WHERE outcome IS NOT NULL ORDER BY id"""
    )
    return [
        PastRun(run, started, outcome, origin, public_origin, json.loads(summary), json.loads(rules or "{}"))
        for run, started, outcome, origin, public_origin, summary, rules in rows
    ]


def open_history(database: Database) -> History | None:
    """None, with the database closed, unless a run has ended."""
    with database.closed_on_error():
        if database.open_for_reading() and (runs := ended_runs(database)):
            return History(database, runs)
    database.close()
    return None


def site_of_folder(state: State, path: Path) -> tuple[str, tuple[str, ...]]:
    """The URL and `include` of the last crawl of a folder that is this path, or holds it."""
    crawls = []
    for key in state.store_keys():
        with suppress(SitemapError):  # another site's trouble
            if history := open_history(state.connect(key)):
                history.close()
                if history.folder and path.is_relative_to(history.folder):
                    include = tuple(history.options["include"])
                    crawls.append((Path(history.folder), history.latest.started, history.folder_url, include))
    if not crawls:
        raise SitemapError(
            f"{state.name} holds no finished crawl of the folder {path}. Name the site by its public URL, or give the ",
            *(use("state", "FOLDER"), " that the crawl used."),
            code=Code.NO_CRAWL,
        )
    return max(crawls)[2:]


def find_history(
    state: State, url: str | None, include: tuple[str, ...] = (), *, of_a_folder: bool | None = None
) -> History:
    """Of several stores for a site, the newest that covers the URL; a crawl of the site itself before one of a copy."""
    found = []
    for key in state.store_keys():
        is_named_so = url is not None and key.partition("+")[0] == site_name(state, url)
        try:
            history = open_history(state.connect(key))
        except SitemapError:
            if is_named_so or url is None:
                raise
            continue  # another site's trouble
        if history and (url is None or is_named_so or history.site.owns(origin_of(url))):
            found.append(history)
        elif history:
            history.close()
    chosen = _choose(found, url, include, of_a_folder)
    for history in found:
        if history is not chosen:
            history.close()
    if chosen:
        return chosen
    if url is None and found and not include:
        sites = ", ".join(sorted({history.site.origin for history in found}))
        raise SitemapError(f"{state.name} holds several sites. Name one: {sites}", code=Code.NO_CRAWL, option="url")
    which = (f" of {origin_of(url)}" if url else "") + (" with that include" if include else "")
    raise SitemapError(
        f"{state.name} holds no finished crawl{which}. Run sitemapbot crawl first, or give the ",
        use("state", "FOLDER"),
        " that the crawl used. If it failed, sitemapbot status says why.",
        code=Code.NO_CRAWL,
    )


def _choose(
    found: list[History], url: str | None, include: tuple[str, ...], of_a_folder: bool | None
) -> History | None:
    def rank(history: History) -> tuple[bool, bool, bool, str, bool]:
        includes = Patterns(history.options["include"])
        is_inside = not includes or (url is not None and bool(includes.match(history.site.address(url) or "")))
        is_not_a_copy = url is None or bare_host(origin_of(url)) == bare_host(history.site.origin)
        return is_inside, is_not_a_copy, bool(history.folder) is of_a_folder, history.latest.started, not includes

    found = [history for history in found if not include or set(history.options["include"]) == set(include)]
    if url is None and len({bare_host(history.site.origin) for history in found}) > 1:
        return None
    return max(found, key=rank, default=None)
