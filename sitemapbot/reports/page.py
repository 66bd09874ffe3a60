"""A report as one HTML file that loads nothing."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sitemapbot.reports.display import moment, sentence, templates
from sitemapbot.reports.faults import Row
from sitemapbot.reports.report import Report
from sitemapbot.reports.tables import FAULT_TABLES, TABLES, packed
from sitemapbot.reports.words import FAULTS, MARKUP, OUTCOMES, STOPS, for_the_owner
from sitemapbot.store.log import QUIET_RUNS_KEPT
from sitemapbot.store.runs import Outcome

_DEPTHS_SHOWN = 12
_UNKNOWN = "The cause was not recorded."
_LATER = {
    "unfinished": "It was killed, or is still running.",
    "interrupted": "It goes on from where it was when it is run again.",
}


class Setback(NamedTuple):
    """A run that did not publish."""

    headline: str
    causes: list[str]


def _errors(run: Row) -> list[str]:
    return [*dict.fromkeys(sentence(problem["message"]) for problem in run["problems"] if problem["level"] == "error")]


def _warnings(report: Report, reported: Row) -> list[str]:
    """A run that did not publish has some only in its summary."""
    problems = [*reported["problems"], *for_the_owner(report.problems)]
    problems.sort(key=lambda problem: problem["code"] != "alert")
    return [*dict.fromkeys(problem["message"] for problem in problems if problem["level"] == "warning")]


def _setbacks(report: Report, reported: Row) -> Iterator[Setback]:
    if report.runs and (last := report.runs[-1]) is not reported and last["outcome"] != Outcome.PUBLISHED:
        causes = _errors(last) or [_LATER.get(last["outcome"], _UNKNOWN)]
        headline = f"{OUTCOMES[last['outcome']]}: the latest crawl, of {moment(last['crawled'])}, published nothing"
        yield Setback(headline, [*causes, f"This report is of the earlier crawl of {moment(report.crawled)}."])
    if report.outcome != Outcome.PUBLISHED:
        causes = [cause.removeprefix("Held back: ") for cause in _errors(reported)] or [_UNKNOWN]
        yield Setback(f"{OUTCOMES[report.outcome]}: this crawl did not publish a sitemap", causes)


def _left_out(report: Report) -> dict[str, list[int]]:
    """The rows of all URLs for each reason, by its words."""
    rows: dict[str, list[int]] = {reason["meaning"]: [] for reason in report.reasons.values()}
    for at, row in enumerate(report.urls):
        if reason := report.reasons.get(row["verdict"]):
            rows[reason["meaning"]].append(at)
    return rows


def as_html(report: Report) -> str:
    reported: Row = next((run for run in report.runs if run["reported"]), {"problems": []})
    depths: Counter[str] = Counter()
    for depth, pages in report.by_depth.items():
        depths[str(depth) if depth < _DEPTHS_SHOWN else f"{_DEPTHS_SHOWN}+"] += pages
    ranked = [fix["table"] for fix in report.to_fix if fix["table"] in FAULT_TABLES]
    page = templates("sitemapbot.reports").get_template("report.html")
    return page.render(
        report=report,
        setbacks=list(_setbacks(report, reported)),
        last_published=next((run for run in reversed(report.history) if run["outcome"] == Outcome.PUBLISHED), None),
        warnings=_warnings(report, reported),
        fault_tables=dict.fromkeys([*ranked, *FAULT_TABLES]),
        charted=report.runs[-QUIET_RUNS_KEPT:],
        depths=depths,
        data=packed(report.site, TABLES, vars(report) | {"runs": report.runs[::-1]}) | {"leftOut": _left_out(report)},
        tables=TABLES,
        faults=FAULTS,
        markup=MARKUP,
        outcomes=OUTCOMES,
        stops=STOPS,
    )
