"""The one way to read a table of URLs. Its columns are known by what they hold, and told apart by their headings."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from sitemapbot.tables.cells import GONE, URL, Row, TableError
from sitemapbot.tables.delimited import Form, TextRows, form_of_text, opened, start_of
from sitemapbot.text import one_line

TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
FEW_URLS = 2
"""So many among other things are a title or a note."""

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MOST_HEADERS = 20
_MISTYPED_URL = re.compile(r"\S*(?::/|//)\S*")


def form_of(file: Path | bytes) -> Form:
    try:
        if (isinstance(file, Path) and not file.is_file()) or (start := start_of(file)).startswith(b"\x1f\x8b"):
            return "other"
        return "table" if start in _WORKBOOKS else form_of_text(file)
    except OSError:
        return "other"  # reading it as a sitemap names the cause


class Table:
    def __init__(self, rows: Iterable[Row], sheet: str = "") -> None:
        self.rows, self.sheet = rows, sheet
        self.urls, self.filled, self.examples = Counter[int](), Counter[int](), dict[int, str]()
        """By column. What is above the first URL is a title or a header, and is not counted as filled."""
        self.headers: list[Row] = []
        """The rows at the top that may be one, the lowest first."""
        self.rows_with_urls = 0
        for line, row in rows:
            found = {column: cell for column, cell in enumerate(row) if URL.fullmatch(cell)}
            self.rows_with_urls += bool(found)
            self.urls.update(found.keys())
            self.examples |= found
            if self.urls:  # a number may stand for "gone"
                self.filled.update(column for column, cell in enumerate(row) if cell and cell not in GONE)
            if not found and self.rows_with_urls <= 1 and sum(map(bool, row)) > 1:  # a title may hold a URL
                self.headers = [(line, row), *self.headers[: _MOST_HEADERS - 1]]
        held = sorted(self.urls)
        self.columns = [c for c in held if self.urls[c] > FEW_URLS or not self.is_mixed(c)] or held
        """Those of URLs."""

    def is_mixed(self, column: int) -> bool:
        return 3 * self.urls[column] < self.filled[column]

    def headed(self, heading: re.Pattern[str], among: Collection[int] | None = None) -> list[int]:
        """The columns with such a heading. `oldUrl` and `old_url` are read as two words."""
        for _, row in self.headers:
            words = (" ".join(re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", cell)).strip().lower() for cell in row)
            if found := [c for c, text in enumerate(words) if (among is None or c in among) and heading.search(text)]:
                return found
        return []

    def place(self, line: int) -> str:
        return f"row {line} of {one_line(self.sheet, 50)}" if self.sheet else f"line {line}"

    def cells(self, columns: list[int]) -> Iterator[Row]:
        """Those of the rows below the title and the header, which end where the first of `columns` has a URL."""
        has_begun = False
        for line, row in self.rows:
            cells = [row[column] if column < len(row) else "" for column in columns]
            for cell in cells:
                if "\ufffd" in cell and URL.fullmatch(cell):
                    what = f"{self.place(line)}: {one_line(cell, 100)} holds a byte that is not UTF-8"
                    raise TableError(f"{what}. Save the sheet as CSV UTF-8")
            if has_begun := has_begun or bool(URL.fullmatch(cells[0]) or _MISTYPED_URL.fullmatch(cells[0])):
                yield line, cells


def tables_in(file: Path | bytes) -> list[Table]:
    """Those that hold URLs. A workbook may have several."""
    if start_of(file) in _WORKBOOKS:
        from sitemapbot.tables.workbook import sheets_of  # openpyxl is slow to import

        with opened(file) as stream:
            tables = [Table(rows, name) for name, rows in sheets_of(stream).items()]
    else:
        tables = [Table(TextRows(file))]
    if not (tables := [table for table in tables if table.urls]):
        raise TableError("it holds no URLs. A URL begins with https:// and a path with /")
    return tables
