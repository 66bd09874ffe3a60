"""Makes the browser's requests through Scrapy, so that its pace, proxy, certificates and resolver bind them too."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

from sitemapbot.judge.rendering import why_not_requested
from sitemapbot.middlewares.cookies import JAR, NO_COOKIES, Jar, jar_after
from sitemapbot.middlewares.html_only import ANY_TYPE
from sitemapbot.middlewares.pacing import UNPACED, URGENT
from sitemapbot.scrapy_internals import ExactRequest
from sitemapbot.urls.addresses import origin_of
from sitemapbot.urls.redirects import MAX_REDIRECTS, follow, location_of
from sitemapbot.urls.scope import Scope
from sitemapbot.urls.spelling import resolve

_CACHE_BYTES = 64 * 2**20
_LEAST_ENTRY_BYTES = 16 * 1024
_OTHER_HOSTS_SECONDS = 10.0
_SCRAPYS_OWN = ("accept-encoding", "accept-language", "connection", "content-length", "host", "user-agent")


class RefusedError(Exception):
    """The request was not sent."""


class DisallowedError(RefusedError):
    pass


@dataclass(frozen=True, slots=True)
class Call:
    url: str
    method: str
    headers: dict[str, str]
    """Names in lower case."""
    body: bytes | None = None
    jar: Jar = NO_COOKIES

    def after(self, response: Response) -> "Call | None":
        """The call that a redirect asks for."""
        if (url := location_of(response.url, response.status, response.headers.get(b"Location"))) is None:
            return None
        withheld = () if origin_of(url) == origin_of(response.url) else ("authorization", "cookie")
        headers = {name: value for name, value in self.headers.items() if name not in withheld}
        method, body = ("GET", None) if response.status < 307 else (self.method, self.body)
        return Call(url, method, headers, body, self.jar | jar_after(response))


class Network:
    def __init__(self, engine: ExecutionEngine, scope: Scope, site_headers: dict[str, str]) -> None:
        self.scope = scope
        self._engine = engine
        self._site_headers = {name.lower(): value for name, value in site_headers.items()}
        self._files: OrderedDict[str, Response] = OrderedDict()
        self._files_bytes = 0
        self._files_on_the_way: dict[str, asyncio.Task[Response]] = {}

    def is_on_site(self, url: str) -> bool:
        return self.scope.site.owns((resolve(url, url) or ("", ""))[0])

    async def fetch_file(self, call: Call) -> Response:
        """A script or a style, which the next pages will want too."""
        if call.url in self._files:
            self._files.move_to_end(call.url)
            return self._files[call.url]
        if call.url not in self._files_on_the_way:
            self._files_on_the_way[call.url] = task = asyncio.create_task(self.fetch(call))
            task.add_done_callback(partial(self._keep, call.url))
        return await self._files_on_the_way[call.url]

    def _keep(self, url: str, task: asyncio.Task[Response]) -> None:
        del self._files_on_the_way[url]
        if task.cancelled() or task.exception() or (response := task.result()).status not in (200, 404, 410):
            return
        self._files[url] = response
        self._files_bytes += _LEAST_ENTRY_BYTES + len(response.body)
        while self._files_bytes > _CACHE_BYTES:
            self._files_bytes -= _LEAST_ENTRY_BYTES + len(self._files.popitem(last=False)[1].body)

    async def fetch(self, call: Call) -> Response:
        """Follows redirects itself: the browser would not ask us about the next hop."""

        async def ask(call: Call) -> tuple[Response, Call | None]:
            response = await self.fetch_once(call)
            return response, call.after(response)

        *_, (response, following) = await follow(call, ask, itemgetter(1), MAX_REDIRECTS)
        if following:
            raise RefusedError("redirects in a loop")
        return response

    async def fetch_once(self, call: Call) -> Response:
        return await self._engine.download_async(self._request(call))

    def _request(self, call: Call) -> Request:
        site = self.scope.site
        origin, rest = resolve(call.url, call.url) or ("", "")
        on_site = site.owns(origin)
        origin = site.origin if on_site else origin
        if not origin or call.method not in ("GET", "HEAD", "POST"):
            raise RefusedError(f"is not sent as {call.method}")
        if on_site and self.scope.robots.forbids(rest):
            raise DisallowedError("is disallowed by robots.txt")
        if why := why_not_requested(self.scope, origin, rest):
            raise RefusedError(why)
        headers = {name: value for name, value in call.headers.items() if name not in _SCRAPYS_OWN}
        cookie = headers.pop("cookie", None)
        # A page that fails is tried again as a whole.
        meta: dict[str, object] = {"verbatim_url": True, ANY_TYPE: True, "dont_retry": True}
        if on_site:
            headers |= self._site_headers
            meta |= {URGENT: True, JAR: call.jar}
            if cookies := "; ".join(filter(None, [cookie, self._site_headers.get("cookie")])):
                headers["cookie"] = cookies
        else:
            timeout = min(_OTHER_HOSTS_SECONDS, self._engine.settings.getfloat("DOWNLOAD_TIMEOUT"))
            meta |= {UNPACED: True, "download_slot": origin, "download_timeout": timeout}
        return ExactRequest(origin + rest, method=call.method, headers=headers.items(), body=call.body, meta=meta)
