"""Where a folder's own canonicals and sitemap say that it is served."""

import html
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, islice
from pathlib import Path
from urllib.parse import unquote

from ada_url import URL
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

_MOST_PAGES, _MOST_BYTES = 50, 2**18
USUAL_SITEMAPS = ("sitemap.xml", "sitemap-index.xml", "sitemap_index.xml")
_LOC = re.compile(r"<loc>\s*+(?:<!\[CDATA\[)?([^<\]]+)(?:\]\]>\s*)?</loc>")
_ENDING = re.compile(r"(?:/index)?\.html?$|/$")
_OF_A_PREVIEW = re.compile(r"(?:.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\]")


class NotStatedError(Exception):
    pass


def _beginning(file: Path) -> str:
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as opened:
                return html_to_unicode(None, opened.read(_MOST_BYTES))[1]
    return ""


def _web_url(text: str) -> Iterator[URL]:
    if text.strip().lower().startswith(("http://", "https://")):
        with suppress(ValueError):
            yield URL(text.strip())


def _pages(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        names.sort(key=lambda name: (not name.startswith("index."), name))
        yield from (Path(folder, name) for name in names if name.endswith((".html", ".htm")))


def _canonicals(root: Path) -> list[URL]:
    """Those by which a page names itself. One alone may be a guest post's, unless it is the start page's."""
    found = {}
    for file in islice(_pages(root), _MOST_PAGES):
        own = _ENDING.sub("", f"/{file.relative_to(root).as_posix()}")
        link = LexborHTMLParser(_beginning(file).partition("<body")[0]).css_first("link[rel~=canonical i]")
        for url in _web_url(link.attrs.sget("href") if link else ""):
            if _ENDING.sub("", unquote(url.pathname)).endswith(own):
                found[own] = url
    return list(found.values()) if len(found) > 1 or "" in found else []


def _in_sitemaps(root: Path) -> list[URL]:
    locs = (loc for name in USUAL_SITEMAPS for loc in _LOC.findall(_beginning(root / name))[:_MOST_PAGES])
    return [url for loc in locs for url in _web_url(html.unescape(loc))]


def _home_of(root: Path, urls: list[URL]) -> str:
    """Of the folders above the first, the shallowest under which the most have a file."""

    def files_under(home: str) -> int:
        paths = (f"{root}/{unquote(url.pathname[len(home) :])}" for url in urls if f"{url.pathname}/".startswith(home))
        endings = ("", ".html", "/index.html", "/index.htm")
        return sum(any(os.path.isfile(path + ending) for ending in endings) for path in paths)  # noqa: PTH113 - no raise

    return urls[0].origin + max(accumulate(f"{name}/" for name in urls[0].pathname.split("/")), key=files_under)


def stated_url(root: Path) -> tuple[str, str]:
    """The URL, and what states it."""
    sources = {"canonicals": _canonicals(root), "sitemap": _in_sitemaps(root)}
    if not (urls := [url for each in sources.values() for url in each]):
        raise NotStatedError("No canonical or sitemap in it states that")
    home, stated_by = _home_of(root, urls), " and ".join(name for name in sources if sources[name])
    if other := next((url for url in urls if not f"{url.origin}{url.pathname}/".startswith(home)), None):
        raise NotStatedError(f"In its {stated_by} are both {home} and {other.origin}{other.pathname}")
    if _OF_A_PREVIEW.fullmatch(urls[0].hostname):
        raise NotStatedError(f"It was built for a preview at {home}")
    return home, stated_by
