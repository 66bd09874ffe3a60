"""The spider: asks for the URLs that the walk wants, and yields one item for each answer."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, ClassVar, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_spider_metadata import Args  # type: ignore[attr-defined]  # it has no __all__
from twisted.python.failure import Failure

from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.errors import Code, HeldBackError, SitemapError, named, off_the_web
from sitemapbot.fetch.visitor import CRAWL_IS_ENDING
from sitemapbot.items import AnswerItem
from sitemapbot.launch.configuration import configure
from sitemapbot.launch.driver import SoloDriver
from sitemapbot.launch.job import Job, unexpected
from sitemapbot.middlewares.pacing import SiteRefusesError
from sitemapbot.options import Options
from sitemapbot.workers.team import TeamDriver, needs_a_team

_LOOP_TURNS_TO_SEND = 8
_SITE_REFUSES = (
    off_the_web("Held back: the", instead="The"),
    " site now answers 429, 503 or the like to everything, even after long pauses. ",
    off_the_web("Nothing was published. Run the same command later to resume", instead="Try again later"),
    *(", perhaps with a ", named("delay"), "."),
)


def _let_requests_go_out() -> asyncio.Future[None]:
    """Those that an answer has made room for go first, so the server works while we read."""
    loop = asyncio.get_running_loop()
    gone: asyncio.Future[None] = loop.create_future()

    def wait(turns: int) -> None:
        if turns:
            loop.call_soon(wait, turns - 1)
        elif not gone.cancelled():
            gone.set_result(None)

    wait(_LOOP_TURNS_TO_SEND - 1)
    return gone


class SitemapSpider(Args[Options], Spider):
    name = "sitemap"
    metadata: ClassVar[dict[str, str]] = {"title": "Sitemap", "description": "Crawls a site and writes its sitemap."}

    def __init__(self, crawler: Crawler, job: Job, options: Options) -> None:
        Spider.__init__(self)  # `Args` would read the arguments again, and log their secrets in an error
        self.args = configure(crawler.settings, options)
        self.driver = (TeamDriver if needs_a_team(self.args) else SoloDriver)(crawler, job, self.args)
        self._depth_priority = crawler.settings.getint("DEPTH_PRIORITY")

    @classmethod
    def from_crawler(  # type: ignore[override]
        cls, crawler: Crawler, job: Job | None = None, options: Options | None = None, /, **arguments: Any
    ) -> Self:
        job = job or Job.in_scrapy(arguments.get("_job"), crawler.settings)
        spider = super().from_crawler(crawler, crawler, job, options or job.read_options(arguments))
        crawler.signals.connect(spider._on_bug, signals.spider_error)
        return spider

    async def start(self) -> AsyncIterator[Request]:
        async for page_request in self.driver.page_requests():
            yield self._request(page_request)

    async def parse(self, response: Response, page_request: PageRequest) -> AsyncIterator[AnswerItem]:
        """The page's links come back through the store, so that they are asked for in breadth-first order."""
        await _let_requests_go_out()
        try:
            page, _ = await self.driver.fetcher.visit(page_request, response)
        except CRAWL_IS_ENDING as error:
            self._on_ending(error)
            return
        if item := self.driver.item_for(page_request, page):
            yield item
        for following in self.driver.due():  # yielded, they would go out one loop turn each, for a tenth more CPU
            self.crawler.engine.crawl(self._request(following))

    def parse_failure(self, failure: Any) -> AnswerItem | None:
        if isinstance(failure.value, CRAWL_IS_ENDING):
            self._on_ending(failure.value)
            return None
        page_request = failure.request.cb_kwargs["page_request"]
        return self.driver.item_for(page_request, self.driver.fetcher.read_failure(failure.value, page_request))

    def _on_ending(self, error: Exception) -> None:
        if isinstance(error, SiteRefusesError):
            self.driver.fail(HeldBackError(*_SITE_REFUSES, code=Code.SITE_REFUSES, option="delay"))
        elif isinstance(error, SitemapError):
            self.driver.fail(error)

    def _request(self, page_request: PageRequest) -> Request:
        request = self.driver.fetcher.request(page_request)
        request.priority = -page_request.depth * self._depth_priority
        request.callback, request.errback = self.parse, self.parse_failure
        request.cb_kwargs["page_request"] = page_request
        return request

    def _on_bug(self, failure: Failure) -> None:
        error = failure.value
        self.driver.fail(error if isinstance(error, SitemapError) else unexpected(error))
