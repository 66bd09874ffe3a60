"""A report as HTML, JSON or CSV."""

import csv
import io
import json
from collections import Counter
from dataclasses import asdict

from jinja2 import Environment, PackageLoader, StrictUndefined

from sitemapbot.reasons import EXPLANATIONS
from sitemapbot.reports.report import Report

_TABLES = {
    "broken_links": ("Broken links", "Links that lead to an error, with the pages that hold them."),
    "redirects": ("Redirects", "The longest chains come first. Link straight to where each one ends."),
    "canonical_faults": ("Canonical faults", "Pages whose canonical is broken, contradictory or on another host."),
    "markup_faults": ("Markup faults", "Videos, language links and articles that could not be written as they are."),
    "duplicates": ("Duplicates", "The same title and content under another URL. Only the original is listed."),
    "traps": ("Traps", "Endless families of URLs, and how many of each were not fetched."),
    "families": ("Families", "What the crawl learnt of URLs that look alike, and from which samples."),
    "noise": ("Noise", "Places in the pages whose changes move no date."),
    "orphans": ("Orphans", "Pages in an existing sitemap that no link leads to. Only from_sitemap finds them."),
    "changes": ("Changes", "Pages added, changed and removed since the previous published run."),
    "urls": ("All URLs", "Every URL that the crawl met, and its verdict."),
}
_DEPTHS_SHOWN = 12
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_json(report: Report) -> str:
    return json.dumps(vars(report), default=asdict) + "\n"


def as_csv(report: Report) -> str:
    """One row for each URL."""
    changes = {row["url"]: row["change"] for row in report.changes}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*report.urls[0], "change"])
    for row in report.urls:
        cells = (*row.values(), changes.get(row["url"]))
        # A spreadsheet would run a title that begins like a formula.
        writer.writerow([f"'{c}" if isinstance(c, str) and c.startswith(_FORMULA_STARTS) else c for c in cells])
    return text.getvalue()


def as_html(report: Report) -> str:
    def shortened(cell: object) -> object:
        if isinstance(cell, list):
            return list(map(shortened, cell))
        is_on_site = isinstance(cell, str) and cell.startswith(f"{report.site}/")
        return str(cell).removeprefix(report.site) if is_on_site else cell

    # The rows travel as JSON, and the page shows a few at a time: that is what keeps it quick to open.
    tables = {}
    for name in _TABLES:
        rows = getattr(report, name)
        columns = [column for column in (rows[0] if rows else ()) if any(row[column] not in (None, "") for row in rows)]
        tables[name] = {"columns": columns, "rows": [[shortened(row[column]) for column in columns] for row in rows]}
    depths: Counter[str] = Counter()
    for depth, pages in report.by_depth.items():
        depths[str(depth) if depth < _DEPTHS_SHOWN else f"{_DEPTHS_SHOWN}+"] += pages
    environment = Environment(
        loader=PackageLoader("sitemapbot.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["number"] = "{:,}".format
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    template = environment.get_template("report.html")
    return template.render(report=report, titles=_TABLES, tables=tables, depths=depths, explanations=EXPLANATIONS)


FORMATS = {"html": as_html, "json": as_json, "csv": as_csv}


def as_file(text: str, form: str) -> bytes:
    # Without the byte order mark, Excel reads a CSV file in the system's old encoding.
    return text.encode("utf-8-sig" if form == "csv" else "utf-8")
