"""Makes the requests for one site, and reads its responses."""

import asyncio
import base64
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import HtmlResponse, Response

from sitemapbot.fetch.failures import page_for_failure
from sitemapbot.fetch.rendered import RenderedReader
from sitemapbot.items import AnswerItem
from sitemapbot.middlewares.html_only import NotHtml
from sitemapbot.options import Options
from sitemapbot.page.extras import Wanted
from sitemapbot.page.facts import NOT_MODIFIED, Mark, Page
from sitemapbot.page.reader import Answer, Reader
from sitemapbot.reasons import Reason
from sitemapbot.rules.rendered import looks_empty
from sitemapbot.rules.soft404 import made_up_address
from sitemapbot.site.addresses import origin_of
from sitemapbot.site.file_types import is_document
from sitemapbot.site.redirects import follow, location_of
from sitemapbot.site.scope import Scope
from sitemapbot.walk.frontier import Ticket

_SELF_REDIRECTS = "sitemapbot_self_redirects"
_MAX_SELF_REDIRECTS = 3


def site_headers(options: Options) -> dict[str, str]:
    """The user's headers and credentials, which go to the site alone."""
    headers = {name: value.get_secret_value() for name, value in options.headers.items()}
    if options.auth:
        headers["Authorization"] = "Basic " + base64.b64encode(options.auth.get_secret_value().encode()).decode()
    return headers


def exact_request(url: str, headers: dict[str, str]) -> Request:
    """Scrapy is neither to respell the URL nor to judge whether it was seen."""
    return Request(url, headers=headers.items(), meta={"verbatim_url": True}, dont_filter=True)


def redirect_target(response: Response) -> str | None:
    return location_of(response.url, response.status, response.headers.get(b"Location"))


class Fetcher:
    def __init__(self, engine: ExecutionEngine, scope: Scope, headers: dict[str, str], options: Options) -> None:
        self.engine = engine
        self.scope = scope
        self._site = scope.site
        self.headers = headers
        self._reader = Reader(scope.site, options.content, Wanted.by(options))
        self._wants_documents = options.documents
        self._render = options.render
        self._start_url = options.url
        self._rendered = RenderedReader(engine, scope, headers, self._reader)

    def request(self, ticket: Ticket) -> Request:
        request = exact_request(self._site.url(ticket.address), self.headers)
        if known := ticket.known:
            for name, value in (("If-None-Match", known.etag), ("If-Modified-Since", known.last_modified)):
                if value:
                    request.headers[name] = value.encode("latin-1")
        return request

    async def fetch(self, ticket: Ticket) -> tuple[Response | None, Page[str]]:
        """One page, outside the crawl's queue."""
        leads_to = partial(self.after_self_redirect, ticket=ticket)
        try:
            *_, response = await follow(self.request(ticket), self.engine.download_async, leads_to, _MAX_SELF_REDIRECTS)
        except Exception as error:
            return None, page_for_failure(error)
        return response, await self.read(response, ticket)

    def after_self_redirect(self, response: Response, ticket: Ticket) -> Request | None:
        """For a redirect to the same address, which sets a cookie or adds a parameter that is dropped."""
        target, request = redirect_target(response), response.request
        if target is None or request is None or (hops := request.meta.get(_SELF_REDIRECTS, 0)) == _MAX_SELF_REDIRECTS:
            return None
        origin = origin_of(target)
        rest = target.removeprefix(origin)
        if origin != self._site.origin or self._site.noise.clean(rest) != ticket.address:
            return None
        if b"Set-Cookie" in response.headers and not hops:
            rest = ticket.address
        elif self.scope.robots.forbids(rest) or (
            origin + rest == request.url and b"Set-Cookie" not in response.headers
        ):
            return None
        return request.replace(url=origin + rest, meta=request.meta | {_SELF_REDIRECTS: hops + 1})

    def _answer(self, response: Response, address: str) -> Answer:
        headers = {
            name.decode("latin-1").lower(): [value.decode("latin-1") for value in values]
            for name, values in response.headers.items()
        }
        html, encoding = (response.text, response.encoding) if isinstance(response, HtmlResponse) else ("", "utf-8")
        return Answer(address, response.status, headers, datetime.now(UTC), html, encoding)

    async def read(self, response: Response, ticket: Ticket) -> Page[str]:
        if response.status == NOT_MODIFIED and ticket.known is None:
            return Page(response.status, Reason.STATUS, "HTTP 304 to a plain request")
        return await self._read(response, self._answer(response, ticket.address))

    async def _read(self, response: Response, answer: Answer) -> Page[str]:
        plain = self._reader.read(answer)
        if isinstance(response, HtmlResponse) and await self._needs_scripts(plain, response.status):
            return await self._rendered.read(response, answer, plain)
        return plain

    async def _needs_scripts(self, plain: Page[str], status: int) -> bool:
        if self._render == "never" or plain.status != 200 or plain.reason not in (None, Reason.NOINDEX, Reason.LOGIN):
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
                response = await self.engine.download_async(self.request(Ticket(address)))
            except Exception:
                return None
            page = self._reader.read(self._answer(response, address))
            return None if page.marks & Mark.SAYS_NOT_FOUND else page.fingerprint

        return asyncio.create_task(ask())

    def read_failure(self, error: BaseException, ticket: Ticket) -> Page[str]:
        if self._wants_documents and isinstance(error, NotHtml) and is_document(error.media_type, ticket.address):
            return self._reader.read_document(replace(self._answer(error.response, ticket.address), html=""))
        return page_for_failure(error)

    async def read_as_page(self, response: Response, address: str) -> Page[str]:
        """Reads the body whatever the status."""
        return await self._read(response, replace(self._answer(response, address), status=200))

    def item(self, ticket: Ticket, page: Page[str]) -> AnswerItem:
        facts = ticket.known if ticket.known and page.status == NOT_MODIFIED else page
        reason = page.reason or facts.reason
        return AnswerItem(
            loc=self._site.public_url(ticket.address),
            lastmod=facts.declared,
            title=facts.title,
            status=page.status,
            reason=reason.value if reason else None,
            address=ticket.address,
            page=page,
        )
