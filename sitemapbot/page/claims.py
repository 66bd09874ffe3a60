"""The kinds of evidence for a page's modified date, and a page's links to more of it."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from sitemapbot.urls.addresses import is_on_site

JSON_LD, OPEN_GRAPH, MICRODATA, META = "JSON-LD", "Open Graph", "microdata", "a meta element"
API, FEED, TEXT, SITEMAP, HEADER = "the WordPress API", "a feed", "its text", "the site's sitemap", "Last-Modified"
FILE, FOOTER = "the file's time", "its footer"
TABLE, NAMED_SITEMAP, SELECTED = "the table in from_sitemap", "the sitemap in from_sitemap", "lastmod_selector"
GIT, PUBLISHED = "git", "its date of publication"
OWN_LABELS = TABLE, NAMED_SITEMAP, SELECTED, GIT
"""What the user has pointed to."""
BY_OPTION = "table", "selector", "git"
"""Sources that an option of their own turns on. They are taken at their word."""

SOURCES = {
    TABLE: "table",
    NAMED_SITEMAP: "sitemap",
    SELECTED: "selector",
    GIT: "git",
    JSON_LD: "page",
    OPEN_GRAPH: "page",
    MICRODATA: "page",
    META: "page",
    API: "api",
    FEED: "feed",
    TEXT: "page",
    FOOTER: "page",
    SITEMAP: "sitemap",
    HEADER: "header",
    FILE: "header",
    PUBLISHED: "published",
}
"""Each label, the most trusted first, with its name in `lastmod_from`. Labels are stored, so they never change."""

RANKS = {label: rank for rank, label in enumerate(SOURCES)}

MOST_DATE_LINKS = 5

_POST = re.compile(
    r"(.*(/|%2F)wp\2v2\2(?!(?:categories|tags|users|comments|media)\2)[\w-]+)\2([1-9][0-9]{0,8})/?", re.I
)
# RSS is not among them: it has only dates of publication.
_FEED_TYPES = ("application/atom+xml", "application/feed+json")


class Claim(NamedTuple):
    label: str
    date: str
    credible: bool = True
    """Not if it is in the future, or the time of the request."""


class DateLink(NamedTuple):
    address: str
    """Of a feed, or of the API's list of posts of one type."""
    post: int = 0
    """The page's id in that list; 0 for a feed."""


def date_link(attributes: Mapping[str, str | None], address_of: Callable[[str], str | None]) -> DateLink | None:
    """For one `link` element, or one entry of a Link header."""
    media_type = (attributes.get("type") or "").partition(";")[0].strip().lower()
    if media_type != "application/json" and media_type not in _FEED_TYPES:
        return None
    href = attributes.get("href")
    address = href and "alternate" in (attributes.get("rel") or "").lower().split() and address_of(href)
    if not address or not is_on_site(address):
        return None
    if post := _POST.fullmatch(address):
        return DateLink(post[1], int(post[3]))
    # The first JSON Feeds had no type of their own, and most other JSON is one page's data.
    return DateLink(address) if media_type in _FEED_TYPES or address.endswith("feed.json") else None
