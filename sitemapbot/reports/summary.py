"""Sums up a run, under way and at its end."""

from collections.abc import Iterable
from typing import NamedTuple, cast

from sitemapbot.judge.traps import exclude_patterns
from sitemapbot.options import Options
from sitemapbot.reasons import LIMITS, Reason
from sitemapbot.reports.problems import warnings_for
from sitemapbot.reports.result import Stop, Summary
from sitemapbot.store.families import Kind, Learnt
from sitemapbot.store.verdicts import Verdicts
from sitemapbot.text import one_line, plural
from sitemapbot.urls.robots_txt import Patterns
from sitemapbot.urls.scope import Scope

_TRAPS_SHOWN = 10
_FAMILIES_KEPT = 20


class Progress(NamedTuple):
    fetched: int
    visited: int
    listable: int
    queued: int
    depth: int
    failed: int

    def __str__(self) -> str:
        return (
            f"Fetched {plural(self.fetched, 'URL')}, and judged {self.visited:,}: {self.listable:,} listable, "
            f"{self.failed:,} failed. {self.queued:,} queued, at depth {self.depth}."
        )


def _covering(patterns: Iterable[str], verdicts: Verdicts) -> set[str]:
    """Those that match a listed page, and so must not be suggested for `exclude`."""
    matchers = {pattern: Patterns([pattern]) for pattern in patterns}
    listed = verdicts.listed() if matchers else ()
    return {pattern for address in listed for pattern, matcher in matchers.items() if matcher.match(address)}


def summarize(
    verdicts: Verdicts, scope: Scope, options: Options, sitemap_url: str, learnt: Iterable[Learnt]
) -> Summary:
    by_reason = verdicts.by_reason()
    listed = by_reason[None].urls if None in by_reason else 0
    left_out = {reason: example for reason, example in by_reason.items() if reason}
    trapped = (address for _, address in verdicts.with_reason(Reason.TRAP))
    traps = dict(exclude_patterns(trapped).most_common(_TRAPS_SHOWN))
    for pattern in _covering(traps, verdicts):
        del traps[pattern]
    families = sorted((family for family in learnt if family.kind is not Kind.PAGES), key=lambda family: -family.urls)
    knows_orphans = options.from_sitemap or options.folder
    is_for_engines = {"xml", "txt"} & set(options.formats)
    summary = Summary(
        listed=listed,
        left_out={reason: example.urls for reason, example in left_out.items()},
        examples={reason: one_line(scope.site.url(example.address), 120) for reason, example in left_out.items()},
        stop=cast("Stop", next((limit.value for limit in LIMITS if limit in left_out), "finished")),
        # A quote would end the one around the pattern when it is pasted into a shell.
        traps={pattern.replace("'", "%27").replace(",", "%2C"): count for pattern, count in traps.items()},
        learnt=[family._asdict() | {"kind": family.kind.value} for family in families[:_FAMILIES_KEPT]],
        warnings=[],
        existing_sitemap=None if knows_orphans else next(map(one_line, scope.robots.sitemaps), None),
        robots_line=f"Sitemap: {sitemap_url}" if is_for_engines and sitemap_url not in scope.robots.sitemaps else None,
    )
    return summary.warned_of(*warnings_for(verdicts, scope, options, by_reason))
