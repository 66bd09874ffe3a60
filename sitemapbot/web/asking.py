"""A request's body as options. Whatever is not named here cannot be set."""

import difflib
import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from starlette.requests import Request

from sitemapbot.config import SECRET_VARIABLES
from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from sitemapbot.web.policy import MAX_BODY_BYTES, MAX_CONCURRENCY, RefusalError

ALLOWED = """
    url sitemap_url from_sitemap max_pages max_depth include exclude unlisted drop_params public_url robots
    follow_nofollow cut_traps render concurrency delay timeout user_agent headers auth insecure urls_per_file gzip
    lastmod content formats images videos hreflang documents news url_priority changefreq overrides force
""".split()

_AT_FAULT = re.compile(r"(?:value for|option) (\w+)")


def ceilings(max_pages: int) -> dict[str, int]:
    return {"max_pages": max_pages, "concurrency": MAX_CONCURRENCY}


async def read_body(request: Request) -> dict[str, Any]:
    """Without its nulls."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise RefusalError(415, "Send the options as JSON, with Content-Type: application/json.")
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > MAX_BODY_BYTES:
            raise RefusalError(413, f"The request's body is over {MAX_BODY_BYTES // 1024} KiB.")
    try:
        body = json.loads(data)
        json.dumps(body, ensure_ascii=False).encode()  # JSON can spell half a character
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise RefusalError(400, 'The body must be a JSON object, such as {"url": "https://example.com/"}.')
    return {name: value for name, value in body.items() if value is not None}


def check_names(body: Mapping[str, object], known: Collection[str]) -> None:
    for name in body:
        if name in Options.model_fields and name not in known:
            raise RefusalError(422, f"The option {name} cannot be set here.", name)
        if name not in known:
            nearest = difflib.get_close_matches(name[:50], known, n=1, cutoff=0)[0]
            raise RefusalError(422, f"There is no option {name[:50]!r}. Did you mean {nearest}?", name)


def _bad_value(name: str, fault: str) -> RefusalError:
    return RefusalError(422, f"Bad value for {name}: {fault}.", name)


def options_from(body: Mapping[str, object], max_pages: int) -> Options:
    check_names(body, ALLOWED)
    seeds = body.get("from_sitemap", False)
    if not isinstance(seeds, bool) and not str(seeds).startswith(("http://", "https://")):
        raise _bad_value("from_sitemap", "must be true, false or a URL that starts with http:// or https://")
    for name, value in body.items():
        if isinstance(value, bool) and not isinstance(Options.model_fields[name].default, bool):
            raise _bad_value(name, "cannot be true or false")
    try:
        # The empty values switch off the operator's own secrets, which would come from the environment.
        options = Options.parse(dict.fromkeys(SECRET_VARIABLES, "") | dict(body))
    except OptionsError as error:
        at_fault = _AT_FAULT.search(str(error))
        raise RefusalError(422, str(error), at_fault[1] if at_fault else None) from None
    for name, ceiling in ceilings(max_pages).items():
        if (getattr(options, name) or 0) > ceiling:
            raise _bad_value(name, f"this server allows at most {ceiling:,}")
    return options.model_copy(update={"max_pages": options.max_pages or max_pages})
