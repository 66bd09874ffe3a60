"""Reads the answers that another spider gets, and publishes when it has finished."""

from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from typing import Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from sitemapbot import settings as ours
from sitemapbot.addon.choices import options_for, without_refused_advice
from sitemapbot.addon.recording import Recorded, Recording
from sitemapbot.addon.replay import land_in, replay
from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.errors import Code, InterruptedRunError, SitemapError, warning
from sitemapbot.fetch.curl.proxies import proxys_fault
from sitemapbot.fetch.fetcher import Fetcher, redirect_target
from sitemapbot.fetch.robots import LeadersMemory, fetch_robots
from sitemapbot.launch.job import Job, as_sitemap_error
from sitemapbot.middlewares.html_only import HtmlOnlyMiddleware, NotHtml
from sitemapbot.page.facts import NOT_MODIFIED, Page
from sitemapbot.reasons import MAX_PAGE_BYTES, Reason
from sitemapbot.reports.result import Summary
from sitemapbot.scrapy_internals import download_past_the_engine
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.store import open_store
from sitemapbot.text import plural
from sitemapbot.urls.addresses import Site, may_become, origin_of
from sitemapbot.urls.robots_txt import Robots
from sitemapbot.urls.scope import Scope
from sitemapbot.urls.spelling import resolve, whole_url


class _Session:
    """One spider's run, from its first request on."""

    def __init__(self, crawler: Crawler, spider: str, first_url: str, proxy: str | None, job: Job) -> None:
        self._proxy = proxy
        self._crawler = crawler
        self._options = options_for(spider, first_url, crawler.settings, job.warn)
        self._job = job
        # Like each `include`, each spider sees its own part of a site, and so has its own history.
        self._of_the_store = self._options.model_copy(update={"include": (*self._options.include, f"spider {spider}")})
        self._run_log = job.begin(self._of_the_store)
        # A spider that is paused and resumed fetches each page in one of its processes only.
        jobdir = crawler.settings["JOBDIR"]
        self.recording = Recording(Path(jobdir, "sitemapbot.recording") if jobdir else None)
        self._fetcher_for = lru_cache(maxsize=8)(self._new_fetcher)
        self._lost_to_proxy: dict[str, str] = {}
        self._landed: tuple[Scope, list[str]] | None = None

    def _site(self, origin: str) -> Site:
        return Site.of(origin, self._options)

    def _new_fetcher(self, origin: str) -> Fetcher:
        return Fetcher(self._crawler.engine, Scope(self._site(origin), Robots(), self._options), {}, self._options)

    async def record(self, request: Request, answer: Response | Exception) -> None:
        asked = resolve(request.url, request.url)
        answered = resolve(answer.url, answer.url) if isinstance(answer, Response) else asked
        for place in dict.fromkeys(filter(None, (asked, answered))):
            origin, rest = place
            if not may_become(origin_of(self._options.url), origin):
                continue
            fetcher = self._fetcher_for(origin)
            address = fetcher.scope.site.address(origin + rest) or "/"
            if place == answered:
                page = self._proxys_failure(request, answer) or await self._read(fetcher, PageRequest(address), answer)
                location = redirect_target(answer) if isinstance(answer, Response) else None
            else:  # a download handler, such as a browser, has followed a redirect by itself
                location = "".join(answered or ())
                page = Page(0, Reason.REDIRECT, "", fetcher.scope.site.address(location))
            self.recording.add(Recorded(origin, address, rest == address, page, location))

    def _proxys_failure(self, request: Request, answer: Response | Exception) -> Page[str] | None:
        """The spider goes on, so this counts as a temporary failure of the page."""
        if (error := proxys_fault(request, answer)) is None:
            self._lost_to_proxy.pop(request.url, None)
            return None
        self._lost_to_proxy[request.url] = error.what
        return Page(0, Reason.CONNECTION, "the proxy failed")

    @staticmethod
    async def _read(fetcher: Fetcher, page_request: PageRequest, answer: Response | Exception) -> Page[str]:
        if isinstance(answer, Exception):
            return fetcher.read_failure(answer, page_request)
        if answer.status == NOT_MODIFIED:
            return Page(NOT_MODIFIED)
        try:
            answer = HtmlOnlyMiddleware().process_response(Request(answer.url), answer)
        except NotHtml as error:
            return fetcher.read_failure(error, page_request)
        if len(answer.body) > MAX_PAGE_BYTES:
            return Page(answer.status, Reason.TOO_LARGE)
        return await fetcher.read(answer, page_request)

    async def read_robots(self) -> None:
        origin, start = await land_in(self.recording, self._options.url, self._site)
        robots = Robots()
        if self._options.robots:
            with closing(open_store(self._of_the_store)) as store:
                memory = LeadersMemory(store, self._options)
                robots = await fetch_robots(self._download, origin, {}, memory, self._job.warn)
        self._landed = Scope(self._site(origin), robots, self._options), start

    async def _download(self, request: Request) -> Response:
        """Unseen by the spider's limits."""
        request.callback = NO_CALLBACK
        request.meta.update(dont_obey_robotstxt=True, dont_merge_cookies=True, dont_redirect=True)
        if self._proxy:
            request.meta["proxy"] = self._proxy
        try:
            response = await download_past_the_engine(self._crawler, request)
        except Exception as error:
            raise proxys_fault(request, error) or error from None
        if fault := proxys_fault(request, response):
            raise fault
        return response

    def publish(self) -> Summary:
        if self._landed is None:
            raise InterruptedRunError("Stopped while the spider was closing, so no sitemap was published.")
        if lost := self._lost_to_proxy:
            self._job.warn(warning(f"{min(lost.values())} That cost {plural(len(lost), 'URL')}.", code=Code.PROXY))
        options = self._options
        destination = Destination(options)
        destination.check()
        endpoint = self._crawler.settings.get("SITEMAPBOT_INDEXNOW_ENDPOINT", ours.SITEMAPBOT_INDEXNOW_ENDPOINT)
        with closing(open_store(self._of_the_store)) as store:
            self._run_log.begin(store)
            run = replay(self.recording, *self._landed, store, destination, options)
            self._job.run = run.id
            return run.publish(endpoint)


class Recorder:
    """No error leaves it. The first one ends the recording, and is the result."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._job = Job.in_scrapy(getattr(crawler.spider, "_job", None), crawler.settings)
        self._session: _Session | None = None
        self._failure: SitemapError | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        recorder = cls(crawler)
        crawler.signals.connect(recorder.request_scheduled, signals.request_scheduled)
        crawler.signals.connect(recorder.spider_closed, signals.spider_closed)
        return recorder

    def request_scheduled(self, request: Request, spider: Spider) -> None:
        if self._session is None and self._failure is None and (url := whole_url(request.url)):
            try:
                self._session = _Session(self._crawler, spider.name, url, request.meta.get("proxy"), self._job)
            except Exception as error:
                self._fail(error)

    async def record(self, request: Request, answer: Response | Exception) -> None:
        # A request with NO_CALLBACK is a component's own, for robots.txt or an item's images.
        is_for_a_page = request.method == "GET" and request.callback is not NO_CALLBACK
        if self._session and self._failure is None and is_for_a_page:
            try:
                await self._session.record(request, answer)
            except Exception as error:
                self._fail(error)

    async def read_robots(self) -> None:
        if self._session and self._failure is None and self._crawler.engine.running:
            try:
                await self._session.read_robots()
            except Exception as error:
                self._failure = as_sitemap_error(error)

    def _fail(self, error: Exception) -> None:
        self._failure = as_sitemap_error(error)
        self._job.log(self._failure.problem.as_warning("The spider goes on, but there will be no sitemap. "))

    def spider_closed(self, reason: str) -> None:
        self._job.conclude(self._crawler, partial(without_refused_advice, partial(self._publish, reason)))
        if self._session:
            self._session.recording.close()

    def _publish(self, reason: str) -> Summary:
        if reason != "finished":
            raise InterruptedRunError(f"The spider did not finish ({reason}), so no sitemap was published.")
        if self._failure:
            raise self._failure
        if self._session is None:
            raise SitemapError("The spider made no HTTP request, so there is no sitemap.", code=Code.NOTHING_LISTED)
        return self._session.publish()
