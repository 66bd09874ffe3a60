"""Lets requests out at the pace that the server can take, and asks again for what it refuses."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from time import monotonic
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError, IgnoreRequest
from scrapy.http import Response

from sitemapbot.rules.dates import parse_loose_date
from sitemapbot.rules.pacing import MAX_RETRY_AFTER, Pacer, Turn, backoff, retry_after_seconds

REFUSALS = (429, 503)

_REFUSED = "sitemapbot_refused"
_IS_CHECK = "sitemapbot_is_check"
_TRIES = 8
_TRIES_BEFORE_THE_CRAWL = 6
_PAUSES_BEFORE_CHECKING = 5
_PAUSES_BEFORE_GIVING_UP = 10
_OWN_WAIT = 0.5
_NOTICE_CLOSING_WITHIN = 0.25


class AbandonedError(IgnoreRequest):
    """The crawl is closing, and the request never went out."""


class SiteRefusesError(IgnoreRequest):
    """Not even the start page is served any more, however long the wait."""


@dataclass(frozen=True)
class _Refused:
    """One URL's refusals so far."""

    times: int = 0
    not_before: float = 0
    served_then: int = -1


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
        self._line = asyncio.Lock()
        self._one_ended = asyncio.Event()
        self._turns: dict[Request, Turn] = {}
        self._served = 0
        self._served_at_check = -1

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if not request.meta.get(_IS_CHECK):
            await self._wait_before_retry(request)
            async with self._line:
                await self._wait_for_turn()
                while self.start_page and self.pacer.pauses_in_a_row >= _PAUSES_BEFORE_CHECKING:
                    await self._check_site(self.start_page())
                    await self._wait_for_turn()
                self._turns[request] = self.pacer.start(monotonic())

    def process_response(self, request: Request, response: Response) -> Request | Response:
        turn = self._end_turn(request)
        if turn is None:
            return response
        if response.status in REFUSALS:
            return self._try_again(request, turn, _retry_after(response)) or response
        self._served += 1
        self.pacer.answered(turn, request.meta.get("download_latency", 0.0))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        turn = self._end_turn(request)
        if turn and isinstance(exception, DownloadTimeoutError) and not request.meta.get("retry_times"):
            self.pacer.timed_out(turn)

    def _end_turn(self, request: Request) -> Turn | None:
        turn = self._turns.pop(request, None)
        if turn:
            self.pacer.end()
            self._one_ended.set()
        return turn

    def _try_again(self, request: Request, turn: Turn, retry_after: float | None) -> Request | None:
        earlier: _Refused = request.meta.get(_REFUSED, _Refused())
        tries = _TRIES if self.start_page else _TRIES_BEFORE_THE_CRAWL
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
        return request.replace(meta=request.meta | {_REFUSED: _Refused(times, now + wait, self._served)})

    async def _check_site(self, request: Request) -> None:
        """Tells a site that refuses everything from a few pages that always refuse."""
        if self.pacer.pauses_in_a_row >= _PAUSES_BEFORE_GIVING_UP:
            raise SiteRefusesError
        request.meta.update({_IS_CHECK: True, "dont_retry": True})
        turn = self.pacer.start(monotonic())
        try:
            response = await self._crawler.engine.download_async(request)
        except Exception:
            response = None
        self.pacer.end()
        if response is None or response.status in REFUSALS:
            self.pacer.refused(turn, monotonic(), _retry_after(response) if response else None)
        else:
            self._served_at_check = self._served
            self.pacer.recover()

    async def _wait_before_retry(self, request: Request) -> None:
        ready = request.meta.get(_REFUSED, _Refused()).not_before
        if retries := request.meta.get("retry_times"):
            ready = max(ready, monotonic() + backoff(retries + 1))
        while (wait := ready - monotonic()) > 0:
            self._give_up_if_closing()
            await asyncio.sleep(min(wait, _NOTICE_CLOSING_WITHIN))

    async def _wait_for_turn(self) -> None:
        while True:
            self._give_up_if_closing()
            wait = self.pacer.wait(monotonic())
            if wait is None:
                self._one_ended.clear()
                await self._one_ended.wait()
            elif wait > 0:
                await asyncio.sleep(min(wait, _NOTICE_CLOSING_WITHIN))
            else:
                return

    def _give_up_if_closing(self) -> None:
        # The engine waits for every request before it closes, and sends no signal that it has begun to.
        slot = self._crawler.engine._slot
        if slot is None or slot.closing is not None:
            raise AbandonedError
