"""Builds the answers of test sites."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from html import escape

from sitemapbot.page.content import TITLE, blocks_of

NOINDEX = '<meta name="robots" content="noindex">'


@dataclass
class Reply:
    status: int = 200
    body: str | bytes = ""
    headers: dict = field(default_factory=dict)
    """A list stands for a header that is sent several times."""
    delay: float = 0
    held_until: Callable[[], object] | None = None


def words_for(seed):
    """Text that differs from any other seed's in more than digits."""
    return hashlib.sha1(str(seed).encode()).hexdigest().translate(str.maketrans("0123456789", "ghijklmnop"))


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def page(*links, text=None, title="Title", head="", body="", outside="", headers=None, delay=0):
    """A route for an HTML page. Unless `text` is given, every path has words of its own."""

    def route(request):
        anchors = "".join(f'<a href="{escape(link)}">link</a>' for link in links)
        words = words_for(request.path) if text is None else text
        html = f"<!doctype html><title>{title}</title>{head}<body><main><p>{words}</p>{body}{anchors}</main>{outside}"
        return Reply(200, html, {"Content-Type": "text/html; charset=utf-8", **(headers or {})}, delay)

    return route


def with_etag(route):
    """A page that answers 304 for as long as it is the same."""

    def tagged(request):
        reply = route(request)
        return replace(reply, headers=reply.headers | {"ETag": f'"{words_for(reply.body)}"'})

    return tagged


def redirect(to, status=301, **headers):
    return Reply(status, headers={"Location": to, **headers})


def robots(text):
    return Reply(body=text, headers={"Content-Type": "text/plain"})


def in_turn(*routes):
    """One route for each request, the last one from then on."""
    remaining = list(routes)
    return lambda request: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def numbered(count, prefix="/p/"):
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def reply_to(request, routes):
    """A key that ends in `*` takes every path with that prefix; the longest wins."""
    route = routes.get(request.path)
    if route is None:
        prefixes = [key for key in routes if key.endswith("*") and request.path.startswith(key[:-1])]
        route = routes[max(prefixes, key=len)] if prefixes else Reply(404)
    while callable(route):
        route = route(request)
    etag = route.headers.get("ETag")
    if etag and request.headers.get("If-None-Match") == etag:
        return Reply(304, headers=route.headers)
    return route


def body_of(read):
    """Stands for the texts, images and links of a page that has been read."""
    return [block.checksum for block in blocks_of(read.content) if block.kind < TITLE]
