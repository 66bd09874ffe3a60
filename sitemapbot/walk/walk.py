"""Walks the stored pages breadth-first, and gives every URL that it meets a verdict.

Fetching runs ahead of the walk, but pages are visited strictly in the queue's order. So depths, limits
and traps come out the same however the answers were timed, and however often the run was resumed.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from sitemapbot.options import Options
from sitemapbot.page.facts import Mark, Page
from sitemapbot.reasons import Reason
from sitemapbot.rules import listing
from sitemapbot.rules.traps import Lead, Listable, Traps, repeating_prefix, set_aside
from sitemapbot.site.scope import Refusal
from sitemapbot.store.pages import Stored
from sitemapbot.store.runs import RunRow
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdict, Verdicts
from sitemapbot.walk.failures import Failures
from sitemapbot.walk.queue import DONE, HELD, QUEUED, UNSEEN, Queue
from sitemapbot.walk.start import Start

MAX_HOPS = 20
_SEEDS_AT_ONCE = 5000


class Walk:
    def __init__(self, store: Store, run: RunRow, start: Start, options: Options) -> None:
        self.queue = Queue()
        self.failures = Failures(run.published_before)
        self.visited = self.listable = self.depth = 0
        self._store = store
        self._start = start
        self._options = options
        self._verdicts = Verdicts(store.database, run.id)
        self._unsaved: list[Verdict] = []
        self._traps = Traps(self._take_up) if options.cut_traps else None
        self._forbidden: list[tuple[Stored, Lead]] = []
        self._next_count_at = options.max_pages
        self._seeds = sorted(start.seeds or start.fetched)
        ids = store.urls.intern(start.addresses)
        self.start_ids = [ids[address] for address in start.addresses]
        self._listable = Listable(self.start_ids)
        for url_id in self.start_ids:
            self.queue.make_room(url_id)
            self.queue.add(url_id, Lead(0))

    @property
    def pages_wanted(self) -> int | None:
        """Under `max_pages`, how many more listable pages may be needed."""
        return None if self._next_count_at is None else self._next_count_at - self.listable

    def visit(self, stored: Stored) -> None:
        """Takes the head of the queue."""
        lead = self.queue.take(stored.id)
        if stored.page and stored.page.reason is Reason.NOT_FETCHED and not stored.failure:
            self._rule_out(stored.id, lead, (Reason.NOT_FETCHED, ""), DONE)  # the guard must not count it as tried
        elif self.failures.note(stored):
            self._forbidden.append((stored, lead))  # what a 403 means depends on how many follow it
        else:
            self._judge_forbidden()
            self.failures.end_row()
            self._judge(stored, lead)
        if self.queue.head() is None:
            self._judge_forbidden()
        if self.queue.head() is None:
            self._add_seeds()
        if self._next_count_at is not None and self.listable >= self._next_count_at:
            self._stop_if_enough()

    def save(self) -> None:
        self._verdicts.save(self._unsaved)
        self._unsaved.clear()

    def rulings(self) -> dict[int, listing.Ruling]:
        self.save()
        entries = self._verdicts.contested(self.start_ids)
        settled = {url_id: entry for url_id, entry in entries.items() if self.queue.stages[url_id] != QUEUED}
        return listing.decide(settled, self.start_ids, self._verdicts.count_listed_paths)

    def _stop_if_enough(self) -> None:
        listed = self.listable - sum(ruling.reason is not None for ruling in self.rulings().values())
        missing = (self._options.max_pages or 0) - listed
        if missing > 0:
            # Counting reads every page so far, so the steps grow with the crawl.
            self._next_count_at = self.listable + max(missing, self.listable // 20)
        else:
            self.stop(Reason.MAX_PAGES)

    def stop(self, why: Reason) -> None:
        """Rules out whatever has not been visited."""
        self._judge_forbidden()
        self._add_seeds()
        while (url_id := self.queue.head()) is not None:
            self.skip(url_id, why)

    def skip(self, url_id: int, why: Reason) -> None:
        self._rule_out(url_id, self.queue.take(url_id), (why, ""), DONE)

    def _add_seeds(self) -> None:
        """They come last, so that whatever they add is what no link from the start page leads to."""
        lead = Lead(self.depth + 1) if self._start.fetched else Lead(0, from_sitemap=True)
        for first in range(0, len(self._seeds), _SEEDS_AT_ONCE):
            seeds = self._seeds[first : first + _SEEDS_AT_ONCE]
            ids = list(map(self._store.urls.intern(seeds).__getitem__, seeds))
            self.queue.make_room(max(ids))
            for _, url_id in self._in_scope([url_id for url_id in ids if self.queue.stages[url_id] < QUEUED], lead):
                self.queue.add(url_id, lead)
        self._seeds = []

    def _judge_forbidden(self) -> None:
        for stored, lead in self._forbidden:
            self._judge(stored, lead)
        self._forbidden.clear()

    def _judge(self, stored: Stored, lead: Lead) -> None:
        page, failure = self.failures.page_for(stored)
        self.queue.make_room(max((0, page.target or 0, *page.links, *page.nofollow_links)))
        self.visited += 1
        self.depth = lead.depth
        own = listing.own_refusal(stored.address, page, stored.target_address, self._start.missing_page)
        reason, detail = own or self._start.scope.withheld(stored.address) or (None, "")
        related = page.target if reason in (Reason.REDIRECT, Reason.CANONICAL_OFFSITE) else None
        self._unsaved.append(
            Verdict(
                stored.id, self.visited, lead.depth, lead.parent, reason, detail, related, failure, lead.from_sitemap
            )
        )
        self.listable += reason is None
        self._listable.note(stored.id, page, own)
        trail = lead.trail
        if reason is Reason.REDIRECT:
            self._follow_alias(page.target, replace(lead, parent=stored.id, hops=lead.hops + 1), budgeted=False)
        if self._traps and (page.links or page.fingerprint is not None):
            listable = own in (None, (Reason.CANONICAL_OFFSITE, "")) and self._listable.stands_alone(
                stored.id, stored.address, page, stored.target_address
            )
            trail = self._traps.visit(stored.id, stored.address, page, lead, listable=listable)
        if reason is not Reason.REDIRECT and lead.hops < MAX_HOPS:
            self._follow_alias(page.target, Lead(lead.depth, stored.id, trail, hops=lead.hops + 1), budgeted=True)
        self._follow_links(page, Lead(lead.depth + 1, stored.id, trail))

    def _follow_alias(self, url_id: int | None, lead: Lead, *, budgeted: bool) -> None:
        """A redirect or a canonical leads to the same page under another name, at no cost in depth."""
        if url_id is None or self.queue.stages[url_id] == DONE:
            return
        if queued := self.queue.lead(url_id):
            if lead.depth < queued.depth:
                self.queue.add(url_id, lead)
        elif lead.hops > MAX_HOPS:
            self._rule_out(url_id, lead, (Reason.TRAP, f"over {MAX_HOPS} redirects in a row"), HELD)
        else:
            for address, _ in self._in_scope([url_id], lead):
                self._admit(url_id, address, lead, budgeted)

    def _follow_links(self, page: Page[int], lead: Lead) -> None:
        followed: Collection[int] = page.links
        not_followed: Collection[int] = page.nofollow_links
        if self._options.follow_nofollow:
            followed, not_followed = (*followed, *not_followed), ()
        elif page.marks & Mark.NOFOLLOW:
            followed, not_followed = (), (*followed, *not_followed)
        self._hold(not_followed, lead, Reason.NOFOLLOW)
        if self._options.max_depth is not None and lead.depth > self._options.max_depth:
            self._hold(followed, lead, Reason.MAX_DEPTH)
            return
        stages = self.queue.stages
        for address, url_id in self._in_scope([link for link in followed if stages[link] < QUEUED], lead):
            self._admit(url_id, address, lead, budgeted=True)

    def _hold(self, ids: Iterable[int], lead: Lead, reason: Reason) -> None:
        stages = self.queue.stages
        for _, url_id in self._in_scope([url_id for url_id in ids if stages[url_id] == UNSEEN], lead):
            self._rule_out(url_id, lead, (reason, ""), HELD)

    def _in_scope(self, ids: list[int], lead: Lead) -> list[tuple[str, int]]:
        """In order of address, so that a page which shuffles its links is walked the same way."""
        accepted = []
        for address, url_id in self._store.urls.sorted_addresses(ids):
            refusal = self._start.scope.refusal(address)
            if not refusal and self._traps and repeating_prefix(address):
                refusal = Reason.TRAP, "its path repeats itself"
            if refusal:
                self._rule_out(url_id, lead, refusal, DONE)
            else:
                accepted.append((address, url_id))
        return accepted

    def _admit(self, url_id: int, address: str, lead: Lead, budgeted: bool) -> None:
        if budgeted and self._traps and lead.trail:
            if budget := self._traps.budget_for(address, lead.trail):
                lead = replace(lead, budget=budget)
            if why := set_aside(url_id, address, lead):
                self._rule_out(url_id, lead, (Reason.TRAP, why), HELD)
                return
        self.queue.add(url_id, lead)

    def _take_up(self, url_id: int, lead: Lead) -> bool:
        was_waiting = self.queue.stages[url_id] == HELD
        if was_waiting:
            self.queue.add(url_id, lead)
        return was_waiting

    def _rule_out(self, url_id: int, lead: Lead, refusal: Refusal, stage: int) -> None:
        self.queue.stages[url_id] = stage
        self._unsaved.append(
            Verdict(url_id, self.visited, lead.depth, lead.parent, *refusal, from_sitemap=lead.from_sitemap)
        )
