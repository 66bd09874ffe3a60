"""The read-only pages of the sites in a state. They are plain HTML, with no script."""

import secrets
from collections.abc import Callable
from contextlib import closing
from hmac import compare_digest
from urllib.parse import parse_qs, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from sitemapbot.errors import SitemapError
from sitemapbot.options.values import HAS_SCHEME
from sitemapbot.reports.diff import why_of
from sitemapbot.reports.display import templates
from sitemapbot.reports.page import as_html
from sitemapbot.reports.report import report
from sitemapbot.reports.status import Status
from sitemapbot.reports.timeline import timeline
from sitemapbot.reports.why import why
from sitemapbot.store.history import History, ended_runs, open_history
from sitemapbot.store.log import QUIET_RUNS_KEPT, Log
from sitemapbot.web.chart import chart_of
from sitemapbot.web.openapi import Endpoint
from sitemapbot.web.policy import CSP, REPORT_CSP, Policy, RefusalError, check_token
from sitemapbot.web.requests import read_bytes

ReadStatuses = Callable[[], list[Status]]
_View = Callable[[Request], Response]

_COOKIE = "sitemapbot_sites"
_PAGE_CSP = "default-src 'self'; script-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_CHANGES_SHOWN = 100


class SitesPages:
    def __init__(self, read: ReadStatuses, policy: Policy) -> None:
        self._read, self._policy = read, policy
        # Other ports of this host are sent the cookie too, so it is not the token, and it lets in nowhere else.
        self._pass = secrets.token_urlsafe()
        self._templates = templates("sitemapbot.web")
        self._templates.globals |= {"chart_of": chart_of, "why_of": why_of, "urlencode": urlencode}

    def routes(self) -> list[tuple[str, str, Endpoint]]:
        views = {"/sites": self._sites, "/sites/{key}": self._site, "/sites/{key}/report.html": self._report}
        return [
            route
            for path, view in views.items()
            for route in (("GET", path, self._guarded(view)), ("POST", path, self._log_in))
        ]

    def _page(self, request: Request, name: str, status: int = 200, /, **values: object) -> Response:
        root = "../" * (request.url.path.count("/") - 1)  # relative, so that a proxy may serve it under any path
        text = self._templates.get_template(f"{name}.html").render(root=root, **values)
        return HTMLResponse(text, status, {CSP: _PAGE_CSP} | ({"WWW-Authenticate": "Bearer"} if status == 401 else {}))

    def _guarded(self, view: _View) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            try:
                if not compare_digest(request.cookies.get(_COOKIE, "").encode(), self._pass.encode()):
                    check_token(request, self._policy)
                return await run_in_threadpool(view, request)
            except RefusalError as refusal:
                name = "login" if refusal.status == 401 else "trouble"
                return self._page(request, name, refusal.status, message="" if name == "login" else str(refusal))
            except SitemapError as error:
                return self._page(request, "trouble", 503, message=error.problem.to("command").message)

        return endpoint

    async def _log_in(self, request: Request) -> Response:
        body = await read_bytes(request)
        typed = parse_qs(body.decode("ascii", "replace")).get("token", [""])[0].strip()
        if not compare_digest(typed.encode(), (self._policy.token or "").encode()):
            return self._page(request, "login", 401, message="That is not this server's token.")
        response = RedirectResponse(f"?{request.url.query}", 303)
        is_https = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(_COOKIE, self._pass, httponly=True, samesite="lax", secure=is_https)
        return response

    def _sites(self, request: Request) -> Response:
        return self._page(request, "sites", sites=self._read())

    def _status(self, request: Request) -> Status:
        for status in self._read():
            if status.key == request.path_params["key"] and status.when:
                return status
        raise RefusalError(404, "No run of this site is recorded.")

    def _site(self, request: Request) -> Response:
        site, asked = self._status(request), request.query_params.get("url", "").strip()
        with closing(site.state.connect(site.key)) as database:
            ended = ended_runs(database) if database.open_for_reading() else []
            history = History(database, ended) if ended else None
            runs = Log(database).entries()
            found = _about(history, asked) if history and asked else {}
            changes = history.changes.newest(_CHANGES_SHOWN) if history else []
        started = {run.run: run.started for run in runs}
        values = {"runs": runs, "shown": runs[-QUIET_RUNS_KEPT:][::-1], "changes": changes, "started": started}
        return self._page(request, "site", site=site, has_verdicts=bool(history), asked=asked, found=found, **values)

    def _report(self, request: Request) -> Response:
        site = self._status(request)
        if (history := open_history(site.state.connect(site.key))) is None:
            raise RefusalError(404, "No run of this site has got as far as its pages, so there is no report.")
        with closing(history):
            return HTMLResponse(as_html(report(history)), headers={CSP: REPORT_CSP})


def _about(history: History, typed: str) -> dict[str, object]:
    """For a URL, with or without its scheme, or a path."""
    if not (typed.startswith("/") or HAS_SCHEME.match(typed)):
        is_on_site = history.site.owns(f"https://{typed.partition('/')[0].lower()}")
        typed = f"https://{typed}" if is_on_site else f"/{typed}"
    url = history.site.url(typed)
    return {"timeline": timeline(history, url), "why": why(history, url)}
