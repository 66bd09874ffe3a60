"""Walks the stored pages breadth-first, and gives every URL that it meets a verdict.

Fetching runs ahead of the walk, but pages are visited strictly in the queue's order. So depths, limits
and traps come out the same however the answers were timed, and however often the run was resumed.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from sitemapbot.options import Options
from sitemapbot.page.facts import Mark, Page
from sitemapbot.reasons import LIMITS, Reason
from sitemapbot.rules import listing
from sitemapbot.rules.empty import EmptyPages, is_beneath_itself
from sitemapbot.rules.listing import Ruling
from sitemapbot.rules.soft404 import Sections
from sitemapbot.rules.traps import Listable
from sitemapbot.site.families import without_numbers
from sitemapbot.site.scope import Refusal
from sitemapbot.site.urls import name_matcher, path_of
from sitemapbot.store.families import load_families
from sitemapbot.store.pages import Observation, Stored
from sitemapbot.store.runs import RunRow
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdict, Verdicts
from sitemapbot.walk.assets import Assets
from sitemapbot.walk.doubts import Doubts, answer_in_doubt
from sitemapbot.walk.edits import Edits
from sitemapbot.walk.failures import Failures
from sitemapbot.walk.families import Families
from sitemapbot.walk.family import Seen
from sitemapbot.walk.folder import Folder, own_files
from sitemapbot.walk.lead import Lead
from sitemapbot.walk.links import Links
from sitemapbot.walk.probes import Probes
from sitemapbot.walk.queue import DONE, HELD, QUEUED, VISITED
from sitemapbot.walk.schedule import Schedule
from sitemapbot.walk.signatures import readers_for
from sitemapbot.walk.start import Start

_SEEDS_AT_ONCE = 5000


class Walk:
    def __init__(self, store: Store, run: RunRow, start: Start, options: Options, schedule: Schedule) -> None:
        self.schedule = schedule
        self._has_sought_unlinked = False
        self.failures = Failures(run.published_before)
        before = {learnt.family: learnt.kind for learnt in load_families(store.database, store.runs.last_whole()[0])}
        self._verdicts = Verdicts(store.database, run.id)
        families = partial(Families, is_kept=name_matcher(options.keep_params), before=before, run=run.published_before)
        self._unswept = folder = Folder(options.folder, options.url) if options.folder else None
        own = own_files(folder, options) if folder else ()
        self._links = links = Links(store, self._verdicts, start.scope, options, families, own)
        self.assets = Assets(store, self._verdicts, start.scope, folder, wanted=options.check_assets)
        self.queue, self.families, self.save = links.queue, links.families, links.save
        self.probes = Probes(store, self.queue, start.scope)
        self.listable = self.depth = 0
        self.is_over = False
        self._store = store
        self._start = start
        self._options = options
        self._empty, self._sections = EmptyPages(self._lists_more), Sections()
        self._forbidden: list[tuple[Stored, Lead, list[Seen]]] = []
        self._doubts: Doubts[tuple[Lead, int]] = Doubts(self._accept, self.failures.is_in_grace)
        self._run = run
        self._edits: Edits | None = None
        self._next_count_at = options.max_pages
        self._seeds = start.seeds or sorted(start.fetched)
        ids = store.urls.intern(start.addresses)
        self.start_ids = [ids[address] for address in start.addresses]
        self._listable = Listable(self.start_ids)
        for url_id in self.start_ids:
            self.queue.make_room(url_id)
            self.queue.add(url_id, Lead(0))

    @property
    def visited(self) -> int:
        return self._links.position

    @property
    def pages_wanted(self) -> int | None:
        """Under `max_pages`, how many more listable pages may be needed."""
        return None if self._next_count_at is None else self._next_count_at - self.listable

    def visit(self, stored: Stored) -> None:
        """Takes the head of the queue. It may raise UnansweredError."""
        bases = self._bases_of(stored, self.queue.lead(stored.id), may_ask=True)
        lead = self.queue.take(stored.id)
        if stored.page and stored.page.reason is Reason.NOT_FETCHED and not stored.failure:
            self._links.rule_out(
                stored.id, lead, (Reason.NOT_FETCHED, ""), DONE
            )  # the guard must not count it as tried
        elif answer_in_doubt(stored):
            self._links.position += 1
            self._doubts.count(stored)
            if failed := self._doubts.plain_failure(stored):
                self._judge(failed, lead, bases, self.visited)
            else:
                self._doubts.waiting.append((stored, (lead, self.visited)))
        elif self.failures.note(stored):
            self._forbidden.append((stored, lead, bases))  # what a 403 means depends on how many follow it
        else:
            self._judge_forbidden()
            self.failures.end_row()
            self._judge(stored, lead, bases)
        if self._next_count_at is not None and self.listable >= self._next_count_at:
            self._stop_if_enough()

    def settle(self) -> None:
        """One step of what waits until the queue is empty. It may raise UnansweredError."""
        if self._forbidden:
            self._judge_forbidden()
        elif self._doubts.waiting:
            self._judge_doubtful()
        elif self.families.settle():
            pass
        elif self._seeds:
            self._add_seeds()
        elif self._unswept:
            self._add_files()
        elif not self._has_sought_unlinked:
            self._add_unlinked()
        else:
            self.save()
            self.probes.find_soft_404s(self._sections, self._start.missing_page, self._verdicts)
            self.is_over = True

    def conclude(self) -> Edits:
        """Settles the listing, once. What changed on the listed pages is then all that is left to find."""
        if self._edits is None:
            self._store.database.expect_large_queries()
            self._verdicts.apply(self.rulings())
            if self._start.private is not None:
                self._name_private(self._start.private)
            if self._options.max_pages:
                self._verdicts.keep_shallowest(self._options.max_pages)
            self._edits = Edits(self._store, self._run.id, limited=self._verdicts.has_any(LIMITS))
        return self._edits

    def _name_private(self, linked: Collection[str]) -> None:
        ids = list(map(self._store.urls.intern(linked).__getitem__, linked))
        self.queue.make_room(max(ids, default=0))
        self._links.hold(ids, Lead(1, self.start_ids[0]), Reason.PRIVATE)
        self.save()
        self._verdicts.name_private(readers_for(self._start.scope.site, self._options).facts)

    def rulings(self) -> dict[int, Ruling]:
        """For the URLs whose verdict depends on pages that came after them."""
        self.save()
        soft_404s = dict.fromkeys(self.probes.soft_404s - {*self.start_ids}, Ruling(Reason.SOFT_404, None))
        views = self.families.views()
        held = {url_id: ruling for url_id, ruling in views.items() if self.queue.stages[url_id] == HELD}
        unlisted = self._empty.rulings() | views | soft_404s
        reasons = self._verdicts.reasons_of([url_id for url_id in unlisted if self.queue.stages[url_id] == VISITED])
        unlisted = {url_id: unlisted[url_id] for url_id, reason in reasons.items() if reason is None}
        entries = self._verdicts.contested(self.start_ids)
        settled = {url_id: entry for url_id, entry in entries.items() if self.queue.stages[url_id] != QUEUED}
        return held | listing.decide(settled, self.start_ids, self._verdicts.count_listed_paths, unlisted)

    def _stop_if_enough(self) -> None:
        stages = self.queue.stages
        gone = sum(bool(ruling.reason) and stages[url_id] == VISITED for url_id, ruling in self.rulings().items())
        missing = (self._options.max_pages or 0) - (self.listable - gone)
        if missing > 0:
            # Counting reads every page so far, so the steps grow with the crawl.
            self._next_count_at = self.listable + max(missing, self.listable // 20)
        else:
            self.stop(Reason.MAX_PAGES)

    def stop(self, why: Reason) -> None:
        """Rules out whatever has not been visited."""
        self._judge_forbidden()
        self.probes.may_ask = False
        while self._doubts.waiting:
            self._judge_doubtful()
        self.families.give_up()
        for add in (self._add_seeds, self._add_files):
            add()
            while (url_id := self.queue.head()) is not None:
                self.skip(url_id, why)

    def skip(self, url_id: int, why: Reason) -> None:
        self._links.rule_out(url_id, self.queue.take(url_id), (why, ""), DONE)

    def _add_seeds(self) -> None:
        """They come last, so that whatever they add is what no link from the start page leads to."""
        lead = Lead(self.depth + 1) if self._start.fetched else Lead(0, from_sitemap=True)
        remaining = iter(self._seeds)
        while seeds := list(islice(remaining, _SEEDS_AT_ONCE)):
            ids = list(map(self._store.urls.intern(seeds).__getitem__, seeds))
            self.queue.make_room(max(ids))
            new = self._links.in_scope([url_id for url_id in ids if self.queue.stages[url_id] < QUEUED], lead)
            for _, url_id in new:
                self.queue.add(url_id, self.families.recall(url_id) or lead)
            self.save()
        self._seeds = []

    def _add_files(self) -> None:
        """A folder's orphans. They lie below every linked page, so that a copy of one never takes its place."""
        folder, self._unswept = self._unswept, None
        if folder is None:
            return
        self.save()
        lead = Lead(self.depth + 1, from_sitemap=True)
        beyond = (Reason.MAX_DEPTH, "") if self._verdicts.has_any([Reason.MAX_DEPTH]) else None
        for address, refusal in sorted(folder.pages_but(set(folder.files_at(self._verdicts.on_the_site())))):
            url_id = self._store.urls.intern([address])[address]
            self.queue.make_room(url_id)
            if self.queue.stages[url_id] >= QUEUED or not self._links.in_scope([url_id], lead):
                continue
            if refusal := refusal or beyond:
                self._links.rule_out(url_id, lead, refusal, HELD)
            else:
                self.queue.add(url_id, self.families.recall(url_id) or lead)

    def _add_unlinked(self) -> None:
        self._has_sought_unlinked = True
        for url_id, lead in self.schedule.unlinked(self._links.is_linked).items():
            self.queue.make_room(url_id)
            if self._links.in_scope([url_id], lead):
                self.queue.add(url_id, lead)

    # One page.

    def _bases_of(self, stored: Stored, lead: Lead | None, *, may_ask: bool) -> list[Seen]:
        page = stored.page
        if lead is None or lead.member_of is None or page is None:
            return []
        bases = []
        may_ask &= stored.failure is None and page.target in (None, stored.id)
        for address, is_worth_a_request in self.families.bases_of(stored.address, page, lead):
            base = self.probes.page_at(address, may_ask=may_ask and is_worth_a_request)
            if base and base.id != stored.id and base.page.target != stored.id and not self._is_missing(base):
                # It is known by its canonical, if that is what the site links to.
                is_renamed = (
                    base.page.target and not self._links.is_linked(base.id) and self._links.is_linked(base.page.target)
                )
                bases.append(replace(base, id=base.page.target or 0) if is_renamed else base)
                if base.page.substance == page.substance or (lead.came_from and lead.came_from.address == address):
                    break
        return bases

    def _is_missing(self, seen: Seen) -> bool:
        missing_page = self._start.missing_page
        return missing_page is not None and missing_page.is_shown_at(seen.address, seen.page)

    def _judge_forbidden(self) -> None:
        for waiting in self._forbidden:
            self._judge(*waiting)
        self._forbidden.clear()

    def _judge_doubtful(self) -> None:
        def behind(page: Page[int]) -> Iterator[str]:
            return self._links.addresses_of([link for link in page.links if not self._links.is_linked(link)])

        self._doubts.examine(self.probes.stored_at, behind)
        for stored, (lead, position) in self._doubts.settle():
            self._judge(stored, lead, self._bases_of(stored, lead, may_ask=False), position)

    def _accept(self, answer: Observation) -> Stored:
        readers = readers_for(self._start.scope.site, self._options)
        (url_id,) = self._store.pages.save([answer], self._run, readers, trust=True)
        return self._store.pages.load([url_id])[url_id]

    def _judge(self, stored: Stored, lead: Lead, bases: Sequence[Seen], position: int | None = None) -> None:
        page, failure = self.failures.page_for(stored)
        self.queue.make_room(max((0, page.target or 0, *page.links, *page.nofollow_links, *page.acting_links)))
        self._links.position += position is None
        self.depth = lead.depth
        own = listing.own_refusal(stored.address, page, stored.target_address, self._start.missing_page)
        if own and own[0] in (Reason.LOGIN, Reason.SOFT_404) and self._start.scope.keeps(stored.address):
            own = None
        related = page.target if own and own[0] in (Reason.REDIRECT, Reason.CANONICAL_OFFSITE) else None
        if lead.trail and not (own or lead.hops) and is_beneath_itself(stored.address, page, lead.trail):
            own, related = (Reason.DUPLICATE, ""), lead.trail.url_id
            self._links.rule_out_beneath(stored, page, lead)
        reason, detail = own or self._start.scope.withheld(stored.address) or (None, "")
        place = stored.id, position or self.visited, lead.depth, lead.parent
        self._links.note(verdict := Verdict(*place, reason, detail, related, failure, lead.from_sitemap))
        self.assets.note(page, verdict)
        self.listable += reason is None
        onward = Lead(lead.depth + 1, stored.id)
        if self._options.cut_traps:
            onward = self._learn_from(stored, page, lead, own)
        if cookies_from := stored.address if page.marks & Mark.SETS_COOKIES else lead.cookies_from:
            onward = replace(onward, cookies_from=cookies_from)
        self._links.follow_alias(stored, page, lead, onward)
        is_named_elsewhere = own is None and page.target not in (None, stored.id)
        why_not = Reason.CANONICAL if is_named_elsewhere else own and own[0]
        seen = Seen(stored.id, stored.address, page)
        if not (self._options.cut_traps and self.families.visit(seen, why_not, lead, onward, bases)):
            self._links.follow_links(page, onward)

    def _learn_from(self, stored: Stored, page: Page[int], lead: Lead, own: Refusal | None) -> Lead:
        """Returns the lead for the page's links."""
        url_id, address = stored.id, stored.address
        self._listable.note(url_id, page, own)
        self._sections.visit(url_id, address, page, by_redirect=lead.hops > 0)
        trail = None if own else self._empty.visit(url_id, address, page, lead.trail, is_start=url_id in self.start_ids)
        if not page.links and page.fingerprint is None:
            return Lead(lead.depth + 1, url_id, lead.came_from, behind=lead.behind or lead.member_of)
        listable = own in (None, (Reason.CANONICAL_OFFSITE, "")) and self._listable.stands_alone(
            url_id, address, page, stored.target_address
        )
        yielded = self._links.traps.visit(url_id, address, page, lead.depth, lead.came_from, listable=listable)
        behind = lead.behind
        if behind and not yielded.budget and not (lead.member_of and "?" in address) and page.form is None:
            self.families.prove(behind)
            behind = None
        return Lead(lead.depth + 1, url_id, yielded, trail, behind=behind)

    def _lists_more(self, url_id: int, than: int) -> bool:
        pages = self._store.pages
        (own,), links = self._store.urls.sorted_addresses([url_id]), pages.links_of([url_id]) - pages.links_of([than])
        pager = without_numbers(path_of(own[0]))
        others = self._store.urls.sorted_addresses(list(links - {than}))
        return any(without_numbers(path_of(address)) != pager for address, _ in others)
