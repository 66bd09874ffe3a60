"""The routes."""

import logging
import re
from functools import partial
from importlib.resources import files
from itertools import starmap

from jinja2 import Template
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from sitemapbot.errors import OptionsError, SitemapError
from sitemapbot.reasons import Reason
from sitemapbot.web import advice, form, portuguese
from sitemapbot.web.downloads import REPORTS
from sitemapbot.web.events import ZIP_NAME, CrawlState, EndEvent, Event, Refusal
from sitemapbot.web.jobs import Crawl, Crawls
from sitemapbot.web.lookup import Lookup, look_up
from sitemapbot.web.openapi import Endpoint, Operation, describe
from sitemapbot.web.policy import (
    CSP,
    KEPT_SECONDS,
    REPORT_CSP,
    UNWATCHED_SECONDS,
    Policy,
    RefusalError,
    check_source,
    check_token,
)
from sitemapbot.web.requests import ALLOWED, body_model, options_from, read_body
from sitemapbot.web.sites import ReadStatuses, SitesPages
from sitemapbot.web.streaming import EventStream, OwningStream

logger = logging.getLogger(__name__)

_STATIC = {"page.css": "text/css", "sites.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}
_STATIC |= dict.fromkeys(["dom.js", "form.js", "lookup.js", "progress.js", "result.js", "server.js"], "text/javascript")
_HEADERS = {
    CSP: "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # a report's address is all that guards it
    "Cache-Control": "no-store",
}
_REFUSAL_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "30"}}


class _Api:
    def __init__(self, crawls: Crawls, policy: Policy) -> None:
        self._crawls, self._policy = crawls, policy

    def operations(self) -> list[Operation]:
        english = body_model("Crawl", {name: name for name in ALLOWED}, self._policy.max_pages)
        translated = body_model("Rastrear", portuguese.OPTION_OF, portuguese.most_pages(self._policy))
        streams = "One event on each line. As a heartbeat, spaces may come before it."
        crawling = partial(Operation, "POST", answer=f"{streams} The crawl ends if the connection does.")
        outlives = f"It has begun. It stops when its events have had no reader for {UNWATCHED_SECONDS // 60} minutes."
        begins = "Begin a crawl that outlives its connection"
        follows = "Follow a crawl, from the page whose `total` comes after `after`"
        stops = "Stop, and keep the pages found so far"
        gets = f"Get one of the `end` event's files, or {', '.join([ZIP_NAME, *REPORTS])}"
        explains = "Ask why a URL or path is listed, or is not"
        in_portuguese = "Crawl a site, in Portuguese"
        following = partial(Operation, "GET", answer=streams, events=advice.Advised, counts=("after",))
        return [
            crawling("/api/crawl", self.crawl, "Crawl a site", body=english, events=Event),
            crawling("/api/rastrear", self.rastrear, in_portuguese, body=translated, events=portuguese.Evento),
            Operation("POST", "/api/crawls", self.begin, begins, outlives, 201, body=english, gives=CrawlState),
            Operation("GET", "/api/crawls/{id}", self.state, "Look a crawl up", "Its state.", gives=CrawlState),
            following("/api/crawls/{id}/events", self.follow, follows),
            Operation("POST", "/api/crawls/{id}/stop", self.stop, stops, "The stream will end.", 202),
            Operation("GET", "/api/crawls/{id}/why", self.why, explains, "Its verdict.", gives=Lookup, texts=("url",)),
            Operation("GET", "/api/crawls/{id}/{name}", self.download, gets, "The file."),
        ]

    async def crawl(self, request: Request) -> Response:
        check_token(request, self._policy)
        options = options_from(await read_body(request), self._policy.max_pages)
        return OwningStream(self._crawls, await self._crawls.start(options), lambda event, _: event)

    async def rastrear(self, request: Request) -> Response:
        check_token(request, self._policy)
        options = portuguese.options_for(await read_body(request), self._policy)
        return OwningStream(self._crawls, await self._crawls.start(options), portuguese.translate)

    async def begin(self, request: Request) -> Response:
        check_token(request, self._policy)
        options = options_from(await read_body(request), self._policy.max_pages)
        return _state_of(await self._crawls.start(options, for_the_page=True), 201)

    async def state(self, request: Request) -> Response:
        return _state_of(self._crawls.find(request.path_params["id"]))

    async def follow(self, request: Request) -> Response:
        if not re.fullmatch("[0-9]{1,18}", after := request.query_params.get("after", "0")):
            raise RefusalError(400, "after must be a whole number: the total of the last page that you have.")
        return EventStream(self._crawls.find(request.path_params["id"]), advice.with_notes, int(after))

    async def stop(self, request: Request) -> Response:
        self._crawls.find(request.path_params["id"]).cut_short(Reason.STOPPED)
        return Response(status_code=202)

    async def why(self, request: Request) -> Response:
        crawl, typed = self._crawls.find(request.path_params["id"]), request.query_params.get("url", "")
        if not isinstance(crawl.ending, EndEvent):
            raise RefusalError(404, "This crawl has no sitemap.")
        found = await run_in_threadpool(look_up, crawl.downloads, typed, self._policy.max_pages)
        return JSONResponse(found.model_dump())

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
            return FileResponse(path, headers={CSP: REPORT_CSP})
        return FileResponse(path, filename=name, media_type="application/gzip" if name.endswith(".gz") else None)


def _state_of(crawl: Crawl, status: int = 200) -> Response:
    state = CrawlState(
        id=crawl.id,
        url=crawl.options.url,
        running=crawl.ending is None,
        total=crawl.total,
        pages=crawl.ending.pages if isinstance(crawl.ending, EndEvent) else None,
        events=f"{crawl.path}/events",
    )
    return JSONResponse(state.model_dump(), status)


def _fixed(content: str | bytes, media_type: str) -> Endpoint:
    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=media_type)

    return endpoint


def _refusal(request: Request, error: Exception) -> Response:
    headers = error.headers if isinstance(error, HTTPException) else None
    if isinstance(error, HTTPException):
        error = RefusalError(error.status_code, f"{error.detail}.")
    elif isinstance(error, OptionsError):
        error = RefusalError(422, error)
    if not isinstance(error, RefusalError):
        return Response(status_code=400)  # the client has left
    if request.method == "GET" and request.headers.get("accept", "").startswith("text/html,application/xhtml"):
        return PlainTextResponse(str(error), error.status, _HEADERS)  # a browser has followed a link
    problems = [problem.as_json() for problem in error.error.problems]
    notes = list(map(advice.note_on_field, error.error.problems))
    refusal = Refusal(error=str(error), field=error.error.problem.option, problems=problems, notes=notes)
    return JSONResponse(refusal.model_dump(), error.status, headers or _REFUSAL_HEADERS.get(error.status))


def create_app(crawls: Crawls, policy: Policy, read_statuses: ReadStatuses | None = None) -> Starlette:
    def route(method: str, path: str, endpoint: Endpoint) -> Route:
        async def checked(request: Request) -> Response:
            # Behind a proxy that changes Host, the page needs its scripts to show that refusal.
            if path.removeprefix("/") not in {*_STATIC, "style.css"}:
                check_source(request, policy)
            response = await endpoint(request)
            for name, value in _HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return Route(path, checked, methods=[method])

    operations, static = _Api(crawls, policy).operations(), files("sitemapbot.web") / "static"
    page = Template((static / "index.html").read_text("utf-8"), autoescape=True).render(
        needs_token=bool(policy.token),
        has_sites=bool(read_statuses),
        form=form.fields(policy.max_pages),
        kept_minutes=KEPT_SECONDS // 60,
        unwatched_minutes=UNWATCHED_SECONDS // 60,
    )
    described = JSONResponse(describe(operations, needs_token=bool(policy.token)))
    routes = [
        route("GET", "/", _fixed(page, "text/html")),
        *(route("GET", f"/{name}", _fixed((static / name).read_bytes(), kind)) for name, kind in _STATIC.items()),
        route(
            "GET", "/style.css", _fixed((files("sitemapbot.reports") / "templates/style.css").read_bytes(), "text/css")
        ),
        route("GET", "/openapi.json", _fixed(bytes(described.body), "application/json")),
        *(route(each.method, each.path, each.endpoint) for each in operations),
        *starmap(route, SitesPages(read_statuses, policy).routes() if read_statuses else ()),
    ]
    refused = (RefusalError, OptionsError, HTTPException, ClientDisconnect)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(refused, _refusal))
