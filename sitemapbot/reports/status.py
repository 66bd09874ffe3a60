"""How each site in a state has fared, those that need attention first."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from sitemapbot.errors import Code, ProblemJson, SitemapError, use
from sitemapbot.options import Options
from sitemapbot.reports.dropouts import TURNED, Dropouts
from sitemapbot.store.changes import Changes
from sitemapbot.store.database import Database, StoreLostError
from sitemapbot.store.log import KILLED, QUIET_RUNS_KEPT, UNFINISHED, Log, Logged
from sitemapbot.store.store import State, is_of_a_copy, state_of, store_key
from sitemapbot.text import age, ago
from sitemapbot.urls.addresses import origin_of

# Of a run that has published, the warnings that listed pages are going. The gravest comes first.
_LOSSES = ({Code.ALERT}, {*TURNED}, {Code.EROSION}, {Code.STALE}, {Code.KEPT_FAILING}, {Code.NOTIFY})
_DROPOUTS_STAND_FOR = timedelta(days=7)
_NEVER_OVERDUE_WITHIN = timedelta(days=1)
_WORST_FIRST = ("unreadable", "bad_options", "failed", "held_back", "interrupted", "never_run", "published", "running")


@dataclass
class Status:
    url: str
    outcome: str
    """Of the last run that has ended."""
    state: State
    key: str
    include: str = ""
    when: str | None = None
    last_published: str | None = None
    listed: int | None = None
    change: int | None = None
    """In `listed`, against the published run before."""
    running: bool = False
    problems: list[ProblemJson] = field(default_factory=list)
    """The gravest first."""
    recent: list[Logged] = field(default_factory=list)
    """The last runs that published."""

    @property
    def name(self) -> str:
        is_a_copy = is_of_a_copy(self.state, self.key, self.url, self.include.split())
        return site_name(self.url, self.include) + " (copy)" * is_a_copy

    @property
    def outcome_in_words(self) -> str:
        return self.outcome.replace("_", " ") + ", running" * (self.running and self.outcome != "running")

    @property
    def needs_attention(self) -> bool:
        return any(map(is_grave, self.problems))

    def as_json(self) -> dict[str, object]:
        shown = {name: value for name, value in vars(self).items() if name not in ("state", "key", "recent")}
        return shown | {"needs_attention": self.needs_attention}


def site_name(url: str, include: str) -> str:
    return f"{url} ({include})" if include else url


def gravity(problem: ProblemJson) -> int:
    if problem["level"] == "error":
        return 0
    return 1 + next((place for place, codes in enumerate(_LOSSES) if problem["code"] in codes), len(_LOSSES))


def is_grave(problem: ProblemJson) -> bool:
    return gravity(problem) <= len(_LOSSES)


def _with_standing_dropouts(problems: list[ProblemJson], last: Logged, database: Database) -> list[ProblemJson]:
    """A run warns only of the pages that it dropped itself, and they are no less lost a night later."""
    runs = Log(database).published_since(datetime.now(UTC) - _DROPOUTS_STAND_FOR)
    warned = [(run, problem) for run in runs for problem in run.problems if problem["code"] in TURNED]
    if not warned:
        return problems
    dropouts, (first, example) = Dropouts(), warned[0]
    began = min((c.run for c in Changes(database).still_out(first.run or 0) if dropouts.count(c)), default=None)
    if began is None or (began == last.run and any(problem["code"] in TURNED for problem in problems)):
        return problems
    started = next((run.started for run in runs if run.run == began), first.started)
    afterword = f" (the first loss was {ago(started)}). If that is right, run once with ", use("force", "true"), "."
    standing = [each.to("command").as_json() for each in dropouts.warnings(origin_of(example["url"]), *afterword)]
    return standing + [problem for problem in problems if problem["code"] not in TURNED]


def _read(state: State, key: str, database: Database) -> Status | None:
    log = Log(database)
    entries = log.latest(2) if database.open_for_reading() else []
    if not entries:
        return None
    last = entries[-1]
    is_running = last.outcome == UNFINISHED and database.is_locked()
    status = Status(last.url, "running", state, key, last.include, last.started, running=is_running)
    for ended in entries[:-1] if is_running else [last]:
        status.outcome, status.when, status.problems = ended.outcome, ended.ended or ended.started, [*ended.problems]
    if status.outcome == UNFINISHED:
        status.outcome, status.problems = "interrupted", [KILLED]
    if recent := log.last_published(QUIET_RUNS_KEPT):
        status.recent, status.listed = recent, recent[-1].listed
        status.last_published = recent[-1].ended or recent[-1].started
        status.change = recent[-1].added - recent[-1].removed if recent[-1].compared else None
        status.problems = _with_standing_dropouts(status.problems, recent[-1], database)
    if status.outcome not in ("published", "running") and not any(p["level"] == "error" for p in status.problems):
        status.problems.insert(0, _error(Code.NO_CRAWL, "It did not publish. The next run will record why."))
    return status


def _error(code: Code, message: str) -> ProblemJson:
    return ProblemJson(code=code, level="error", message=message)


def read_statuses(state: State, keys: list[str]) -> Iterator[Status]:
    """A store that cannot be read is a row like any other."""
    for database, key in zip(state.connect_each(keys), keys, strict=True):
        try:
            status = _read(state, key, database)
        except StoreLostError:
            raise
        except SitemapError as error:
            status = Status(key, "unreadable", state, key, problems=[error.problem.to("command").as_json()])
        if status:
            yield status


def statuses_of(sites: Iterable[Options]) -> Iterator[Status]:
    """Of these sites alone, also those that have never run."""
    by_state: dict[str | None, list[Options]] = {}
    for options in sites:
        by_state.setdefault(options.state, []).append(options)
    for group in by_state.values():
        state = state_of(group[0])
        wanted = {store_key(state, options): options for options in group}
        outcome, why = "never_run", _error(Code.NO_CRAWL, f"{state.name} holds no run of it.")
        try:
            found = list(read_statuses(state, sorted(wanted.keys() & state.store_keys())))
        except SitemapError as error:
            found, outcome, why = [], "unreadable", error.problem.to("command").as_json()
        yield from found
        for key in wanted.keys() - {status.key for status in found}:
            yield Status(wanted[key].site, outcome, state, key, include=" ".join(wanted[key].include), problems=[why])


def _usual_gap(runs: list[Logged]) -> timedelta | None:
    """The longest between two runs, but for the odd outage. So a job may rest at weekends."""
    times = [datetime.fromisoformat(run.started) for run in runs]
    gaps = sorted(later - earlier for earlier, later in pairwise(times))
    return gaps[len(gaps) * 9 // 10] if gaps else None


def _staleness(status: Status, max_age: timedelta | None) -> Iterator[ProblemJson]:
    since, usually = status.last_published or (status.when if status.running else None), ""
    if max_age is None and (gap := _usual_gap(status.recent)) is not None:
        max_age, usual = max(2 * gap, _NEVER_OVERDUE_WITHIN), max(gap, _NEVER_OVERDUE_WITHIN)
        usually = f", so it is overdue: one used to come within {age(usual)}. See that its job still runs"
    if max_age is not None and since and (old := datetime.now(UTC) - datetime.fromisoformat(since)) > max_age:
        what = f"No sitemap has been published for {age(old)}{usually}."
        yield ProblemJson(code=Code.STALE, level="warning", message=what)


def ranked(statuses: Iterable[Status], max_age: timedelta | None) -> list[Status]:
    rows = list(statuses)
    for status in rows:
        status.problems += _staleness(status, max_age)
        status.problems.sort(key=gravity)

    def rank(status: Status) -> tuple[int, int, str]:
        return min(map(gravity, status.problems), default=99), _WORST_FIRST.index(status.outcome), status.name

    return sorted(rows, key=rank)
