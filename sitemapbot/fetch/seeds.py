"""Reads the site's sitemaps, and any named sources, before the crawl: once, for both their URLs and their dates."""

import asyncio
import logging
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from urllib.parse import quote

from scrapy import Request
from scrapy.http import Response

from sitemapbot.crawl.start import Start
from sitemapbot.errors import Code, Phrase, Problem, SitemapError, Words, off_the_web, use, warning
from sitemapbot.fetch.fetcher import Fetcher, answer_of
from sitemapbot.fetch.files import FetchError, fetch_sitemap
from sitemapbot.fetch.logins import may_be_a_secret, parameters_in, without_parameters
from sitemapbot.lastmod.previous import Previous
from sitemapbot.lastmod.sources import request_budget
from sitemapbot.lastmod.standings import stamped_dates
from sitemapbot.middlewares.pacing import URGENT
from sitemapbot.middlewares.static_host import LIVE
from sitemapbot.options import Options
from sitemapbot.options.values import HAS_SCHEME, STANDARD_INPUT
from sitemapbot.page.claims import NAMED_SITEMAP, TABLE
from sitemapbot.page.dates import Clock
from sitemapbot.page.decoding import UnreadableError, contained
from sitemapbot.reasons import Reason
from sitemapbot.sitemaps.parsing import SitemapFile
from sitemapbot.sitemaps.reading import (
    MAX_READ_BYTES,
    MAX_URLS,
    NoSuchFileError,
    SitemapTree,
    Source,
    UnreadableSitemapError,
    file_bytes,
    unpacked,
)
from sitemapbot.sitemaps.xml import is_marked
from sitemapbot.store.database import Database
from sitemapbot.store.seeds import Seeds, is_the_unmarked_sitemap, were_all_published
from sitemapbot.tables.cells import TableError
from sitemapbot.tables.dated_urls import dated_urls
from sitemapbot.tables.table import TABLE_ENDINGS, form_of, tables_in
from sitemapbot.text import one_line, plural
from sitemapbot.urls.addresses import is_on_site
from sitemapbot.urls.spelling import folder_of

logger = logging.getLogger(__name__)

_CODE = Code.UNREADABLE_SITEMAP
_STANDARD_INPUT = Path(STANDARD_INPUT)


class _NoSitemapError(UnreadableSitemapError):
    """What answered lists nothing, as a page does that stands in for any missing file."""


def _location(named: str) -> str | Path:
    path = Path(named).expanduser()
    return named if HAS_SCHEME.match(named) or (named.startswith("/") and not path.exists()) else path


@cache
def _piped(path: Path) -> bytes:
    """A pipe can be read only once, and a worker may come to lead a second time."""
    if path == _STANDARD_INPUT and (sys.stdin is None or sys.stdin.isatty()):
        raise UnreadableSitemapError("nothing is piped in")
    try:
        with sys.stdin.buffer if path == _STANDARD_INPUT else path.open("rb") as pipe:
            return unpacked(pipe.read(MAX_READ_BYTES + 1))
    except OSError as error:
        raise UnreadableSitemapError(error.strerror) from error


def _name_of(location: str | Path) -> Phrase:
    location = "on standard input" if location == _STANDARD_INPUT else location
    if isinstance(location, str):  # its query may hold a key
        location = without_parameters(location, [p for p in parameters_in(location) if may_be_a_secret(p, location)])
    return off_the_web(
        one_line(str(location)), instead=one_line(location.name if isinstance(location, Path) else location)
    )


class SeedReader:
    """What `from_sitemap` asks for has to be read. By default nothing has to be, and the crawl's limits apply."""

    def __init__(self, fetcher: Fetcher, options: Options, database: Database, warn: Callable[[Problem], None]) -> None:
        self._fetcher, self._scope, self._site = fetcher, fetcher.scope, fetcher.scope.site
        self._options = options
        self._database = database
        self._warn = warn
        self._is_default = options.from_sitemap is None
        self._named = [_location(each) for each in options.url_sources if isinstance(each, str)]
        self._seeds = Seeds(database, with_earlier=self._is_default)
        self._own_roots = self._scope.robots.sitemaps or [f"{self._scope.home}sitemap.xml"]
        wants_own = self._is_default or True in options.url_sources
        self._tree = SitemapTree([*self._named, *(self._own_roots if wants_own else ())])
        self._meta: dict[str, object] = {URGENT: True, "dont_retry": True} if self._is_default else {}
        self._urls = 0
        self._asked: set[str] = set()
        self._ours: dict[str, bytes] = {}
        """By address, the sitemap that turned out to be ours, so that it is not asked for twice."""

    async def add_to(self, start: Start, seconds: float | None = None) -> Start:
        """`seconds` is how long a file may take that nobody has asked for."""
        options = self._options
        self._seeds.forget_named_dates()
        if not (options.from_sitemap or (self._is_default and options.max_depth is None and not options.folder)):
            return start
        if seconds and self._is_default:
            self._meta["download_timeout"] = min(seconds, options.timeout)
        self._seeds.begin_reading()
        asked = self._asked
        for files, source in enumerate(self._tree):
            address = (isinstance(source.location, str) and self._site.address(source.location)) or ""
            if self._is_default and is_on_site(address) and not self._scope.allows_file(address):
                continue
            if self._is_default and self._has_enough(files):
                self._skip("the sitemap ", _name_of(source.location), f" and any after it, at {self._urls:,} URLs.")
                break
            asked.add(address)
            try:
                await self._read(source)
            except (UnreadableSitemapError, UnreadableError) as error:
                if not self._goes_on_after(error, source):
                    break
            self._database.commit()
            if self._urls > MAX_URLS and not self._is_default:
                what = f"The existing sitemaps hold over {MAX_URLS:,} URLs. Name a smaller one as from_sitemap."
                raise SitemapError(what, code=_CODE, option="from_sitemap")
        if (count := len(self._seeds)) or not self._is_default:
            logger.info("Found %s of %s in existing sitemaps.", plural(count, "URL"), self._site.origin)
        return replace(start, seeds=self._seeds, sitemaps=asked)

    def _has_enough(self, files: int) -> bool:
        most = self._options.max_pages or MAX_URLS
        return self._urls > MAX_URLS or (self._urls > most and files >= request_budget(most))

    def _skip(self, *what: str | Phrase) -> None:
        self._warn(warning("Skipped ", *what, code=_CODE, option="from_sitemap"))

    def _goes_on_after(self, error: Exception, source: Source) -> bool:
        name, reason = _name_of(source.location), error.reason if isinstance(error, FetchError) else None
        may_pass = isinstance(error, FetchError) and error.may_pass
        # Without the earlier seeds, going on after a temporary failure would drop every orphan for a night.
        if (may_pass and not self._is_default) or source.location in self._named:
            way_out = (
                "Try again later, or run without from_sitemap."
                if may_pass
                else off_the_web("Name a URL, a local file, or a path on the site.", instead="Check its address.")
            )
            what = "Cannot read the sitemap ", name, f": {error}. "
            if isinstance(error, TableError):  # it has its own way out
                what, way_out = ("Cannot read the table ", name, f": {error}."), ""
            raise SitemapError(*what, way_out, code=_CODE, option="from_sitemap") from error
        is_absent = isinstance(error, FetchError | _NoSitemapError) and not may_pass and reason is not Reason.TOO_LARGE
        is_no_news = reason is Reason.NOT_FOUND or (is_absent and not self._scope.robots.sitemaps)
        if source.parent or not (self._is_default and is_no_news):
            insist: Words = (" To insist on it, add ", use("from_sitemap", "true"), ".") if may_pass else ()
            self._skip("the sitemap ", name, f": {error}.", *insist)
        return not may_pass or reason is Reason.SERVER_ERROR  # a site that hangs or refuses is asked for no more

    async def _download(self, request: Request) -> Response:
        request.meta.update(self._meta)
        return await self._fetcher.engine.download_async(request)

    def _on_the_site(self, url: str) -> str | None:
        address = self._site.address(url)
        return self._site.url(address) if address and self._scope.allows_file(address) else None

    async def _read(self, source: Source) -> None:
        fetcher, clock = self._fetcher, Clock(datetime.now(UTC), None, None)
        believe, named = clock.past, source.root.location if source.root.location in self._named else None
        if url := source.url_for(self._site, named, "name it as from_sitemap"):
            onward, jar = self._on_the_site if self._is_default else None, fetcher.visitor.all_cookies
            response = await fetch_sitemap(self._download, url, self._site.origin, fetcher.headers, jar, onward)
            data, url, answer = unpacked(response.body), response.url, answer_of(response, "")
            believe = Clock(answer.received, answer.header("date"), answer.header("age")).believe
        elif (path := Path(source.location)) == named and (path == _STANDARD_INPUT or path.is_fifo()):
            data = await asyncio.to_thread(_piped, path)
        else:
            data = file_bytes(path)
        if is_marked(data) and url and not source.parent:
            self._ours = {self._site.address(str(source.location)) or "": data}
        if is_marked(data) and self._is_default:
            return
        form = form_of(data) if named and not source.parent else "other"
        is_named_so = str(named).lower().removesuffix(".gz").endswith(TABLE_ENDINGS)
        is_a_table = form == "table" or (form != "other" and is_named_so)
        if is_a_table or form == "either":  # a wrong reading costs a request, and a missed one a page
            self._add_table(data, source, clock)
        if is_a_table:
            return
        with contained():
            sitemap = SitemapFile(data, url or "")
            entries, refusals = self._tree.pages_in(sitemap, source, self._site, is_named=not self._is_default)
        if not (entries or None in refusals):
            faults = [*filter(None, refusals), *(one_line(fault.message) for fault in sitemap.faults)]
            raise _NoSitemapError(faults[0] if faults else "it lists no URL")
        for refusal in filter(None, [*refusals, sitemap.cut_short]):
            self._skip("a part of ", _name_of(source.location), f": {one_line(refusal)}.")
        entries = self._of_the_site(entries, source)
        are_theirs = not (is_marked(data) or self._did_we_write(sitemap, entries))
        entries = [(address, believe(text) or "") for address, text in entries]
        self._seeds.add(entries, are_own=are_theirs and self._is_the_sites(source))
        if named and are_theirs:
            # Later, all sources are weighed as one, and the true dates of another would hide this one's stamp.
            dates = Counter(date for _, date in entries if date and len(self._named) > 1)
            stamps = stamped_dates(NAMED_SITEMAP, dates)
            self._seeds.add_named_dates(NAMED_SITEMAP, (entry for entry in entries if entry[1] not in stamps))

    def _of_the_site(self, entries: list[tuple[str, str]], source: Source) -> list[tuple[str, str]]:
        kept = [entry for entry in entries if is_on_site(entry[0])]
        if entries and not kept and source.location in self._named:
            self._skip("the sitemap ", _name_of(source.location), f": none of its URLs is on {self._site.origin}.")
        self._urls += len(kept)
        return kept

    def _add_table(self, data: bytes, source: Source, clock: Clock) -> None:
        def skip(what: str) -> None:
            self._skip("a part of ", _name_of(source.location), f": {what}.")

        found = (row for table in tables_in(data) for row in dated_urls(table, self._site.origin, skip))
        rows = self._of_the_site(
            [(self._site.address(url) or "", clock.past(date) or "") for url, date in found], source
        )
        self._seeds.add(rows, are_own=False)
        self._seeds.add_named_dates(TABLE, rows)

    async def read_previous(self, previous: Previous, served_at: str) -> None:
        """From where `previous` says, or else from where a live site serves it. Call it after `add_to`."""
        named, address = self._options.previous, self._site.address(served_at) or ""
        may_ask = is_on_site(address) and self._scope.allows_file(address) and address not in self._asked
        if not named and (self._options.folder or not (may_ask or address in self._ours)):
            return
        location: str | Path = self._site.url(address)
        if named:
            location = named if HAS_SCHEME.match(named) else Path(named).expanduser()
        self._asked.add("" if named else address)
        try:
            for name in previous.add((not named and self._ours.get(address)) or await self._previous_file(location)):
                location = location.parent / name if isinstance(location, Path) else folder_of(location) + quote(name)
                previous.add(await self._previous_file(location))
        except UnreadableSitemapError as error:
            previous.is_whole = False
            what = "Cannot read the previous sitemap ", _name_of(location), f": {error}. "
            is_absent = isinstance(error, NoSuchFileError) or getattr(error, "reason", None) is Reason.NOT_FOUND
            if named and not is_absent:  # there is none before the first deploy
                way_out = "Try again later, or run without previous and lose its dates."
                raise SitemapError(*what, way_out, code=_CODE, option="previous") from error
            if named or error.may_pass or previous.pages:
                self._warn(warning(*what, "Its dates are not kept.", code=_CODE, option="previous"))
            return
        if named and not previous.pages:
            what = "The previous sitemap ", _name_of(location), " has no page of this site with sitemapbot's digest. "
            self._warn(warning(*what, "To use its dates, name it as from_sitemap.", code=_CODE, option="previous"))

    async def _previous_file(self, location: str | Path) -> bytes:
        if isinstance(location, Path):
            return file_bytes(location)

        async def download(request: Request) -> Response:
            request.meta.update({LIVE: True} | ({} if self._options.previous else self._meta))
            return await self._fetcher.engine.download_async(request)

        onward, jar = None if self._options.previous else self._on_the_site, self._fetcher.visitor.all_cookies
        response = await fetch_sitemap(download, location, self._site.origin, self._fetcher.headers, jar, onward)
        return unpacked(response.body)

    def _is_the_sites(self, source: Source) -> bool:
        location = source.root.location
        return isinstance(location, str) and self._site.address(location) in map(self._site.address, self._own_roots)

    def _did_we_write(self, sitemap: SitemapFile, entries: list[tuple[str, str]]) -> bool:
        """For a file with no mark."""
        if sitemap.kind == "text":
            return "txt" in self._options.formats and were_all_published(self._database, [row[0] for row in entries])
        return is_the_unmarked_sitemap(self._database, entries)
