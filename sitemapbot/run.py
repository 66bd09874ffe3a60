"""One run's resources and steps, for whatever does the fetching."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import cast

from sitemapbot.crawl.frontier import Frontier
from sitemapbot.crawl.schedule import Schedule
from sitemapbot.crawl.signatures import crawl_signature, readers_for
from sitemapbot.crawl.start import Start
from sitemapbot.crawl.walk import Walk
from sitemapbot.errors import InterruptedRunError
from sitemapbot.lastmod.previous import Previous, carries_dates
from sitemapbot.lastmod.sources import Get, News, Sources
from sitemapbot.options import Options
from sitemapbot.publish.amending import Filter
from sitemapbot.publish.publication import Publication
from sitemapbot.publish.sections import published_sections
from sitemapbot.reasons import Reason
from sitemapbot.reports.result import Stop, Summary
from sitemapbot.reports.summary import Progress
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.evidence import ListedEvidence
from sitemapbot.store.listed import Listed
from sitemapbot.store.store import Store
from sitemapbot.text import plural


class Run:
    def __init__(
        self,
        store: Store,
        destination: Destination,
        start: Start,
        options: Options,
        taken_over: int | None = None,
        last_filter: Filter | None = None,
    ) -> None:
        self._last_filter = last_filter
        site = start.scope.site
        readers = readers_for(site, options)
        signature = crawl_signature(readers, options)
        row = store.runs.begin(site, signature, datetime.now(UTC), fresh=options.fresh, taken_over=taken_over)
        self.id, self.resumed = row.id, row.resumed
        self.is_guarded = not options.force
        self._cut_short_by: Stop | None = None
        self._store = store
        self._start, self._options = start, options
        sections = published_sections(options, Listed(store.database, row.id, with_details=False))
        self._schedule = Schedule(store, row.id, options, sections.of)
        new_walk = partial(Walk, store, row, start, options, self._schedule)
        self.frontier = Frontier(store, row, readers, start.scope, new_walk, fresh=options.fresh)
        self._publication = Publication(store, row.id, start, options, destination)

    @property
    def wanted_previous(self) -> Previous | None:
        """For before the walk, if neither the store nor `output` has the last run's dates."""
        previous = self._publication.previous
        return previous if previous and not previous.pages and carries_dates(self._options) else None

    def commit(self) -> None:
        """Makes the answers so far survive a kill."""
        self.frontier.save()
        self._store.database.commit()

    def cut_short(self, why: Reason) -> None:
        """What has not been fetched is left out, for that reason. Whoever asks for this wants the pages so far."""
        self.frontier.cut_short(why)
        self._cut_short_by = cast("Stop", why.value)
        self.is_guarded = False

    @property
    def has_ended(self) -> bool:
        """Whether it has its outcome in the store, good or bad, so that nothing is left to resume."""
        return self._publication.has_ended

    def progress(self) -> Progress:
        walk = self.frontier.walk
        failed = walk.failures.temporary().total()
        return Progress(self.frontier.fetched, walk.visited, walk.listable, walk.queue.waiting, walk.depth, failed)

    async def ask_what_changed(self, get: Get) -> None:
        """For before the walk."""
        if not self._schedule.fetches_all:
            stored = ListedEvidence(self._store.database, self._schedule.before)
            self._schedule.due |= await News(
                stored, self._start.scope, self._start.sitemaps, self._options.lastmod_from, get
            ).changed_pages()

    async def ask_for_dates(self, get: Get) -> None:
        """For when the walk is over. It also asks what the guard needs to know."""
        if self._options.lastmod != "none" and self.frontier.is_done:
            stored = ListedEvidence(self._store.database, self.id)
            await Sources(stored, self._start.scope, self._start.sitemaps, self._options.lastmod_from, get).make()
        if self.is_guarded and self.frontier.is_done:
            self._publication.settle(self.frontier.walk, self._last_filter)
            await self._publication.guard.ask_about_the_unlinked(get)

    def publish(self, indexnow_endpoint: str) -> Summary:
        if not self.frontier.is_done and not self._cut_short_by:
            what = f"The spider closed with {plural(self.frontier.outstanding, 'answer')} still to come"
            raise InterruptedRunError(f"{what}, so nothing was published.")
        self.commit()
        summary = self._publication.settle(self.frontier.walk, self._last_filter)
        existing = None if self._start.sitemaps else summary.existing_sitemap
        summary = replace(summary, stop=self._cut_short_by or summary.stop, existing_sitemap=existing)
        return self._publication.publish(self.frontier.walk, summary, indexnow_endpoint, is_guarded=self.is_guarded)
