"""Asks the site's API, feeds and sitemap for dates, once its pages have been crawled."""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from sitemapbot.lastmod.standings import PAGES_OF_A_STAMP, stamped_dates
from sitemapbot.lastmod.weighing import weigh_evidence
from sitemapbot.page.claims import API, FEED, RANKS, SITEMAP, SOURCES
from sitemapbot.page.dates import JUST_NOW, Clock
from sitemapbot.page.decoding import UnreadableError, contained, decode
from sitemapbot.page.feeds import feed_dates, post_dates
from sitemapbot.page.reader import Answer
from sitemapbot.sitemaps.parsing import SitemapFile
from sitemapbot.sitemaps.reading import SitemapTree, Source, UnreadableSitemapError, unpacked
from sitemapbot.sitemaps.xml import MAX_BYTES, MAX_ENTRIES, is_marked
from sitemapbot.store.evidence import ListedEvidence
from sitemapbot.urls.redirects import REDIRECT_STATUSES, header_href
from sitemapbot.urls.scope import Scope

Get = Callable[[str, int], Awaitable[tuple[Answer, bytes] | None]]
"""Takes an address and the most bytes to read. Gives the answer and its body, or None if there was none."""

_LEAST_REQUESTS, _PAGES_PER_REQUEST = 10, 20  # so that dates add about 5% to a crawl's requests
_MOST_HOPS = 3
_MOST_FEED_BYTES = 10 * 2**20
_POSTS_AT_ONCE = 100  # the most that WordPress gives
_REFUSALS = (429, 503)
_SLACK = timedelta(days=1)  # for zones, and for dates with no time
_UNRANKED = len(RANKS)


class _File(NamedTuple):
    url: str
    content_type: str | None
    body: bytes
    clock: Clock

    def text(self) -> str:
        return decode(self.content_type, self.body)[1]


class _Open:
    """For each page to be dated, the rank of its best evidence so far. A dict of a million would take 70 MB."""

    def __init__(self) -> None:
        self._ranks = bytearray()

    def set(self, url_id: int, rank: int) -> None:
        """Nothing beats rank 0."""
        self._ranks += bytes(max(0, url_id + 1 - len(self._ranks)))
        self._ranks[url_id] = rank

    def keep_worse_than(self, rank: int) -> None:
        self._ranks = self._ranks.translate(bytes(each if each > rank else 0 for each in range(256)))

    def __contains__(self, url_id: int) -> bool:
        return url_id < len(self._ranks) and self._ranks[url_id] > 0

    def __len__(self) -> int:
        return len(self._ranks) - self._ranks.count(0)


class _SourceFailsError(Exception):
    """Its further requests would fare no better."""


def _follows_a_request(date: str, read: str, first_read: str | None) -> bool:
    """Some programs save a page whenever it is shown. A real edit since would be of a version that was not read."""
    if "T" not in date:
        return False
    said, last, first = (datetime.fromisoformat(moment) for moment in (date, read, first_read or read))
    return said >= last - JUST_NOW or abs(said - first) <= JUST_NOW


def request_budget(pages: int) -> int:
    return max(_LEAST_REQUESTS, pages // _PAGES_PER_REQUEST)


class Sources:
    """A source is asked only while it could date a page that no better one has."""

    def __init__(
        self, stored: ListedEvidence, scope: Scope, sitemaps: Collection[str], wanted: Collection[str], get: Get
    ) -> None:
        self._stored = stored
        self._scope, self._site = scope, scope.site
        self._read_before = sitemaps
        self._wanted = wanted
        self._get = get
        self._fetched = stored.count_fetched()
        self._requests_left = request_budget(self._fetched)
        self._asked = set(sitemaps)
        self._open = _Open()
        self._has_news = self._is_weighed = False

    async def make(self) -> None:
        self._stored.forget_outdated()
        for label, ask in self._sources():
            if not self._is_weighed:  # what the last source gave may be a stamp
                self._weigh()
            self._open.keep_worse_than(RANKS[label])
            with suppress(_SourceFailsError):
                await ask()

    def _sources(self) -> list[tuple[str, Callable[[], Awaitable[None]]]]:
        """Those that are wanted, the most trusted first."""
        sources = (API, self._ask_api), (FEED, self._ask_feeds), (SITEMAP, self._ask_sitemaps)
        return [(label, ask) for label, ask in sources if SOURCES[label] in self._wanted]

    def _weigh(self) -> None:
        weigh_evidence(self._stored, self._wanted)
        self._is_weighed, self._open = True, _Open()
        for url_id, is_new, label in self._stored.to_be_dated():
            self._open.set(url_id, RANKS[label] if label else _UNRANKED)
            self._has_news |= bool(is_new)

    async def _ask_api(self) -> None:
        lists: defaultdict[str, defaultdict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for url_id, address, post in self._stored.posts():
            if url_id in self._open:
                lists[address][post].append(url_id)
        for address, pages in lists.items():
            posts = list(pages)
            for start in range(0, len(posts), _POSTS_AT_ONCE):
                batch = ",".join(map(str, posts[start : start + _POSTS_AT_ONCE]))
                query = f"include={batch}&per_page={_POSTS_AT_ONCE}&_fields=id,date_gmt,modified_gmt"
                file = await self._fetch(f"{address}{'&' if '?' in address else '?'}{query}", _MOST_FEED_BYTES)
                if file is None:
                    break
                with suppress(UnreadableError):
                    dates = ((post, file.clock.believe(text)) for post, text in post_dates(file.text()))
                    self._save(API, {url_id: date for post, date in dates if date for url_id in pages.get(post, ())})

    async def _ask_feeds(self) -> None:
        # Half the requests are left for the sitemap: every tag, or every post, may have a feed.
        spare = self._requests_left // 2
        dates: dict[str, str] = {}
        for address in self._stored.feeds(most=self._requests_left):
            if self._open and self._requests_left > spare and (file := await self._fetch(address, _MOST_FEED_BYTES)):
                with suppress(UnreadableError):
                    self._save_by_address(FEED, self._believed(file, self._feed_entries(file)), dates)

    def _feed_entries(self, file: _File) -> Iterator[tuple[str | None, str]]:
        for base, href, date in feed_dates(file.text()):
            base_address = self._site.address(base, file.url) if base else None
            yield self._site.address(href, self._site.url(base_address) if base_address else file.url), date

    async def _ask_sitemaps(self) -> None:
        dates = self._stored.dates_of_seeds() if self._read_before and self._open else iter(())
        while some := dict(islice(dates, MAX_ENTRIES)):
            self._save(SITEMAP, some)
        # A guess is not repeated until the site changes, nor made where a stamp could not be told from a date.
        may_guess = self._has_news and self._fetched >= PAGES_OF_A_STAMP
        tree = SitemapTree(self._scope.robots.sitemaps or ([f"{self._scope.home}sitemap.xml"] if may_guess else []))
        for source in tree:
            if self._open and (file := await self._fetch(self._site.address(str(source.location)), MAX_BYTES)):
                with suppress(UnreadableError, UnreadableSitemapError):
                    entries = self._entries(unpacked(file.body), source, tree)
                    self._save_by_address(SITEMAP, self._believed(file, entries), {})

    def _entries(self, data: bytes, source: Source, tree: SitemapTree) -> list[tuple[str, str]]:
        """Our own dates are no evidence: with a lost state, they would hide every edit since."""
        with contained():
            entries = [] if is_marked(data) else tree.pages_in(SitemapFile(data), source, self._site)[0]
        return [] if self._stored.is_our_unmarked_sitemap(entries) else entries

    @staticmethod
    def _believed(file: _File, entries: Iterable[tuple[str | None, str]]) -> list[tuple[str, str]]:
        with contained():
            return [(address, date) for address, text in entries if address and (date := file.clock.believe(text))]

    def _save_by_address(self, label: str, entries: list[tuple[str, str]], newest: dict[str, str]) -> None:
        """Of several dates for a page, here or in `newest`, the latest counts."""
        for address, date in entries:
            newest[address] = max(date, newest.get(address, ""))
        ids = self._stored.ids_of([address for address, _ in entries])
        self._save(label, {url_id: newest[address] for address, url_id in ids.items()})

    def _save(self, label: str, dates: dict[int, str]) -> None:
        readings = self._stored.last_read(list(dates), label)
        ours = {url_id for url_id, read, first, _ in readings if _follows_a_request(dates[url_id], read, first)}
        self._stored.save(label, dates, not_credible=ours)
        for url_id in dates:
            self._is_weighed = False
            self._open.set(url_id, 0)

    async def _fetch(self, address: str | None, most_bytes: int) -> _File | None:
        for _ in range(_MOST_HOPS):
            if address is None or address in self._asked or not self._scope.allows_file(address):
                break
            if self._requests_left < 2:  # a refused request is made twice
                raise _SourceFailsError
            self._asked.add(address)
            got, url = await self._get(address, most_bytes), self._site.url(address)
            is_refused = got is not None and got[0].status in _REFUSALS
            self._requests_left -= 1 + is_refused
            if got is None or is_refused:
                raise _SourceFailsError
            answer, body = got
            if answer.status == 200:
                clock = Clock(answer.received, answer.header("date"), answer.header("age"))
                return _File(url, answer.header("content-type"), body, clock)
            location = answer.header("location") if answer.status in REDIRECT_STATUSES else None
            address = self._site.address(header_href(location), url) if location else None
        return None


class News(Sources):
    """Asks the same sources before a crawl, for the pages that have changed since they were last read."""

    async def changed_pages(self) -> set[int]:
        self._dates: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for url_id in self._stored.listed():
            self._open.set(url_id, _UNRANKED)
        self._fetched, self._has_news = len(self._open), self._stored.has(SITEMAP)
        self._requests_left = request_budget(self._fetched)
        for _, ask in self._sources():
            with suppress(_SourceFailsError):
                await ask()
        changed: set[int] = set()
        for label, dates in self._dates.items():
            # A feed's few entries may well be of one moment, and cost little to fetch.
            is_few = len(dates) <= max(_POSTS_AT_ONCE, self._fetched // _PAGES_PER_REQUEST)
            stamps = set() if is_few else stamped_dates(label, Counter(dates.values()))
            for url_id, read, _, said in self._stored.last_read(list(dates), label):
                day_before = (datetime.fromisoformat(read) - _SLACK).date().isoformat()
                if dates[url_id] != said and dates[url_id] >= day_before and dates[url_id] not in stamps:
                    changed.add(url_id)
        return changed

    def _save(self, label: str, dates: dict[int, str]) -> None:
        """Not in the store: a run that is interrupted must hear the same again."""
        self._dates[label] |= dates
