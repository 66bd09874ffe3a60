"""The line in which requests wait for their turn."""

import asyncio
from collections import deque
from collections.abc import Callable
from time import monotonic

from scrapy.exceptions import IgnoreRequest

from sitemapbot.rules.pacing import Pacer, Turn

_NOTICE_CLOSING_WITHIN = 0.25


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

    async def enter(self) -> Turn:
        turn: asyncio.Future[Turn] = asyncio.get_running_loop().create_future()
        self._line.append(turn)
        if len(self._line) == 1:
            self._admit()
        return await turn

    def leave(self) -> None:
        """Call it once the pacer has been told how the turn went."""
        self._pacer.end()
        self._admit()

    def _admit(self) -> None:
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
                    self._timer = asyncio.get_running_loop().call_later(min(wait, _NOTICE_CLOSING_WITHIN), self._admit)
                return
