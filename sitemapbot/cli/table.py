"""Rows of sites, as plain aligned text that also reads well in cron's mail."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sitemapbot.errors import ProblemJson
from sitemapbot.reports.status import is_grave
from sitemapbot.text import one_line


class Row(NamedTuple):
    cells: Sequence[str]
    problems: Sequence[ProblemJson]
    is_marked: bool
    """It needs attention, so its grave problems are spelt out."""


def pages(listed: int | None, change: int | None) -> tuple[str, str]:
    return "-" if listed is None else f"{listed:,}", "-" if change is None else f"{change:+,}" if change else "0"


def table(headings: Sequence[str], rows: Sequence[Row]) -> Iterator[str]:
    def codes(row: Row) -> str:
        return ", ".join(dict.fromkeys(problem["code"] or "warning" for problem in row.problems))

    cells = [[*headings, "Problems"], *([*map(one_line, row.cells), codes(row)] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row, texts in zip([None, *rows], cells, strict=True):
        aligned = (
            text.rjust(width) if heading in ("Pages", "Change") else text.ljust(width)
            for text, width, heading in zip(texts, widths, cells[0], strict=True)
        )
        yield f"{'!' if row and row.is_marked else ' '} {'  '.join(aligned)}".rstrip()
        for problem in filter(is_grave, row.problems if row and row.is_marked else ()):
            yield f"    {one_line(problem['message'], 500)}"
