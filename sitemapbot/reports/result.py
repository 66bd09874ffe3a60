"""How a run ended: one value for the API, the signal, `--json` and a job's result file."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

from sitemapbot.errors import Audience, Code, ExitCode, Problem, SitemapError, use, worded
from sitemapbot.options import Options
from sitemapbot.reasons import EXPLANATIONS, Reason
from sitemapbot.reports.verdicts import Verdict, read_verdicts
from sitemapbot.text import one_line, plural

Stop = Literal["finished", "max_pages", "max_depth", "stopped", "time_limit"]

_MOST_SHOWN = 5  # of files, and of families
_KINDS = {
    "pages": "holds pages",
    "views": "holds views of other pages",
    "noise": "only adds noise to other URLs",
    "unlistable": "holds nothing that can be listed",
}


def describe_family(learnt: Mapping[str, Any]) -> str:
    counts = f"{plural(learnt['urls'], 'URL')}, {learnt['not_fetched']:,} not fetched"
    samples = ", ".join(one_line(sample, 100) for sample in learnt["samples"][:2])
    return f"{one_line(learnt['family'], 100)} {_KINDS[learnt['kind']]} ({counts}), from samples such as {samples}"


@dataclass(frozen=True)
class Summary:
    listed: int
    left_out: dict[Reason, int]
    examples: dict[Reason, str]
    stop: Stop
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
    problems: list[Problem] = field(default_factory=list)
    """The warnings, as values."""
    learnt: list[dict[str, Any]] = field(default_factory=list)
    """The largest families of URLs that are not pages: `family`, `kind`, `urls`, `not_fetched` and `samples`."""
    views_removed: int = 0
    """URLs of the old sitemap that have gone because they are views."""
    requests_made: int = 0
    """One for each URL that the walk asked for."""
    requests_saved: int = 0
    """By `revisit`."""
    dated_from: dict[str, int] = field(default_factory=dict)
    """How many of the `dated` have their date from each source, as `why` names it."""
    added: int = 0
    changed: int = 0
    removed: int = 0
    """With the two above: since the published run before this one, if there is one."""
    broken_links: int = 0
    """The rows of that table in the report."""
    broken_examples: list[str] = field(default_factory=list)
    """The first few of them, each with a page that led to it."""

    @property
    def changes(self) -> dict[str, int]:
        return {"added": self.added, "changed": self.changed, "removed": self.removed}

    @property
    def limited(self) -> bool:
        return self.stop != "finished"

    def warned_of(self, *problems: Problem) -> Self:
        messages = [problem.message for problem in problems]
        return replace(self, warnings=[*self.warnings, *messages], problems=[*self.problems, *problems])

    def without(self, problems: list[Problem]) -> Self:
        kept = [problem for problem in self.problems if problem not in problems]
        return replace(self, warnings=[problem.message for problem in kept], problems=kept) if problems else self

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"problems": [problem.as_json() for problem in self.problems]}

    def as_stored(self) -> dict[str, Any]:
        return vars(self) | {"problems": [problem.as_stored() for problem in self.problems]}

    def _counts(self) -> Iterator[str]:
        yield f"Listed {plural(self.listed, 'page')}, {self.dated:,} with a lastmod."
        if any(self.changes.values()):
            yield f"Since the last sitemap: {', '.join(f'{count:,} {kind}' for kind, count in self.changes.items())}."
        if self.dated_from:
            yield f"Dates: {', '.join(f'{count:,} from {source}' for source, count in self.dated_from.items())}."
        if self.left_out:
            yield f"Left out {plural(sum(self.left_out.values()), 'URL')}:"
        for reason, count in self.left_out.items():
            yield f"{count:>9,} {reason}: {EXPLANATIONS[reason].meaning}, e.g. {self.examples[reason]}"

    def lines(self, audience: Audience = "log") -> Iterator[str]:
        def advice(option: str, value: str) -> str:
            return worded([use(option, value)], audience)

        yield from self._counts()
        for learnt in self.learnt[:_MOST_SHOWN]:
            yield f"Learnt that {describe_family(learnt)}"
        if self.requests_saved:
            yield f"Made {plural(self.requests_made, 'request')}, and saved {self.requests_saved:,} by revisit."
        if self.views_removed:
            yield f"{plural(self.views_removed, 'URL')} of the old sitemap went as views."
        for pattern, count in self.traps.items():
            exclude = advice("exclude", f"'{pattern}'")
            yield f"Cut a trap, with {plural(count, 'URL')} not fetched. To skip it all, add {exclude}"
        yield "The crawl " + (f"stopped at {self.stop}." if self.limited else "ended: no links were left to follow.")
        more = f" and {len(self.files) - _MOST_SHOWN:,} more files" if len(self.files) > _MOST_SHOWN else ""
        yield f"Wrote {', '.join(self.files[:_MOST_SHOWN])}{more}"
        if self.submitted:
            yield f"Told IndexNow of {plural(self.submitted, 'URL')}."
        if self.existing_sitemap:
            seeds = advice("from_sitemap", "true")
            yield f"robots.txt names {self.existing_sitemap}. To keep its unlinked pages too, add {seeds}"
        if self.robots_line:
            yield f"Once it is served, add this line to robots.txt: {self.robots_line}"


@dataclass(frozen=True)
class Result:
    exit_code: int
    error: str | None = None
    """The cause and the way out, unless it published."""
    summary: Summary | None = None
    """What it published."""
    problems: list[Problem] = field(default_factory=list)
    """The errors first, then every warning of the run."""

    # No field, so that a result stays plain data, and the store's password stays out of it.
    _source: ClassVar[tuple[Options, int] | None] = None

    @classmethod
    def of(cls, ending: Summary | SitemapError, met_before: Iterable[Problem] = ()) -> Self:
        problems = list(dict.fromkeys([*ending.problems, *met_before]))
        if isinstance(ending, SitemapError):
            return cls(ending.exit_code.value, str(ending), None, problems)
        return cls(ExitCode.PUBLISHED.value, None, ending, problems)

    @property
    def outcome(self) -> str:
        """`published`, `failed`, `bad_options`, `held_back` or `interrupted`."""
        code = ExitCode(self.exit_code)
        return (ExitCode.PUBLISHED if code is ExitCode.ALERT else code).name.lower()

    def verdicts(self) -> Iterator[Verdict]:
        """Every URL that the run met, read from the store as it is asked for. None, unless it published."""
        return read_verdicts(*self._source) if self._source else iter(())

    def reading_from(self, options: Options, run: int | None) -> Self:
        """For a result that is complete: a copy of it does not know the store."""
        if self.summary and run:
            object.__setattr__(self, "_source", (options, run))
        return self

    def warned_of(self, *problems: Problem) -> Self:
        has_alert = any(problem.code is Code.ALERT for problem in problems)
        exit_code = ExitCode.ALERT.value if has_alert else self.exit_code
        return replace(self, exit_code=exit_code, problems=[*self.problems, *problems])

    def to(self, audience: Audience) -> Self:
        """With its errors worded for that audience."""
        problems = [problem.to(audience) if problem.level == "error" else problem for problem in self.problems]
        error = " ".join(problem.message for problem in problems if problem.level == "error")
        return replace(self, error=error or self.error, problems=problems)

    def as_json(self) -> dict[str, Any]:
        details = self.summary.as_json() if self.summary else {"error": self.error}
        problems = [problem.as_json() for problem in self.problems]
        return {"outcome": self.outcome, "exit_code": self.exit_code, **details, "problems": problems}
