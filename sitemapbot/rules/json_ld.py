"""The things that a page describes in JSON-LD."""

import json
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser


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
