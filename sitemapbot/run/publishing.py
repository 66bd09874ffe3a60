"""The end of a run: settle the listing, date it, pass the guard, write."""

import shutil
from collections.abc import Iterator
from dataclasses import asdict, replace

from sitemapbot.errors import HeldBackError, SitemapError
from sitemapbot.options import Options
from sitemapbot.output.destination import Destination
from sitemapbot.reports.failures import cannot_start, nothing_listed
from sitemapbot.reports.summary import Summary, summarize
from sitemapbot.rules.reasons import Reason
from sitemapbot.rules.scope import Scope
from sitemapbot.run.dating import date_pages
from sitemapbot.run.guard import Guard
from sitemapbot.run.walk import Walk
from sitemapbot.store.pruning import prune
from sitemapbot.store.records import Records
from sitemapbot.store.runs import Outcome
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdicts

# Behind a login page, fewer than this are only "forgot password" and the like.
_PUBLIC_PAGES = 4


class Publication:
    def __init__(self, store: Store, run: int, scope: Scope, options: Options, destination: Destination) -> None:
        self._store = store
        self._run = run
        self._scope = scope
        self._options = options
        self._destination = destination
        self._verdicts = Verdicts(store.database, run)
        self._records = Records(store.database, run)

    def publish(self, walk: Walk) -> Summary:
        self._verdicts.apply(walk.rulings())
        if self._options.max_pages:
            self._verdicts.keep_shallowest(self._options.max_pages)
        origin = self._scope.site.public_origin
        summary = summarize(self._verdicts, self._scope, self._options, self._destination.served_at(origin))
        if not summary.listed:
            self._end(Outcome.FAILED, summary)
            raise SitemapError(nothing_listed(self._verdicts.by_reason(), self._scope.site))
        start = self._verdicts.reasons_of(walk.start_ids[:1])
        if Reason.LOGIN in start.values() and summary.listed < _PUBLIC_PAGES and not self._options.force:
            self._end(Outcome.FAILED, summary)
            raise SitemapError(cannot_start(self._options.url, Reason.LOGIN, ""))
        template = date_pages(self._store, self._records, summary.listed, limited=summary.limited)
        candidate_folder = self._store.path.with_suffix(".candidate")
        guard = Guard(self._store, self._verdicts, self._scope, summary)
        if not self._options.force and (
            objection := guard.objection(self._destination.path, walk.faults.passing(), walk.visited)
        ):
            self._end(Outcome.HELD_BACK, summary)
            candidate = self._destination.keep_candidate(candidate_folder, self._entries(), origin)
            raise HeldBackError(
                f"Held back: {objection}. Nothing was published; the new sitemap is at {candidate}. "
                "If it is right, run again with force=true."
            )
        with self._destination.replacing(self._entries(), origin) as files:
            # Committed before the files move: if the run dies between, a resumed one finds the same dates.
            self._records.publish(template)
            self._store.database.commit()
        dated = 0 if self._options.lastmod == "none" else self._verdicts.count_dated()
        summary = replace(summary, files=[str(file) for file in files], dated=dated)
        try:
            self._end(Outcome.PUBLISHED, summary, template)
        except SitemapError as error:  # the sitemap is in place, so the run has not failed
            summary.warnings.append(str(error))
        shutil.rmtree(candidate_folder, ignore_errors=True)
        return summary

    def _entries(self) -> Iterator[tuple[str, str | None]]:
        length = {"none": 0, "date": len("2026-12-25"), "datetime": None}[self._options.lastmod]
        origin = self._scope.site.public_origin
        return ((origin + address, lastmod and lastmod[:length]) for address, lastmod in self._verdicts.listed())

    def _end(self, outcome: Outcome, summary: Summary, template: int | None = None) -> None:
        self._store.runs.save_rules(self._run, self._options, self._scope.robots.text)
        self._store.runs.end(self._run, outcome, asdict(summary), template, limited=summary.limited)
        self._store.database.commit()
        prune(self._store.database, self._run, self._store.runs.last_whole()[0])
        self._store.database.commit()
