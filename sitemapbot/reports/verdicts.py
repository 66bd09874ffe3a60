"""A published run's final word on each URL, for programs."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from sitemapbot.lastmod.choice import as_written
from sitemapbot.options import Options
from sitemapbot.store.history import History, ended_runs
from sitemapbot.store.store import state_of, store_key


@dataclass(frozen=True)
class Verdict:
    url: str
    listed: bool
    reason: str | None
    """Why it is not listed."""
    lastmod: str | None
    """As the sitemap has it."""
    title: str


def read_verdicts(options: Options, run: int) -> Iterator[Verdict]:
    state = state_of(options)
    with closing(state.connect(store_key(state, options))) as database:
        runs = [past for past in ended_runs(database) if past.id == run] if database.open_for_reading() else []
        if not (runs and runs[0].rules):
            raise LookupError(f"{database.name} no longer has this run's verdicts. It keeps the last two published.")
        history = History(database, runs)
        for line in history.lines(history.latest):
            lastmod = None if line.reason else as_written(line.lastmod, options.lastmod)
            yield Verdict(history.site.public_url(line.address), not line.reason, line.reason, lastmod, line.title)
