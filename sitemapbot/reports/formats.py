"""A report as HTML, JSON or CSV."""

import csv
import io
import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import TextIO

from sitemapbot.reports.faults import Row
from sitemapbot.reports.page import as_html
from sitemapbot.reports.report import Report
from sitemapbot.text import readable

# Readers count on their order, so a new one goes last.
_COLUMNS = """
    url verdict detail depth lastmod title related found_on change lastmod_source failure meaning advice readable_url
""".split()


def as_json(report: Report) -> str:
    return json.dumps(vars(report), default=asdict) + "\n"


def write_csv(file: TextIO, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(file)
    writer.writerow(header)
    writer.writerows(map(_spreadsheet_cell, row) for row in rows)


def _spreadsheet_cell(value: object) -> object:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def as_csv(report: Report) -> str:
    """One row for each URL."""
    changes = {row["url"]: row["change"] for row in report.changes}

    def cells(row: Row) -> Iterable[object]:
        more = {"change": changes.get(row["url"]), "readable_url": readable(row["url"])}
        return map((row | more | report.reasons.get(row["verdict"], {})).get, _COLUMNS)

    text = io.StringIO()
    write_csv(text, _COLUMNS, map(cells, report.urls))
    return text.getvalue()


FORMATS = {"html": as_html, "json": as_json, "csv": as_csv}


def encoding_of(form: str) -> str:
    # Without the byte order mark, Excel reads a CSV file in the system's old encoding.
    return "utf-8-sig" if form == "csv" else "utf-8"
