"""Walks the stored pages breadth-first, and gives every URL that it meets a verdict.

Fetching runs ahead of the walk, but pages are visited strictly in the queue's order. So depths, limits
and traps come out the same however the answers were timed, and however often the run was resumed.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from sitemapbot.crawl.assets import Assets
from sitemapbot.crawl.bases import Bases
from sitemapbot.crawl.built_files import Folder
from sitemapbot.crawl.discovery import Discovery
from sitemapbot.crawl.failures import Failures
from sitemapbot.crawl.file_spellings import page_at, spare_spellings
from sitemapbot.crawl.links import Links
from sitemapbot.crawl.needs import Asking, Steps
from sitemapbot.crawl.queue import DONE, QUEUED, VISITED
from sitemapbot.crawl.schedule import Schedule
from sitemapbot.crawl.signatures import readers_for
from sitemapbot.crawl.soft_404s import Sections
from sitemapbot.crawl.start import Start
from sitemapbot.crawl.suspects import Suspects, suspect_answer
from sitemapbot.crawl.unlinked import Unlinked
from sitemapbot.crawl.variants import Member, Variants
from sitemapbot.judge import listing
from sitemapbot.judge.listing import Decision
from sitemapbot.judge.login_pages import SignInForms
from sitemapbot.judge.outages import was_an_outage
from sitemapbot.judge.traps import is_beneath_itself, keeps_growing
from sitemapbot.lastmod.carrying import Carrying
from sitemapbot.lastmod.edits import Edits
from sitemapbot.options import Options
from sitemapbot.page.content import Block, unpack_blocks
from sitemapbot.page.facts import Mark, Page
from sitemapbot.reasons import LIMITS, Reason
from sitemapbot.store.pages import PAGES_PER_READ, Observation, Stored
from sitemapbot.store.records import Records
from sitemapbot.store.respelt import follow_respelt
from sitemapbot.store.runs import RunRow
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdict, Verdicts
from sitemapbot.urls.scope import Refusal
from sitemapbot.urls.spelling import path_of


class Walk:
    def __init__(self, store: Store, run: RunRow, start: Start, options: Options, schedule: Schedule) -> None:
        self.schedule = schedule
        self.failures = Failures(run.published_before)
        self._verdicts = verdicts = Verdicts(store.database, run.id)
        folder = Folder(options.folder, options.url) if options.folder else None
        self._links = links = Links(store, verdicts, start.scope, options, folder)
        self.assets = Assets(store, verdicts, start.scope, folder, wanted=options.check_assets)
        self.queue, self.families, self.save = links.queue, links.families, links.save
        self._asking = Asking(store, self.queue, start.scope)
        self._variants = Variants(store, links, Bases(store, links, self._asking, start.missing_page), self._accept)
        self._unlinked = Unlinked(store, verdicts, links, run)
        self._sections = Sections(store, verdicts, self._asking)
        self._sign_in_forms = SignInForms()
        self._suspects: Suspects[tuple[Discovery, int]] = Suspects(store, self._believe, self.failures.is_in_grace)
        self._forbidden: dict[int, Discovery] = {}
        self.listable = self.depth = 0
        self._store, self._run, self._start, self._options, self._folder = store, run, start, options, folder
        self._edits: Edits | None = None
        self._next_count_at = options.max_pages
        self._stop: Reason | None = None
        self.further_starts = list(dict.fromkeys(filter(None, map(start.scope.site.address, options.start_urls))))
        ids = store.urls.intern(start.addresses)
        self.start_ids = [ids[address] for address in start.addresses]
        for url_id in self.start_ids:
            self.queue.make_room(url_id)
            self.queue.add(url_id, Discovery(0))

    @property
    def visited(self) -> int:
        return self._links.position

    @property
    def pages_wanted(self) -> int | None:
        """Under `max_pages`, how many more listable pages may be needed."""
        return None if self._next_count_at is None else self._next_count_at - self.listable

    def stop(self, why: Reason) -> None:
        """Its remaining steps need nothing, and rule out whatever has no answer."""
        self._stop, self._asking.may_wait = self._stop or why, False

    def steps(self) -> Steps[None]:
        """What no link leads to comes last, so that it never takes the place of a linked page."""
        start, unlinked = self._start, self._unlinked
        unlinked.add_named(self.further_starts, Discovery(0))
        self._variants.presented.update(self._store.urls.find(self.further_starts).values())
        yield from self._follow_links()
        discovery = Discovery(self.depth + 1) if start.fetched else Discovery(0, from_sitemap=True)
        unlinked.add_named(start.seeds or sorted(start.fetched), discovery)
        yield from self._follow_links()
        if self._folder:
            unlinked.add_files(self._folder, Discovery(self.depth + 1, from_sitemap=True))
            yield from self._follow_links()
        if not self._stop:
            unlinked.add_the_likely_of_the_held(self.listable)
            yield from self._follow_links()
            self._variants.is_drawing = unlinked.add_share_of_the_held(self.listable)
            yield from self._follow_links()
            self._variants.is_drawing = False
            unlinked.add(self.schedule.unlinked(self._links.is_linked))
            yield from self._follow_links()
        self.save()
        yield from self._sections.find_soft_404s(start.missing_page)

    def _follow_links(self) -> Steps[None]:
        """Until the queue is empty, and nothing waits for that."""
        loaded: dict[int, Stored] = {}
        while True:
            head = self.queue.head()
            discovery = self.queue.discovery(head) if head else None
            if self._variants.are_waiting and (discovery is None or discovery.depth > self.depth):
                yield from self._variants.end_level()
            elif head:
                yield from self._asking.wait_for([head])
                yield from self._visit_or_skip(head, loaded)
            elif self._forbidden:
                yield from self._judge_forbidden()
            elif self._suspects.waiting:
                yield from self._judge_suspects()
            elif not (yield from self._variants.settle()):
                return

    def _visit_or_skip(self, url_id: int, loaded: dict[int, Stored]) -> Steps[None]:
        if self._stop and (self._stop is Reason.MAX_PAGES or url_id not in self.queue.answered):
            self._links.rule_out(url_id, self.queue.take(url_id), (self._stop, ""), DONE)
            return
        if url_id not in loaded:
            loaded.clear()
            ids = takewhile(self.queue.answered.__contains__, self.queue.upcoming(PAGES_PER_READ))
            loaded |= self._store.pages.load(list(ids))
            self.save()
        yield from self._visit(loaded.pop(url_id), self.queue.take(url_id))
        if self._next_count_at is not None and self.listable >= self._next_count_at:
            yield from self._variants.end_level()
            self._stop_if_enough()

    def _visit(self, stored: Stored, discovery: Discovery) -> Steps[None]:
        if stored.page and stored.page.reason is Reason.NOT_FETCHED and not stored.failure:
            self._links.rule_out(
                stored.id, discovery, (Reason.NOT_FETCHED, ""), DONE
            )  # for the guard, it was not tried
        elif suspect_answer(stored):
            self._links.position += 1
            self._suspects.count(stored)
            if failed := self._suspects.plain_failure(stored):
                yield from self._judge(failed, discovery, self.visited)
            else:
                self._suspects.waiting[stored.id] = discovery, self.visited
        elif self.failures.note(stored):
            self._forbidden[stored.id] = discovery  # what a 403 means depends on how many follow it
        else:
            yield from self._judge_forbidden()
            self.failures.end_row()
            yield from self._judge(stored, discovery)

    def _judge_forbidden(self) -> Steps[None]:
        while self._forbidden:
            waiting, self._forbidden = self._forbidden, {}
            for stored in self._store.pages.in_order(waiting):
                yield from self._judge(stored, waiting[stored.id])

    def _judge_suspects(self) -> Steps[None]:
        def behind(page: Page[int]) -> Iterator[str]:
            return self._links.addresses_of([link for link in page.links if not self._links.is_linked(link)])

        yield from self._suspects.examine(self._asking, behind)
        for stored, (discovery, position) in self._suspects.settle():
            yield from self._judge(stored, discovery, position)

    def _believe(self, stored: Stored, answer: Observation) -> Stored:
        if stored.page and was_an_outage(stored.page, self._store.pages.with_ids(answer.page)):
            Records(self._store.database, self._run.id).forget_if_undated(stored.id)  # or its end would be an edit
        readers = readers_for(self._start.scope.site, self._options)
        (url_id,) = self._store.pages.save([answer], self._run, readers)
        return self._store.pages.load([url_id])[url_id]

    def _judge(self, stored: Stored, discovery: Discovery, position: int | None = None) -> Steps[None]:
        page, failure = self.failures.page_for(stored)
        links, scope, blocks = self._links, self._start.scope, unpack_blocks(page.content)
        self.queue.make_room(max((0, page.target or 0, *page.links, *page.nofollow_links, *page.acting_links)))
        links.position += position is None
        self.depth = discovery.depth
        own = self._own_refusal(stored, page, blocks, discovery)
        related = {
            Reason.DUPLICATE: discovery.parent,
            Reason.REDIRECT: page.target,
            Reason.CANONICAL_OFFSITE: page.target,
        }
        reason, detail = own or scope.withheld(stored.address) or (None, "")
        place = stored.id, position or self.visited, discovery.depth, discovery.parent
        links.note(
            verdict := Verdict(*place, reason, detail, own and related.get(own[0]), failure, discovery.from_sitemap)
        )
        self.assets.note(page, verdict)
        self.listable += reason is None
        if own is None:
            self._sign_in_forms.add(stored.id, page, blocks)
        if self._options.cut_traps:
            self._sections.visit(stored.id, stored.address, page, by_redirect=discovery.hops > 0)
        if stored.id in self.start_ids:
            self._variants.presented.update(page.links)
        if page.marks & Mark.SETS_COOKIES:
            discovery = replace(discovery, cookies_from=stored.address)
        links.follow_alias(stored, page, discovery)
        names_its_base = page.target != stored.id and path_of(stored.target_address or "") == path_of(stored.address)
        refusal = own[0] if own else Reason.CANONICAL if names_its_base and page.target not in self.start_ids else None
        member = Member(stored.id, stored.address, discovery, refusal)
        if discovery.member_of and stored.address in self._start.seeds:
            self._variants.presented.add(stored.id)
        if discovery.member_of and page.status == 200 and page is stored.page:
            yield from self._variants.add(member)
        else:
            self._variants.count_without_content(member, page)
            self._accept(member, page, blocks)

    def _own_refusal(
        self, stored: Stored, page: Page[int], blocks: Sequence[Block], discovery: Discovery
    ) -> Refusal | None:
        address, is_kept = stored.address, self._start.scope.keeps(stored.address)
        own = listing.own_refusal(address, page, stored.target_address, None if is_kept else self._start.missing_page)
        if own or is_kept or discovery.hops or not discovery.came_from:
            return own
        if is_beneath_itself(address, blocks, discovery.came_from):
            own = Reason.DUPLICATE, ""
        elif keeps_growing(address, lambda: self._links.addresses_of(page.links)):
            own = Reason.TRAP, "its path repeats itself"
        if own:
            self._links.rule_out_beneath(stored, page, discovery)
        return own

    def _accept(self, member: Member, page: Page[int], blocks: Sequence[Block]) -> None:
        """For any URL but a view."""
        links, discovery, came_from = self._links, member.discovery, None
        if self._options.cut_traps:
            shows = [] if member.refusal not in (None, Reason.CANONICAL_OFFSITE) else blocks
            came_from = links.traps.visit(member.id, member.address, page, shows, discovery.depth, discovery.came_from)
            if shows:
                links.pages.add(member.id)
                links.families.spare_requests += 2
                self._variants.note_page(member, shows)
                links.shown.add(page, shows)
        onward = Discovery(
            discovery.depth + 1, member.id, came_from, cookies_from=discovery.cookies_from, after=discovery.member_of
        )
        links.follow_links(page, onward)

    def conclude(self) -> Edits:
        """Settles the listing, once. What changed on the listed pages is then all that is left to find."""
        if self._edits is None:
            self._store.database.expect_large_queries()
            self._verdicts.apply(self.decisions())
            if self._folder:
                follow_respelt(self._store.database, self._run.id, self._store.runs.last_published() or 0, page_at)
            if self._start.private is not None:
                self._name_private(self._start.private)
            if self._options.max_pages:
                self._verdicts.keep_shallowest(self._options.max_pages)
            carrying = Carrying(self._store, self._run.id, self._options)
            self._edits = Edits(self._store, self._run.id, limited=self._verdicts.has_any(LIMITS), carrying=carrying)
        return self._edits

    def _name_private(self, linked: Collection[str]) -> None:
        ids = list(map(self._store.urls.intern(linked).__getitem__, linked))
        self.queue.make_room(max(ids, default=0))
        self._links.hold(ids, Discovery(1, self.start_ids[0]), Reason.PRIVATE)
        self.save()
        self._verdicts.name_private(readers_for(self._start.scope.site, self._options).facts)

    def decisions(self) -> dict[int, Decision]:
        """For the URLs whose verdict depends on pages that came after them."""
        self.save()
        unlisted = self._variants.decisions()
        if self._folder:
            unlisted = dict(spare_spellings(self._folder, self._store, self._verdicts, self._start)) | unlisted
        unlisted |= dict.fromkeys(self._sections.soft_404s - {*self.start_ids}, Decision(Reason.SOFT_404, None))
        unlisted |= dict.fromkeys(self._sign_in_forms.login_pages(), Decision(Reason.LOGIN, None))
        entries = self._verdicts.contested([*self.start_ids, *unlisted])
        entries = {url_id: entry for url_id, entry in entries.items() if self.queue.stages[url_id] != QUEUED}
        for url_id in self._variants.drawn & entries.keys() & unlisted.keys():  # or it might displace its duplicate
            entries[url_id] = replace(entries[url_id], fingerprint=None)
        site = listing.Site(
            self.start_ids,
            self._start.seeds,
            self._start.scope.keeps,
            self._links.shown.template,
            self._page_of,
            self._has_page_at,
        )
        return listing.decide(entries, site, unlisted)

    def _page_of(self, url_id: int) -> Page[int]:
        return self._store.pages.load([url_id])[url_id].page or Page()

    def _has_page_at(self, address: str) -> bool:
        return self._store.urls.find([address]).get(address, 0) in self._links.pages

    def _stop_if_enough(self) -> None:
        stages = self.queue.stages
        gone = sum(bool(decision.reason) and stages[url_id] == VISITED for url_id, decision in self.decisions().items())
        missing = (self._options.max_pages or 0) - (self.listable - gone)
        if missing > 0:
            # Counting reads every page so far, so the steps grow with the crawl.
            self._next_count_at = self.listable + max(missing, self.listable // 20)
        else:
            self._next_count_at = None
            self.stop(Reason.MAX_PAGES)
