"""The runs on one site, finished or not."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sitemapbot.options import Options, options_with
from sitemapbot.options.traits import VERDICT
from sitemapbot.page.dates import w3c
from sitemapbot.store.database import Database
from sitemapbot.urls.addresses import Site

_RESUMABLE_FOR = timedelta(days=1)
# Without these options, a report cannot say that a site has no such faults.
_CHECKS = ("cut_traps", "videos", "hreflang", "news")


class Outcome(StrEnum):
    PUBLISHED = "published"
    HELD_BACK = "held_back"
    FAILED = "failed"


@dataclass(frozen=True)
class RunRow:
    id: int
    published_before: int
    resumed: bool


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, site: Site, signature: int, now: datetime, *, fresh: bool, taken_over: int | None = None) -> RunRow:
        """Resumes the last run if it is unfinished, of the same options, and recent or `taken_over` from a worker."""
        latest = "SELECT id, published_before, started, signature, outcome FROM runs ORDER BY id DESC LIMIT 1"
        run = RunRow(1, 0, resumed=False)
        for last_id, published_before, started, last_signature, outcome in self._database.few_rows(latest):
            is_recent = timedelta(0) <= now - datetime.fromisoformat(started) <= _RESUMABLE_FOR
            if outcome is None:
                # A resumed run walks the stored pages again, and so makes its verdicts again.
                self.forget_verdicts(last_id)
                if last_signature == signature and (last_id == taken_over or (is_recent and not fresh)):
                    return RunRow(last_id, published_before, resumed=True)
                self._database.execute("DELETE FROM runs WHERE id = ?", last_id)
            run = RunRow(last_id + 1, published_before + (outcome == Outcome.PUBLISHED), resumed=False)
        self._database.execute(
            """INSERT INTO runs (id, started, published_before, signature, origin, public_origin)
               VALUES (?, ?, ?, ?, ?, ?)""",
            *(run.id, w3c(now), run.published_before, signature, site.origin, site.public_origin),
        )
        return run

    def forget_verdicts(self, run: int) -> None:
        self._database.execute("DELETE FROM verdicts WHERE run = ?", run)

    def end(
        self,
        run: int,
        outcome: Outcome,
        summary: Mapping[str, object],
        template: int | None,
        *,
        limited: bool,
    ) -> None:
        self._database.execute(
            "UPDATE runs SET outcome = ?, summary = ?, template = ?, limited = ? WHERE id = ?",
            *(outcome, json.dumps(summary), template, int(limited), run),
        )

    def save_summary(self, run: int, summary: Mapping[str, object]) -> None:
        self._database.execute("UPDATE runs SET summary = ? WHERE id = ?", json.dumps(summary), run)

    def save_rules(self, run: int, options: Options, robots: str, *, had_seeds: bool = False) -> None:
        """Enough to explain a URL that the run never met."""
        rules = {
            "options": options.model_dump(include=set(options_with(VERDICT))),
            "checked": ["canonicals", "origins", *(name for name in _CHECKS if getattr(options, name))],
            "robots": robots,
            "read_sitemaps": bool(had_seeds or options.from_sitemap or options.folder),
            "checked_assets": options.check_assets,
            "folder": options.folder and (str(options.folder), options.url),
        }
        self._database.execute("UPDATE runs SET rules = ? WHERE id = ?", json.dumps(rules), run)

    def mark_forced(self, run: int) -> None:
        self._database.execute("UPDATE runs SET forced = 1 WHERE id = ?", run)

    def comparable_summaries(self, run: int, most: int) -> list[dict[str, Any]]:
        """Of the last published runs that crawled by the same options, from the last forced one on. Newest first."""
        sql = """SELECT summary FROM runs WHERE outcome = ? AND signature = (SELECT signature FROM runs WHERE id = ?)
                 AND id >= (SELECT COALESCE(MAX(id), 0) FROM runs WHERE forced = 1) ORDER BY id DESC LIMIT ?"""
        return [json.loads(summary) for (summary,) in self._database.few_rows(sql, Outcome.PUBLISHED, run, most)]

    def ending(self, run: int) -> tuple[Outcome, dict[str, Any]] | None:
        """Its outcome and summary, once it has them."""
        rows = self._database.few_rows("SELECT outcome, summary FROM runs WHERE id = ? AND outcome IS NOT NULL", run)
        return next(((Outcome(outcome), json.loads(summary)) for outcome, summary in rows), None)

    def last_published(self) -> int | None:
        run: int | None = self._database.value("SELECT MAX(id) FROM runs WHERE outcome = ?", Outcome.PUBLISHED)
        return run

    def last_whole(self) -> tuple[int | None, int | None]:
        """The id and template of the last run that published the site with no limit cutting it short."""
        sql = "SELECT id, template FROM runs WHERE outcome = ? AND limited = 0 ORDER BY id DESC LIMIT 1"
        return next(iter(self._database.few_rows(sql, Outcome.PUBLISHED)), (None, None))
