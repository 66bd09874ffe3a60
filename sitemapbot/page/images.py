"""The images of a page's main content."""

import re
from collections.abc import Iterable, Iterator, Mapping

from selectolax.lexbor import LexborNode

MAX_IMAGES = 1000

_ICON_PIXELS = 32
_LAZY = ("data-src", "data-lazy-src", "data-original")
_STYLED_SIZE = re.compile(r"(?<![-\w])(?:width|height):\s*(\w+?%?)(?:px)?\s*(?:;|$)")
# A URL in a srcset may hold commas, so only white space ends it.
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|\s*+(?:([0-9]{1,9}(?:\.[0-9]{1,9})?)[wx])?[^,]*+)")


def _largest(attributes: Mapping[str, str | None]) -> str:
    srcset = attributes.get("data-srcset") or attributes.get("data-lazy-srcset") or attributes.get("srcset") or ""
    candidates = _CANDIDATE.findall(srcset.rstrip(", \t\n"))
    return str(max(candidates, key=lambda found: float(found[1] or 1))[0]).rstrip(",") if candidates else ""


def lazy_source(attributes: Mapping[str, str | None]) -> str:
    return next(filter(None, map(attributes.get, _LAZY)), "")


def _is_icon(image: LexborNode) -> bool:
    attributes = image.attributes
    sizes = [size.removesuffix("px") for side in ("width", "height") if (size := attributes.get(side))]
    sizes = sizes or _STYLED_SIZE.findall(attributes.get("style") or "")
    if not (sizes and all(re.fullmatch("[0-9]{1,2}", size) and int(size) <= _ICON_PIXELS for size in sizes)):
        return False
    return not (lazy_source(attributes) and set(sizes) == {"1"})  # the size of a placeholder


def image_hrefs(media: Iterable[LexborNode]) -> Iterator[str]:
    """Each image's own source, and the largest of each set of sizes."""
    for node in media:
        if node.tag != "img" or _is_icon(node):
            continue
        if node.parent and node.parent.tag == "picture":
            yield from (_largest(source.attributes) for source in node.parent.iter() if source.tag == "source")
        attributes = node.attributes
        is_placeholder = attributes.get("data-srcset") or attributes.get("data-lazy-srcset")
        yield lazy_source(attributes) or ("" if is_placeholder else attributes.get("src") or "")
        yield _largest(attributes)
