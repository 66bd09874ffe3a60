"""Asks for each page as a new visitor would, and sees through redirects that only set a cookie or add a token.

What a page answers depends on that page and on the click path to it, never on what else has been fetched.
"""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, replace
from time import monotonic
from urllib.parse import unquote

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.fetch.curl.proxies import ProxyError
from sitemapbot.middlewares.cookies import JAR, NO_COOKIES, Jar, jar_after, jar_before
from sitemapbot.middlewares.pacing import AbandonedError, SiteRefusesError, refuses
from sitemapbot.page.facts import NOT_MODIFIED
from sitemapbot.scrapy_internals import ExactRequest
from sitemapbot.urls import tokens
from sitemapbot.urls.addresses import origin_of
from sitemapbot.urls.redirects import REDIRECT_STATUSES, TEMPORARY_REDIRECTS, follow, location_as_spelt
from sitemapbot.urls.scope import Scope
from sitemapbot.urls.spelling import path_of

CRAWL_IS_ENDING = (AbandonedError, SiteRefusesError, ProxyError)

_MAX_HOPS = 5
_REMEMBERED_ADDRESSES = 10_000
_LOOKS_FOR_AN_ANSWER, _LOOK_EVERY = 100, 0.02
_START_COOKIES_SECONDS = 300.0
_NO_REFUSALS = (404, 408, 410)


def exact_request(url: str, headers: dict[str, str]) -> Request:
    """Scrapy is neither to respell the URL nor to judge whether it was seen."""
    return ExactRequest(url, headers=headers.items(), meta={"verbatim_url": True}, dont_filter=True)


class _WithoutQueryInLog(ExactRequest):
    def __repr__(self) -> str:
        return f"<{self.method} {path_of(self.url)}>"


@dataclass(slots=True)
class Arrival:
    response: Response
    """The one that speaks for the page."""
    jar: Jar
    """With all that the page and its redirects have set."""
    tokens: frozenset[str] = frozenset()
    """Pieces of the response's URL that belong to this visit alone."""
    target: str | None = None
    """Where the redirects lead, if that differs from what they say by a token."""
    may_want_cookies: bool = False


class Visitor:
    def __init__(self, engine: ExecutionEngine, scope: Scope, headers: dict[str, str], jar: Jar) -> None:
        self._engine = engine
        self._scope = scope
        self._site = scope.site
        self._headers = headers
        self.jar = jar
        """The user's cookies, and what redirects have set on the way to the start page. Every page gets it."""
        self.start: str | None = "/"
        """The page to ask for cookies, unless it is known to set none."""
        self.trial: dict[str, object] | None = None
        """While a login is being tried, further meta for each request."""
        self._start_cookies = NO_COOKIES
        self._start_cookies_until = 0.0
        self._earlier_page = "", 0.0, NO_COOKIES
        self._renewing = asyncio.Lock()
        self._redirects: OrderedDict[str, bool | None] = OrderedDict()
        """Whether each recent address redirects; None until it has answered. This only saves requests."""

    def request(self, page_request: PageRequest, jar: Jar | None = None, url: str | None = None) -> Request:
        request = exact_request(url or self._site.url(page_request.address), self._headers)
        request.meta[JAR] = jar or self.jar
        if self.trial is not None:
            request = request.replace(cls=_WithoutQueryInLog, meta=request.meta | self.trial)
        if jar is None:
            self._remember(page_request.address, None)
        if known := page_request.known:
            for name, value in (("If-None-Match", known.etag), ("If-Modified-Since", known.last_modified)):
                if value:
                    request.headers[name] = value.encode("latin-1")
        return request

    async def ask(self, page_request: PageRequest, jar: Jar | None = None, url: str | None = None) -> Response:
        return await self._engine.download_async(self.request(page_request, jar, url))

    def note_start(self, address: str, response: Response) -> None:
        self.jar = jar_before(response).renewed_by(jar_after(response))
        self._start_cookies = jar_after(response) - self.jar
        is_known = response.status != NOT_MODIFIED  # which need not repeat its cookies
        self.start = address if self._start_cookies.cookies or not is_known else None
        self._start_cookies_until = monotonic() + _START_COOKIES_SECONDS * is_known

    @property
    def all_cookies(self) -> Jar:
        """For files, which a visitor would ask for after the start page."""
        return self.jar | self._start_cookies

    async def arrive(self, response: Response, page_request: PageRequest) -> Arrival:
        """`response` is the first answer for the request."""
        if jar_before(response) is self.jar:
            self._remember(page_request.address, response.status in REDIRECT_STATUSES)
        if response.status not in REDIRECT_STATUSES or not self._may_lead_back(response, page_request.address):
            is_refusal = 400 <= response.status < 500 and response.status not in _NO_REFUSALS
            return Arrival(response, jar_after(response), may_want_cookies=is_refusal and not refuses(response))
        way = await self._follow(response, page_request, _MAX_HOPS)
        own = next(hop for hop in reversed(way) if hop is response or self._address(hop.url) == page_request.address)
        if own.status not in REDIRECT_STATUSES:
            return Arrival(own, jar_after(own))
        last_redirect = next(hop for hop in reversed(way) if hop.status in REDIRECT_STATUSES)
        arrival = Arrival(own, jar_after(last_redirect), may_want_cookies=True)
        return arrival if way[-1] is last_redirect else await self._without_tokens(way, page_request, arrival)

    async def arrive_with_cookies(self, refused: Arrival, page_request: PageRequest) -> Arrival | None:
        """Once more, with the cookies that the refusal and the pages before it have set. None if there are none."""
        url = self._site.url(page_request.address)
        jar = refused.jar | await self._fresh_start_cookies() | await self._cookies_of(page_request.cookies_from)
        if jar.header_for(url) == jar_before(refused.response).header_for(url):
            return None
        response = await self.ask(page_request, jar)
        if (target := _location(response)) and target == _location(refused.response):
            return None
        return await self.arrive(response, page_request)

    async def _fresh_start_cookies(self) -> Jar:
        """A session may not last as long as the crawl."""
        async with self._renewing:
            if self.start and monotonic() >= self._start_cookies_until and not self._scope.refusal(self.start):
                if response := await self._peek(self._site.url(self.start), self.jar):
                    self._start_cookies = (await self.arrive(response, PageRequest(self.start))).jar - self.jar
                self._start_cookies_until = monotonic() + _START_COOKIES_SECONDS
        return self._start_cookies

    async def _cookies_of(self, address: str | None) -> Jar:
        if address in (None, self.start):
            return NO_COOKIES
        async with self._renewing:
            asked, until, jar = self._earlier_page
            if address and (asked != address or monotonic() >= until):
                response = await self._peek(self._site.url(address), self.all_cookies)
                jar = jar_after(response) - self.all_cookies if response else NO_COOKIES
                self._earlier_page = address, monotonic() + _START_COOKIES_SECONDS, jar
        return jar

    def _address(self, url: str) -> str:
        return self._site.address(url) or ""

    def _next_url(self, response: Response) -> str | None:
        """Where a redirect leads, if that is on the site and robots.txt allows it as it is spelt."""
        url, origin = _location(response), self._site.origin
        is_allowed = url and origin_of(url) == origin and not self._scope.robots.forbids(url.removeprefix(origin))
        return url if is_allowed else None

    def _may_lead_back(self, response: Response, address: str) -> bool:
        """A permanent redirect to another page is taken at its word, and costs no further request."""
        if response.status in TEMPORARY_REDIRECTS:
            return True
        url = _location(response) or ""
        target = self._address(url)
        adds_a_token = tokens.additions(address, target) and tokens.possible_tokens(address, target)
        return bool(target == address or adds_a_token or unquote(url).endswith(f"={unquote(address)}"))

    def _remember(self, address: str, redirects: bool | None) -> None:
        self._redirects[address] = redirects
        if len(self._redirects) > _REMEMBERED_ADDRESSES:
            self._redirects.popitem(last=False)

    async def _is_known_end(self, address: str) -> bool:
        """Such as a login page, which a thousand pages may lead to."""
        for _ in range(_LOOKS_FOR_AN_ANSWER):
            if (redirects := self._redirects.get(address, True)) is not None:
                return not redirects
            await asyncio.sleep(_LOOK_EVERY)
        return False

    async def _peek(self, url: str, jar: Jar) -> Response | None:
        """Another URL's failure is not the page's."""
        try:
            return await self.ask(PageRequest(""), jar, url)
        except CRAWL_IS_ENDING:
            raise
        except Exception:
            return None

    async def _follow(self, first: Response, page_request: PageRequest, most: int) -> list[Response]:
        """The answers on the way, with cookies kept from one to the next."""
        asked = {(first.url, jar_before(first).header_for(first.url))}

        async def ask(step: tuple[str, Jar] | None) -> Response | None:
            if step is None:
                return first
            url, jar = step
            if (address := self._address(url)) == page_request.address:
                return await self.ask(page_request, jar, url)
            is_plain = jar is self.jar and not tokens.possible_tokens(page_request.address, address)
            if is_plain and await self._is_known_end(address):
                return None
            response = await self._peek(url, jar)
            if is_plain and response is not None:
                self._remember(address, response.status in REDIRECT_STATUSES)
            return response

        def leads_to(response: Response | None) -> tuple[str, Jar] | None:
            if response is None or (url := self._next_url(response)) is None:
                return None
            address, jar = self._address(url), jar_after(response)
            if address != page_request.address and self._scope.refusal(address):
                return None
            if (step := (url, jar.header_for(url))) in asked:
                return None
            asked.add(step)
            return url, jar

        return [response for response in await follow(None, ask, leads_to, most) if response is not None]

    async def _without_tokens(self, way: list[Response], page_request: PageRequest, arrival: Arrival) -> Arrival:
        """A token is a piece of the URL at the end of the way that a second new visitor does not get."""
        address, end = page_request.address, self._address(way[-1].url)
        possible = tokens.possible_tokens(address, end)
        if not possible or way[-1].status != 200:
            return arrival
        second = await self._follow(await self.ask(page_request, jar_before(way[0])), page_request, len(way) - 2)
        others = tokens.pieces(self._address(_location(second[-1]) or end))
        found = frozenset(piece for piece in possible if piece not in others or tokens.is_clock(piece))
        if not found:
            return arrival
        if tokens.is_same_but_for(address, end, found):
            return Arrival(way[-1], jar_after(way[-1]), found)
        target = tokens.without(end, found)
        bare = None if self._scope.refusal(target) else await self._peek(self._site.url(target), self.jar)
        if bare and (bare.status == 200 or tokens.additions(target, self._address(_location(bare) or target))):
            return replace(arrival, target=target, may_want_cookies=False)
        return arrival


def _location(response: Response) -> str | None:
    return location_as_spelt(response.url, response.status, response.headers.get(b"Location"))
