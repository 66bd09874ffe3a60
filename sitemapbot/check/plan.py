"""A table as a redirect plan: which of its columns are the old URLs and the new."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sitemapbot.check.findings import Place
from sitemapbot.errors import Code, OptionsError
from sitemapbot.sitemaps.reading import MAX_READ_BYTES
from sitemapbot.tables.cells import GONE, URL, TableError, letter, url_in
from sitemapbot.tables.table import FEW_URLS, Table, tables_in
from sitemapbot.text import one_line
from sitemapbot.urls.addresses import origin_of

_OLD = re.compile(r"\b(?:old|from|source|legacy|original|alte?|quelle|ancien(?:ne)?|antigua|origen|oude?)\b|旧")
_NEW = re.compile(r"\b(?:new|to(?: url)?$|target|destination|neue?|ziel|nouve(?:au|lle)|nueva|destino|nieuwe?)\b|新")
# As some shops export them: `about.html`, `blog/first`. Not a date, a media type, "n/a" or "TCP/IP".
_BARE_PATH = re.compile(
    r"(?!n/a$|(?:text|image|audio|video|font|application)/)(?=.*[^\W\d])[^\WA-Z][^\sA-Z:/.]*/[^\sA-Z]*"
    r"|[\w%/-]+\.(?i:html?|php|aspx?|jsp)(?:\?\S*)?"
)


class Move(NamedTuple):
    """One row: an old URL, and where it should lead. `new` may be a path, which names no host."""

    place: Place
    old: str
    new: str = ""
    fault: str = ""
    """Why it cannot be checked."""


def _refusal(message: str) -> OptionsError:
    return OptionsError(message, code=Code.BAD_PLAN)


def parse_columns(typed: str) -> list[int]:
    letters = {letter(column): column for column in range(702)}
    known = letters | {str(column + 1): column for column in letters.values()}
    names = re.split(r"\s*[,:\s]\s*", typed.strip().upper())
    if len(names) > 2 or len({known[name] for name in names if name in known}) < len(names):
        raise OptionsError("--columns takes the column of the old URLs, then that of the new ones: B,D or 2,4 or B.")
    return [known[name] for name in names]


class Plan:
    def __init__(self, path: Path, columns: list[int] | None, site: str | None, sheet: str | None = None) -> None:
        """`site` is for paths, where no old URL names one."""
        self._path = path
        self._unread: list[Table] = []
        self.is_sure = bool(columns)
        """Whether the user or the headings have said which column is which."""
        try:
            if path.stat().st_size > MAX_READ_BYTES:
                raise TableError(f"it is over {MAX_READ_BYTES // 2**20} MiB. Split it")
            self._table = self._pick(tables_in(path), sheet)
            self.columns = self._choose(columns)
            origins = self._origins()
        except (TableError, OSError) as error:
            raise _refusal(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
        self.new_origin = origins[1] if len(origins) > 1 else None
        if not (origin := origins[0] or site or self.new_origin):
            raise _refusal(f"{path} holds paths. Name their site with --against https://example.com")
        self.origin = origin

    @property
    def letters(self) -> list[str]:
        return list(map(letter, self.columns))

    def _pick(self, tables: list[Table], sheet: str | None) -> Table:
        if sheet:
            fitting = [table for table in tables if table.sheet.strip().casefold() == sheet.strip().casefold()]
        else:
            fitting = [table for table in tables if table.rows_with_urls > FEW_URLS] or tables
            self._unread = [table for table in tables if table not in fitting]
        if len(fitting) == 1:
            return fitting[0]
        if not tables[0].sheet:
            raise _refusal(f"--sheet is for a workbook, and {self._path} is text.")
        names = ", ".join(repr(one_line(table.sheet, 50)) for table in tables[:20])
        raise _refusal(f"In {self._path}, these sheets hold URLs: {names}. Name one with --sheet.")

    def _by_headings(self, likely: list[int]) -> list[int]:
        """Of two columns, one heading is enough. A heading that says both old and new says nothing."""
        old, new = (set(self._table.headed(heading, likely)) for heading in (_OLD, _NEW))
        old, new = old - new, new - old
        self.is_sure = len(old) == len(new) == 1
        if len(likely) == 2:
            old, new = old or {*likely} - new, new or {*likely} - old
        return [*old, *new] if len(old) == len(new) == 1 else []

    def _choose(self, named: list[int] | None) -> list[int]:
        table, urls, likely = self._table, self._table.urls, list(self._table.columns)
        if named is None and (headed := self._by_headings(likely)):
            return headed
        bare, gone = Counter[int](), defaultdict[int, set[str]](set)
        for _, row in table.rows:
            for column, cell in enumerate(row):
                if cell in GONE:
                    gone[column].add(cell)
                elif not URL.fullmatch(cell) and _BARE_PATH.fullmatch(cell) and any(map(URL.fullmatch, row)):
                    bare[column] += 1
        # The other column alone would be taken for old URLs, and new ones all answer.
        if named is None and len(likely) == 1 and bare and 2 * max(bare.values()) > urls[likely[0]]:
            raise _refusal(
                f"The columns are ambiguous: in {self._path}, column {letter(bare.most_common(1)[0][0])} seems to "
                f"hold paths with no / in front. Add it, or to check only the other give --columns {letter(likely[0])}"
            )
        if len(likely) == 1:  # a column of 404s is more likely a crawler's statuses than a plan
            likely += [c for c in sorted(gone) if c > likely[0] and gone[c] == {"410"} and not table.filled[c]][:1]
        is_mixed = any(map(table.is_mixed, likely[1:]))
        if named is None and len(likely) <= 2 and not is_mixed and 2 * urls[likely[0]] > urls[likely[-1]]:
            return likely
        if named and named[0] in urls and (named[-1] in urls or named[-1] in gone):
            return named
        shown = (sorted(urls) if named else likely)[:8]
        held = ", ".join(f"{letter(column)} ({one_line(table.examples[column], 60)})" for column in shown)
        raise _refusal(
            f"{'A column that --columns names holds no URL' if named else 'The columns are ambiguous'}: "
            f"{self._path} has URLs in {held}. Name that of the old URLs, then that of the new ones if there is one, "
            f"as in --columns {','.join(map(letter, likely[:2]))}"
        )

    def _origins(self) -> list[str | None]:
        """For each column, where most of its whole URLs are."""
        origins = defaultdict[int, Counter[str]](Counter)
        for _, cells in self._table.cells(self.columns):
            for column, cell in enumerate(cells):
                if url := url_in(cell, None):
                    origins[column][origin_of(url)] += 1
        counts = (origins[column] for column in range(len(self.columns)))
        return [max(count, key=count.__getitem__, default=None) for count in counts]

    def moves(self) -> Iterator[Move]:
        for line, (old_cell, *rest) in self._table.cells(self.columns):
            place, new_cell = Place(str(self._path), line), "".join(rest)
            old, new = url_in(old_cell, self.origin), url_in(new_cell, self.origin)
            if new and new_cell.startswith("/") and not new_cell.startswith("//"):
                new = new.removeprefix(self.origin)
            if old:
                yield Move(place, old, new or new_cell)
            elif new or "/" in old_cell:
                yield Move(place, old_cell, new_cell, "the old URL is missing, or is neither a URL nor a path")

    def skipped(self) -> Iterator[tuple[Place, str, str]]:
        """Sheets with a URL or two; and headings, totals and notes among the rows."""
        for table in self._unread:
            yield Place(str(self._path), 1), "skipped a sheet with few URLs; to check it, give --sheet", table.sheet
        for line, (old_cell, *rest) in self._table.cells(self.columns):
            if old_cell and "/" not in old_cell and not any(url_in(c, self.origin) for c in (old_cell, *rest)):
                yield Place(str(self._path), line), "skipped a row with no URL", old_cell
