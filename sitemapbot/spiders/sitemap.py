"""The spider: takes URLs from the frontier, and yields one item for each answer."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any, ClassVar, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_spider_metadata import Args  # type: ignore[attr-defined]  # it has no __all__
from twisted.python.failure import Failure

from sitemapbot.errors import HeldBackError, SitemapError
from sitemapbot.fetching.configuration import configure
from sitemapbot.fetching.fetcher import Fetcher
from sitemapbot.fetching.landing import Landing
from sitemapbot.items import PageItem
from sitemapbot.jobs import Job
from sitemapbot.middlewares.gate import AbandonedError
from sitemapbot.middlewares.pacing import PacingMiddleware, SiteRefusesError
from sitemapbot.options import Options
from sitemapbot.output.destination import Destination
from sitemapbot.run.frontier import Ticket
from sitemapbot.run.run import Run
from sitemapbot.store.store import Store, open_store

logger = logging.getLogger(__name__)

PROGRESS_SETTING = "SITEMAPBOT_PROGRESS_SECONDS"

_COMMIT_SECONDS = 0.5
_LOOP_TURNS_TO_SEND = 8
_ROBOTS_SECONDS = 12 * 3600  # RFC 9309 allows a copy for a day


class SitemapSpider(Args[Options], Spider):
    name = "sitemap"
    metadata: ClassVar[dict[str, str]] = {
        "title": "Sitemap",
        "description": "Crawls a site and writes its sitemap.",
    }

    def __init__(self, options: Options, job: Job) -> None:
        Spider.__init__(self)  # `Args` would read the arguments again, and log their secrets in an error
        self.args = self._options = options
        self.job = job
        self._store: Store | None = None
        self._fetcher: Fetcher
        self._chores: list[asyncio.Task[None]] = []
        self.run: Run | None = None
        self.failure: SitemapError | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, job: Job | None = None, /, **arguments: Any) -> Self:  # type: ignore[override]
        job = job or Job.from_arguments(arguments, crawler.settings)
        spider = super().from_crawler(crawler, configure(crawler.settings, job.options), job)
        crawler.signals.connect(spider.on_bug, signals.spider_error)
        return spider

    async def start(self) -> AsyncIterator[PageItem]:
        try:
            items = await self._begin()
        except SitemapError as error:
            self.fail(error)
            return
        for item in items:
            yield item
        # Scrapy does not look again after a start item, so a one-page site would idle for five seconds.
        scraper_slot = self.crawler.engine.scraper.slot
        while scraper_slot and scraper_slot.itemproc_size:
            await asyncio.sleep(0.001)

    async def _begin(self) -> list[PageItem]:
        options = self._options
        destination = Destination(options)
        destination.check()
        self._store = open_store(options)
        pacing = self.crawler.get_downloader_middleware(PacingMiddleware)
        assert pacing is not None
        landing = Landing(self.crawler.engine, pacing.pacer, options)
        landed = await landing.land(self._store)
        self._fetcher, scope = landed.fetcher, landed.start.scope
        self.run = run = Run(self._store, destination, landed.start, options)
        start = Ticket(landed.start.addresses[0])
        pacing.start_page = partial(self._fetcher.request, start)
        logger.info("%s %s", "Resuming the crawl of" if run.resumed else "Crawling", scope.site.url(start.address))
        self._chores = [
            asyncio.create_task(self._every(_COMMIT_SECONDS, run.commit)),
            asyncio.create_task(
                self._every(self.settings.getfloat(PROGRESS_SETTING, 5), lambda: logger.info("%s", run.progress()))
            ),
            asyncio.create_task(self._announce_stopping()),
            asyncio.create_task(self._keep_robots_fresh(landing)),
        ]
        return landed.items

    async def _every(self, seconds: float, chore: Callable[[], None]) -> None:
        try:
            while True:
                await asyncio.sleep(seconds)
                chore()
        except SitemapError as error:
            self.fail(error)

    async def _announce_stopping(self) -> None:
        while self.crawler.engine.running:
            await asyncio.sleep(_COMMIT_SECONDS)
        logger.info(
            "Stopping when the requests in flight have ended. A second signal stops at once, and loses nothing."
        )

    async def _keep_robots_fresh(self, landing: Landing) -> None:
        scope = self._fetcher.scope
        while True:
            await asyncio.sleep(_ROBOTS_SECONDS)
            try:
                scope.robots = await landing.read_robots(scope.site.origin)
            except SitemapError:
                logger.warning("robots.txt cannot be read now, so its earlier rules stay.")

    def schedule_more(self) -> None:
        """Tops up Scrapy's queue once half of it has been answered, so that the store works in batches."""
        window = self.settings.getint("CONCURRENT_REQUESTS") or 32
        if self.run is None or self.failure or self.run.frontier.outstanding > window // 2:
            return
        try:
            tickets = self.run.frontier.take(window - self.run.frontier.outstanding)
        except SitemapError as error:
            self.fail(error)
            return
        for ticket in tickets:
            request = self._fetcher.request(ticket)
            request.priority = -ticket.depth * self.settings.getint("DEPTH_PRIORITY")
            request.callback, request.errback = self._on_response, self._on_failure
            request.cb_kwargs["ticket"] = ticket
            self.crawler.engine.crawl(request)

    async def _on_response(self, response: Response, ticket: Ticket) -> Request | PageItem:
        # The requests that this answer made room for go out first, so the server works while we read.
        for _ in range(_LOOP_TURNS_TO_SEND):
            await asyncio.sleep(0)
        assert response.request is not None
        following = self._fetcher.follow_self_redirect(response.request, response, ticket)
        return following or self._fetcher.item(ticket, await self._fetcher.read(response, ticket))

    def _on_failure(self, failure: Any) -> PageItem | None:
        if isinstance(failure.value, SiteRefusesError):
            self.fail(
                HeldBackError(
                    "Held back: the site now answers 429 or 503 to everything, even after long pauses. Nothing was "
                    "published. Run the same command later to resume, perhaps with a delay."
                )
            )
        if isinstance(failure.value, SiteRefusesError | AbandonedError):
            return None
        ticket = failure.request.cb_kwargs["ticket"]
        return self._fetcher.item(ticket, self._fetcher.read_failure(failure.value, ticket))

    def on_bug(self, failure: Failure) -> None:
        self.fail(SitemapError(f"Stopped by an unexpected error, logged above: {failure.value!r}"))

    def fail(self, error: SitemapError) -> None:
        if self.failure is None:
            self.failure = error
            self._closing = asyncio.create_task(self.crawler.engine.close_spider_async(reason="failed"))

    def release(self) -> None:
        for chore in self._chores:
            chore.cancel()
        if self._store:
            self._store.close()
