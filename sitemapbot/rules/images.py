"""The images of a page's main content."""

import re
from collections.abc import Iterable, Iterator, Mapping

from selectolax.lexbor import LexborNode

MAX_IMAGES = 1000

_ICON_PIXELS = 32
_LAZY = ("data-src", "data-lazy-src", "data-original")
# A URL in a srcset may hold commas, so only white space ends it.
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|\s*+(?:([0-9]{1,9}(?:\.[0-9]{1,9})?)[wx])?[^,]*+)")


def _largest(attributes: Mapping[str, str | None]) -> str:
    srcset = attributes.get("data-srcset") or attributes.get("data-lazy-srcset") or attributes.get("srcset") or ""
    candidates = _CANDIDATE.findall(srcset.rstrip(", \t\n"))
    return str(max(candidates, key=lambda found: float(found[1] or 1))[0]).rstrip(",") if candidates else ""


def _is_icon(attributes: Mapping[str, str | None]) -> bool:
    sizes = [(attributes.get(side) or "").removesuffix("px") for side in ("width", "height")]
    return all(re.fullmatch("[0-9]{1,2}", size) and int(size) <= _ICON_PIXELS for size in sizes)


def image_hrefs(media: Iterable[LexborNode]) -> Iterator[str]:
    """Each image's own source, and the largest of each set of sizes."""
    for node in media:
        attributes = node.attributes
        if node.tag == "img" and not _is_icon(attributes):
            yield next(filter(None, map(attributes.get, (*_LAZY, "src"))), "")
            yield _largest(attributes)
        elif node.tag == "source" and node.parent and node.parent.tag == "picture":
            yield _largest(attributes)
