"""What a site's page says of its past: what came and went in a period."""

from typing import NamedTuple

from sitemapbot.lastmod.choice import BY_CRAWL
from sitemapbot.reports import times
from sitemapbot.reports.diff import changes_since, known_runs, net_change
from sitemapbot.store.changes import StoredChange
from sitemapbot.store.history import History

PERIODS = {"1": "Last run", "7d": "7 days", "30d": "30 days", "365d": "A year"}
KINDS = {"removed": "Dropped", "added": "Added", "changed": "Edited"}
LISTS = KINDS | {"passed": "Added, then dropped", "restored": "Dropped, then restored"}


class Row(NamedTuple):
    change: StoredChange
    at: str
    related: str | None
    """The page that has taken its place."""
    edit: str | None


class Period:
    def __init__(self, history: History, typed: str) -> None:
        self._history, runs = history, known_runs(history)
        self._started = {run.run: run.started for run in runs}
        self.by_kind: dict[str, list[StoredChange]] = {kind: [] for kind in LISTS}
        self.since, self.is_cut_off, pages = changes_since(history, runs, times.since(typed))
        for changes in pages:
            if net := net_change(history, self.since, changes):
                self.by_kind[net.kind].append(net)
            removals = [change for change in changes if change.kind == "removed"]
            if removals and not (net and net.kind != "changed"):
                self.by_kind["passed" if changes[0].kind == "added" else "restored"].append(removals[-1])

    def rows(self, kind: str, first: int, count: int) -> list[Row]:
        """The newest first."""
        return list(map(self._row, sorted(self.by_kind[kind], key=lambda change: -change.run)[first : first + count]))

    def _row(self, change: StoredChange) -> Row:
        line = self._history.line(change.url_id) if change.reason else None
        related = self._history.line(line.related) if line and line.reason == change.reason else None
        edit = self._history.last_edit(change.url_id) if change.detail.endswith(BY_CRAWL) else None
        return Row(change, self._started.get(change.run, ""), related.address if related else None, edit)
