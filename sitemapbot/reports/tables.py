"""The tables of the report's page: their words, their columns, and their rows as compact JSON."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from sitemapbot.reasons import meaning_of, told_detail
from sitemapbot.reports.display import moment, sentence, short_url
from sitemapbot.reports.faults import Row
from sitemapbot.reports.words import FAMILIES, OUTCOMES, advice_for


class Column(NamedTuple):
    label: str
    kind: Literal["url", "urls", "holders", "pattern", "words", "text", "tag", "number", "date"]
    """`words` are ours, and `text` is the site's."""
    value: str | Callable[[Row], Any]


class Table(NamedTuple):
    title: str
    about: str
    columns: tuple[Column, ...]


@lru_cache(maxsize=1000)
def _verdict(reason: str, detail: str = "", failure: str | None = None) -> str:
    if reason == "listed":
        doubt = f"it failed this time ({meaning_of(failure)})" if failure else told_detail(detail).web
        return sentence(f"listed, although {doubt}") if doubt else "Listed"
    return sentence(meaning_of(reason, detail))


def _advice(row: Row) -> str | None:
    reason = row["failure"] or row["verdict"]
    return None if reason == "listed" else advice_for(reason)


def _cause(run: Row) -> str:
    return sentence(" ".join(p["message"] for p in run["problems"] if p["level"] == "error" or p["code"] == "alert"))


_URL, _TITLE = Column("URL", "url", "url"), Column("Title", "text", "title")
_FAULT = Column("Fault", "words", lambda row: sentence(row["fault"]))
_HOLDERS = Column("Pages", "number", "pages"), Column("Linked from", "holders", "linked_from")

FAULT_TABLES = {
    "failing": Table(
        "Failing pages",
        "They worked before, and failed in this crawl. After three published crawls, they are no longer kept.",
        (_URL, _FAULT, Column("In the sitemap", "tag", lambda row: "Kept" if row["kept"] else "Left out"), _TITLE),
    ),
    "broken_links": Table(
        "Broken links",
        "One row for each URL that leads to an error, with the pages that hold it.",
        (_URL, _FAULT, Column("Leads to", "url", "leads_to"), *_HOLDERS),
    ),
    "canonical_faults": Table(
        "Canonical faults",
        "Pages whose canonical is invalid, misplaced, broken, contradictory, or on another host or scheme.",
        (_URL, Column("Canonical", "url", "canonical"), _FAULT),
    ),
    "misaddressed": Table(
        "Links to another address of the site",
        "Pages that link to the site with the other scheme or the other www., which costs a redirect or makes a copy.",
        (_URL, Column("Its links (up to 10)", "urls", "links"), _TITLE),
    ),
    "duplicates": Table(
        "Duplicates",
        "The same title and content under another URL.",
        (
            _URL,
            Column("Same as", "url", "original"),
            Column("In the sitemap", "words", lambda r: "Both: each names itself" if "listed" in r else "One of them"),
        ),
    ),
    "orphans": Table(
        "Orphans", "Pages that no link leads to, known from a sitemap or the site's files.", (_URL, _TITLE)
    ),
    "markup_faults": Table(
        "Markup faults",
        "Videos, language links and articles that could not be written as they are.",
        (_URL, Column("Markup", "tag", "extension"), Column("Fault", "words", "fault")),
    ),
    "redirects": Table(
        "Redirects",
        "The longest chains come first.",
        (
            _URL,
            Column("Kind", "words", "kind"),
            Column("Leads to", "urls", "chain"),
            Column("Which is", "words", lambda row: _verdict(row["ends"])),
            *_HOLDERS,
        ),
    ),
    "traps": Table(
        "Traps",
        "Endless families of URLs, such as a calendar's.",
        (Column("Pattern", "pattern", "pattern"), Column("URLs not fetched", "number", "urls")),
    ),
}
TABLES = FAULT_TABLES | {
    "changes": Table(
        "Changes",
        "Pages added, changed and removed since the previous published crawl.",
        (
            _URL,
            Column("Change", "tag", lambda row: row["change"].capitalize()),
            Column("Why", "words", lambda row: sentence(row["meaning"])),
            Column("What changed", "text", "edit"),
            Column("Now at", "url", "related"),
        ),
    ),
    "runs": Table(
        "History",
        "Every recorded crawl, the latest first.",
        (
            Column("Began", "date", lambda run: moment(run["crawled"])),
            Column("Outcome", "tag", lambda run: OUTCOMES[run["outcome"]]),
            Column("Pages", "number", "listed"),
            *(Column(key.capitalize(), "number", key) for key in ("added", "changed", "removed")),
            Column("Why", "words", _cause),
        ),
    ),
    "families": Table(
        "Families",
        "What the crawl learnt of URLs that look alike, such as a list in each of its orders.",
        (
            Column("Family", "pattern", "family"),
            Column("Holds", "words", lambda row: FAMILIES[row["kind"]]),
            Column("URLs", "number", "urls"),
            Column("Not fetched", "number", "not_fetched"),
            Column("Samples", "urls", "samples"),
        ),
    ),
    "noise": Table(
        "Noise",
        "Places in the pages, such as counters, whose changes move no date.",
        (
            Column("Place", "pattern", "place"),
            Column("Example", "text", "example"),
            Column("Pages", "number", "pages"),
            Column("Evidence", "words", lambda row: sentence(row["why"])),
        ),
    ),
    "urls": Table(
        "All URLs",
        "Every URL that the crawl met: whether it is listed, and if not, why.",
        (
            _URL,
            _TITLE,
            Column("Verdict", "words", lambda row: _verdict(row["verdict"], row["detail"], row["failure"])),
            Column("What to do", "words", _advice),
            Column("See", "url", "related"),
            Column("Found on", "url", "found_on"),
            Column("Depth", "number", "depth"),
            Column("Modified", "date", lambda row: row["lastmod"] and row["lastmod"][:10]),
            Column("Date from", "words", lambda row: row["lastmod_source"] and sentence(row["lastmod_source"])),
        ),
    ),
}


def packed(site: str, tables: Mapping[str, Table], rows_of: Mapping[str, list[Row]]) -> dict[str, object]:
    """Column by column, with each string once: that keeps a large report small, and quick to open."""
    numbers: dict[str, int] = {"": 0}

    def number(text: str | None) -> int:
        return numbers.setdefault(text or "", len(numbers))

    @cache
    def url(text: str | None) -> int:
        return number(text and short_url(text, site))

    def urls(texts: list[str]) -> list[int]:
        return list(map(url, texts))

    packers: dict[str, Callable[[Any], object]] = {
        "url": url,
        "pattern": url,
        "urls": urls,
        "holders": urls,
        "number": lambda value: value,
    }
    columns: dict[str, list[object]] = {name: [] for name in tables}
    for name, table in tables.items():
        for label, kind, value in table.columns:
            values = [row[value] if isinstance(value, str) else value(row) for row in rows_of[name]]
            if any(each not in (None, "", []) for each in values):
                cells = list(map(packers.get(kind, number), values))
                columns[name].append({"label": label, "kind": kind, "cells": cells})
    return {"strings": list(numbers), "tables": columns}
