"""One client's crawl. Its events wait on disk, so a slow reader neither grows memory nor stalls the requests."""

import asyncio
import logging
import os
import secrets
import tempfile
from collections.abc import AsyncIterator

from sitemapbot.fetching.private import guard_settings
from sitemapbot.launching import CUT_SHORT, Order
from sitemapbot.options import Options
from sitemapbot.reports.result import Result
from sitemapbot.web.downloads import Downloads
from sitemapbot.web.events import Cut, EndEvent, ErrorEvent, Event, PageEvent, end_event, error_event
from sitemapbot.web.policy import Policy
from sitemapbot.web.process import CrawlProcess

logger = logging.getLogger(__name__)

_BATCH_BYTES = 2**16


class Crawl:
    def __init__(self, process: CrawlProcess, options: Options, policy: Policy) -> None:
        self.id = secrets.token_urlsafe(16)
        self.downloads = Downloads(process.folder, options)
        self.ending: EndEvent | ErrorEvent | None = None
        self._process, self._url, self._max_pages = process, options.url, options.max_pages or policy.max_pages
        self._cut: Cut | None = None
        self._spool = tempfile.TemporaryFile(dir=process.folder)  # noqa: SIM115 - it lives as long as the crawl
        self._news = asyncio.Event()
        settings = {} if policy.allowed_networks is None else guard_settings(policy.allowed_networks)
        process.send(Order(self.downloads.options, settings, with_pages=True).encode())
        self.running = asyncio.create_task(self._run(policy.max_seconds))

    def cut_short(self, why: Cut) -> None:
        if self._cut is None and self.ending is None:
            self._cut = why
            self._process.send(CUT_SHORT)

    async def _run(self, max_seconds: float) -> None:
        deadline = asyncio.get_running_loop().call_later(max_seconds, self.cut_short, "time_limit")
        ending: EndEvent | ErrorEvent = ErrorEvent(message="The crawl's process ended with no result.")
        try:
            ending = await self._follow() or ending
        except OSError as error:
            ending = ErrorEvent(message=f"The server cannot write its temporary files: {error.strerror}.")
        finally:
            deadline.cancel()
            self._end(ending)

    async def _follow(self) -> EndEvent | ErrorEvent | None:
        total = 0
        async for event in self._process.events():
            if event["event"] == "result":
                await self._process.end()
                return self._ending_for(Result.from_json(event))
            if event["event"] == "log" and event["level"] >= logging.ERROR:
                logger.error("%s", event["message"])
            elif event["event"] == "page" and total < self._max_pages:  # fetching runs ahead of the limit
                total += 1
                self._spool.seek(0, os.SEEK_END)
                page = PageEvent(loc=event["loc"], title=event["title"], total=total)
                self._spool.write(page.model_dump_json().encode() + b"\n")
                self._news.set()
        return None

    def _ending_for(self, result: Result) -> EndEvent | ErrorEvent:
        if result.summary is None:
            return error_event(str(result.error), self._process.folder)
        logger.info("Crawled %s: %d listed.", self._url, result.summary.listed)
        return end_event(result.summary, f"/api/crawls/{self.id}", self._cut)

    def _end(self, ending: EndEvent | ErrorEvent) -> None:
        self.ending = self.ending or ending
        self._news.set()

    async def batches(self) -> AsyncIterator[list[Event]]:
        position = 0
        while not self._spool.closed:
            self._news.clear()
            self._spool.seek(position)
            if lines := self._spool.readlines(_BATCH_BYTES):
                position = self._spool.tell()
                yield list(map(PageEvent.model_validate_json, lines))
                await asyncio.sleep(0)
            elif self.ending:
                break
            else:
                await self._news.wait()
        assert self.ending is not None
        yield [self.ending]

    async def remove(self, why: str) -> None:
        """Ends the process and removes the files. A reader who has not had the ending yet is told `why`."""
        self.ending = ErrorEvent(message=why)
        self.running.cancel()
        self._news.set()
        try:
            self._spool.close()
        finally:
            await self._process.remove()
