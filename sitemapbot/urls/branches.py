"""Where a site branches: at its root, or below a trunk such as /en/ that nearly all of it is under."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from sitemapbot.text import one_line
from sitemapbot.urls.spelling import path_of

ENOUGH_PAGES = 10
"""To be a part of a site in their own right."""

_DEEPEST = 5
LANGUAGE = re.compile(r"[a-z]{2}(?:[-_](?:[a-z]{2}|[a-z]{4}))?", re.I)


class Branches(NamedTuple):
    trunk: str
    sizes: dict[str, int]
    """The folders that leave the trunk, each with the number of pages below it."""

    def of(self, address: str) -> str:
        """Its folder, as /en/blog/ for /en/blog and all below; "" for the trunk's own pages."""
        return next((folder for folder in _folders(path_of(address) + "/") if not self.trunk.startswith(folder)), "")


def branches(addresses: Iterable[str]) -> Branches:
    # A folder's own page is not counted in it, or on a site of /slugs/ every page would be a folder.
    below = Counter(
        folder for address in addresses for folder in _folders(path_of(address) if "?" in address else address[:-1])
    )
    trunk = "/"
    while inside := _inside(trunk, below):
        largest = max(inside, key=inside.__getitem__)
        size = inside[largest]
        strays = below[trunk] - size - 1
        # Numbers are dates, ids and pages of a list: they divide nothing by kind.
        branched = sum(n for folder, n in _inside(largest, below).items() if n > 1 and not name_of(folder).isdigit())
        is_one_kind = 2 * branched <= size and not LANGUAGE.fullmatch(name_of(largest))  # a blog with its tags
        if not branched or (strays > 0 and (strays >= ENOUGH_PAGES or 4 * strays > size or is_one_kind)):
            break
        trunk = largest
    steps = list(_folders(trunk))
    return Branches(trunk, {f: size for step in steps for f, size in _inside(step, below).items() if f not in steps})


def name_of(folder: str) -> str:
    """Its last segment, as a reader would write it."""
    segment = folder.rstrip("/").rpartition("/")[2]
    try:
        return one_line(unquote(segment, errors="strict"))
    except UnicodeDecodeError:
        return segment


def _folders(path: str) -> Iterator[str]:
    """From the root down."""
    folder = ""
    for segment in path.split("/", _DEEPEST + 1)[:-1]:
        if folder and not segment:
            return
        folder += f"{segment}/"
        yield folder


def _inside(parent: str, below: Counter[str]) -> dict[str, int]:
    depth = parent.count("/") + 1
    return {folder: size for folder, size in below.items() if folder.startswith(parent) and folder.count("/") == depth}
