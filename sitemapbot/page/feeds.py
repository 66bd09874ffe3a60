"""The modified dates in an Atom feed, a JSON Feed, or an answer of WordPress's API. Anything else has none."""

import json
from collections.abc import Iterator
from typing import Any

from lxml import etree

_ATOM = "{http://www.w3.org/2005/Atom}"


def _objects(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _json(text: str) -> object:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def post_dates(text: str) -> Iterator[tuple[int, str]]:
    for post in _objects(_json(text)):
        if isinstance(post.get("id"), int) and isinstance(post.get("modified_gmt"), str):
            yield post["id"], post["modified_gmt"] + "Z"


def feed_dates(text: str) -> Iterator[tuple[str | None, str, str]]:
    """For each entry: the base that the feed declares, if any, its href and its date."""
    for base, href, date in (_json_entries if text.lstrip().startswith("{") else _atom_entries)(text.lstrip()):
        # An entry for a part of a page is a comment, or the like.
        if isinstance(href, str) and isinstance(date, str) and href and "#" not in href:
            yield base, href, date


def _json_entries(text: str) -> Iterator[tuple[None, object, object]]:
    feed = _json(text)
    for item in _objects(feed.get("items") if isinstance(feed, dict) else None):
        yield None, item.get("url"), item.get("date_modified")


def _atom_entries(text: str) -> Iterator[tuple[str | None, object, object]]:
    parser = etree.XMLParser(encoding="utf-8", recover=True, resolve_entities=False)
    try:
        feed = etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError:
        return
    for entry in feed.iterfind(f"{_ATOM}entry") if feed is not None else ():
        links = (link for link in entry.iterfind(f"{_ATOM}link") if link.get("rel", "alternate") == "alternate")
        is_a_reply = entry.find("{http://purl.org/syndication/thread/1.0}in-reply-to") is not None
        if (link := next(links, None)) is not None and not is_a_reply:
            yield link.base, link.get("href"), entry.findtext(f"{_ATOM}updated")
