"""The line in which requests wait for their turn."""

import asyncio
from collections import deque
from collections.abc import Callable
from time import monotonic

from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from sitemapbot.rules.pacing import Pacer, Turn

_NOTICE_CLOSING_WITHIN = 0.25


class AbandonedError(IgnoreRequest):
    """The crawl is closing, and the request never went out."""


def is_closing(crawler: Crawler) -> bool:
    # The engine waits for every request before it closes, and sends no signal that it has begun to.
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None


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
