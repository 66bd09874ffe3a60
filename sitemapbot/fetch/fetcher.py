"""Fetches one site's pages, and reads them."""

import asyncio
import base64
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import HtmlResponse, Response

from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.fetch.failures import page_for_failure
from sitemapbot.fetch.rendered import RenderedReader
from sitemapbot.fetch.visitor import CRAWL_IS_ENDING, Arrival, Visitor
from sitemapbot.items import PageItem
from sitemapbot.judge.rendering import looks_empty
from sitemapbot.judge.soft404 import made_up_address
from sitemapbot.middlewares.cookies import users_jar
from sitemapbot.middlewares.cut_short import MAY_BE_CUT
from sitemapbot.middlewares.headers_only import ask_for_headers
from sitemapbot.middlewares.html_only import NotHtml, text_of
from sitemapbot.middlewares.static_host import SERVED_WITH_A_SLASH
from sitemapbot.options import Options
from sitemapbot.page.amendment import amendment_in
from sitemapbot.page.decoding import UnreadableError
from sitemapbot.page.facts import NOT_MODIFIED, Mark, Page
from sitemapbot.page.reader import Answer, Reader, bears_our_mark, unreadable
from sitemapbot.reasons import Reason
from sitemapbot.urls.file_types import is_document
from sitemapbot.urls.redirects import location_of
from sitemapbot.urls.scope import Scope


class Visit(NamedTuple):
    page: Page[str]
    arrival: Arrival | None
    """None if there was no answer."""


class Answered(NamedTuple):
    page_request: PageRequest
    page: Page[str]
    response: Response | None = None


def site_headers(options: Options) -> dict[str, str]:
    """The user's headers and credentials, which go to the site alone."""
    headers = {name: value.get_secret_value() for name, value in options.headers.items()}
    if options.auth:
        headers["Authorization"] = "Basic " + base64.b64encode(options.auth.get_secret_value().encode()).decode()
    return headers


def redirect_target(response: Response) -> str | None:
    return location_of(response.url, response.status, response.headers.get(b"Location"))


def answer_of(response: Response, address: str, html: str = "") -> Answer:
    headers = {
        name.decode("latin-1").lower(): [value.decode("latin-1") for value in values]
        for name, values in response.headers.items()
    }
    return Answer(address, response.status, headers, datetime.now(UTC), html)


def _with_body(answer: Answer, response: Response) -> Answer:
    if isinstance(response, HtmlResponse):
        answer.encoding, answer.html = text_of(response)
    return answer


class Fetcher:
    def __init__(self, engine: ExecutionEngine, scope: Scope, headers: dict[str, str], options: Options) -> None:
        self.engine = engine
        self.scope = scope
        self._site = scope.site
        self.headers = headers
        self.visitor = Visitor(engine, scope, headers, users_jar(options))
        self._reader = Reader.of(scope.site, options)
        self._wants_documents = options.documents
        self._render = options.render
        self._start_url = options.url
        self._rendered = RenderedReader(engine, scope, headers, self._reader)

    def request(self, page_request: PageRequest) -> Request:
        if page_request.is_asset:
            return ask_for_headers(self.visitor.request(page_request, self.visitor.all_cookies))
        return self.visitor.request(page_request)

    async def fetch(self, page_request: PageRequest) -> tuple[Response | None, Page[str]]:
        """One page, outside the crawl's queue."""
        page, arrival = await self.visit(page_request)
        return arrival.response if arrival else None, page

    async def visit(self, page_request: PageRequest, first: Response | None = None) -> Visit:
        """Goes on from the `first` answer, if there is one, until the page has given its own."""
        if first and page_request.is_asset:
            return Visit(self._reader.read_asset(answer_of(first, page_request.address)), None)
        try:
            arrival = await self.visitor.arrive(first or await self.visitor.ask(page_request), page_request)
        except Exception as error:
            return self._failed(error, page_request, in_crawl=first is not None)
        page = await self._read_arrival(arrival, page_request)
        if not (arrival.may_want_cookies or page.marks & Mark.MENTIONS_COOKIES):
            return Visit(page, arrival)
        try:
            second = await self.visitor.arrive_with_cookies(arrival, page_request)
        except Exception as error:
            return self._failed(error, page_request, in_crawl=first is not None)
        return Visit(await self._read_arrival(second, page_request), second) if second else Visit(page, arrival)

    def _failed(self, error: Exception, page_request: PageRequest, *, in_crawl: bool) -> Visit:
        return Visit(self.read_failure_in_crawl(error, page_request) if in_crawl else page_for_failure(error), None)

    def read_failure_in_crawl(self, error: BaseException, page_request: PageRequest) -> Page[str]:
        if isinstance(error, CRAWL_IS_ENDING):
            raise error
        return self.read_failure(error, page_request)

    async def _read_arrival(self, arrival: Arrival, page_request: PageRequest) -> Page[str]:
        page = await self.read(arrival.response, page_request, arrival.tokens)
        page.target = arrival.target or page.target
        return page

    async def read(
        self, response: Response, page_request: PageRequest, tokens: frozenset[str] = frozenset()
    ) -> Page[str]:
        """One response, with no further request but a browser's."""
        if response.status == NOT_MODIFIED and page_request.known is None:
            return Page(response.status, Reason.STATUS, "HTTP 304 to a plain request")
        answer = answer_of(response, page_request.address)
        answer.published = page_request.published
        if tokens or SERVED_WITH_A_SLASH in response.flags:
            answer.served_at, answer.tokens = response.url, tokens
        return await self._read(response, answer)

    async def _read(self, response: Response, answer: Answer) -> Page[str]:
        try:
            answer = _with_body(answer, response)
        except UnreadableError as error:
            if response.status == 200:  # any other status speaks for itself
                return unreadable(error)
        plain = self._reader.read(answer)
        if MAY_BE_CUT in response.flags:  # a 304 would confirm the damage
            plain.etag = plain.last_modified = None
        if isinstance(response, HtmlResponse) and await self._needs_scripts(plain, response.status):
            # The browser would drop the comment by which our own sitemap is known.
            return plain if bears_our_mark(answer.html) else await self._rendered.read(response, answer, plain)
        return plain

    async def _needs_scripts(self, plain: Page[str], status: int) -> bool:
        if self._render == "never" or plain.status != 200 or plain.reason not in (None, Reason.NOINDEX):
            return False
        is_short_error_page = status != 200 and plain.marks & Mark.SAYS_NOT_FOUND
        may_be_catch_all = self._render == "auto" and plain.marks & Mark.HAS_SCRIPTS and not looks_empty(plain)
        if may_be_catch_all and plain.fingerprint == await asyncio.shield(self._catch_all):
            plain.marks |= Mark.SCRIPT_SHELL
        return self._render == "always" or (looks_empty(plain) and not is_short_error_page)

    @cached_property
    def _catch_all(self) -> asyncio.Task[int | None]:
        """The fingerprint of the one page that an app's server sends for any path. Each worker asks for itself."""

        async def ask() -> int | None:
            address = made_up_address(self.scope, self._site.address(self._start_url) or "/")
            if address is None:
                return None
            try:
                response = await self.engine.download_async(self.request(PageRequest(address)))
                page = self._reader.read(_with_body(answer_of(response, address), response))
            except Exception:
                return None
            return None if page.marks & Mark.SAYS_NOT_FOUND else page.fingerprint

        return asyncio.create_task(ask())

    def read_failure(self, error: BaseException, page_request: PageRequest) -> Page[str]:
        if self._wants_documents and isinstance(error, NotHtml) and is_document(error.media_type, page_request.address):
            return self._reader.read_document(answer_of(error.response, page_request.address))
        return page_for_failure(error)

    async def read_as_page(self, response: Response, address: str) -> Page[str]:
        """Reads the body whatever the status."""
        return await self._read(response, replace(answer_of(response, address), status=200))

    def item(self, page_request: PageRequest, page: Page[str]) -> PageItem:
        facts = page_request.known if page_request.known and page.status == NOT_MODIFIED else page
        reason, loc = page.reason or facts.reason, self._site.public_url(page_request.address)
        item = PageItem(loc, facts.declared, facts.title, page.status, reason.value if reason else None)
        if amended := page.amendment or facts.amendment:  # by another worker, or before a 304
            amendment = amendment_in(amended)
            item.loc = self._site.public_url(amendment.get("address", page_request.address))
            item.lastmod = amendment.get("lastmod", item.lastmod)
        return item
