"""Finds the site: follows the start URL to its page, or says why there is none."""

import logging
import shlex
from dataclasses import dataclass

from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

from sitemapbot.errors import OptionsError, SitemapError
from sitemapbot.fetching.fetcher import Fetcher, redirect_target, site_headers
from sitemapbot.fetching.probe import probe_missing_page
from sitemapbot.fetching.robots import fetch_robots
from sitemapbot.fetching.seeds import read_seeds
from sitemapbot.items import PageItem
from sitemapbot.options import Options
from sitemapbot.rendering.chromium import launch_options
from sitemapbot.reports.failures import cannot_start
from sitemapbot.rules.pacing import Pacer
from sitemapbot.rules.reasons import Reason
from sitemapbot.rules.robots import Robots
from sitemapbot.rules.scope import Scope
from sitemapbot.rules.site import Site, is_on_site, may_become, origin_of
from sitemapbot.run.frontier import Ticket
from sitemapbot.run.run import first_ticket
from sitemapbot.run.walk import Start
from sitemapbot.store.store import Store

logger = logging.getLogger(__name__)

_MAX_START_REDIRECTS = 10


@dataclass(frozen=True)
class Landed:
    fetcher: Fetcher
    start: Start
    items: list[PageItem]
    """One for each of the start's addresses."""


class Landing:
    def __init__(self, engine: ExecutionEngine, pacer: Pacer, options: Options) -> None:
        self._engine = engine
        self._pacer = pacer
        self._options = options
        pacer.delay = options.delay
        if options.render != "never":
            launch_options(engine.settings)  # says what to install, before any request

    async def land(self, store: Store | None) -> Landed:
        """With no store, it learns only what fetching needs."""
        url, fetcher = self._options.url, None
        items: dict[str, PageItem] = {}
        for hops in range(1 + _MAX_START_REDIRECTS):
            if fetcher is None or fetcher.scope.site.origin != origin_of(url):
                fetcher, items = await self.fetcher_for(origin_of(url)), {}
            site = fetcher.scope.site
            address = site.address(url) or "/"
            self._check_allowed(fetcher.scope, address)
            ticket = first_ticket(store, site, address, self._options) if store else Ticket(address)
            response, page = await fetcher.fetch(ticket)
            item = fetcher.item(ticket, page)
            items.pop(address, None)
            items = {address: item, **items}
            if page.reason is Reason.REDIRECT and page.target and response:
                url = self._next_url(site, response, page.target)
                continue
            is_usable = item.reason in (None, Reason.NOINDEX) or (item.reason == Reason.LOGIN and not hops)
            if not is_usable:
                raise SitemapError(cannot_start(site.url(address), Reason(str(item.reason)), page.detail))
            if store is None:
                return Landed(fetcher, Start(fetcher.scope, list(items), None), [])
            missing_page = await probe_missing_page(fetcher, address) if self._options.cut_traps else None
            seeds = await read_seeds(fetcher, self._options.from_sitemap)
            return Landed(fetcher, Start(fetcher.scope, list(items), missing_page, seeds), list(items.values()))
        raise SitemapError(
            f"Cannot crawl {self._options.url}: it redirects over {_MAX_START_REDIRECTS} times, or in a loop. "
            "Open it in a browser, and start from where that lands."
        )

    async def read_robots(self, origin: str) -> Robots:
        if not self._options.robots:
            return Robots()
        robots = await fetch_robots(self._engine, origin, self._headers_for(origin))
        if robots.crawl_delay > self._pacer.delay:
            logger.info("robots.txt has a Crawl-delay: one request every %g s.", robots.crawl_delay)
        self._pacer.delay = max(self._options.delay, robots.crawl_delay)
        return robots

    def _headers_for(self, origin: str) -> dict[str, str]:
        if self._options.url.startswith("https:") and origin.startswith("http:") and site_headers(self._options):
            raise SitemapError(
                f"{self._options.url} redirects to {origin}, where auth and headers would travel unencrypted. "
                f"To accept that, start from url={origin}/"
            )
        return site_headers(self._options)

    async def fetcher_for(self, origin: str) -> Fetcher:
        site = Site(origin, self._options.public_url, self._options.drop_params)
        scope = Scope(site, await self.read_robots(origin), self._options)
        return Fetcher(self._engine, scope, self._headers_for(origin), self._options)

    @staticmethod
    def _check_allowed(scope: Scope, address: str) -> None:
        url = scope.site.url(address)
        if line := scope.robots.forbids(address):
            raise SitemapError(cannot_start(url, Reason.ROBOTS, line))
        if (refusal := scope.refusal(address)) and refusal[0] in (Reason.EXCLUDED, Reason.TOO_LONG):
            raise OptionsError(cannot_start(url[:200], *refusal))

    def _next_url(self, site: Site, response: Response, target: str) -> str:
        # An address hides a change of scheme or www., which here decides what the site is.
        url = "".join(redirect_target(response) or [site.url(target)])
        if may_become(site.origin, origin_of(url)):
            return url
        if is_on_site(target) and site.url(target) != response.url:  # a local copy that names its public_url
            return site.url(target)
        raise SitemapError(
            f"{self._options.url} redirects to another site. To crawl that one, run: "
            f"scrapy crawl sitemap -a {shlex.quote(f'url={url}')}"
        )
