"""Reads a page as its scripts leave it."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from scrapy.core.engine import ExecutionEngine
from scrapy.http import TextResponse

from sitemapbot.fetch.browser.chromium import launch_options
from sitemapbot.fetch.browser.network import Call, Network
from sitemapbot.fetch.curl.proxies import ProxyError
from sitemapbot.judge.rendering import Shown, blank_fingerprint, is_spoilt, is_unchanged_by_scripts, keeps_its_content
from sitemapbot.middlewares.cookies import Jar, jar_after
from sitemapbot.page.facts import Page
from sitemapbot.page.reader import Answer, Reader
from sitemapbot.reasons import Reason
from sitemapbot.text import one_line
from sitemapbot.urls.redirects import REDIRECT_STATUSES
from sitemapbot.urls.scope import Scope
from sitemapbot.urls.spelling import path_of
from sitemapbot.urls.tokens import without

if TYPE_CHECKING:
    from sitemapbot.fetch.browser.browser import Browser


class RenderedReader:
    def __init__(self, engine: ExecutionEngine, scope: Scope, headers: dict[str, str], reader: Reader) -> None:
        self._crawler = engine.crawler
        self._scope = scope
        self._reader = reader
        self._network = Network(engine, scope, headers)

    @cached_property
    def _browser(self) -> "Browser":
        from sitemapbot.fetch.browser.browser import Browser

        return Browser(self._crawler, self._network, launch_options(self._crawler.settings))

    async def read(self, response: TextResponse, answer: Answer, plain: Page[str]) -> Page[str]:
        """`plain` is the page without its scripts."""
        shown, jar = await self._browser.show(response), jar_after(response)
        page = await self._read(shown, answer, plain, jar)
        if page.reason is Reason.RENDERING and shown.mishap and not shown.mishap.timed_out:
            page = await self._read(await self._browser.show(response), answer, plain, jar)
        return page

    async def _read(self, shown: Shown, answer: Answer, plain: Page[str], jar: Jar) -> Page[str]:
        address = self._scope.site.address(shown.url)
        if address is None:
            return Page(200, Reason.RENDERING, "a script left for no web page")
        address = without(address, answer.tokens) if answer.tokens else address
        if shown.html is None:
            return Page(200, Reason.REDIRECT, "a script", address)
        # An unchanged shell proves nothing, and its date is the page's only if the scripts added nothing.
        headers = {name: values for name, values in answer.headers.items() if name not in ("etag", "last-modified")}
        page = self._reader.read(replace(answer, html=shown.html, headers=headers, rendered=True))
        if shown.mishap and is_spoilt(page, plain, shown.mishap.harm):
            return Page(200, Reason.RENDERING, one_line(shown.mishap.what, 300))
        if path_of(address) != path_of(answer.address) and shown.url != answer.served_at:
            if keeps_its_content(page, plain):
                page.title, page.target = plain.title, plain.target  # these may have followed the address
            elif not await self._is_disowned(address, jar):
                return Page(200, Reason.REDIRECT, "a script's router", address)
        if page.fingerprint is None:
            page.fingerprint = blank_fingerprint(page.title, shown.html)
        if is_unchanged_by_scripts(page, plain):
            if page.declared is None:
                page.declared, page.declared_by = plain.declared, plain.declared_by
            page.claims = list({claim.label: claim for claim in (*plain.claims, *page.claims)}.values())
        return page

    async def _is_disowned(self, address: str, jar: Jar) -> bool:
        """A router can show a path that the server does not have, or sends straight back."""
        if self._scope.refusal(address):
            return False
        try:
            response = await self._network.fetch_once(Call(self._scope.site.url(address), "GET", {}, jar=jar))
        except ProxyError:
            raise
        except Exception:
            return False
        return response.status in (403, 404, 410, *REDIRECT_STATUSES)
