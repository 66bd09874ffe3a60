"""The things that a page describes in JSON-LD."""

import json
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from sitemapbot.rules.urls import path_of, resolve


def _entities(data: object) -> Iterator[dict[str, Any]]:
    """The things that JSON-LD describes at its top, not those that they merely mention."""
    for entity in data if isinstance(data, list) else [data]:
        if isinstance(entity, dict):
            yield entity
            yield from _entities(entity.get("@graph"))
            yield from _entities(entity.get("mainEntity"))


def json_ld_entities(tree: LexborHTMLParser) -> list[dict[str, Any]]:
    entities = []
    for script in tree.tags("script"):
        if "ld+json" in script.attrs.sget("type").lower():
            try:
                entities += list(_entities(json.loads(script.text(), strict=False)))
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
