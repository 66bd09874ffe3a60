"""Searches in a parsed document, its JSON-LD, and the limit on what is parsed."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from typing import Any

from selectolax.lexbor import LexborCSSSelector, LexborHTMLParser, LexborNode

from sitemapbot.urls.spelling import path_of, resolve

_engine = LexborCSSSelector()  # type: ignore[no-untyped-call]

MAX_NESTING = 5000

_decoder = json.JSONDecoder(strict=False)
_JSON_START = re.compile(r"\{|\[(?=\s*\{)")
_CONTAINER = re.compile(
    r"<(/?)(div|ul|ol|dl|section|article|aside|nav|main|header|footer|blockquote|center|details|fieldset|figure"
    r"|table|td|th|li)\b",
    re.I,
)
# A cell or an item ends whatever was left open in the one before it.
_HELD_BY = {"td": ("table",), "th": ("table",), "li": ("ul", "ol")}


def select(node: LexborNode, selector: str) -> list[LexborNode]:
    """The node itself may be among the matches."""
    return _engine.find(selector, node)


def select_first(node: LexborNode, selector: str) -> LexborNode | None:
    return next(iter(select(node, selector)), None)


def _entities(data: object) -> Iterator[dict[str, Any]]:
    """The things that JSON-LD describes at its top, not those that they merely mention."""
    for entity in data if isinstance(data, list) else [data]:
        if isinstance(entity, dict):
            yield entity
            yield from _entities(entity.get("@graph"))
            yield from _entities(entity.get("mainEntity"))


def _json_in(script: str) -> object:
    """Templates wrap it in a comment or CDATA, end it with a semicolon, or escape all its quotes as HTML."""
    start = _JSON_START.search(script)
    text = script[start.start() :] if start else ""
    return _decoder.raw_decode(text if '"' in text else unescape(text))[0]


def json_ld_entities(tree: LexborHTMLParser) -> list[dict[str, Any]]:
    entities = []
    for script in tree.tags("script"):
        if "ld+json" in script.attrs.sget("type").lower():
            try:
                entities += list(_entities(_json_in(script.text())))
            except (ValueError, RecursionError):
                continue
    return entities


def _page_path(href: object, url: str) -> str | None:
    resolved = resolve(href, url) if isinstance(href, str) else None
    return resolved and path_of(resolved[1]).rstrip("/")


def names_the_page(entity: dict[str, Any], url: str) -> bool | None:
    """Whether the entity is this page's or another's; None if it names no page."""
    subject = entity.get("mainEntityOfPage")
    subject = subject.get("@id") if isinstance(subject, dict) else subject
    paths = {_page_path(href, url) for href in (entity.get("url"), subject)} - {None}
    return _page_path(url, url) in paths if paths else None


def is_nested_too_deeply(html: str) -> bool:
    if len(html) <= MAX_NESTING * len("<div>") or html.count("<") - html.count("</") <= MAX_NESTING:
        return False
    stack: list[str] = []
    depths_of: defaultdict[str, list[int]] = defaultdict(list)
    for tag in _CONTAINER.finditer(html):
        name, keep = tag[2].lower(), len(stack)
        if name in _HELD_BY:
            keep = max((depths_of[holder][-1] + 1 for holder in _HELD_BY[name] if depths_of[holder]), default=keep)
        elif tag[1]:
            keep = depths_of[name][-1] if depths_of[name] else keep
        elif keep == MAX_NESTING:
            return True
        else:
            depths_of[name].append(keep)
            stack.append(name)
            continue
        while len(stack) > keep:
            depths_of[stack.pop()].pop()
    return False
