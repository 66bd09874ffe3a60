"""Every run on one site: when it began, how it ended, its counts and its problems."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sitemapbot.errors import Code, ProblemJson
from sitemapbot.page.dates import w3c
from sitemapbot.store.database import Database, Row
from sitemapbot.store.runs import Outcome

UNFINISHED = "unfinished"
KEPT_FOR = timedelta(days=400)
QUIET_RUNS_KEPT = 30

_COLUMNS = "id, started, ended, url, include, outcome, run, published_before, added, changed, removed, details"
KILLED = ProblemJson(
    code=Code.INTERRUPTED, level="error", message="It was killed, or its machine stopped, before it could end."
)


@dataclass(frozen=True)
class Logged:
    id: int
    started: str
    ended: str | None
    url: str
    include: str
    outcome: str
    run: int | None
    """The run whose verdicts it made."""
    published_before: int | None
    compared: bool
    """Whether its changes are known."""
    added: int
    changed: int
    removed: int
    listed: int | None
    """What it listed, or would have."""
    problems: list[ProblemJson]

    @classmethod
    def of(cls, row: Row) -> "Logged":
        entry, started, ended, url, include, outcome, run, published_before, added, changed, removed, text = row
        details = json.loads(text)
        # Format 1 kept only the words of a warning.
        uncoded = [{"code": "", "level": "warning", "message": words} for words in details.get("warnings", ())]
        problems = details.get("problems", [KILLED] if outcome == "interrupted" else uncoded)
        counts = added is not None, added or 0, changed or 0, removed or 0, details.get("listed")
        return cls(entry, started, ended, url, include, outcome, run, published_before, *counts, problems)

    @property
    def has_published(self) -> bool:
        return self.outcome == Outcome.PUBLISHED

    @property
    def is_trouble(self) -> bool:
        return not self.has_published or any(problem["code"] == Code.ALERT for problem in self.problems)


class Log:
    """Only the holder of the store's lock writes, so an unfinished entry is its own or that of a killed run."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def _select(self, rest: str, *parameters: object) -> list[Logged]:
        return list(map(Logged.of, self._database.few_rows(f"SELECT {_COLUMNS} FROM run_log {rest}", *parameters)))

    def entries(self) -> list[Logged]:
        return self._select("ORDER BY id")

    def latest(self, count: int) -> list[Logged]:
        """The oldest first."""
        return self._select("ORDER BY id DESC LIMIT ?", count)[::-1]

    def last_published(self, count: int) -> list[Logged]:
        """The oldest first."""
        return self._select("WHERE outcome = ? ORDER BY id DESC LIMIT ?", Outcome.PUBLISHED, count)[::-1]

    def published_since(self, moment: datetime) -> list[Logged]:
        """After the last run with `force`, which accepted all that went before. The oldest first."""
        forced = "SELECT COALESCE(MAX(id), 0) FROM runs WHERE forced = 1"
        rest = f"WHERE outcome = ? AND started >= ? AND run > ({forced}) ORDER BY id"
        return self._select(rest, Outcome.PUBLISHED, w3c(moment))

    def before(self, entry: int) -> Logged | None:
        return next(iter(self._select("WHERE id < ? ORDER BY id DESC LIMIT 1", entry)), None)

    def begin(self, url: str, include: Iterable[str], now: datetime, *, goes_on: bool) -> int:
        """`goes_on` takes over the entry of a process that has died, if there is one."""
        entry: int | None = self._database.value("SELECT MAX(id) FROM run_log WHERE outcome = ?", UNFINISHED)
        if entry and goes_on:
            return entry
        self._database.execute("UPDATE run_log SET outcome = 'interrupted' WHERE outcome = ?", UNFINISHED)
        entry = 1 + int(self._database.value("SELECT COALESCE(MAX(id), 0) FROM run_log"))
        sql = "INSERT INTO run_log (id, started, url, include, outcome, details) VALUES (?, ?, ?, ?, ?, '{}')"
        self._database.execute(sql, entry, w3c(now), url, " ".join(include), UNFINISHED)
        return entry

    def count(self, run: int, outcome: Outcome, listed: int, changes: Mapping[str, int] | None) -> None:
        """In the transaction that ends the run, so that the two agree whenever a kill comes."""
        self._database.execute(
            """UPDATE run_log SET run = ?, outcome = ?, added = ?, changed = ?, removed = ?, details = ?,
                   published_before = (SELECT published_before FROM runs WHERE id = ?) WHERE outcome = ?""",
            *(run, outcome, *(changes[kind] if changes else None for kind in ("added", "changed", "removed"))),
            *(json.dumps({"listed": listed}), run, UNFINISHED),
        )

    def end(self, entry: int, outcome: str, problems: list[ProblemJson], now: datetime) -> None:
        details: dict[str, Any] = json.loads(self._database.value("SELECT details FROM run_log WHERE id = ?", entry))
        self._database.execute(
            "UPDATE run_log SET ended = ?, outcome = ?, details = ? WHERE id = ?",
            *(w3c(now), outcome, json.dumps(details | {"problems": problems}), entry),
        )
        self._forget(entry, now)

    def _forget(self, entry: int, now: datetime) -> None:
        """The last run to publish before the time that is kept stays, as the one that history begins with."""
        execute, old = self._database.execute, w3c(now - KEPT_FOR)
        first = self._select("WHERE outcome = ? AND started < ? ORDER BY id DESC LIMIT 1", Outcome.PUBLISHED, old)
        if first and first[0].compared:
            execute("DELETE FROM changes WHERE run <= ?", first[0].run)
            execute("UPDATE run_log SET added = NULL, changed = NULL, removed = NULL WHERE id = ?", first[0].id)
        execute("DELETE FROM run_log WHERE started < ? AND id NOT IN (?, ?)", old, entry, first[0].id if first else 0)
        execute(
            """DELETE FROM run_log WHERE id <= ? AND added + changed + removed = 0
               AND id < (SELECT MAX(id) FROM run_log WHERE outcome = ?)""",
            *(entry - QUIET_RUNS_KEPT, Outcome.PUBLISHED),
        )
