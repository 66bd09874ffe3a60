"""Lets requests out at the pace that the server can take, and asks again for what it refuses."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from time import monotonic
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError, IgnoreRequest
from scrapy.http import Response

from sitemapbot.crawl.pace import MAX_RETRY_AFTER, Pacer, Turn, backoff, retry_after_seconds
from sitemapbot.page.dates import parse_loose_date
from sitemapbot.reasons import RATE_LIMITS, is_refusal
from sitemapbot.scrapy_internals import is_closing

_NOTICE_CLOSING_WITHIN = 0.25

UNPACED = "sitemapbot_unpaced"
"""In a request's meta: it takes no turn, and its answer says nothing of the site."""
URGENT = "sitemapbot_urgent"
"""In a request's meta: a page that is open waits for it, so it goes before the pages that are not."""

_REFUSED = "sitemapbot_refused"
_TRIES = 10
_TRIES_BEFORE_THE_CRAWL = 6
_TRIES_FOR_AN_OPEN_PAGE = 2  # the page is tried again as a whole
_PAUSES_BEFORE_CHECKING = 5  # if the start page is served then, the fault lies with those pages alone
_PAUSES_BEFORE_GIVING_UP = 10
_OWN_WAIT = 0.5
_LONGEST_OWN_WAIT = 4.0
_PATIENT_FOR = 60.0


class AbandonedError(IgnoreRequest):
    """The crawl is closing, and the request never went out."""


class Gate:
    def __init__(self, pacer: Pacer, is_closing: Callable[[], bool]) -> None:
        self._pacer = pacer
        self._is_closing = is_closing
        self._line: deque[asyncio.Future[Turn]] = deque()
        self._timer: asyncio.TimerHandle | None = None

    async def sleep_until(self, moment: float) -> None:
        while (wait := moment - monotonic()) > 0:
            if self._is_closing():
                raise AbandonedError
            await asyncio.sleep(min(wait, _NOTICE_CLOSING_WITHIN))

    async def enter(self, *, first: bool = False) -> Turn:
        turn: asyncio.Future[Turn] = asyncio.get_running_loop().create_future()
        self._line.insert(0 if first else len(self._line), turn)
        if len(self._line) == 1:
            self.admit()
        return await turn

    def leave(self) -> None:
        """Call it once the pacer has been told how the turn went."""
        self._pacer.end()
        self.admit()

    def admit(self) -> None:
        """Lets out those whose turn has come."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        while self._line:
            now = monotonic()
            wait = self._pacer.wait(now)
            if self._line[0].cancelled():
                self._line.popleft()
            elif self._is_closing():
                self._line.popleft().set_exception(AbandonedError())
            elif wait == 0:
                self._line.popleft().set_result(self._pacer.start(now))
            else:
                if wait is not None:
                    self._timer = asyncio.get_running_loop().call_later(min(wait, _NOTICE_CLOSING_WITHIN), self.admit)
                return


class SiteRefusesError(IgnoreRequest):
    """Not even the start page is served any more, however long the wait."""


@dataclass(frozen=True)
class _Refused:
    """One URL's refusals so far."""

    times: int = 0
    not_before: float = 0
    served_then: int = -1


def refuses(response: Response) -> bool:
    return is_refusal(response.status, has_retry_after=b"Retry-After" in response.headers)


def _retry_after(response: Response) -> float | None:
    def header(name: bytes) -> str:
        return (response.headers.get(name) or b"").decode("latin-1")

    return retry_after_seconds(header(b"Retry-After"), parse_loose_date(header(b"Date")) or datetime.now(UTC))


class PacingMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self.pacer = Pacer(crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), delay=0)
        self.start_page: Callable[[], Request] | None = None
        """Makes a request that the site is known to answer."""
        self._crawler = crawler
        self.gate = Gate(self.pacer, partial(is_closing, crawler))
        self._turns: dict[Request, Turn] = {}
        self._served, self._last_served = 0, monotonic()
        self._served_at_check = -1

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        pacing = crawler.get_downloader_middleware(cls)
        assert pacing is not None
        return pacing

    async def process_request(self, request: Request) -> None:
        if request.meta.get(UNPACED):
            return
        if refused := request.meta.get(_REFUSED):
            await self.gate.sleep_until(refused.not_before)
        if retries := request.meta.get("retry_times"):
            await self.gate.sleep_until(monotonic() + backoff(retries + 1))
        turn = await self.gate.enter(first=URGENT in request.meta)
        while self.start_page and self.pacer.pauses_in_a_row >= _PAUSES_BEFORE_CHECKING:
            try:
                await self._check_site(self.start_page(), turn)
            finally:
                self.gate.leave()
            turn = await self.gate.enter()
        self._turns[request] = turn

    def process_response(self, request: Request, response: Response) -> Request | Response:
        turn = self._turns.pop(request, None)
        if turn is None:
            return response
        retry = None
        if refuses(response):
            retry = self._try_again(request, turn, response)
        else:
            self._served, self._last_served = self._served + 1, monotonic()
            self.pacer.answered(turn, request.meta.get("download_latency", 0.0))
        self.gate.leave()
        return retry or response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if turn := self._turns.pop(request, None):
            if isinstance(exception, DownloadTimeoutError) and not request.meta.get("retry_times"):
                self.pacer.timed_out(turn)
            self.gate.leave()

    def _try_again(self, request: Request, turn: Turn, response: Response) -> Request | None:
        retry_after = _retry_after(response)
        earlier: _Refused = request.meta.get(_REFUSED, _Refused())
        tries = _TRIES if self.start_page else _TRIES_BEFORE_THE_CRAWL
        if URGENT in request.meta:
            tries = _TRIES_FOR_AN_OPEN_PAGE
        times = earlier.times + 1
        if retry_after and retry_after > MAX_RETRY_AFTER:  # asking sooner than told is worth one try at most
            times += tries // 2 if self.start_page else tries
        now = monotonic()
        others_are_served = earlier.times > 0 and self._served > earlier.served_then
        if others_are_served and times > 2:
            self.pacer.recover()
        elif self._served != self._served_at_check and times < tries:
            self.pacer.refused(turn, now, retry_after)
        if times >= tries:
            return None
        wait = min(MAX_RETRY_AFTER, max(retry_after or 0, _OWN_WAIT))
        # A rate limit is about the pace even while a cache serves the start page, so it is waited out for longer.
        if response.status in RATE_LIMITS and retry_after is None and now - self._last_served < _PATIENT_FOR:
            wait = min(_LONGEST_OWN_WAIT, backoff(times + 1))
        return request.replace(meta=request.meta | {_REFUSED: _Refused(times, now + wait, self._served)})

    async def _check_site(self, request: Request, turn: Turn) -> None:
        """Tells a site that refuses everything from a few pages that always refuse."""
        if self.pacer.pauses_in_a_row >= _PAUSES_BEFORE_GIVING_UP:
            raise SiteRefusesError
        request.meta.update({UNPACED: True, "dont_retry": True})  # it has the turn of the request that waits for it
        try:
            response = await self._crawler.engine.download_async(request)
        except Exception:
            response = None
        if response is None or refuses(response):
            self.pacer.refused(turn, monotonic(), _retry_after(response) if response else None)
        else:
            self._served_at_check = self._served
            self.pacer.recover()
