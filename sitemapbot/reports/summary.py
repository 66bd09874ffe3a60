"""What a run did."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sitemapbot.options import Options
from sitemapbot.reports.reasons import EXPLANATIONS
from sitemapbot.reports.warnings import warnings_for
from sitemapbot.rules.reasons import Reason
from sitemapbot.rules.scope import Scope
from sitemapbot.rules.text import one_line, plural
from sitemapbot.rules.traps import exclude_patterns
from sitemapbot.store.verdicts import Verdicts

_TRAPS_SHOWN = 10
_FILES_SHOWN = 5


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


@dataclass(frozen=True)
class Summary:
    listed: int
    left_out: dict[Reason, int]
    examples: dict[Reason, str]
    stop: Literal["finished", "max_pages", "max_depth"]
    traps: dict[str, int]
    """A pattern for `exclude`, and how many URLs that match it were set aside."""
    warnings: list[str]
    robots_line: str | None
    """The line that robots.txt lacks."""
    existing_sitemap: str | None
    """One that robots.txt names and that this run did not read."""
    dated: int = 0
    files: list[str] = field(default_factory=list)
    submitted: int = 0
    """URLs that IndexNow accepted."""

    @property
    def limited(self) -> bool:
        return self.stop != "finished"

    def lines(self) -> Iterator[str]:
        yield f"Listed {plural(self.listed, 'page')}, {self.dated:,} with a lastmod."
        if self.left_out:
            yield f"Left out {plural(sum(self.left_out.values()), 'URL')}:"
        for reason, count in self.left_out.items():
            yield f"{count:>9,} {reason}: {EXPLANATIONS[reason].meaning}, e.g. {self.examples[reason]}"
        for pattern, count in self.traps.items():
            yield f"Cut a trap, with {plural(count, 'URL')} not fetched. To skip it all, add exclude='{pattern}'"
        yield (
            f"The crawl stopped at {self.stop}." if self.limited else "The crawl ended: no links were left to follow."
        )
        more = f" and {len(self.files) - _FILES_SHOWN:,} more files" if len(self.files) > _FILES_SHOWN else ""
        yield f"Wrote {', '.join(self.files[:_FILES_SHOWN])}{more}"
        if self.submitted:
            yield f"Told IndexNow of {plural(self.submitted, 'URL')}."
        if self.existing_sitemap:
            yield f"robots.txt names {self.existing_sitemap}. To keep its unlinked pages too, add from_sitemap=true"
        if self.robots_line:
            yield f"Once it is served, add this line to robots.txt: {self.robots_line}"


def counted(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items(), key=lambda item: -item[1]))


def summarize(verdicts: Verdicts, scope: Scope, options: Options, sitemap_url: str) -> Summary:
    by_reason = verdicts.by_reason()
    listed = by_reason[None].urls if None in by_reason else 0
    left_out = {reason: example for reason, example in by_reason.items() if reason}
    trapped = (address for _, address in verdicts.with_reason(Reason.TRAP))
    traps = exclude_patterns(trapped).most_common(_TRAPS_SHOWN)
    return Summary(
        listed=listed,
        left_out={reason: example.urls for reason, example in left_out.items()},
        examples={reason: one_line(scope.site.url(example.address), 120) for reason, example in left_out.items()},
        stop="max_pages"
        if Reason.MAX_PAGES in left_out
        else "max_depth"
        if Reason.MAX_DEPTH in left_out
        else "finished",
        # A quote would end the one around the pattern when it is pasted into a shell.
        traps={pattern.replace("'", "%27").replace(",", "%2C"): count for pattern, count in traps},
        warnings=list(warnings_for(verdicts, scope.site, options, by_reason)),
        existing_sitemap=None if options.from_sitemap else next(map(one_line, scope.robots.sitemaps), None),
        robots_line=None if sitemap_url in scope.robots.sitemaps else f"Sitemap: {sitemap_url}",
    )
