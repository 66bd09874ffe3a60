"""Reads a table of URLs and their dates, as spreadsheets save it."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from sitemapbot.check.table import Table, form_of
from sitemapbot.errors import OptionsError
from sitemapbot.page.dates import as_w3c
from sitemapbot.page.written_dates import DAY, day_of
from sitemapbot.sitemaps.reading import UnreadableSitemapError
from sitemapbot.text import one_line

_HEADING = re.compile(r"last[\W_]?mod", re.I)
_DATED_LINE = re.compile(rb'[,;\t|] ?"?(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[-+:.\dTZ ]*)?"?\s*$')


def _date(cell: str) -> str | None:
    written = DAY.match(cell)
    # Eight digits alone are more likely an id.
    return None if cell.isdecimal() else as_w3c(cell) or (written and day_of(written, dots_put_the_day_first=True))


def table_entries(data: bytes, origin: str) -> list[tuple[str, str]] | None:
    """URLs with their dates, or None if it is no table."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "table")).write_bytes(data)
        # With no header, `URL,date` could be a list of URLs that have commas.
        lines, form = data[:4096].splitlines()[:-1] or data[:4096].splitlines(), form_of(path)
        has_dates = 2 * sum(bool(_DATED_LINE.search(line)) for line in lines) > len(lines)
        if form == "other" or (form == "list" and not has_dates):
            return None
        try:
            return _entries(Table(path, None, origin))
        except OptionsError as error:
            cause = str(error).replace(f"{path}:", "line ").replace(str(path), "it").partition(" Name that of")[0]
            raise UnreadableSitemapError(cause.rstrip(".")) from None


def _entries(table: Table) -> list[tuple[str, str]]:
    urls = {move.place.line: move.old for move in table.moves() if not move.fault}
    first, headed, dated = min(urls, default=0), set[int](), Counter[int]()
    for line, row in table.rows():
        if line < first:
            headed = {column for column, cell in enumerate(row) if _HEADING.match(cell)}
        elif line in urls:
            dated.update(column for column, cell in enumerate(row) if DAY.match(cell) or _date(cell))
    if len(columns := headed or set(dated)) > 1:
        raise UnreadableSitemapError("several columns hold dates, so head one of them lastmod")
    entries = []
    for line, row in table.rows():
        if line in urls:
            cell = "".join(row[column] for column in columns if column < len(row))
            if (date := _date(cell)) is None and any(map(str.isalnum, cell)):
                what = f"line {line}: {one_line(cell, 50)!r} is no date, or reads two ways. Write it as 2026-12-25"
                raise UnreadableSitemapError(what)
            entries.append((urls[line], date or ""))
    return entries
