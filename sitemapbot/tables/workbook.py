"""The rows of an .xlsx workbook's visible sheets."""

import re
import warnings
from collections.abc import Iterable, Iterator
from datetime import date
from typing import IO, Any
from zipfile import ZipFile

from lxml import etree
from openpyxl.packaging.relationship import get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.xml.constants import REL_NS

from sitemapbot.sitemaps.reading import MAX_READ_BYTES
from sitemapbot.tables.cells import LINK_FORMULA, URL, Row, TableError, cleaned
from sitemapbot.text import one_line

_MAX_CELLS = 5_000_000
_MAX_PACKING = 100
"""How many times smaller the file may be than what it holds. Spreadsheets reach about 20."""
_MAKES_TEXT = re.compile(r'["&]|CONCAT', re.I)


def sheets_of(file: IO[bytes]) -> dict[str, list[Row]]:
    try:
        with ZipFile(file) as archive, warnings.catch_warnings(action="ignore"):  # of features that it does not keep
            size, packed = sum(part.file_size for part in archive.infolist()), file.seek(0, 2)
            if size > min(MAX_READ_BYTES, 2**20 + _MAX_PACKING * packed):
                limit = f"{MAX_READ_BYTES // 2**20} MiB, or {_MAX_PACKING} times its size"
                raise TableError(f"it unpacks to over {limit}. Save the sheet as CSV UTF-8")
            return _Workbook(file).sheets()
    except TableError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        what = "it is no .xlsx workbook, or is damaged or has a password. Save the sheet as .xlsx or CSV UTF-8"
        raise TableError(what) from error


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    return "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _elements(archive: ZipFile, part: str, *names: str) -> Iterator[etree._Element]:
    with archive.open(part) as stream:
        for _, element in etree.iterparse(stream, tag=[f"{{*}}{name}" for name in names], resolve_entities=False):
            yield element
            element.clear()


class _Extras:
    """What openpyxl leaves out of a sheet when it streams it. Loaded whole, a sheet takes many times the memory."""

    def __init__(self, archive: ZipFile, part: str) -> None:
        self.links: dict[tuple[int, int], str] = {}
        self.merged_down_to: dict[tuple[int, int], int] = {}
        has_links = (relations := get_rels_path(part)) in archive.NameToInfo
        found = _elements(archive, relations, "Relationship") if has_links else ()
        targets = {each.get("Id"): each.get("Target", "") for each in found}
        for element in _elements(archive, part, "row", "hyperlink", "mergeCell"):
            first, _, last = element.get("ref", "").partition(":")
            if element.tag.endswith("row"):
                self._note_formulas(element)
            elif element.tag.endswith("mergeCell"):
                self.merged_down_to[coordinate_to_tuple(first)] = coordinate_to_tuple(last or first)[0]
            elif (target := targets.get(element.get(f"{{{REL_NS}}}id"), "")).startswith("http"):
                self.links[coordinate_to_tuple(first)] = target

    def _note_formulas(self, row: etree._Element) -> None:
        for formula in row.iter("{*}f"):
            if (cell := formula.getparent()) is None or not (place := cell.get("r")):
                continue
            if link := LINK_FORMULA.fullmatch(f"={formula.text}"):
                self.links[coordinate_to_tuple(place)] = link[1]
            elif _MAKES_TEXT.search(formula.text or "") and not (cell.findtext("{*}v") or cell.get("t") == "str"):
                what = f"the formula in {one_line(place, 10)} was saved without its result"
                raise TableError(f"{what}. Open the workbook in a spreadsheet, and save it again")


class _Workbook:
    def __init__(self, file: IO[bytes]) -> None:
        self._reader: Any = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
        self._reader.read()
        self._cells = 0

    def sheets(self) -> dict[str, list[Row]]:
        parts = {sheet.name: relation.target for sheet, relation in self._reader.parser.find_sheets()}
        sheets = {}
        for sheet in self._reader.wb.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state a size that is too small
                extras = _Extras(self._reader.archive, parts[sheet.title])
                sheets[sheet.title] = list(self._rows(sheet.values, extras))
        return sheets

    def _rows(self, rows: Iterable[tuple[object, ...]], extras: _Extras) -> Iterator[Row]:
        merged: dict[int, tuple[int, str]] = {}
        for line, values in enumerate(rows, 1):
            merged = {column: above for column, above in merged.items() if above[0] >= line}
            width = max([len(values), *merged])
            self._cells += width or 1
            if self._cells > _MAX_CELLS:
                raise TableError(f"it has over {_MAX_CELLS:,} cells. Save the sheet as CSV UTF-8")
            row = cleaned(map(_text, values)) + [""] * (width - len(values))
            for column, cell in enumerate(row, 1):
                # The text wins, since a link stays as it was when a cell's text is edited.
                if (link := extras.links.get((line, column))) and not URL.fullmatch(cell) and link not in row:
                    row[column - 1] = link
                if column in merged:
                    row[column - 1] = merged[column][1]
                elif last := extras.merged_down_to.get((line, column)):
                    merged[column] = last, row[column - 1]
            if any(row):
                yield line, row
