"""A feed's items, and the modified dates in an Atom feed, a JSON Feed, or an answer of WordPress's API."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree

from sitemapbot.page.dates import as_w3c

_ATOM = "{http://www.w3.org/2005/Atom}"
_MODIFIED = (f"{_ATOM}updated", "{http://purl.org/dc/terms/}modified")
_DC_DATE = "{http://purl.org/dc/elements/1.1/}date"
_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_IN_REPLY_TO = "{http://purl.org/syndication/thread/1.0}in-reply-to"


class FeedItem(NamedTuple):
    href: str
    """Empty if it names no page."""
    link: etree._Element
    """Where `href` is written."""
    dates: list[etree._Element]
    modified: str | None
    """A date of publication is not one, nor is the date of a comment on the page."""


def feed_item(item: etree._Element) -> FeedItem:
    """Reads an `item` of RSS 2.0 or 1.0, or an `entry` of Atom 1.0 or 0.3."""
    own = item.tag[: item.tag.find("}") + 1]
    link, href = next(((link, href.strip()) for link, href in _links(item, own) if href and href.strip()), (item, ""))
    modified_tags = (f"{own}updated", f"{own}modified", *_MODIFIED)
    dates = list(item.iterchildren(*modified_tags, f"{own}pubDate", _DC_DATE))
    is_a_comment = "#" in href or item.find(_IN_REPLY_TO) is not None
    modified = next((date.text for date in dates if date.tag in modified_tags), None)
    return FeedItem(href, link, dates, None if is_a_comment else modified)


def _links(item: etree._Element, own: str) -> Iterator[tuple[etree._Element, str | None]]:
    """The best first."""
    links = [link for link in item.iterchildren(f"{own}link") if link.get("rel", "alternate") == "alternate"]
    for link in sorted(links, key=lambda link: "html" not in link.get("type", "html")):
        yield link, link.get("href") or link.text
    for guid in item.iterchildren(f"{own}guid"):
        if guid.get("isPermaLink", "true") == "true" and "://" in (guid.text or ""):
            yield guid, guid.text
    yield item, item.get(_ABOUT)


def _objects(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _json(text: str) -> object:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _not_before(modified: str, published: object) -> str:
    """A scheduled post was last saved before it was published."""
    return max([modified, published], key=lambda text: as_w3c(text) or "") if isinstance(published, str) else modified


def post_dates(text: str) -> Iterator[tuple[int, str]]:
    for post in _objects(_json(text)):
        if isinstance(post.get("id"), int) and isinstance(post.get("modified_gmt"), str):
            yield post["id"], _not_before(post["modified_gmt"] + "Z", f"{post.get('date_gmt')}Z")


def feed_dates(text: str) -> Iterator[tuple[str | None, str, str]]:
    """For each entry: the base that the feed declares, if any, its href and its date."""
    for base, href, date, published in (_json_entries if text.lstrip().startswith("{") else _atom_entries)(
        text.lstrip()
    ):
        # An entry for a part of a page is a comment, or the like.
        if isinstance(href, str) and isinstance(date, str) and href and "#" not in href:
            yield base, href, _not_before(date, published)


def _json_entries(text: str) -> Iterator[tuple[None, object, object, object]]:
    feed = _json(text)
    for item in _objects(feed.get("items") if isinstance(feed, dict) else None):
        yield None, item.get("url"), item.get("date_modified"), item.get("date_published")


def _atom_entries(text: str) -> Iterator[tuple[str | None, object, object, object]]:
    parser = etree.XMLParser(encoding="utf-8", recover=True, resolve_entities=False)
    try:
        feed = etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError:
        return
    for entry in feed.iterfind("{*}entry") if feed is not None else ():
        item = feed_item(entry)
        yield item.link.base, item.href, item.modified, entry.findtext("{*}published")
