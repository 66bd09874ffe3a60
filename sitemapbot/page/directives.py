"""What a page asks of crawlers, in its meta elements and its headers."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from sitemapbot.page.dates import parse_loose_date
from sitemapbot.urls.robots_txt import PRODUCT_TOKEN

OUR_AGENTS = frozenset({"robots", "googlebot", PRODUCT_TOKEN})
MAX_REDIRECT_SECONDS = 60
"""A page that waits longer before it leaves is there to be read."""

_TAKES_A_VALUE = frozenset({"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"})
_NAMED = re.compile(r"\s*([a-z][\w-]*)\s*:(.*)", re.S)
_REFRESH = re.compile(
    r"""\s*(?=[\d.])(\d*+)[\d.]*+\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.I | re.S
)
_LINK_VALUE = re.compile(r"""<([^<>]*)>((?:[^"<,]|"[^"]*")*+)""")
_LINK_PARAMETER = re.compile(r""";\s*([\w*-]+)\s*(?:=\s*(?:"([^"]*)"|([^;\s]*)))?""")


@dataclass
class Directives:
    """They add up, and the strictest wins."""

    now: datetime
    noindex: str = ""
    """Where the page says so, if it does."""
    nofollow: bool = False
    noimageindex: bool = False
    expires: bool = False

    def add(self, value: str, source: str) -> None:
        ours = True
        items = value.lower().split(",")
        for position, item in enumerate(items):
            named = _NAMED.match(item)
            if named and named[1] not in _TAKES_A_VALUE:
                ours, item = named[1] in OUR_AGENTS, named[2]
                named = _NAMED.match(item)
            if not ours:
                continue
            if named is None:
                self._add_words(set(re.split(r"[\s;]+", item)), source)
            elif named[1] == "unavailable_after":
                self._add_expiry(named[2], items[position + 1 : position + 2], source)

    def _add_words(self, words: set[str], source: str) -> None:
        if words & {"noindex", "none"}:
            self.noindex = source
        self.noimageindex |= "noimageindex" in words
        self.nofollow |= bool(words & {"nofollow", "none"})

    def _add_expiry(self, start: str, after_comma: list[str], source: str) -> None:
        self.expires = True
        moment = parse_loose_date(start) or parse_loose_date(",".join([start, *after_comma]))
        if moment and moment <= self.now:
            self.noindex = f"unavailable_after in {source}"


def refresh_target(value: str) -> str | None:
    """The href in a meta refresh or a Refresh header, if it is a redirect."""
    found = _REFRESH.match(value)
    if found is None or float(found[1] or 0) > MAX_REDIRECT_SECONDS:
        return None
    return (found[2] or found[3] or found[4] or "").strip() or None


def header_links(value: str) -> Iterator[dict[str, str]]:
    """Each link of a Link header, as the attributes that a `link` element would have."""
    for href, parameters in _LINK_VALUE.findall(value):
        attributes = {name.lower(): quoted or bare for name, quoted, bare in _LINK_PARAMETER.findall(parameters)}
        yield attributes | {"href": href}


def is_canonical(attributes: Mapping[str, str | None]) -> bool:
    relations = (attributes.get("rel") or "").lower().split()
    return "canonical" in relations and not attributes.keys() & {"hreflang", "lang", "media", "type"}
