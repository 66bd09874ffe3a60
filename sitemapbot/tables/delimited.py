"""The rows of a table that is saved as text, whatever its separator."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Literal

from w3lib.encoding import read_bom

from sitemapbot.page.written_dates import DAY
from sitemapbot.tables.cells import URL, Row, TableError, cleaned

Form = Literal["table", "list", "either", "other"]
"""A list has one whole URL on each line, as a text sitemap has. If each holds a separator too, it may be either."""

_SAMPLE_LINES = 500
_LONGEST_LINE = 100_000
_NO_SEPARATOR = "\x1f"
_NAMES_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n?', re.I)
_SITEMAP_LINE = re.compile(r'(?!.*[,;| ](?:/|https?://)|[^,;|]*[,;|].* )https?://[^\t"]*', re.I)


def opened(file: Path | bytes) -> IO[bytes]:
    return file.open("rb") if isinstance(file, Path) else io.BytesIO(file)


def start_of(file: Path | bytes) -> bytes:
    with opened(file) as stream:
        return stream.read(4)


def _lines(file: Path | bytes) -> Iterator[str]:
    encoding, mark = read_bom(start_of(file))
    with io.TextIOWrapper(opened(file), encoding or "utf-8", errors="replace", newline="") as text:
        text.read(bool(mark))
        yield from iter(partial(text.readline, _LONGEST_LINE), "")


def form_of_text(file: Path | bytes) -> Form:
    lines = list(islice(filter(None, map(str.strip, _lines(file))), _SAMPLE_LINES))
    if lines and (lines[0].startswith("<") or any("<urlset" in line or "<sitemapindex" in line for line in lines)):
        return "other"
    try:
        split = _Split(lines, _separator(lines))
    except csv.Error:
        return "list"
    # Excel's Unicode text is named .txt, and a sitemap is never UTF-16.
    has_a_header = split.splits_header or (split.is_headed and read_bom(start_of(file))[0] not in (None, "utf-8"))
    alone = sum(bool(_SITEMAP_LINE.fullmatch(line)) for line in lines)
    if has_a_header or split.is_dated or split.rows > 2 * alone:
        return "table"
    return "either" if split.urls and split.makes_columns else "list"


class _Split:
    """A sample, as one separator reads it."""

    def __init__(self, lines: list[str], separator: str) -> None:
        self.separator = separator
        rows = list(filter(any, map(cleaned, csv.reader(lines, delimiter=separator, skipinitialspace=True))))
        found = [list(filter(URL.fullmatch, row)) for row in rows]
        first = next((number for number, urls in enumerate(found) if urls), 0)
        self.urls = sum(map(len, found))
        self.rows = sum(map(bool, found))
        self.length = sum(map(len, chain(*found)))
        parted = [row for row, urls in zip(rows, found, strict=True) if urls and len(row) > 1]
        # No list's URLs mostly end in a separator, or have a date after one.
        self.is_dated = 2 * sum(not row[-1] or any(map(DAY.match, row)) for row in parted) >= max(self.rows, 1)
        self.is_dated |= bool(parted) and all(DAY.fullmatch(row[-1]) for row in parted)
        self.is_headed = first > 0
        self.splits_header = self.is_headed and len(rows[first - 1]) > 1
        # A URL may hold a comma or a semicolon, so the header has to agree.
        agrees = 2 * len(parted) >= self.rows if self.splits_header else not first and len(parted) == self.rows
        self.makes_columns = agrees or self.is_dated


def _separator(lines: list[str]) -> str:
    whole, spaced, *splits = (_Split(lines, separator) for separator in _NO_SEPARATOR + " \t;,|")
    fitting = [split for split in splits if split.urls > whole.urls or (split.urls and split.makes_columns)]
    if not fitting:
        return " " if spaced.is_dated or spaced.urls > 1.5 * max(whole.urls, spaced.rows) else _NO_SEPARATOR
    return max(fitting, key=lambda split: (split.urls, split.splits_header, -split.length)).separator


def _trimmed(line: str) -> str:
    if len(line) == _LONGEST_LINE:
        raise TableError(f"it has a line of {_LONGEST_LINE:,} characters or more, so it is no table")
    return line.rstrip(" \r\n") + "\n"


class TextRows:
    """They are read again for each use, so that a file's size costs no memory."""

    def __init__(self, file: Path | bytes) -> None:
        self._file = file
        sample = list(islice(filter(str.strip, _lines(file)), _SAMPLE_LINES))
        if any("\0" in line for line in sample):
            raise TableError("it is not text. Save the sheet as .xlsx or CSV UTF-8")
        named = _NAMES_SEPARATOR.fullmatch(sample[0]) if sample else None
        try:
            self._separator = named[1] if named and named[1] != '"' else _separator(sample)
        except csv.Error as error:
            raise TableError(str(error)) from None
        self._quote: str | None = '"'
        if self._separator == "\t" and not self._can_be_read():
            self._quote = None  # Google Sheets quotes no cell of a TSV, so a quotation mark there may be only that

    def _can_be_read(self) -> bool:
        try:
            return all(self)
        except TableError:  # any other fault comes again
            return False

    def __iter__(self) -> Iterator[Row]:
        lines = map(_trimmed, _lines(self._file))
        quote, line = self._quote, 1
        reader = csv.reader(lines, delimiter=self._separator, quotechar=quote, skipinitialspace=True, strict=True)
        try:
            for row in map(cleaned, reader):
                if any(row):
                    yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise TableError(f"line {line}: a quotation mark is misplaced or not closed ({error})") from None
