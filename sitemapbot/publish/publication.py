"""The end of a run: settle the listing, date it, pass the guard, write."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from sitemapbot.crawl.start import Start
from sitemapbot.crawl.walk import Walk
from sitemapbot.errors import Code, Problem, SitemapError, warning
from sitemapbot.judge.login_pages import PAGES_OF_A_SITE
from sitemapbot.lastmod.dating import Dating
from sitemapbot.lastmod.git_dates import GitDates
from sitemapbot.lastmod.previous import Previous, carries_dates
from sitemapbot.lastmod.weighing import said_before, weigh_evidence
from sitemapbot.options import Options
from sitemapbot.page.claims import GIT, NAMED_SITEMAP, TABLE
from sitemapbot.page.extras import Wanted
from sitemapbot.publish.amending import Amending, Filter
from sitemapbot.publish.changes import record_changes
from sitemapbot.publish.entries import Entries
from sitemapbot.publish.erosion import RUNS_COMPARED, erosion
from sitemapbot.publish.files import Files
from sitemapbot.publish.guard import Guard
from sitemapbot.publish.indexnow import announce
from sitemapbot.publish.robots_line import name_in_robots
from sitemapbot.publish.sections import Sections, sections_for
from sitemapbot.reasons import FAILURES, Reason, cannot_start, meaning_of
from sitemapbot.reports.broken import broken_urls, with_broken_links
from sitemapbot.reports.problems import entry_warnings, nothing_listed
from sitemapbot.reports.result import Summary
from sitemapbot.reports.summary import summarize
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.carried import Carried
from sitemapbot.store.evidence import ListedEvidence
from sitemapbot.store.families import save_families
from sitemapbot.store.history import History, ended_runs
from sitemapbot.store.listed import Listed, Unsent
from sitemapbot.store.pruning import prune
from sitemapbot.store.records import Records
from sitemapbot.store.runs import Outcome
from sitemapbot.store.seeds import Seeds
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdicts
from sitemapbot.urls.addresses import origin_of
from sitemapbot.urls.spelling import folder_of


class Publication:
    _dating: Dating
    _stamps: list[Problem]
    """Both once it is settled, if it lists anything."""

    def __init__(self, store: Store, run: int, start: Start, options: Options, destination: Destination) -> None:
        self.has_ended = False
        self._settled: Summary | None = None
        self._store = store
        self._run = run
        self._scope, self._had_seeds = start.scope, bool(start.seeds)
        self._options = options
        self._destination = destination
        self._verdicts = Verdicts(store.database, run)
        self._git = GitDates(Path(options.git).expanduser()) if options.git else None
        self.previous: Previous | None = None
        """While the store has published nothing."""
        if not store.runs.last_published():
            self.previous = Previous(Carried(store.database, run), start.scope.site)
            if carries_dates(options) and not options.previous:
                self.previous.read_folder(destination.read, destination.name)

    @cached_property
    def _sections(self) -> Sections:
        return sections_for(self._options, Listed(self._store.database, self._run, with_details=False))

    @cached_property
    def guard(self) -> Guard:
        """For when the walk is concluded."""
        return Guard(self._store, self._verdicts, self._scope, self._destination, self._sections, self._options.guard)

    def settle(self, walk: Walk, last_filter: Filter | None) -> Summary:
        """Gives every URL its final verdict and date, once."""
        if self._settled is None:
            walk.conclude()
            summary = self._summarize(walk)
            if summary.listed:
                problems = self._date(walk)
                if Amending(self._store, self._run, self._scope.site, self._options.lastmod).apply(last_filter):
                    summary = self._summarize(walk)
                summary = summary.warned_of(*self._unlisted_starts(walk), *problems)
            self._settled = summary
        return self._settled

    def _unlisted_starts(self, walk: Walk) -> Iterator[Problem]:
        """Of the further ones. No page links to them, so a mistyped one would be no broken link."""
        ids = self._store.urls.find(walk.further_starts)
        reasons = self._verdicts.reasons_of(list(ids.values()))
        for address, url_id in ids.items():
            if (reason := reasons.get(url_id)) in (*FAILURES, Reason.NOT_FOUND, Reason.SOFT_404, Reason.ROBOTS):
                url = self._scope.site.url(address)
                what = f"The start page {url} is not listed: {meaning_of(str(reason))}."
                yield warning(what, code=Code.START_PAGE, url=url)

    def _date(self, walk: Walk) -> list[Problem]:
        options, problems = self._options, self._save_own_dates()
        self._stamps = weigh_evidence(ListedEvidence(self._store.database, self._run), options.lastmod_from)
        self._dating = Dating(self._store, self._run, walk.conclude(), options, self.previous)
        return [*problems, *(() if options.lastmod == "none" else self._stamps), *self._dating.date_pages()]

    def _summarize(self, walk: Walk) -> Summary:
        learnt = list(walk.families.learnt())
        save_families(self._store.database, self._run, learnt)
        served_at = self._destination.served_at(self._scope.site.public_origin)
        summary = summarize(self._verdicts, self._scope, self._options, served_at, learnt)
        asked = self._store.pages.count_asked(self._run)
        return replace(summary, requests_made=asked, requests_saved=walk.schedule.saved)

    def _fail_without_pages(self, walk: Walk, summary: Summary) -> None:
        if not summary.listed:
            self._end(Outcome.FAILED, summary)
            raise nothing_listed(self._verdicts.by_reason(), self._scope.site)
        start = self._verdicts.reasons_of(walk.start_ids[:1])
        if Reason.LOGIN in start.values() and summary.listed < PAGES_OF_A_SITE:
            self._end(Outcome.FAILED, summary)
            raise cannot_start(self._options.url, Reason.LOGIN, "")

    def _save_own_dates(self) -> list[Problem]:
        database, url = self._store.database, self._options.url
        dates = {label: Seeds(database).named_dates(label) for label in (TABLE, NAMED_SITEMAP)}
        dates[GIT] = {}
        problems: list[Problem] = []
        if self._git:
            pages = [(page.id, page.address) for page in Listed(database, self._run, with_details=False).pages()]
            dates[GIT], problems = self._git.date_pages(pages, folder_of(url).removeprefix(origin_of(url)))
        for label, by_page in dates.items():
            Records(database, self._run).forget_evidence(label, but_of=by_page)
            ListedEvidence(database, self._run).save(label, by_page)
        return problems

    def publish(self, walk: Walk, summary: Summary, indexnow_endpoint: str, *, is_guarded: bool) -> Summary:
        self._fail_without_pages(walk, summary)
        options, origin, dating = self._options, self._scope.site.public_origin, self._dating
        listed = Listed(
            self._store.database, self._run, with_details=any(Wanted.by(options)) or "html" in options.formats
        )
        entries = Entries(listed, summary.listed, self._scope, options)
        files = Files(listed, entries, self._sections, self._destination, origin, options, datetime.now(UTC))
        candidate_folder = self._store.candidate_folder
        if is_guarded and (objection := self.guard.objection(walk.failures, walk.visited - walk.schedule.saved)):
            self._end(Outcome.HELD_BACK, summary)
            with self._destination.batch(elsewhere=candidate_folder) as batch:
                files.write(batch, summary.listed)
            raise objection.held_back(candidate_folder / self._destination.main_name)
        views = self.guard.views_removed if is_guarded else 0
        earlier = self._store.runs.comparable_summaries(self._run, RUNS_COMPARED)
        with self._destination.batch() as batch:
            files.write(batch, summary.listed)
            # Committed before the files move: if the run dies between, a resumed one finds the same dates.
            walk.schedule.remember(dating.edited)
            dating.publish()
            listed.publish_parts(files.parts, options.urls_per_file)
            listed.save_faults(entries.faults)
            self._store.database.commit()
        shutil.rmtree(candidate_folder, ignore_errors=True)
        names = sorted(batch.staged, key=lambda name: (name != self._destination.main_name, len(name), name))
        dated_from = {} if options.lastmod == "none" else self._verdicts.count_dated()
        summary = replace(summary, dated=sum(dated_from.values()), dated_from=dated_from)
        summary = replace(summary, files=list(map(batch.folder.describe, names)), views_removed=views)
        summary = summary.warned_of(*entry_warnings(entries.faults, entries.priorities, summary.listed))
        if not options.force and (eroded := erosion(summary.as_json(), earlier, options.guard)):
            summary = summary.warned_of(eroded)
        if options.robots_txt:
            summary = name_in_robots(self._destination, self._scope, options, summary)
        summary = self._conclude(summary.warned_of(*files.warnings), dating.template, indexnow_endpoint)
        return summary.without(said_before(self._stamps, earlier[:1], options.fail_on))

    def _conclude(self, summary: Summary, template: int, indexnow_endpoint: str) -> Summary:
        """The sitemap is in place, so nothing from here on fails the run."""
        unsent, runs = Unsent(self._store.database), self._store.runs
        try:
            # A limit takes no page off the site, and lifting it adds none.
            since = (None if summary.limited else runs.last_whole()[0]) or runs.last_published()
            if self._options.indexnow and since:
                unsent.add_changes(self._run, since, with_removed=not summary.limited)
            summary = self._end(Outcome.PUBLISHED, summary, template)
            if self._options.indexnow:
                return announce(unsent, self._scope.site.public_origin, indexnow_endpoint, self._options, summary)
        except SitemapError as error:
            return summary.warned_of(error.problem.as_warning())
        return summary

    def _end(self, outcome: Outcome, summary: Summary, template: int | None = None) -> Summary:
        database, runs = self._store.database, self._store.runs
        runs.save_rules(self._run, self._options, self._scope.robots.text, had_seeds=self._had_seeds)
        runs.end(self._run, outcome, summary.as_stored(), template, limited=summary.limited)
        changes = None
        if outcome is Outcome.PUBLISHED:
            history = History(database, ended_runs(database))
            broken = broken_urls(history)
            summary = with_broken_links(history, broken, record_changes(history, broken, summary))
            changes = summary.changes if history.previous else None
            if history.previous:
                Seeds(database).forget_the_gone(self._run, history.previous.id)
            runs.save_summary(self._run, summary.as_stored())
            if self._options.force:
                runs.mark_forced(self._run)
        self._store.log.count(self._run, outcome, summary.listed, changes)
        database.commit()
        self.has_ended = True
        prune(database, self._run, runs.last_whole()[0])
        database.commit()
        return summary
