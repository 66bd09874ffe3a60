"""Where each block of a page's content stands: its path of elements, without the positions that shift."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote
from zlib import crc32

from selectolax.lexbor import LexborNode

from sitemapbot.page import content

IN_A_LINK = 1
"""The lowest bit of a place's key."""

# With no class, only their order tells a counter from the price beside it.
_COUNTED_TAGS = frozenset({"span", "td", "th", "dd"})
_MOST_COUNTED = 12
_NAME_LENGTH = 80
_ID_IN_A_CLASS = re.compile(r"[-_]\d+|\d{3,}")
_TITLE_BREAK = re.compile(r"\s[-\u2013\u2014\u00b7\u00bb\u00ab\u2022/:]+\s|:\s|[|\uff5c]")
_FILE = re.compile(
    r"(?<![^/=?&])([^/=?&]+?)(?:-\d+x\d+|@\dx)?\.(?:jpe?g|png|gif|webp|avif|svg|pdf|zip|mp[34]|webm)\b", re.I
)
_PRICES = ("price", "lowPrice", "highPrice")


class Place(NamedTuple):
    key: int
    name: str


ROOT, TITLE, PRICE = Place(0, ""), Place(2, "the title"), Place(4, "the price in JSON-LD")


@lru_cache(maxsize=4096)
def inside(parent: Place, tag: str | None, classes: str | int | None = None) -> Place:
    if isinstance(classes, int):
        step = f"{tag}[{classes}]"
    else:  # later classes mostly say a state
        step = ".".join([tag or "", *_ID_IN_A_CLASS.sub("", classes or "").split()[:1]])
    key = crc32(step.encode(), parent.key) & ~IN_A_LINK | parent.key & IN_A_LINK | (tag == "a")
    return Place(key, f"{parent.name} {step}".lstrip()[-_NAME_LENGTH:])


class Placed:
    """The texts under some roots, each with its place."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.places: list[Place] = []
        self.times: dict[int, str] = {}
        """By a text's index, the moment that it words: "3 days ago" changes, and that does not."""
        self._of_elements: dict[int, Place] = {}

    def add(self, root: LexborNode) -> None:
        of_elements, counts, nodes = self._of_elements, dict[int, int](), root.traverse(True, True)
        add_text, add_place = self.texts.append, self.places.append
        of_elements[next(nodes).mem_id] = ROOT
        times: dict[int, str] = {}
        for node in nodes:
            parent = node.parent.mem_id  # type: ignore[union-attr]
            if (text := node.text_content) is not None:
                if times and parent in times:
                    self.times[len(self.texts)] = times[parent]
                add_text(text)
                add_place(of_elements[parent])
            elif node.is_element_node:
                tag = node.tag
                classes: str | int | None = node.attributes.get("class")  # `attrs` is slow to find that there is none
                if classes is None and tag in _COUNTED_TAGS:
                    classes = counts[parent] = min(counts.get(parent, 0) + 1, _MOST_COUNTED)
                elif tag == "time" and (moment := node.attrs.get("datetime")):
                    times[node.mem_id] = moment
                of_elements[node.mem_id] = inside(of_elements[parent], tag, classes)

    def of_attribute(self, node: LexborNode, name: str) -> Place:
        return inside(self._of_elements.get(node.mem_id, ROOT), name)


def file_value(url: str, *, is_media: bool) -> int:
    """The same for a file on another host, in another size or format, or behind a resizer. 0 for a link to a page."""
    if not is_media and "." not in url[-5:]:
        return 0
    named = _FILE.search(unquote(url[-200:]))
    name = named[1] if named else is_media and url.rpartition("/")[2]
    return crc32(name.encode()) | content.FILE_BIT if name else 0


def title_parts(title: str) -> list[str]:
    return [part.strip() for part in _TITLE_BREAK.split(title)]


def headings(title: str, headline: str) -> Iterator[tuple[Place, str, int]]:
    """In parts, so that the site's name is a block of its own."""
    return ((TITLE, part, content.TITLE) for part in dict.fromkeys([*title_parts(title), headline.strip()]) if part)


def prices(entities: Iterable[dict[str, Any]]) -> Iterator[tuple[Place, str, int]]:
    for entity in entities:
        offers = entity.get("offers", entity)
        for offer in offers if isinstance(offers, list) else [offers]:
            for holder in (offer, offer.get("priceSpecification")) if isinstance(offer, dict) else ():
                if isinstance(holder, dict):
                    yield from ((PRICE, _amount(holder[name]), content.TITLE) for name in _PRICES if name in holder)


def _amount(value: object) -> str:
    """12, 12.0 and "12.00" are one price."""
    return re.sub(r"\.0+$|(\.\d*[1-9])0+$", r"\1", ascii(value).strip("'"))
