"""The routes."""

import logging
from collections.abc import Awaitable, Callable
from importlib.resources import files

from jinja2 import Template
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from sitemapbot.errors import SitemapError
from sitemapbot.web import portuguese
from sitemapbot.web.access import check_source, check_token
from sitemapbot.web.asking import options_from, read_body
from sitemapbot.web.crawls import Crawls
from sitemapbot.web.events import EndEvent
from sitemapbot.web.openapi import describe
from sitemapbot.web.policy import KEPT_SECONDS, Policy, RefusalError
from sitemapbot.web.streaming import EventStream

logger = logging.getLogger(__name__)

Endpoint = Callable[[Request], Awaitable[Response]]

_STATIC = {"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}
_CSP = "Content-Security-Policy"
_HEADERS = {
    _CSP: "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # a report's address is all that guards it
    "Cache-Control": "no-store",
}
# The report holds a site's text and scripts of its own, so it does not get to share our origin.
_REPORT_CSP = "sandbox allow-scripts allow-popups allow-popups-to-escape-sandbox; frame-ancestors 'none'"
_REFUSAL_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "30"}}


class _Api:
    def __init__(self, crawls: Crawls, policy: Policy) -> None:
        self._crawls, self._policy = crawls, policy

    async def crawl(self, request: Request) -> Response:
        check_token(request, self._policy)
        options = options_from(await read_body(request), self._policy.max_pages)
        return EventStream(self._crawls, await self._crawls.start(options), lambda event, _: event)

    async def rastrear(self, request: Request) -> Response:
        check_token(request, self._policy)
        options = portuguese.options_for(await read_body(request), self._policy)
        return EventStream(self._crawls, await self._crawls.start(options), portuguese.translate)

    async def stop(self, request: Request) -> Response:
        self._crawls.find(request.path_params["id"]).cut_short("stopped")
        return Response(status_code=202)

    async def download(self, request: Request) -> Response:
        crawl, name = self._crawls.find(request.path_params["id"]), request.path_params["name"]
        try:
            path = await crawl.downloads.find(name) if isinstance(crawl.ending, EndEvent) else None
        except (OSError, SitemapError) as error:
            logger.error("Cannot make a download: %s", error)
            raise RefusalError(500, "The server could not make this file. Its log says why.") from error
        if path is None:
            raise RefusalError(404, "This crawl has no such file.")
        if name == "report.html":
            return FileResponse(path, headers={_CSP: _REPORT_CSP})
        return FileResponse(path, filename=name, media_type="application/gzip" if name.endswith(".gz") else None)


def _fixed(content: str | bytes, media_type: str) -> Endpoint:
    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=media_type)

    return endpoint


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": f"{error.detail}.", "field": None}, error.status_code, error.headers)
    if isinstance(error, RefusalError):
        return JSONResponse(
            {"error": str(error), "field": error.field}, error.status, _REFUSAL_HEADERS.get(error.status)
        )
    return Response(status_code=400)  # the client has left


def create_app(crawls: Crawls, policy: Policy) -> Starlette:
    def route(method: str, path: str, endpoint: Endpoint) -> Route:
        async def checked(request: Request) -> Response:
            check_source(request, policy)
            response = await endpoint(request)
            for name, value in _HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return Route(path, checked, methods=[method])

    api, static = _Api(crawls, policy), files("sitemapbot.web") / "static"
    page = Template((static / "index.html").read_text("utf-8"), autoescape=True).render(
        needs_token=bool(policy.token), max_pages=policy.max_pages, kept_minutes=KEPT_SECONDS // 60
    )
    routes = [
        route("GET", "/", _fixed(page, "text/html")),
        *(route("GET", f"/{name}", _fixed((static / name).read_bytes(), kind)) for name, kind in _STATIC.items()),
        route("GET", "/openapi.json", _fixed(bytes(JSONResponse(describe(policy)).body), "application/json")),
        route("POST", "/api/crawl", api.crawl),
        route("POST", "/api/rastrear", api.rastrear),
        route("POST", "/api/crawls/{id}/stop", api.stop),
        route("GET", "/api/crawls/{id}/{name}", api.download),
    ]
    refused = (RefusalError, HTTPException, ClientDisconnect)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(refused, _refusal))
