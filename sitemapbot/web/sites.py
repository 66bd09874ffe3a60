"""The read-only pages of the sites in a state. They are plain HTML, with no script."""

import re
import secrets
from collections.abc import Callable
from contextlib import closing
from hmac import compare_digest
from urllib.parse import parse_qs, quote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from sitemapbot.errors import OptionsError, SitemapError
from sitemapbot.reports.diff import known_runs
from sitemapbot.reports.display import templates
from sitemapbot.reports.page import as_html
from sitemapbot.reports.report import report
from sitemapbot.reports.status import Status, is_grave
from sitemapbot.reports.timeline import timeline
from sitemapbot.reports.why import why
from sitemapbot.reports.words import OUTCOMES
from sitemapbot.store.history import History, ended_runs, open_history
from sitemapbot.store.log import QUIET_RUNS_KEPT, Log
from sitemapbot.urls.addresses import bare_host, origin_of
from sitemapbot.web.chart import chart_of
from sitemapbot.web.lookup import url_typed
from sitemapbot.web.openapi import Endpoint
from sitemapbot.web.policy import CSP, REPORT_CSP, Policy, RefusalError, check_token
from sitemapbot.web.requests import read_bytes
from sitemapbot.web.site_history import KINDS, LISTS, PERIODS, Period

ReadStatuses = Callable[[], list[Status]]
_View = Callable[[Request], Response]

_COOKIE = "sitemapbot_sites"
_PAGE_CSP = "default-src 'self'; script-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_USUAL_PERIOD = "7d"
_FIRST_CHANGES = 10
_CHANGES_ON_A_PAGE = 1000


class SitesPages:
    def __init__(self, read: ReadStatuses, policy: Policy) -> None:
        self._read, self._policy = read, policy
        # Other ports of this host are sent the cookie too, so it is not the token, and it lets in nowhere else.
        self._pass = secrets.token_urlsafe()
        self._templates = templates("sitemapbot.web")
        self._templates.globals |= {"chart_of": chart_of, "kinds": KINDS, "lists": LISTS, "periods": PERIODS}
        self._templates.globals["outcomes"] = OUTCOMES
        self._templates.tests["grave"] = is_grave

    def routes(self) -> list[tuple[str, str, Endpoint]]:
        views: dict[str, _View] = {
            "/sites": self._sites,
            "/sites/": lambda _: RedirectResponse("../sites"),  # Starlette's own would lose a proxy's path
            "/sites/{key}": self._site,
            "/sites/{key}/report.html": self._report,
            "/sites/{key}/{kind}": self._changes,
        }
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
                status = 400 if isinstance(error, OptionsError) and "since" in request.query_params else 503
                return self._page(request, "trouble", status, message=error.problem.to("command").message)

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
            if status.key == request.path_params["key"]:
                if status.when:
                    return status
                raise RefusalError(404, f"{status.name}: {status.problems[0]['message']}")
        raise RefusalError(404, "There is no such site here.")

    def _site(self, request: Request) -> Response:
        site, asked = self._status(request), request.query_params.get("url", "").strip()
        since = request.query_params.get("since", _USUAL_PERIOD)
        with closing(site.state.connect(site.key)) as database:
            ended = ended_runs(database) if database.open_for_reading() else []
            history = History(database, ended) if ended else None
            found = self._look_up(history, asked) if history and asked else {}
            if isinstance(found, Response):
                return found
            runs = Log(database).entries()
            values = {"site": site, "runs": runs, "shown": runs[-QUIET_RUNS_KEPT:][::-1], "has_verdicts": bool(history)}
            period = Period(history, since) if history and known_runs(history) else None
            values |= {"period": period, "since": since, "most": _FIRST_CHANGES}
            return self._page(request, "site", asked=asked, found=found, **values)

    def _look_up(self, history: History, typed: str) -> Response | dict[str, object]:
        """Another site's URL leads to that site's page, if it has one."""
        try:
            url = url_typed(history.site, typed)
        except RefusalError as refusal:
            return {"mistake": str(refusal)}
        for other in () if history.site.owns(origin_of(url)) else self._read():
            if other.when and bare_host(origin_of(other.url)) == bare_host(origin_of(url)):
                path = url.removeprefix(origin_of(url))
                return RedirectResponse(f"./{quote(other.key)}?{urlencode({'url': path})}#history", 303)
        site, line = history.site, history.line(history.id_of(history.site.address(url) or url))
        return {"timeline": timeline(history, url), "why": why(history, url), "line": line, "site": site.public_origin}

    def _changes(self, request: Request) -> Response:
        site, kind, asked = self._status(request), request.path_params["kind"], request.query_params
        since, after = asked.get("since", _USUAL_PERIOD), asked.get("after", "0")
        with closing(_history_of(site)) as history:
            if kind not in LISTS or not re.fullmatch("[0-9]{1,9}", after) or not known_runs(history):
                raise RefusalError(404, "There is no such list of changes.")
            values = {"period": Period(history, since), "since": since, "first": int(after), "most": _CHANGES_ON_A_PAGE}
            return self._page(request, "changes", site=site, kind=kind, **values)

    def _report(self, request: Request) -> Response:
        with closing(_history_of(self._status(request))) as history:
            return HTMLResponse(as_html(report(history)), headers={CSP: REPORT_CSP})


def _history_of(site: Status) -> History:
    if (history := open_history(site.state.connect(site.key))) is None:
        raise RefusalError(404, "No run of this site has got as far as its pages.")
    return history
