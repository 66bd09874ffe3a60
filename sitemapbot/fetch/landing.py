"""Finds the site: follows the start URL to its page, or says why there is none."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

from scrapy.crawler import Crawler
from scrapy.http import Response

from sitemapbot.crawl.frontier import PageRequest, first_page_request
from sitemapbot.crawl.start import Hop, Start, land
from sitemapbot.errors import Code, Problem, SitemapError, advice, crawl_of, use, warning
from sitemapbot.fetch.browser.chromium import launch_options
from sitemapbot.fetch.curl.faults import tls_fault_told_in
from sitemapbot.fetch.fetcher import Answered, Fetcher, redirect_target, site_headers
from sitemapbot.fetch.logins import (
    Key,
    keys_of,
    leaving_out,
    may_be_a_secret,
    needless,
    not_sent,
    parameters_in,
    without_parameters,
)
from sitemapbot.fetch.robots import HelpersMemory, LeadersMemory, Memory, fetch_robots, folders_robots
from sitemapbot.fetch.walls import MadeUp, StartPage, means_to_send_back, turned_away, walled
from sitemapbot.judge.soft404 import MADE_UP_NAME, MissingPage, made_up_address
from sitemapbot.middlewares.cookies import NO_COOKIES, Jar, users_jar
from sitemapbot.middlewares.pacing import URGENT, PacingMiddleware
from sitemapbot.middlewares.url_key import UrlKeyMiddleware
from sitemapbot.options import Options
from sitemapbot.page.facts import Mark, Page
from sitemapbot.page.stand_ins import SAYS_NOT_FOUND
from sitemapbot.reasons import AS_GOOGLEBOT, FAILURES, Reason, cannot_start
from sitemapbot.store.store import Store
from sitemapbot.urls.addresses import Site, is_on_site, may_become, origin_of
from sitemapbot.urls.redirects import MAX_REDIRECTS, follow
from sitemapbot.urls.robots_txt import Robots
from sitemapbot.urls.scope import Scope
from sitemapbot.urls.spelling import folder_of

logger = logging.getLogger(__name__)

_MAX_PROBE_REDIRECTS = 3
_LOCKS = {Reason.UNAUTHORIZED, Reason.FORBIDDEN, Reason.CHALLENGE, Reason.BROKEN}


@dataclass(frozen=True)
class Landed:
    fetcher: Fetcher
    start: Start
    answers: list[Answered]
    """One for each of the start's addresses."""
    options: Options
    """With only as much of the login as is sent."""


@dataclass(frozen=True)
class _Arrived:
    """Where the start URL has led."""

    fetcher: Fetcher
    hops: list[Hop]
    addresses: list[str]
    response: Response | None
    page: Page[str]
    answers: dict[str, Answered]

    def check(self, options: Options) -> None:
        if self.page.reason is Reason.REDIRECT and self.page.target:
            raise SitemapError(
                f"Cannot crawl {options.url}: it redirects over {MAX_REDIRECTS} times, or in a loop. "
                "Open it in a browser, and start from where that lands.",
                code=Code.START_PAGE,
                url=options.url,
            )
        if self.response and self.response.status == 400 and (fault := tls_fault_told_in(self.response.body)):
            raise cannot_start(self.url, Reason.CONNECTION, fault)
        reason = self.fetcher.item(self.answers[self.addresses[0]].page_request, self.page).reason
        if reason and reason != Reason.NOINDEX:
            raise cannot_start(self.url, Reason(reason), self.page.detail)

    @property
    def url(self) -> str:
        return self.fetcher.scope.site.url(self.addresses[0])


class Landing:
    def __init__(self, crawler: Crawler, options: Options, warn: Callable[[Problem], None]) -> None:
        self._engine = crawler.engine
        self._pacer = PacingMiddleware.of(crawler).pacer
        self._options = options
        self._warn = warn
        self._memory: Memory | None = None
        self._pacer.delay = max(self._pacer.delay, options.delay)
        self._jar = users_jar(options)
        self._renewed = NO_COOKIES
        self._url_key = UrlKeyMiddleware.of(crawler)
        self._robots: dict[str, Robots] = {}
        if options.cookies and not self._jar.given:
            what = f"No cookie is sent: those given are not for {origin_of(options.url)}, or have expired."
            warn(warning(what, " Log in there, and export them again.", code=Code.COOKIES, option="cookies"))
        if options.url_stated_by:
            logger.info("Took public_url from the folder's %s: %s", options.url_stated_by, options.url)
        if options.render != "never":
            launch_options(crawler.settings)  # says what to install, before any request

    async def land(self, store: Store | None) -> Landed:
        """With no store, it learns only what fetching needs."""
        self._memory = LeadersMemory(store, self._options) if store else HelpersMemory(self._options)
        has_a_choice = "?" in self._options.url or (self._options.has_login and not self._options.list_private)
        private = await self._choose_login() if has_a_choice else None
        options = self._options
        arrived = await self._arrive(options, self._jar, store)
        arrived.check(options)
        fetcher, addresses = arrived.fetcher, arrived.addresses
        if store is None:
            return Landed(fetcher, Start(fetcher.scope, addresses, None), [], options)
        start_page = StartPage(fetcher, arrived.hops, arrived.response)
        is_worth_asking = options.cut_traps or start_page.may_be_a_wall
        made_up = await _ask_made_up(fetcher, addresses[0]) if is_worth_asking else None
        is_kept = fetcher.scope.keeps(addresses[0])
        if not is_kept and await start_page.is_a_wall(made_up):
            is_a_login = start_page.controls.has_a_password
            raise cannot_start(arrived.url, Reason.LOGIN, "") if is_a_login else walled(options.url, arrived.url)
        if not (is_kept or options.folder) and await start_page.is_a_bot_wall(made_up):
            raise turned_away(arrived.url, arrived.page)
        missing_page = await self._missing_page(fetcher, addresses[0], made_up) if options.cut_traps else None
        start = Start(fetcher.scope, addresses, missing_page, private=private)
        return Landed(fetcher, start, [arrived.answers[address] for address in addresses], options)

    async def _arrive(
        self, options: Options, jar: Jar, store: Store | None = None, trial: dict[str, object] | None = None
    ) -> _Arrived:
        fetchers, answers, hops, response = dict[str, Fetcher](), dict[str, Answered](), list[Hop](), None

        async def ask(url: str) -> Hop:
            nonlocal jar, response
            if (origin := origin_of(url)) not in fetchers:
                fetchers[origin] = await self.fetcher_for(origin, options)
            fetcher, site = fetchers[origin], fetchers[origin].scope.site
            address = site.address(url) or "/"
            _check_allowed(fetcher.scope, address)
            page_request = first_page_request(store, site, address, options) if store else PageRequest(address)
            fetcher.visitor.jar, fetcher.visitor.start, fetcher.visitor.trial = jar, None, trial
            page, arrival = await fetcher.visit(page_request)
            answers[address] = Answered(page_request, page, arrival.response if arrival else None)
            if arrival is None:
                return Hop(site, address, page, None)
            jar, response = arrival.jar, arrival.response
            if page.reason is not Reason.REDIRECT:
                fetcher.visitor.note_start(address, arrival.response)
            hops.append(hop := Hop(site, address, page, None if arrival.target else redirect_target(arrival.response)))
            is_leaving = hop.location and not (may_become(origin, to := origin_of(hop.location)) or site.owns(to))
            if is_leaving and means_to_send_back(hop):
                raise walled(options.url, hop.location or "")
            return hop

        last, addresses = await land(options.url, ask, lambda url: ("To crawl that one, ", crawl_of(url)))
        return _Arrived(fetchers[last.site.origin], hops, addresses, response, last.page, answers)

    async def _choose_login(self) -> Collection[str] | None:
        """Keeps only what the start page needs. If that is not all, returns the links that it has with all."""
        given, parameters = self._options, parameters_in(self._options.url)
        try:
            member = await self._arrive_on_trial(given, {})
            member.check(given)
        except SitemapError as error:
            raise error.hiding([pair for pair in parameters if may_be_a_secret(pair, given.url)]) from None

        async def opens_without(keys: list[Key]) -> bool:
            outcome = await self._try(leaving_out(given, keys), member.page)
            if outcome == "unknown":
                raise SitemapError(
                    f"Cannot tell whether {given.site} is open to visitors: it fails without the login. Try later",
                    advice(" or, if it always does, set ", use("list_private", "true")),
                    ".",
                    code=Code.START_PAGE,
                )
            return outcome == "open"

        secret = [
            pair
            for pair in parameters
            if may_be_a_secret(pair, member.url, member.page.links)
            or await self._try(leaving_out(given, [Key("url", pair)]), member.page) == "locked"
        ]
        spare = [] if given.list_private else await needless(keys_of(given, secret), opens_without)
        if spare:
            self._options = leaving_out(given, spare)
            self._warn(not_sent(spare))
        self._jar = users_jar(self._options).renewed_by(self._renewed)
        if secret:  # however the site's links spell them
            names = tuple(pair.partition("=")[0] for pair in secret)
            self._options = self._options.model_copy(update={"drop_params": given.drop_params + names})
        if needed := [pair for pair in secret if Key("url", pair) not in spare]:
            self._options = self._options.with_other_login(
                url=without_parameters(member.url, secret), sends_a_url_key=True
            )
            self._robots.clear()
            self._url_key.carry(origin_of(member.url), [pair for pair in needed if pair in parameters_in(member.url)])
            self._jar = Jar(member.fetcher.visitor.jar.cookies) | self._jar  # a redirect may trade it for a cookie
        site = Site.of(origin_of(member.url), self._options)
        return {site.noise.clean(link) for link in member.page.links if is_on_site(link)} if spare else None

    async def _arrive_on_trial(self, options: Options, meta: dict[str, object]) -> _Arrived:
        """A site may renew a session at each visit, and end the old one."""
        jar = users_jar(options)
        arrived = await self._arrive(options, jar.renewed_by(self._renewed), trial=meta | {"dont_cache": True})
        self._renewed |= jar.renewed_by(arrived.fetcher.visitor.jar)
        return arrived

    async def _try(self, options: Options, members: Page[str]) -> Literal["open", "locked", "missing", "unknown"]:
        """How the site meets a visitor who has less than the whole login."""
        try:
            arrived = await self._arrive_on_trial(options, {URGENT: True})
        except SitemapError as error:
            if error.problem.code is Code.PROXY:
                raise
            return "locked"  # it is sent to another host, or to a page that robots.txt closes
        page, fetcher = arrived.page, arrived.fetcher
        if page.reason in FAILURES - _LOCKS and page.status != 503:  # which is how a site says "coming soon"
            return "unknown"
        if page.reason not in (None, Reason.NOINDEX):
            return "locked" if page.reason in _LOCKS else "missing"
        start_page = StartPage(fetcher, arrived.hops, arrived.response)
        is_locked = await start_page.stands_before(members, partial(_ask_made_up, fetcher, arrived.addresses[0]))
        return "locked" if is_locked else "open"

    async def read_robots(self, origin: str) -> Robots:
        if not self._options.robots:
            return Robots()
        download = self._engine.download_async
        if self._options.folder:
            return await folders_robots(download, origin)
        robots = await fetch_robots(
            download, origin, _headers_for(origin, self._options), self._memory, self._warn, self._jar
        )
        if robots.crawl_delay > self._pacer.delay:
            logger.info("robots.txt has a Crawl-delay: one request every %g s.", robots.crawl_delay)
        self._pacer.delay = max(self._options.delay, robots.crawl_delay)
        return robots

    async def fetcher_for(self, origin: str, options: Options) -> Fetcher:
        if origin not in self._robots:
            self._robots[origin] = await self.read_robots(origin)
        scope = Scope(Site.of(origin, options), self._robots[origin], options)
        return Fetcher(self._engine, scope, _headers_for(origin, options), options)

    async def probe_missing_page(self, fetcher: Fetcher, start: str) -> MissingPage | None:
        """Asks for a page that cannot exist, to learn what the site shows in its place."""
        return await self._missing_page(fetcher, start, await _ask_made_up(fetcher, start))

    async def _missing_page(self, fetcher: Fetcher, start: str, answer: MadeUp | None) -> MissingPage | None:
        if answer is None:
            return None
        address, response, page = answer
        if response is not None and response.status in (404, 410):
            page = await fetcher.read_as_page(response, address)
        if page.reason in FAILURES - {
            Reason.FORBIDDEN,
            Reason.BROKEN,
        }:  # object stores answer 403 for what they do not have
            url, why = fetcher.scope.site.url(address), page.detail or page.reason
            what = f"Soft 404s may be listed: the made-up URL that finds them, {url}, failed ({why})."
            self._warn(warning(what, code=Code.PROBE_FAILED, url=url))
        # A missing page may also be sent on to a real one, such as a search form.
        says_so = page.marks & Mark.SAYS_NOT_FOUND or SAYS_NOT_FOUND.search(f"{address} {page.title}")
        if page.fingerprint is None or page.reason is Reason.REDIRECT:
            return None
        if not (MADE_UP_NAME in address or says_so):
            return MissingPage(sent_to=address)
        originals = {start, "/", folder_of(made_up_address(fetcher.scope, start) or "/")}
        if page.target and not SAYS_NOT_FOUND.search(f"{page.target} {page.title}"):
            originals.add(page.target)
        return MissingPage(page.fingerprint, page.shape, frozenset(originals), page.marks)


def _headers_for(origin: str, options: Options) -> dict[str, str]:
    if options.url.startswith("https:") and origin.startswith("http:") and options.has_login:
        raise SitemapError(
            f"{options.url} redirects to {origin}, where auth, cookies and headers would travel unencrypted. "
            "To accept that, start from ",
            use("url", f"{origin}/"),
            code=Code.UNENCRYPTED,
            url=f"{origin}/",
        )
    return site_headers(options)


async def _ask_made_up(fetcher: Fetcher, start: str) -> MadeUp | None:
    """The last answer on the way from a URL that cannot exist."""

    async def ask(address: str) -> MadeUp:
        return address, *await fetcher.fetch(PageRequest(address))

    def leads_to(answer: MadeUp) -> str | None:
        target = answer[2].target if answer[2].reason is Reason.REDIRECT else None
        return None if target is None or target == start or fetcher.scope.refusal(target) else target

    made_up = made_up_address(fetcher.scope, start)
    return (await follow(made_up, ask, leads_to, _MAX_PROBE_REDIRECTS))[-1] if made_up else None


def _check_allowed(scope: Scope, address: str) -> None:
    url = scope.site.url(address)
    if line := scope.robots.forbids(address):
        if not scope.robots.forbids_googlebot(address):
            what = f"Cannot crawl {url}: robots.txt closes it to sitemapbot ({line}), though not to Googlebot. "
            raise SitemapError(what, *AS_GOOGLEBOT, code=Code.ROBOTS_TXT, url=url)
        raise cannot_start(url, Reason.ROBOTS, line)
    if (refusal := scope.refusal(address)) and refusal[0] in (Reason.EXCLUDED, Reason.TOO_LONG):
        raise cannot_start(url[:200], *refusal)
