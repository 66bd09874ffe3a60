"""A table as a source of URLs, and of their dates."""

import re
from collections.abc import Callable, Iterator

from sitemapbot.page.dates import as_w3c
from sitemapbot.page.written_dates import DAY, day_of
from sitemapbot.tables.cells import URL, TableError, letter, url_in
from sitemapbot.tables.table import Table
from sitemapbot.text import one_line, plural

_PAGE = re.compile(r"^(?:(?:page )?url|loc|address|page|path|(?:perma)?link)s?$")
_LASTMOD = re.compile(r"^last ?mod(?:ified)?$")
# Any other date, such as Search Console's "Last crawled", would be a false lastmod.
_MODIFIED = re.compile(r"\b(?:last ?mod|modif|updat|chang|edit(?:ed)?\b|a[ck]tuali|à jour)|änder|更新|^dat(?:e|um)$")
_HAS_A_NUMBER = re.compile("[1-9]")
_WEEKDAY = re.compile(r"^[^\W\d]+,\s*")
# As spreadsheets shorten years: 3/25/24 and 25-Mar-24. In 24/03/25, the year may come first.
_BEFORE_A_SHORT_YEAR = re.compile(r"^(?:(?:0?[1-9]|1[0-2])/\d\d?/|\d\d?-[^\W\d]{3}-)(?=\d\d\b)")


def dated_urls(table: Table, origin: str, skip: Callable[[str], None]) -> Iterator[tuple[str, str]]:
    """`skip` is told of what is not used."""
    columns = table.headed(_PAGE, table.columns) or table.columns
    dates = _date_column(table, columns, skip)
    faulty = []
    for column in columns:
        rows = list(table.cells([column, *dates]))
        date_of = _date_reader([_in_full(cells[-1]) for _, cells in rows if dates])
        for line, (cell, *rest) in rows:
            if url := url_in(cell, origin):
                yield url, date_of(_in_full(rest[0]), table.place(line)) if rest else ""
            elif "/" in cell:
                faulty.append(line)
    if faulty:
        skip(f"{plural(len(faulty), 'row')} with neither a URL nor a path, the first in {table.place(min(faulty))}")


def _in_full(cell: str) -> str:
    return _BEFORE_A_SHORT_YEAR.sub(r"\g<0>20", _WEEKDAY.sub("", cell))


def _is_a_date(cell: str) -> bool:
    return not cell.isdecimal() and bool(DAY.match(cell) or as_w3c(cell))  # eight digits alone are more likely an id


def _date_column(table: Table, of_urls: list[int], skip: Callable[[str], None]) -> list[int]:
    """One, or none."""
    dated, first = set[int](), 0
    for line, row in table.rows:
        if any(URL.fullmatch(row[column]) for column in of_urls if column < len(row)):
            dated.update(
                column for column, cell in enumerate(row) if column not in dated and _is_a_date(_in_full(cell))
            )
            first = first or line
    is_headed = any(line < first for line, _ in table.headers)
    columns = table.headed(_LASTMOD) or table.headed(_MODIFIED, dated) or ([] if is_headed else list(dated))
    if len(columns) == 1 == len(of_urls):
        return columns
    if dated:
        way_out = "head the pages' column url" if len(columns) == 1 else "head the one of last changes lastmod"
        skip(f"the dates in column {', '.join(map(letter, sorted(dated)))}. To use them, {way_out}")
    return []


def _date_reader(cells: list[str]) -> Callable[[str, str], str]:
    """A column has one order of day and month, so its 25/03/2024 says what its 03/04/2024 is."""
    numeric = [(int(found["first"]), int(found["second"])) for found in map(DAY.match, cells) if found and found["y2"]]
    orders = {"{1}-{0}" if first > 12 else "{0}-{1}" for first, second in numeric if max(first, second) > 12}

    def read(cell: str, place: str) -> str:
        written = DAY.match(cell)
        if written and written["y2"] and len(orders) == 1:
            month_and_day = next(iter(orders)).format(written["first"].zfill(2), written["second"].zfill(2))
            date = as_w3c(f"{written['y2']}-{month_and_day}")
        else:
            date = as_w3c(cell) or (day_of(written, dots_put_the_day_first=not orders) if written else None)
        if not date and _HAS_A_NUMBER.search(cell):  # NULL, n/a and 0000-00-00 say that there is none
            raise TableError(f"{place}: {one_line(cell, 50)!r} is no date, or reads two ways. Write it as 2026-12-25")
        return date or ""

    return read
