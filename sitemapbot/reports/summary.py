"""Sums up a run, under way and at its end."""

from typing import NamedTuple, cast

from sitemapbot.options import Options
from sitemapbot.reasons import LIMITS, Reason
from sitemapbot.reports.problems import warnings_for
from sitemapbot.reports.result import Stop, Summary
from sitemapbot.rules.traps import exclude_patterns
from sitemapbot.site.scope import Scope
from sitemapbot.store.verdicts import Verdicts
from sitemapbot.text import one_line, plural

_TRAPS_SHOWN = 10


class Progress(NamedTuple):
    visited: int
    listable: int
    queued: int
    depth: int
    failed: int

    def __str__(self) -> str:
        return (
            f"Read {plural(self.visited, 'URL')}: {self.listable:,} listable, {self.failed:,} failed. "
            f"{self.queued:,} queued, at depth {self.depth}."
        )


def summarize(verdicts: Verdicts, scope: Scope, options: Options, sitemap_url: str) -> Summary:
    by_reason = verdicts.by_reason()
    listed = by_reason[None].urls if None in by_reason else 0
    left_out = {reason: example for reason, example in by_reason.items() if reason}
    trapped = (address for _, address in verdicts.with_reason(Reason.TRAP))
    traps = exclude_patterns(trapped).most_common(_TRAPS_SHOWN)
    summary = Summary(
        listed=listed,
        left_out={reason: example.urls for reason, example in left_out.items()},
        examples={reason: one_line(scope.site.url(example.address), 120) for reason, example in left_out.items()},
        stop=cast("Stop", next((limit.value for limit in LIMITS if limit in left_out), "finished")),
        # A quote would end the one around the pattern when it is pasted into a shell.
        traps={pattern.replace("'", "%27").replace(",", "%2C"): count for pattern, count in traps},
        warnings=[],
        existing_sitemap=None if options.from_sitemap else next(map(one_line, scope.robots.sitemaps), None),
        robots_line=None if sitemap_url in scope.robots.sitemaps else f"Sitemap: {sitemap_url}",
    )
    return summary.warned_of(*warnings_for(verdicts, scope.site, options, by_reason))
