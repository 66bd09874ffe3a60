"""One process's hold on the site: its fetcher and, while it leads, the store and the run."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable
from functools import partial
from typing import Any

from scrapy.crawler import Crawler

from sitemapbot.errors import SitemapError
from sitemapbot.fetching.fetcher import Fetcher
from sitemapbot.fetching.landing import Landed, Landing
from sitemapbot.items import PageItem
from sitemapbot.middlewares.pacing import PacingMiddleware
from sitemapbot.options import Options
from sitemapbot.output.destination import Destination
from sitemapbot.run.frontier import Ticket
from sitemapbot.run.run import Run
from sitemapbot.store.store import Store

logger = logging.getLogger(__name__)

PROGRESS_SETTING = "SITEMAPBOT_PROGRESS_SECONDS"

_ROBOTS_SECONDS = 12 * 3600  # RFC 9309 allows a copy for a day


class Crawl:
    def __init__(self, crawler: Crawler, options: Options, fail: Callable[[BaseException], None]) -> None:
        self.crawler = crawler
        self.fetcher: Fetcher | None = None
        self.run: Run | None = None
        self.options = options
        self._fail = fail
        self._store: Store | None = None
        self._chores: list[asyncio.Task[None]] = []

    def prepare(self) -> None:
        """Call it once the engine runs."""
        pacing = self.crawler.get_downloader_middleware(PacingMiddleware)
        assert pacing is not None
        self.pacing = pacing
        self._landing = Landing(self.crawler.engine, pacing.pacer, self.options)
        self.every(self.crawler.settings.getfloat(PROGRESS_SETTING, 5), self._log_progress)
        self._keep(self._announce_stopping())
        self._keep(self._keep_robots_fresh())

    async def follow(self) -> None:
        """Finds the site, in order to fetch for another process."""
        self._settle(await self._landing.land(None))

    async def lead(self, store: Store, destination: Destination, taken_over: int | None = None) -> Run:
        self._store = store
        landed = await self._landing.land(store)
        self._settle(landed)
        self.run = run = Run(store, destination, landed.start, self.options, taken_over)
        start = landed.start.scope.site.url(landed.start.addresses[0])
        logger.info("%s %s", "Resuming the crawl of" if run.resumed else "Crawling", start)
        await self.emit(landed.items)
        return run

    def _settle(self, landed: Landed) -> None:
        self.fetcher = landed.fetcher
        self.pacing.start_page = partial(landed.fetcher.request, Ticket(landed.start.addresses[0]))

    async def emit(self, items: Iterable[PageItem]) -> None:
        """Sends items that no callback has returned through the pipelines."""
        for item in items:
            await self.crawler.engine.scraper.start_itemproc_async(item, response=None)

    def resign(self) -> None:
        if self._store:
            self._store.close()
        self._store = self.run = None

    def release(self) -> None:
        for chore in self._chores:
            chore.cancel()
        self.resign()

    def every(self, seconds: float, chore: Callable[[], None]) -> None:
        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                chore()

        self._keep(repeat())

    def _keep(self, chore: Coroutine[Any, Any, None]) -> None:
        def report(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()):
                self._fail(error)

        self._chores.append(asyncio.create_task(chore))
        self._chores[-1].add_done_callback(report)

    def _log_progress(self) -> None:
        if self.run:
            logger.info("%s", self.run.progress())

    async def _announce_stopping(self) -> None:
        while self.crawler.engine.running:
            await asyncio.sleep(0.5)
        logger.info(
            "Stopping when the requests in flight have ended. A second signal stops at once, and loses nothing."
        )

    async def _keep_robots_fresh(self) -> None:
        while True:
            await asyncio.sleep(_ROBOTS_SECONDS)
            try:
                if self.fetcher:
                    scope = self.fetcher.scope
                    scope.robots = await self._landing.read_robots(scope.site.origin)
            except SitemapError:
                logger.warning("robots.txt cannot be read now, so its earlier rules stay.")
