"""What a site's page says of its past: what came and went in a period, and what became of one URL."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from sitemapbot.lastmod.choice import BY_CRAWL
from sitemapbot.reasons import Reason, meaning_of
from sitemapbot.reports.diff import known_runs, net_changes
from sitemapbot.reports.display import moment
from sitemapbot.reports.timeline import timeline
from sitemapbot.reports.why import why
from sitemapbot.store.changes import StoredChange
from sitemapbot.store.history import History
from sitemapbot.web.policy import RefusalError

PERIODS = {"run": "Last run", "7d": "7 days", "30d": "30 days", "365d": "A year"}
KINDS = {"removed": "Dropped", "added": "Added", "changed": "Edited"}

_FULL_TIME = re.compile(r"[\d-]{10}T[\d:]{8}\+00:00")
_NAME_OF_A_REASON = re.compile(rf"(?<=^was )(?:{'|'.join(Reason)})$|(?<= \()(?:{'|'.join(Reason)})(?=\)$)")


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
        self.by_kind: dict[str, list[StoredChange]] = {kind: [] for kind in KINDS}
        self.since, self.is_cut_off, changes = net_changes(history, runs, _start_of(typed))
        for change in sorted(changes, key=lambda change: -change.run):
            self.by_kind[change.kind].append(change)

    def rows(self, kind: str, first: int, count: int) -> list[Row]:
        """The newest first."""
        return list(map(self._row, self.by_kind[kind][first : first + count]))

    def _row(self, change: StoredChange) -> Row:
        line = self._history.line(change.url_id) if change.reason else None
        related = self._history.line(line.related) if line and line.reason == change.reason else None
        edit = self._history.last_edit(change.url_id) if change.detail.endswith(BY_CRAWL) else None
        return Row(change, self._started.get(change.run, ""), related.address if related else None, edit)


def _start_of(typed: str) -> datetime | int:
    if typed in PERIODS:
        return 1 if typed == "run" else datetime.now(UTC) - timedelta(days=int(typed.removesuffix("d")))
    try:
        return datetime.combine(date.fromisoformat(typed), time(), UTC)
    except ValueError:
        raise RefusalError(400, "A period begins at a date, such as 2026-12-25.") from None


def in_words(detail: str) -> str:
    """A change is stored with its reason's name, and its time in full."""
    detail = _FULL_TIME.sub(lambda time: moment(time[0]), detail)
    return _NAME_OF_A_REASON.sub(
        lambda name: f"{'left out: ' * detail.startswith('was ')}{meaning_of(name[0])}", detail
    )


def about(history: History, url: str) -> dict[str, object]:
    return {"timeline": timeline(history, url), "why": why(history, url), "origin": history.site.public_origin}
