"""The requests of `check` and `compare`: single URLs on any host, under its robots.txt, with no walk."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from scrapy.crawler import Crawler

from sitemapbot.check.live import LiveCheck
from sitemapbot.check.redirects import Step
from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.errors import Problem, SitemapError
from sitemapbot.fetch.fetcher import Fetcher, redirect_target, site_headers
from sitemapbot.fetch.files import fetch_sitemap
from sitemapbot.fetch.landing import Landing
from sitemapbot.fetch.robots import fetch_robots
from sitemapbot.judge.listing import own_refusal
from sitemapbot.judge.login_pages import is_a_login_page
from sitemapbot.judge.soft404 import MissingPage
from sitemapbot.middlewares.cookies import users_jar
from sitemapbot.middlewares.pacing import PacingMiddleware
from sitemapbot.options import Options
from sitemapbot.reasons import Reason
from sitemapbot.sitemaps.reading import unpacked
from sitemapbot.urls.addresses import may_become, origin_of

MOST_ORIGINS = 100

_NO_SECRETS: dict[str, object] = {"auth": None, "cookies": None, "headers": {}}


class Host(NamedTuple):
    fetcher: Fetcher
    missing_page: MissingPage | None


class Client:
    def __init__(
        self, crawler: Crawler, options: Options, secrets_for: str | None, warn: Callable[[Problem], None]
    ) -> None:
        """`secrets_for` is the site of `auth`, `cookies` and `headers`; None for the first that is asked."""
        self.at_once = 2 * options.concurrency
        self._crawler = crawler
        self._options = options
        self._secrets_for = secrets_for and origin_of(secrets_for)
        self.warn = warn
        self._pacing = PacingMiddleware.of(crawler)
        self._pacing.pacer.delay = options.delay
        self._hosts: dict[str, asyncio.Task[Host]] = {}

    def _options_for(self, origin: str) -> Options:
        trusted = self._secrets_for = self._secrets_for or origin
        is_exposed = trusted.startswith("https:") and origin.startswith("http:")
        secrets = {} if may_become(trusted, origin) and not is_exposed else _NO_SECRETS
        return self._options.model_copy(update={"url": f"{origin}/", **secrets})

    async def sitemap(self, url: str) -> tuple[str, bytes]:
        """Where it was found in the end, and its content."""
        download, options = self._crawler.engine.download_async, self._options_for(origin := origin_of(url))
        response = await fetch_sitemap(download, url, origin, site_headers(options), users_jar(options))
        return response.url, unpacked(response.body)

    async def sitemaps_in_robots(self, origin: str) -> list[str]:
        download, options = self._crawler.engine.download_async, self._options_for(origin)
        robots = await fetch_robots(download, origin, site_headers(options), None, self.warn, users_jar(options))
        return robots.sitemaps

    def host(self, origin: str, public_origin: str | None = None) -> asyncio.Task[Host]:
        if origin not in self._hosts:
            self._hosts[origin] = asyncio.create_task(self._meet(origin, public_origin))
        return self._hosts[origin]

    async def _meet(self, origin: str, public_origin: str | None) -> Host:
        # All hosts share one pace, so the longest Crawl-delay stays.
        update = {"public_url": public_origin, "delay": self._pacing.pacer.delay}
        options = self._options_for(origin).model_copy(update=update)
        landing = Landing(self._crawler, options, self.warn)
        fetcher = await landing.fetcher_for(origin, options)
        self._pacing.start_page = self._pacing.start_page or partial(fetcher.request, PageRequest("/"))
        return Host(fetcher, await landing.probe_missing_page(fetcher, "/"))

    async def fetch_waiting(self, host: Host, check: LiveCheck) -> None:
        async def fetch() -> None:
            while check.waiting:
                address = check.waiting.popleft()
                _, page = await host.fetcher.fetch(PageRequest(address))
                check.record(address, page)

        while check.waiting:
            await asyncio.gather(*(fetch() for _ in range(self.at_once)))

    async def step(self, url: str) -> Step:
        """The URL is asked for as it is, with any tracking parameters: a redirect may depend on them."""
        origin = origin_of(url)
        if origin not in self._hosts and len(self._hosts) >= MOST_ORIGINS:
            return Step(url, 0, Reason.OFFSITE, f"{MOST_ORIGINS} have been asked")
        try:
            fetcher, missing_page = await self.host(origin)
        except SitemapError as error:
            return Step(url, 0, error.problem.code, error.problem.to("command").message)
        address, site = url.removeprefix(origin), fetcher.scope.site
        if (refusal := fetcher.scope.refusal(address)) and refusal[0] is not Reason.ASSET:
            return Step(url, 0, *refusal)
        page, arrival = await fetcher.visit(PageRequest(address))
        if page.reason is Reason.REDIRECT:
            location = redirect_target(arrival.response) if arrival and not arrival.target else None
            return Step(url, page.status, page.reason, page.detail, location or (page.target and site.url(page.target)))
        refusal = own_refusal(site.noise.clean(address), page, page.target, missing_page)
        return Step(url, page.status, *refusal or ((Reason.LOGIN, "") if is_a_login_page(page, missing_page) else ()))
