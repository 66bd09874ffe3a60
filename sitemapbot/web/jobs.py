"""Clients' crawls, while they run and while their files are kept."""

import asyncio
import logging
import os
import secrets
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from sitemapbot.errors import Code, Problem, SitemapError, warning
from sitemapbot.fetch.curl.private import guard_settings
from sitemapbot.launch.parent import Ended, Found, Logged, Order, cut_short
from sitemapbot.options import Options
from sitemapbot.reasons import Reason
from sitemapbot.reports.result import Result
from sitemapbot.web.downloads import Downloads
from sitemapbot.web.events import EndEvent, ErrorEvent, Event, PageEvent, end_event, error_event
from sitemapbot.web.policy import KEPT_CRAWLS, KEPT_SECONDS, UNWATCHED_SECONDS, Policy, RefusalError
from sitemapbot.web.process import CrawlProcess, Processes

logger = logging.getLogger(__name__)

_BATCH_BYTES = 2**16
_HEARTBEAT_SECONDS = 5  # a proxy would close a silent stream

_EXPIRED = "The crawl's files have been removed."
_CLOSING = "The server is shutting down."


def _failure(message: str) -> Result:
    return Result.of(SitemapError(message, code=Code.SERVER))


class Crawl:
    def __init__(self, process: CrawlProcess, options: Options, policy: Policy, *, for_the_page: bool) -> None:
        self.id = secrets.token_urlsafe(16)
        self.downloads = Downloads(process.folder, options)
        self.ending: EndEvent | ErrorEvent | None = None
        self.problems: list[Problem] = []
        """Those of the ending."""
        self.total = 0
        self.options = options
        self._process, self._max_pages = process, options.max_pages or policy.max_pages
        self._watchers = 0
        self._for_the_page = for_the_page
        self._unwatched = self._stop_later()
        self._is_cut_short = False
        self._spool = tempfile.TemporaryFile(dir=process.folder)  # noqa: SIM115 - it lives as long as the crawl
        self._news = asyncio.Event()
        settings = {} if policy.allowed_networks is None else guard_settings(policy.allowed_networks)
        settings = settings | {"SITEMAPBOT_FOR_THE_PAGE": for_the_page}
        process.send(Order(self.downloads.options, settings, audience="web").encode())
        self.running = asyncio.create_task(self._run(policy.max_seconds))

    def cut_short(self, why: Reason) -> None:
        if not self._is_cut_short and self.ending is None:
            self._is_cut_short = True
            self._process.send(cut_short(why))

    def _stop_later(self) -> asyncio.TimerHandle:
        def stop() -> None:
            if self._for_the_page and not self._is_cut_short and self.ending is None:
                what = f"Nobody had watched this crawl for {UNWATCHED_SECONDS // 60} minutes, so it was stopped."
                self.problems.append(warning(what, code=Code.INTERRUPTED))
                self.cut_short(Reason.STOPPED)

        return asyncio.get_running_loop().call_later(UNWATCHED_SECONDS, stop)

    @contextmanager
    def watched(self) -> Iterator[None]:
        self._watchers += 1
        self._unwatched.cancel()
        try:
            yield
        finally:
            self._watchers -= 1
            if not self._watchers and self.ending is None:
                self._unwatched = self._stop_later()

    async def _run(self, max_seconds: float) -> None:
        deadline = asyncio.get_running_loop().call_later(max_seconds, self.cut_short, Reason.TIME_LIMIT)
        result = _failure("The crawl's process ended with no result.")
        try:
            result = await self._follow() or result
        except OSError as error:
            result = _failure(f"The server cannot write its temporary files: {error.strerror}.")
        finally:
            deadline.cancel()
            self._unwatched.cancel()
            await self._process.end()
            if self.ending is None:
                self._end(result)

    async def _follow(self) -> Result | None:
        async for message in self._process.messages():
            if isinstance(message, Ended):
                return message.result
            if isinstance(message, Logged) and message.level >= logging.ERROR:
                logger.error("%s", message.message)
            elif isinstance(message, Found) and self.total < self._max_pages:  # fetching runs ahead of the limit
                self.total += 1
                self._spool.seek(0, os.SEEK_END)
                page = PageEvent(loc=message.loc, title=message.title, total=self.total)
                self._spool.write(page.model_dump_json().encode() + b"\n")
                self._news.set()
        return None

    def _end(self, result: Result) -> None:
        folder = str(self._process.folder)  # a client has no use for it
        worded = (problem.to("web") for problem in [*result.problems, *self.problems])
        self.problems = [replace(problem, message=problem.message.replace(folder, "")) for problem in worded]
        if result.summary is None:
            self.ending = error_event(self.problems)
        else:
            logger.info("Crawled %s: %d listed.", self.options.site, result.summary.listed)
            self.ending = end_event(result.summary, self.problems, self.path)
        self._news.set()

    @property
    def path(self) -> str:
        return f"/api/crawls/{self.id}"

    async def batches(self, after: int = 0) -> AsyncIterator[list[Event]]:
        """The events from the page after that one. A batch is empty when there has long been none."""
        position = 0
        while not self._spool.closed:
            self._news.clear()
            self._spool.seek(position)
            if lines := self._spool.readlines(_BATCH_BYTES):
                position = self._spool.tell()
                if wanted := lines[after:]:
                    yield list(map(PageEvent.model_validate_json, wanted))
                after = max(0, after - len(lines))
                await asyncio.sleep(0)
            elif self.ending:
                break
            else:
                try:
                    async with asyncio.timeout(_HEARTBEAT_SECONDS):
                        await self._news.wait()
                except TimeoutError:
                    yield []
        assert self.ending is not None
        yield [self.ending]

    async def remove(self, why: str) -> None:
        """Ends the process and removes the files. A reader who has not had the ending yet is told `why`."""
        self.problems = []
        self._end(_failure(why))
        self.running.cancel()
        try:
            self._spool.close()
        finally:
            await self._process.remove()


class Crawls:
    def __init__(self, root: Path, policy: Policy) -> None:
        self._root, self._policy = root, policy
        self._crawls: dict[str, Crawl] = {}
        self._expiries: dict[str, asyncio.TimerHandle] = {}
        self._removals: set[asyncio.Task[None]] = set()
        self._starting = asyncio.Lock()
        self._processes: Processes | None = None

    async def open(self) -> None:
        self._processes = Processes(self._root, self._policy.max_crawls)
        await self._processes.ready()

    async def start(self, options: Options, *, for_the_page: bool = False) -> Crawl:
        async with self._starting:
            if self._processes is None:
                raise RefusalError(503, _CLOSING)
            if sum(crawl.ending is None for crawl in self._crawls.values()) >= self._policy.max_crawls:
                most = self._policy.max_crawls
                raise RefusalError(429, f"This server is busy: its limit of crawls at once is {most}. Try again soon.")
            if (process := await self._processes.take()) is None:
                raise RefusalError(500, "The server could not start a crawl. Its log says why.")
            crawl = Crawl(process, options, self._policy, for_the_page=for_the_page)
            self._crawls[crawl.id] = crawl
            crawl.running.add_done_callback(lambda _: self._keep(crawl))
            return crawl

    def find(self, crawl_id: str) -> Crawl:
        if crawl_id not in self._crawls:
            raise RefusalError(404, f"There is no such crawl. Files are kept for {KEPT_SECONDS // 60} minutes.")
        return self._crawls[crawl_id]

    def _keep(self, crawl: Crawl) -> None:
        if crawl.id in self._crawls:
            self._expiries[crawl.id] = asyncio.get_running_loop().call_later(KEPT_SECONDS, self.remove, crawl.id)
            if len(self._expiries) > KEPT_CRAWLS:
                self.remove(next(iter(self._expiries)))

    def remove(self, crawl_id: str, why: str = _EXPIRED) -> None:
        if expiry := self._expiries.pop(crawl_id, None):
            expiry.cancel()
        if crawl := self._crawls.pop(crawl_id, None):
            removal = asyncio.create_task(crawl.remove(why))
            self._removals.add(removal)
            removal.add_done_callback(self._removals.discard)

    async def close(self) -> None:
        async with self._starting:
            processes, self._processes = self._processes, None
        for crawl_id in list(self._crawls):
            self.remove(crawl_id, _CLOSING)
        await asyncio.gather(*self._removals, *([processes.close()] if processes else []))
