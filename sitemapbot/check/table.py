"""Reads a redirect plan as spreadsheets save it. Its columns are known by what they hold, whatever they are called."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Literal, NamedTuple

from w3lib.encoding import read_bom

from sitemapbot.check.findings import Place
from sitemapbot.errors import Code, OptionsError
from sitemapbot.options.values import parse_web_url
from sitemapbot.sitemaps.reading import MAX_READ_BYTES
from sitemapbot.text import one_line
from sitemapbot.urls.addresses import origin_of
from sitemapbot.urls.spelling import whole_url

GONE = ("404", "410")
"""In place of a new URL."""

_SAMPLE_LINES = 500
_LONGEST_LINE = 100_000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NO_SEPARATOR = "\x1f"
_NAMES_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n?', re.I)
# A whole URL, a path, or a host and path as people type them; but not two of those.
_URL = re.compile(r'(?!.*\s(?:/|https?://))(?:https?://|/|www\.|[\w.-]+(?:\.[a-z]{2,}|:\d+)/)[^\t\r\n"]*', re.I)
_SITEMAP_LINE = re.compile(r'(?!.*[,;| ](?:/|https?://))https?://[^\t"]*', re.I)
_MISTYPED_URL = re.compile(r"\S*(?::/|//)\S*")
# As some shops export them: `about.html`, `blog/first`. Not a date, a media type, "n/a" or "TCP/IP".
_BARE_PATH = re.compile(
    r"(?!n/a$|(?:text|image|audio|video|font|application)/)(?=.*[^\W\d])[^\WA-Z][^\sA-Z:/.]*/[^\sA-Z]*"
    r"|[\w%/-]+\.(?i:html?|php|aspx?|jsp)(?:\?\S*)?"
)
_INVISIBLE = re.compile("[\ufeff\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]")


class Move(NamedTuple):
    """One row: an old URL, and where it should lead. `new` may be a path, which names no host."""

    place: Place
    old: str
    new: str = ""
    fault: str = ""
    """Why it cannot be checked."""


def _refusal(message: str) -> OptionsError:
    return OptionsError(message, code=Code.BAD_PLAN)


def _letter(column: int) -> str:
    return (_letter(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def parse_columns(typed: str) -> list[int]:
    letters = {_letter(column): column for column in range(702)}
    known = letters | {str(column + 1): column for column in letters.values()}
    names = re.split(r"\s*[,:\s]\s*", typed.strip().upper())
    if len(names) > 2 or len({known[name] for name in names if name in known}) < len(names):
        raise OptionsError("--columns takes the column of the old URLs, then that of the new ones: B,D or 2,4 or B.")
    return [known[name] for name in names]


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _lines(path: Path) -> Iterator[str]:
    encoding, mark = read_bom(_start_of(path))
    with path.open(encoding=encoding or "utf-8", errors="replace", newline="") as file:
        file.read(bool(mark))
        yield from iter(partial(file.readline, _LONGEST_LINE), "")


def form_of(path: Path) -> Literal["table", "list", "other"]:
    """A list has one whole URL on each line, as a text sitemap has. Bad lines among them do not make it a table."""
    try:
        if not path.is_file() or (start := _start_of(path)).startswith(b"\x1f\x8b"):
            return "other"
        if start in _WORKBOOKS:
            return "table"
        lines = list(islice(filter(None, map(str.strip, _lines(path))), _SAMPLE_LINES))
    except OSError:
        return "other"  # reading it as a sitemap names the cause
    if lines and (lines[0].startswith("<") or any("<urlset" in line or "<sitemapindex" in line for line in lines)):
        return "other"
    try:
        split = _Split(lines, _separator(lines))
    except csv.Error:
        return "list"
    # Excel's Unicode text is named .txt, and a sitemap is never UTF-16.
    has_a_header = split.splits_header or (split.is_headed and read_bom(start)[0] not in (None, "utf-8"))
    alone = sum(bool(_SITEMAP_LINE.fullmatch(line)) for line in lines)
    return "table" if has_a_header or split.rows > 2 * alone else "list"


def _cells(row: Iterable[str]) -> list[str]:
    """A spreadsheet marks text with a leading apostrophe."""
    return [_INVISIBLE.sub("", cell).strip().removeprefix("'") for cell in row]


class _Split:
    """A sample, as one separator reads it."""

    def __init__(self, lines: list[str], separator: str) -> None:
        self.separator = separator
        rows = list(filter(any, map(_cells, csv.reader(lines, delimiter=separator, skipinitialspace=True))))
        found = [list(filter(_URL.fullmatch, row)) for row in rows]
        first = next((number for number, urls in enumerate(found) if urls), 0)
        self.urls = sum(map(len, found))
        self.rows = sum(map(bool, found))
        self.length = sum(map(len, chain(*found)))
        split = sum(len(row) > 1 for row, urls in zip(rows, found, strict=True) if urls)
        self.is_headed = first > 0
        self.splits_header = self.is_headed and len(rows[first - 1]) > 1
        # A URL may hold a comma or a semicolon, so the header has to agree.
        self.makes_columns = 2 * split >= self.rows if self.splits_header else not first and split == self.rows


def _separator(lines: list[str]) -> str:
    whole, spaced, *splits = (_Split(lines, separator) for separator in _NO_SEPARATOR + " \t;,|")
    fitting = [split for split in splits if split.urls > whole.urls or (split.urls and split.makes_columns)]
    if not fitting:
        return " " if spaced.urls > 1.5 * max(whole.urls, spaced.rows) else _NO_SEPARATOR
    return max(fitting, key=lambda split: (split.urls, split.splits_header, -split.length)).separator


def _url_in(cell: str, site: str | None) -> str:
    """Empty if it is none."""
    if not _URL.fullmatch(cell):
        return ""
    try:
        url = cell if cell.startswith("/") else parse_web_url(cell).href
    except ValueError:
        return ""
    return whole_url(url, site)


class Table:
    """It is read again for each use, so that its size costs no memory."""

    def __init__(self, path: Path, columns: list[int] | None, site: str | None) -> None:
        """`site` is for paths, where no old URL names one."""
        self._path = path
        if _start_of(path) in _WORKBOOKS:
            raise _refusal(f"{path} is a workbook or a zip archive. Save the sheet as CSV UTF-8, and check that file.")
        if path.stat().st_size > MAX_READ_BYTES:
            raise _refusal(f"{path} is over {MAX_READ_BYTES // 2**20} MiB. Split it.")
        sample = list(islice(filter(str.strip, _lines(path)), _SAMPLE_LINES))
        if any("\0" in line for line in sample):
            raise _refusal(f"{path} is not text. Save the sheet as CSV UTF-8, and check that file.")
        named = _NAMES_SEPARATOR.fullmatch(sample[0]) if sample else None
        try:
            self._separator = named[1] if named and named[1] != '"' else _separator(sample)
        except csv.Error as error:
            raise _refusal(f"Cannot read {path} as a table: {error}.") from None
        self._quote: str | None = '"'
        if self._separator == "\t" and not self._can_be_read():
            self._quote = None  # Google Sheets quotes no cell of a TSV, so a quotation mark there may be only that
        self.columns = self._choose(columns)
        origins = self._origins()
        self.new_origin = origins[1] if len(origins) > 1 else None
        if not (origin := origins[0] or site or self.new_origin):
            raise _refusal(f"{path} holds paths. Name their site with --against https://example.com")
        self.origin = origin

    @property
    def letters(self) -> list[str]:
        return list(map(_letter, self.columns))

    def _trimmed(self, line: str) -> str:
        if len(line) == _LONGEST_LINE:
            raise _refusal(f"{self._path} has a line of {_LONGEST_LINE:,} characters or more, so it is no table.")
        return line.rstrip(" \r\n") + "\n"

    def _can_be_read(self) -> bool:
        try:
            return all(self._rows())
        except OptionsError:  # any other fault comes again
            return False

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each with its first line."""
        lines = map(self._trimmed, _lines(self._path))
        quote, line = self._quote, 1
        reader = csv.reader(lines, delimiter=self._separator, quotechar=quote, skipinitialspace=True, strict=True)
        try:
            for row in map(_cells, reader):
                if any(row):
                    yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise _refusal(f"{self._path}:{line}: a quotation mark is misplaced or not closed ({error}).") from None
        except OSError as error:
            raise _refusal(f"Cannot read {self._path}: {error.strerror}.") from None

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Every cell, for a reader of the other columns."""
        return self._rows()

    def _choose(self, named: list[int] | None) -> list[int]:
        urls, filled, examples = Counter[int](), Counter[int](), dict[int, str]()
        bare, gone = Counter[int](), defaultdict[int, set[str]](set)
        for _, row in self._rows():
            for column, cell in enumerate(row):
                if _URL.fullmatch(cell):
                    urls[column] += 1
                    examples[column] = cell
                elif _BARE_PATH.fullmatch(cell) and any(map(_URL.fullmatch, row)):
                    bare[column] += 1
                elif cell in GONE:
                    gone[column].add(cell)
                # What is above the first URL is a title or a header, and a number may stand for "gone".
                filled[column] += bool(cell and urls and cell not in GONE)
        if not urls:
            raise _refusal(f"{self._path} holds no URLs. A URL begins with https:// and a path with /")
        # A URL or two among other things are a title or a note. A column of new URLs may be partly filled.
        likely = [column for column in sorted(urls) if urls[column] > 2 or 3 * urls[column] >= filled[column]]
        likely = likely or sorted(urls)
        # The other column alone would be taken for old URLs, and new ones all answer.
        if named is None and len(likely) == 1 and bare and 2 * max(bare.values()) > urls[likely[0]]:
            raise _refusal(
                f"The columns are ambiguous: in {self._path}, column {_letter(bare.most_common(1)[0][0])} seems to "
                f"hold paths with no / in front. Add it, or to check only the other give --columns {_letter(likely[0])}"
            )
        if len(likely) == 1:  # a column of 404s is more likely a crawler's statuses than a plan
            likely += [c for c in sorted(gone) if c > likely[0] and gone[c] == {"410"} and not filled[c]][:1]
        is_mixed = any(3 * urls[column] < filled[column] for column in likely[1:])
        if named is None and len(likely) <= 2 and not is_mixed and 2 * urls[likely[0]] > urls[likely[-1]]:
            return likely
        if named and named[0] in urls and (named[-1] in urls or named[-1] in gone):
            return named
        held = ", ".join(f"{_letter(c)} ({one_line(examples[c], 60)})" for c in (sorted(urls) if named else likely)[:8])
        raise _refusal(
            f"{'A column that --columns names holds no URL' if named else 'The columns are ambiguous'}: "
            f"{self._path} has URLs in {held}. Name that of the old URLs, then that of the new ones if there is one, "
            f"as in --columns {','.join(map(_letter, likely[:2]))}"
        )

    def _chosen(self) -> Iterator[tuple[int, list[str]]]:
        """Those cells of the rows below the title and the header."""
        rows = ((line, [row[c] if c < len(row) else "" for c in self.columns]) for line, row in self._rows())
        return dropwhile(lambda row: not (_URL.fullmatch(row[1][0]) or _MISTYPED_URL.fullmatch(row[1][0])), rows)

    def _origins(self) -> list[str | None]:
        """For each column, where most of its whole URLs are."""
        origins = defaultdict[int, Counter[str]](Counter)
        for line, cells in self._chosen():
            for column, cell in enumerate(cells):
                if "\ufffd" in cell and _URL.fullmatch(cell):
                    what = f"{self._path}:{line}: {one_line(cell, 100)} holds a byte that is not UTF-8."
                    raise _refusal(f"{what} Save the sheet as CSV UTF-8.")
                if url := _url_in(cell, None):
                    origins[column][origin_of(url)] += 1
        counts = (origins[column] for column in range(len(self.columns)))
        return [max(count, key=count.__getitem__, default=None) for count in counts]

    def moves(self) -> Iterator[Move]:
        for line, (old_cell, *rest) in self._chosen():
            place, new_cell = Place(str(self._path), line), "".join(rest)
            old, new = _url_in(old_cell, self.origin), _url_in(new_cell, self.origin)
            if new and new_cell.startswith("/") and not new_cell.startswith("//"):
                new = new.removeprefix(self.origin)
            if old:
                yield Move(place, old, new or new_cell)
            elif new or "/" in old_cell:
                yield Move(place, old_cell, new_cell, "the old URL is missing, or is neither a URL nor a path")

    def skipped(self) -> Iterator[tuple[Place, str]]:
        """Headings, totals and notes among the rows."""
        for line, (old_cell, *rest) in self._chosen():
            if old_cell and "/" not in old_cell and not any(_url_in(c, self.origin) for c in (old_cell, *rest)):
                yield Place(str(self._path), line), old_cell
