"""One page in the browser: answers its requests, and waits until it has settled."""

import asyncio
import base64
import json
import re
from contextlib import suppress
from importlib.resources import files

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, Request, Route
from scrapy.http import Response, TextResponse

from sitemapbot.fetch.browser.network import Call
from sitemapbot.fetch.browser.traffic import Traffic
from sitemapbot.judge.rendering import Harm, Shown
from sitemapbot.middlewares.html_only import text_of
from sitemapbot.page.decoding import UnreadableError
from sitemapbot.reasons import MAX_PAGE_BYTES
from sitemapbot.urls.actions import logs_out
from sitemapbot.urls.file_types import ASSET_EXTENSIONS, extension_of
from sitemapbot.urls.spelling import path_of

# Patience is counted in looks, not seconds, so that a busy machine waits longer and sees the same.
LOOK_EVERY = 0.1
_QUIET_LOOKS = 4
_MOST_LOOKS = 40
_MAX_RELOADS = 2

_WATCH = files(__package__).joinpath("watch.js").read_text("utf-8")
_FETCHED = ("script", "stylesheet", "xhr", "fetch", "other")
# An image that failed would make many a page swap in a placeholder.
_PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAAAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==")
_OF_THE_TRANSFER = (b"Content-Encoding", b"Content-Length", b"Transfer-Encoding")
_NOT_LOADED = ASSET_EXTENSIONS - {"svg", "gz", "zst"}
_IMPORTS_BY_PATH = re.compile(rb"""\b(?:from|import)\s*["']\.{0,2}/""")


class RenderError(Exception):
    """The browser gave no page."""


def _is_wanted(call: Call, kind: str) -> bool:
    is_prefetch = any("prefetch" in (value if "purpose" in name else name) for name, value in call.headers.items())
    return kind in _FETCHED and not is_prefetch


def _body(call: Call, kind: str, response: Response) -> bytes:
    """The browser sees no redirect, so a module that has moved would look for its imports in the old place."""
    has_moved = kind == "script" and response.url != call.url
    if not (has_moved and "origin" in call.headers and _IMPORTS_BY_PATH.search(response.body)):
        return response.body
    url = json.dumps(response.url)
    return f"export * from {url}; import * as all from {url}; export default all.default;".encode()


def _joined(values: list[bytes], name: bytes) -> str:
    return (b"\n" if name == b"Set-Cookie" else b", ").join(values).decode("latin-1")


class Tab:
    def __init__(self, document: TextResponse, traffic: Traffic) -> None:
        self.shown: asyncio.Future[Shown] = asyncio.get_running_loop().create_future()
        self.traffic = traffic
        self.looks = 0
        """Above 0 once the page has its document."""
        self.page: Page | None = None
        self._document = document
        self._site = traffic.network.scope.site
        self._loads = 0

    async def prepare(self, page: Page, _: object) -> None:
        self.page, url = page, self._document.url
        page.on("crash", lambda _: self._end(RenderError("it crashed the browser")))
        page.on("pageerror", lambda error: self.traffic.note(Harm.BLANK, f"a script threw {error.name or 'an error'}"))
        page.on("websocket", lambda _: self.traffic.note(Harm.BLANK, "it needs a WebSocket"))
        await page.route("**", self._route)
        await page.add_init_script(_WATCH)
        root = f"{self._site.origin}/"
        for name, value in self.traffic.jar.for_scripts(url).items():
            with suppress(PlaywrightError):  # one that no browser would have kept
                await page.context.add_cookies([{"name": name, "value": value, "url": root}])

    async def settle(self, page: Page) -> None:
        traffic, before, quiet, idle = self.traffic, None, 0, 0
        self.looks += 1
        while quiet < _QUIET_LOOKS and idle < _MOST_LOOKS and not traffic.has_failed:
            await asyncio.sleep(LOOK_EVERY)
            if traffic.waiting:
                continue
            try:
                changes, is_busy = await page.evaluate("__sitemapbot.state()")
            except PlaywrightError:  # it is being loaded again
                changes, is_busy = -1, True
            self.looks += 1
            quiet = quiet + 1 if (changes, traffic.answers) == before and not (is_busy or traffic.waiting) else 0
            # The look after an answer is free, so a long chain of requests is followed to its end.
            idle += before is None or before[1] == traffic.answers
            before = changes, traffic.answers
        if traffic.waiting:
            traffic.note(Harm.BLANK, "its requests never end")
        html = await page.evaluate("limit => __sitemapbot.html(limit)", MAX_PAGE_BYTES)
        too_large = RenderError(f"it grew past {MAX_PAGE_BYTES // 2**20} MiB")
        self._end(Shown(page.url, html, traffic.mishap) if isinstance(html, str) else too_large)

    def _end(self, outcome: Shown | RenderError) -> None:
        if self.shown.done():
            return
        if isinstance(outcome, Shown):
            self.shown.set_result(outcome)
        else:
            self.shown.set_exception(outcome)

    async def _route(self, route: Route, request: Request) -> None:
        with suppress(PlaywrightError):  # the page has gone, or no longer wants the answer
            if request.is_navigation_request():
                await self._navigate(route, request)
            elif request.resource_type == "image":
                await route.fulfill(body=_PIXEL, content_type="image/gif")
            else:
                await self._answer(route, request)

    async def _navigate(self, route: Route, request: Request) -> None:
        address = self._site.address(request.url) or ""
        document: Response | None = self._document
        stays = logs_out(address) or extension_of(address) in ASSET_EXTENSIONS  # a session's timer, a download
        if self._loads and (stays or request.frame.parent_frame or self._loads > _MAX_RELOADS):
            document = None
        elif self._loads and address != self._site.address(self._document.url):
            document = None
            self._end(Shown(request.url, None))
        elif self._loads:  # perhaps with a cookie that a script has set
            document = await self.traffic.fetch(Call(request.url, "GET", await request.all_headers()), "document")
        if isinstance(document, TextResponse) and (document is self._document or document.status == 200):
            self._loads += 1
            is_xhtml = b"xhtml" in (document.headers.get(b"Content-Type") or b"").lower()
            media_type = "application/xhtml+xml" if is_xhtml else "text/html"
            try:
                await route.fulfill(body=text_of(document)[1].encode(), content_type=f"{media_type}; charset=utf-8")
            except UnreadableError as error:
                self._end(RenderError(str(error)))
        else:
            await route.fulfill(status=204)  # unlike an error, this leaves the page where it is

    async def _answer(self, route: Route, request: Request) -> None:
        call = Call(request.url, request.method, await request.all_headers(), request.post_data_buffer)
        is_wanted = _is_wanted(call, request.resource_type) and not self.shown.done()
        if is_wanted and extension_of(call.url.partition(":")[2]) in _NOT_LOADED:
            self.traffic.note(Harm.BLANK, f"{path_of(call.url)} is a media or archive file, which is not loaded")
            is_wanted = False
        response = await self.traffic.fetch(call, request.resource_type) if is_wanted else None
        if response is None:
            await route.abort()
            return
        if request.failure:
            self.traffic.note(Harm.BLANK, f"it gave up waiting for {path_of(call.url)}")
        headers = {
            name.decode("latin-1").lower(): _joined(values, name)
            for name, values in response.headers.items()
            if name not in _OF_THE_TRANSFER
        }
        if not self.traffic.network.is_on_site(response.url):
            headers.pop("set-cookie", None)
            headers.setdefault("access-control-allow-origin", "none")  # or Playwright would allow any
        body = _body(call, request.resource_type, response)
        try:
            await route.fulfill(status=response.status, headers=headers, body=body)
        except PlaywrightError:
            self.traffic.note(Harm.SHORT, f"the browser refused the answer from {path_of(call.url)}")
