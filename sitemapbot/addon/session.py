"""One host's share of what another spider fetches: its answers, its robots.txt and its sitemap."""

from contextlib import closing
from functools import lru_cache, partial

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from sitemapbot import settings as ours
from sitemapbot.addon.choices import without_refused_advice
from sitemapbot.addon.recording import Recorded, Recording
from sitemapbot.addon.replay import land_in, replay
from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.errors import Code, InterruptedRunError, SitemapError, warning
from sitemapbot.fetch.curl.proxies import proxys_fault
from sitemapbot.fetch.fetcher import Fetcher, redirect_target
from sitemapbot.fetch.robots import LeadersMemory, fetch_robots
from sitemapbot.hooks import hook_behind
from sitemapbot.launch.job import Job, as_sitemap_error
from sitemapbot.middlewares.html_only import HtmlOnlyMiddleware, NotHtml
from sitemapbot.options import Options
from sitemapbot.page.facts import NOT_MODIFIED, Page
from sitemapbot.reasons import MAX_PAGE_BYTES, Reason
from sitemapbot.reports.result import Result, Summary
from sitemapbot.scrapy_internals import download_past_the_engine
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.store import open_store
from sitemapbot.text import plural
from sitemapbot.urls.addresses import Site, bare_host, origin_of
from sitemapbot.urls.robots_txt import Robots
from sitemapbot.urls.scope import Scope


class Session:
    def __init__(
        self, crawler: Crawler, spider: str, options: Options, proxy: str | None, job: Job, recording: Recording
    ) -> None:
        self.job, self.site = job, options.site
        self._crawler, self._options, self._proxy, self._recording = crawler, options, proxy, recording
        # Like each `include`, each spider sees its own part of a site, and so has its own history.
        self._of_the_store = options.model_copy(update={"include": (*options.include, f"spider {spider}")})
        self._run_log = job.begin(self._of_the_store)
        self._failure: SitemapError | None = None
        self._fetcher_for = lru_cache(maxsize=8)(self._new_fetcher)
        self._lost_to_proxy: dict[str, str] = {}
        self.landed: tuple[Scope, list[str]] | None = None
        self._site = partial(Site.of, options=options)

    def _new_fetcher(self, origin: str) -> Fetcher:
        return Fetcher(self._crawler.engine, Scope(self._site(origin), Robots(), self._options), {}, self._options)

    async def record(
        self, origin: str, rest: str, request: Request, answer: Response | Exception, answered: tuple[str, str] | None
    ) -> None:
        """`answered` is the origin and the rest of the answer's own URL."""
        fetcher = self._fetcher_for(origin)
        address = fetcher.scope.site.address(origin + rest) or "/"
        if (origin, rest) == answered:
            page = self._proxys_failure(request, answer) or await self._read(fetcher, PageRequest(address), answer)
            location = redirect_target(answer) if isinstance(answer, Response) else None
        else:  # a download handler, such as a browser, has followed a redirect by itself
            location = "".join(answered or ())
            page = Page(0, Reason.REDIRECT, "", fetcher.scope.site.address(location))
        self._recording.add(Recorded(origin, address, rest == address, page, location))

    def _proxys_failure(self, request: Request, answer: Response | Exception) -> Page[str] | None:
        """The spider goes on, so this counts as a temporary failure of the page."""
        if (error := proxys_fault(request, answer)) is None:
            self._lost_to_proxy.pop(request.url, None)
            return None
        self._lost_to_proxy[request.url] = error.what
        return Page(0, Reason.CONNECTION, "the proxy failed")

    @staticmethod
    async def _read(fetcher: Fetcher, page_request: PageRequest, answer: Response | Exception) -> Page[str]:
        if isinstance(answer, Exception) and (hook := hook_behind(answer)):  # the spider goes on, and so do we
            return Page(0, Reason.CONNECTION, f"{hook} raised {type(answer).__name__}")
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

    @property
    def host(self) -> str:
        """Where its start leads, even if that is another site."""
        if self.landed:
            return bare_host(self.landed[0].site.origin)
        problem = self._failure and self._failure.problem
        elsewhere = problem.url if problem and problem.code is Code.OTHER_SITE else None
        return bare_host(origin_of(elsewhere or self._options.url))

    async def read_robots(self) -> None:
        try:
            await self._land()
        except Exception as error:
            self._failure = as_sitemap_error(error)

    async def _land(self) -> None:
        origin, start = await land_in(self._recording, self._options.url, self._site)
        robots = Robots()
        if self._options.robots:
            with closing(open_store(self._of_the_store)) as store:
                memory = LeadersMemory(store, self._options)
                robots = await fetch_robots(self._download, origin, {}, memory, self.job.warn)
        self.landed = Scope(self._site(origin), robots, self._options), start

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

    def conclude(self) -> Result:
        return self.job.conclude(self._crawler, partial(without_refused_advice, self._publish))

    def _publish(self) -> Summary:
        if self._failure:
            raise self._failure
        if self.landed is None:
            raise InterruptedRunError("Stopped while the spider was closing, so no sitemap was published.")
        if lost := self._lost_to_proxy:
            self.job.warn(warning(f"{min(lost.values())} That cost {plural(len(lost), 'URL')}.", code=Code.PROXY))
        options = self._options
        destination = Destination(options)
        destination.check()
        endpoint = self._crawler.settings.get("SITEMAPBOT_INDEXNOW_ENDPOINT", ours.SITEMAPBOT_INDEXNOW_ENDPOINT)
        with closing(open_store(self._of_the_store)) as store:
            self._run_log.begin(store)
            run = replay(self._recording, *self.landed, store, destination, options)
            self.job.run = run.id
            return run.publish(endpoint)
