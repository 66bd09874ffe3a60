"""Who may ask: not another site's page, and, where there is a token, only its holder."""

import re
from hmac import compare_digest

from starlette.requests import Request

from sitemapbot.web.policy import Policy, RefusalError

_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")


def check_source(request: Request, policy: Policy) -> None:
    host = request.headers.get("host", "").lower()
    # Another site can point its own name at 127.0.0.1, but it cannot learn a token that way.
    if not policy.token and not _LOOPBACK_HOST.fullmatch(host):
        raise RefusalError(403, "Without a token, this server answers only to a Host of localhost or 127.0.0.1.")
    origin = request.headers.get("origin")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        raise RefusalError(403, "The request's Origin is another site. Only this server's own page may call it.")


def check_token(request: Request, policy: Policy) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if policy.token and not (scheme.lower() == "bearer" and compare_digest(given.encode(), policy.token.encode())):
        raise RefusalError(401, "The token is missing or wrong. Send it as Authorization: Bearer TOKEN.", "token")
