"""What the operator has decided, who may ask, and how a request is refused."""

import re
from dataclasses import dataclass, field
from hmac import compare_digest

from starlette.requests import Request

from sitemapbot.errors import Code, SitemapError
from sitemapbot.fetch.curl.private import Network

MAX_BODY_BYTES = 64 * 1024
MAX_CONCURRENCY = 32
KEPT_SECONDS = 3600
KEPT_CRAWLS = 20
UNWATCHED_SECONDS = 600
"""How long the page's crawl goes on with no stream open."""

CSP = "Content-Security-Policy"
# The report holds a site's text and scripts of its own, so it does not get to share our origin.
REPORT_CSP = "sandbox allow-scripts allow-popups allow-popups-to-escape-sandbox; frame-ancestors 'none'"

_CODES = {401: Code.NOT_ALLOWED, 403: Code.NOT_ALLOWED, 429: Code.SERVER_BUSY, 500: Code.SERVER, 503: Code.SERVER}

_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")


@dataclass(frozen=True)
class Policy:
    max_crawls: int
    max_pages: int
    max_seconds: float
    token: str | None = field(repr=False)
    allowed_networks: tuple[Network, ...] | None
    """The private networks that may be crawled. None stands for all."""


class RefusalError(Exception):
    def __init__(self, status: int, cause: str | SitemapError, field: str | None = None) -> None:
        super().__init__(str(cause))
        code = _CODES.get(status, Code.BAD_REQUEST)
        self.error = SitemapError(cause, code=code, option=field) if isinstance(cause, str) else cause
        self.status = status


def check_source(request: Request, policy: Policy) -> None:
    host = request.headers.get("host", "").lower()
    # Another site can point its own name at 127.0.0.1, but it cannot learn a token that way.
    if not policy.token and not _LOOPBACK_HOST.fullmatch(host):
        raise RefusalError(403, "Without a token, this server answers only to a Host of localhost or 127.0.0.1.")
    origin = request.headers.get("origin")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        what = "The request's Origin is another site. Only this server's own page may call it."
        raise RefusalError(403, f"{what} A proxy in front of it must pass the Host header on, with its port.")


def check_token(request: Request, policy: Policy) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    given = given.strip()
    if policy.token and not (scheme.lower() == "bearer" and compare_digest(given.encode(), policy.token.encode())):
        raise RefusalError(401, "The token is missing or wrong. Send it as Authorization: Bearer TOKEN.", "token")
