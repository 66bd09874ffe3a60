"""The spider: takes URLs from the frontier, and yields one item for each answer."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, ClassVar, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_spider_metadata import Args  # type: ignore[attr-defined]  # it has no __all__
from twisted.python.failure import Failure

from sitemapbot.crawling.configuration import configure
from sitemapbot.crawling.crawl import Crawl
from sitemapbot.crawling.team import Team
from sitemapbot.errors import HeldBackError, SitemapError
from sitemapbot.fetching.fetcher import Fetcher
from sitemapbot.items import PageItem
from sitemapbot.jobs import Job, as_sitemap_error, unexpected
from sitemapbot.middlewares.gate import AbandonedError, is_closing
from sitemapbot.middlewares.pacing import SiteRefusesError
from sitemapbot.options import Options
from sitemapbot.output.destination import Destination
from sitemapbot.rules.page import Page
from sitemapbot.rules.reasons import FAULTS
from sitemapbot.run.frontier import Ticket
from sitemapbot.run.run import Run
from sitemapbot.store.state import is_shared
from sitemapbot.store.store import open_store

_COMMIT_SECONDS = 0.5
_LOOP_TURNS_TO_SEND = 8


class SitemapSpider(Args[Options], Spider):
    name = "sitemap"
    metadata: ClassVar[dict[str, str]] = {"title": "Sitemap", "description": "Crawls a site and writes its sitemap."}

    def __init__(self, crawler: Crawler, job: Job, only_helps: bool) -> None:
        Spider.__init__(self)  # `Args` would read the arguments again, and log their secrets in an error
        self.args = configure(crawler.settings, job.options)
        self.job = job
        self.team: Team | None = None
        self.failure: SitemapError | None = None
        self._only_helps = only_helps
        self._crawl = Crawl(crawler, self.args, self.fail)
        self._window = crawler.settings.getint("CONCURRENT_REQUESTS") or 32
        self._depth_priority = crawler.settings.getint("DEPTH_PRIORITY")

    @classmethod
    def from_crawler(  # type: ignore[override]
        cls, crawler: Crawler, job: Job | None = None, only_helps: bool = False, /, **arguments: Any
    ) -> Self:
        job = job or Job.from_arguments(arguments, crawler.settings)
        spider = super().from_crawler(crawler, crawler, job, only_helps)
        crawler.signals.connect(spider._on_bug, signals.spider_error)
        return spider

    @property
    def run(self) -> Run | None:
        return self._crawl.run

    async def start(self) -> AsyncIterator[Any]:
        try:
            await self._begin()
        except SitemapError as error:
            self.fail(error)
        return
        yield  # Scrapy asks for a generator

    async def _begin(self) -> None:
        crawl, options = self._crawl, self.args
        destination = None if self._only_helps else Destination(options)
        if destination:
            destination.check()
        crawl.prepare()
        if destination and options.workers == 1 and not is_shared(options):
            run = await crawl.lead(open_store(options), destination)
            crawl.every(_COMMIT_SECONDS, run.commit)
        else:
            self.team = Team(crawl, destination, self.schedule_more)
            await self.team.work()

    def schedule_more(self) -> None:
        """Tops up Scrapy's queue once half of it has been answered, so that the store works in batches."""
        source = self.team.worker if self.team else self.run and self.run.frontier
        fetcher = self._crawl.fetcher
        if not (source and fetcher) or source.outstanding > self._window // 2 or is_closing(self.crawler):
            return
        for ticket in source.take(self._window - source.outstanding):
            request = fetcher.request(ticket)
            request.priority = -ticket.depth * self._depth_priority
            request.callback, request.errback = self._on_response, self._on_failure
            request.cb_kwargs["ticket"] = ticket
            self.crawler.engine.crawl(request)

    def _fetcher(self) -> Fetcher:
        assert self._crawl.fetcher is not None
        return self._crawl.fetcher

    async def _on_response(self, response: Response, ticket: Ticket) -> Request | PageItem | None:
        # The requests that this answer made room for go out first, so the server works while we read.
        for _ in range(_LOOP_TURNS_TO_SEND):
            await asyncio.sleep(0)
        assert response.request is not None
        following = self._fetcher().follow_self_redirect(response.request, response, ticket)
        return following or self._answered(ticket, await self._fetcher().read(response, ticket))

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
        return self._answered(ticket, self._fetcher().read_failure(failure.value, ticket))

    def _answered(self, ticket: Ticket, page: Page[str]) -> PageItem | None:
        if self.team is None:
            return self._fetcher().item(ticket, page)
        # A failure may be due to the closing itself, so another worker tries again.
        if not (page.reason in FAULTS and is_closing(self.crawler)):
            self.team.worker.record(ticket.address, page)  # the leader makes the item
            self.schedule_more()
        return None

    def _on_bug(self, failure: Failure) -> None:
        error = failure.value
        self.fail(error if isinstance(error, SitemapError) else unexpected(error))

    def fail(self, error: BaseException) -> None:
        if self.failure:
            return
        self.failure = as_sitemap_error(error)
        if not is_closing(self.crawler):
            self._closing = asyncio.create_task(self.crawler.engine.close_spider_async(reason="failed"))

    def release(self) -> None:
        if self.team:
            self.team.leave()
        self._crawl.release()
