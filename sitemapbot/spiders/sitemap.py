"""The spider: asks for the URLs that the walk wants, and yields one item for each answer."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, ClassVar, NoReturn, Self, cast

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy_spider_metadata import Args  # type: ignore[attr-defined]  # it has no __all__

from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.errors import Code, HeldBackError, OptionsError, SitemapError, named, off_the_web
from sitemapbot.hooks import hook_error
from sitemapbot.items import PageItem
from sitemapbot.launch.configuration import configure
from sitemapbot.launch.driver import START_ITEM, Driver, SoloDriver
from sitemapbot.launch.job import Job, read_options
from sitemapbot.middlewares.pacing import AbandonedError, SiteRefusesError
from sitemapbot.options import SCRAPYD_ARGUMENTS, Options
from sitemapbot.scrapy_internals import pass_through_middlewares
from sitemapbot.spiders.trial import Trial, is_on_trial
from sitemapbot.urls.spelling import path_of
from sitemapbot.workers.team import ItemsToTheLeaderMiddleware, TeamDriver, needs_a_team

_PAGE_REQUEST = "sitemapbot_page_request"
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


class SetUp:
    """An add-on, because those come after a subclass's own `from_crawler`, and before the settings are frozen."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> NoReturn:
        cast("SitemapSpider", crawler.spider).set_up()
        raise NotConfigured


class SitemapSpider(Args[Options], Spider):
    """In a subclass, `start_urls` and attributes that are named as options are defaults, under `-a`."""

    name = "sitemap"
    metadata: ClassVar[dict[str, str]] = {"title": "Sitemap", "description": "Crawls a site and writes its sitemap."}

    driver: Driver
    set_up: Callable[[], None]
    _trial: Trial | None = None

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        Spider.__init__(self, name)  # `Args` would log the arguments' secrets in an error
        # As in any spider, `-a` sets an attribute of the subclass's own.
        own = {key for key in arguments if hasattr(type(self), key) and not hasattr(SitemapSpider, key)}
        own -= Options.model_fields.keys()
        vars(self).update((key, arguments.pop(key)) for key in own)
        self._arguments = arguments

    @classmethod
    def from_crawler(  # type: ignore[override]
        cls, crawler: Crawler, job: Job | None = None, options: Options | None = None, /, **arguments: Any
    ) -> Self:
        scrapyds = {key: arguments.pop(key) for key in SCRAPYD_ARGUMENTS if key in arguments}
        spider = super().from_crawler(crawler, **arguments)
        vars(spider).update(scrapyds)
        if is_on_trial(cls) or crawler.settings.frozen:  # as they are by now in `scrapy shell`
            spider._trial = Trial(crawler, spider._given())
            spider.args = spider._trial.options
            return spider
        job = job or Job.in_scrapy(scrapyds.get("_job"), crawler.settings)
        spider.set_up = partial(spider._set_up, job, options, arguments, scrapyds)
        crawler.settings["ADDONS"].set(SetUp, -sys.maxsize, "cmdline")
        return spider

    def _set_up(self, job: Job, options: Options | None, arguments: dict[str, Any], scrapyds: dict[str, Any]) -> None:
        try:
            self.args = options = configure(self.settings, options or read_options(self._given() | scrapyds))
        except OptionsError as error:
            job.log(*error.problems)
            job.leave(error)
            raise
        last_filter = None if type(self).sitemap_filter is SitemapSpider.sitemap_filter else self.sitemap_filter
        if needs_a_team(options):
            self.driver = TeamDriver(self.crawler, job, options, last_filter, arguments)
        else:
            self.driver = SoloDriver(self.crawler, job, options, last_filter)

    def _given(self) -> dict[str, object]:
        defaults = {name: value for name in Options.model_fields if (value := getattr(self, name, None)) is not None}
        if not self.start_urls or "url" in self._arguments:
            defaults.pop("start_urls", None)
        return defaults | self._arguments

    def sitemap_filter(self, entries: Iterator[PageItem]) -> Iterable[PageItem]:
        """Override it to drop, change or add entries of the finished list, before the guard sees that."""
        return entries

    async def start(self) -> AsyncIterator[Request]:
        if not self._trial:  # an older Scrapy's shell asks
            await self.driver.drive(self._send)
        return
        yield  # Scrapy asks for a generator

    async def parse(self, response: Response, **_: Any) -> AsyncIterator[PageItem | Request]:
        """The page's links come back through the store, so that they are asked for in breadth-first order."""
        if self._trial:
            async for output in self._trial.parse(response):
                yield output
            return
        if item := response.meta.pop(START_ITEM, None) or await self._item(response):
            yield item
        await self._send(self.driver.due())

    @cached_property
    def _has_middlewares(self) -> bool:
        """Of the project's own. A team's looks only at items."""
        places = self.settings["SPIDER_MIDDLEWARES"].items()
        return any(place is not None and kind is not ItemsToTheLeaderMiddleware for kind, place in places)

    async def _send(self, page_requests: list[PageRequest]) -> None:
        """Yielded, they would cost a tenth more CPU, and seem to be the links of a page that they are not from."""
        requests = list(map(self._request, page_requests))
        if requests and self._has_middlewares:
            await pass_through_middlewares(self.crawler, requests, self.driver.fetcher.scope.site.url("/"))
        else:
            for request in requests:
                self.crawler.engine.crawl(request)

    async def _item(self, response: Response) -> PageItem | None:
        if (page_request := response.meta.get(_PAGE_REQUEST)) is None:
            what = f"asked for {path_of(response.url)} with no callback of its own. To list a page, use start_urls"
            self.driver.fail(hook_error("the project's code", what))
            return None
        await _let_requests_go_out()
        with self._unless_ending():
            page, _ = await self.driver.fetcher.visit(page_request, response)
            return self.driver.item_for(page_request, page)
        return None

    def parse_failure(self, failure: Any) -> PageItem | None:
        page_request = failure.request.meta[_PAGE_REQUEST]
        with self._unless_ending():
            page = self.driver.fetcher.read_failure_in_crawl(failure.value, page_request)
            item = self.driver.item_for(page_request, page)
            if not self.driver.takes_for_the_leader(item):  # no spider middleware sees what an errback gives
                return item
        return None

    @contextmanager
    def _unless_ending(self) -> Iterator[None]:
        try:
            yield
        except SiteRefusesError:
            self.driver.fail(HeldBackError(*_SITE_REFUSES, code=Code.SITE_REFUSES, option="delay"))
        except SitemapError as error:
            self.driver.fail(error)
        except AbandonedError:
            pass

    def _request(self, page_request: PageRequest) -> Request:
        request = self.driver.fetcher.request(page_request)
        request.priority = -page_request.depth * self.settings.getint("DEPTH_PRIORITY")
        request.callback, request.errback = self.parse, self.parse_failure
        request.meta[_PAGE_REQUEST] = page_request
        return request
