"""Where a redirect leads, and the one loop that follows redirects."""

import re
from collections.abc import Awaitable, Callable
from typing import TypeVar
from urllib.parse import quote

from ada_url import join_url

from sitemapbot.urls.spelling import NON_ASCII, resolve

PERMANENT_REDIRECTS = (301, 308)
TEMPORARY_REDIRECTS = (302, 303, 307)
REDIRECT_STATUSES = PERMANENT_REDIRECTS + TEMPORARY_REDIRECTS
MAX_HOPS = 20  # as many redirects as a browser follows
MAX_REDIRECTS = 10
"""In a row, as for Googlebot."""

_USER_INFO = re.compile(r"^(https?://)[^/@]*@")
_Place = TypeVar("_Place")
_Answer = TypeVar("_Answer")


def header_href(value: str) -> str:
    """A URL in a header is bytes, and goes back to the server as those bytes."""
    return NON_ASCII.sub(lambda run: quote(run[0], encoding="latin-1"), value)


def location_of(url: str, status: int, location: bytes | None) -> str | None:
    """The whole URL that an HTTP redirect names."""
    target = location and status in REDIRECT_STATUSES and resolve(header_href(location.decode("latin-1")), url)
    return "".join(target) if target else None


def location_as_spelt(url: str, status: int, location: bytes | None) -> str | None:
    """With the server's own escapes, as a browser would ask for it: some servers take no others."""
    if location is None or location_of(url, status, location) is None:
        return None
    return _USER_INFO.sub(r"\1", join_url(url, header_href(location.decode("latin-1"))).partition("#")[0])


async def follow(
    place: _Place, ask: Callable[[_Place], Awaitable[_Answer]], leads_to: Callable[[_Answer], _Place | None], most: int
) -> list[_Answer]:
    """Each answer on the way. After `most` redirects, the last is one too."""
    answers = [await ask(place)]
    while (following := leads_to(answers[-1])) is not None and len(answers) <= most:
        answers.append(await ask(following))
    return answers
