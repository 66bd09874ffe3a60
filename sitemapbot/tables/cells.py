"""What a table's cell holds."""

import re
from collections.abc import Iterable

from sitemapbot.options.values import parse_web_url
from sitemapbot.sitemaps.reading import UnreadableSitemapError
from sitemapbot.urls.spelling import whole_url

Row = tuple[int, list[str]]
"""Its first line, and its cells."""
GONE = ("404", "410")
"""In place of a new URL."""

# A whole URL, a path, or a host and path as people type them; but not two of those.
URL = re.compile(r'(?!.*\s(?:/|https?://))(?:https?://|/|www\.|[\w.-]+(?:\.[a-z]{2,}|:\d+)/)[^\t\r\n"]*', re.I)
LINK_FORMULA = re.compile(r'=(?:HYPERLINK\()?"((?:https?:/)?/[^"]*)"(?:[,;].*)?\)?', re.I)
_INVISIBLE = re.compile("[\ufeff\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]")


class TableError(UnreadableSitemapError):
    """Its message follows "Cannot read FILE: "."""


def cleaned(row: Iterable[str]) -> list[str]:
    """A spreadsheet marks text with a leading apostrophe."""
    cells = (_INVISIBLE.sub("", cell).strip().removeprefix("'") for cell in row)
    return [link[1] if (link := LINK_FORMULA.fullmatch(cell)) else cell for cell in cells]


def letter(column: int) -> str:
    return (letter(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def url_in(cell: str, site: str | None) -> str:
    """Empty if it is none."""
    if not URL.fullmatch(cell):
        return ""
    try:
        url = cell if cell.startswith("/") else parse_web_url(cell).href
    except ValueError:
        return ""
    return whole_url(url, site)
