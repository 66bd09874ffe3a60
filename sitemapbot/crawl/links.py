"""Decides, for each link that the walk meets, whether it is queued, held back or ruled out."""

from array import array
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from sitemapbot.crawl.built_files import Folder, own_files
from sitemapbot.crawl.discovery import Discovery
from sitemapbot.crawl.families import Families, Family
from sitemapbot.crawl.queue import DONE, HELD, QUEUED, UNSEEN, Queue
from sitemapbot.judge.difference import Shown
from sitemapbot.judge.id_set import IdSet
from sitemapbot.judge.traps import Traps
from sitemapbot.options import Options
from sitemapbot.page.facts import Mark, Page
from sitemapbot.reasons import Reason
from sitemapbot.store.pages import Stored
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdict, Verdicts
from sitemapbot.urls.redirects import MAX_HOPS
from sitemapbot.urls.scope import Refusal, Scope
from sitemapbot.urls.spelling import path_of
from sitemapbot.urls.variants import parameters_of, unpaged, without

_MAX_CANONICALS_TO_COPIES = 3


class Links:
    def __init__(
        self, store: Store, verdicts: Verdicts, scope: Scope, options: Options, folder: Folder | None = None
    ) -> None:
        self.queue = Queue()
        self.position = 0
        """How many pages the walk has visited."""
        self.pages = IdSet()
        """Those that could be listed."""
        self.shown = Shown()
        self.families = Families(options, scope.keeps)
        self.traps = Traps(self.shown, self._take_up)
        self._folder, self._own_files = folder, own_files(folder, options) if folder else ()
        self._store = store
        self._verdicts = verdicts
        self._scope = scope
        self._options = options
        self._unsaved: list[Verdict] = []

    def note(self, verdict: Verdict) -> None:
        self._unsaved.append(verdict)

    def save(self) -> None:
        self._verdicts.save(self._unsaved)
        self._unsaved.clear()

    def is_linked(self, url_id: int) -> bool:
        return url_id < len(self.queue.stages) and self.queue.stages[url_id] != UNSEEN

    def addresses_of(self, ids: Collection[int]) -> Iterator[str]:
        return (address for address, _ in self._store.urls.sorted_addresses(list(ids)))

    def follow_alias(self, stored: Stored, page: Page[int], discovery: Discovery) -> None:
        """A redirect or a canonical leads to the same page under another name, at no cost in depth."""
        url_id, is_redirect = page.target, page.reason is Reason.REDIRECT
        if url_id is None or self.queue.stages[url_id] >= DONE:
            return
        is_orphan = discovery.from_sitemap and (is_redirect or self._options.folder is not None)
        alias = replace(discovery, parent=stored.id, hops=discovery.hops + 1, from_sitemap=is_orphan, member_of=None)
        is_a_copy = page.shape is not None and page.shape == discovery.shape
        alias = replace(alias, shape=page.shape)
        if queued := self.queue.discovery(url_id):
            if alias.depth < queued.depth:
                self.queue.add(url_id, replace(alias, member_of=queued.member_of))
        elif is_a_copy and discovery.hops >= _MAX_CANONICALS_TO_COPIES:
            self.rule_out(url_id, alias, (Reason.TRAP, "a canonical that changes with every request"), DONE)
        elif alias.hops > MAX_HOPS:
            self.rule_out(url_id, alias, (Reason.TRAP, f"over {MAX_HOPS} redirects in a row"), HELD)
        elif is_redirect:
            self._admit(self.in_scope([url_id], alias), alias)
        else:
            for _ in self.in_scope([url_id], alias):
                self.families.recall(url_id)
                self.queue.add(url_id, alias)

    def follow_links(self, page: Page[int], discovery: Discovery, only: Collection[int] | None = None) -> None:
        followed: Collection[int] = page.links
        not_followed: Collection[int] = page.nofollow_links
        if self._options.follow_nofollow:
            followed, not_followed = (*followed, *not_followed), ()
        elif page.marks & Mark.NOFOLLOW:
            followed, not_followed = (), (*followed, *not_followed)
        self.hold(not_followed, discovery, Reason.NOFOLLOW)
        if page.acting_links:
            acting = self._store.urls.sorted_addresses(page.acting_links)
            followed = (*followed, *(url_id for address, url_id in acting if self._scope.is_vouched_for(address)))
            self.hold(page.acting_links, discovery, Reason.MAY_ACT)
        stages = self.queue.stages
        followed = [link for link in followed if stages[link] < QUEUED and (only is None or link in only)]
        if self._options.max_depth is not None and discovery.depth > self._options.max_depth:
            self.hold(followed, discovery, Reason.MAX_DEPTH)
        else:
            self._admit(self.in_scope(followed, discovery), discovery, page.alternates)

    def follow_from_view(
        self, address: str, page: Page[int], discovery: Discovery, new: Collection[int], *, goes_on: bool
    ) -> None:
        """Only to what its base does not link to, so that combinations never start, and on to its next page."""
        links = [link for link in (*page.links, *page.nofollow_links) if self.queue.stages[link] < QUEUED]
        onward = (
            url_id
            for link, url_id in (self._store.urls.sorted_addresses(links) if goes_on else ())
            if unpaged(link) == unpaged(address) or _names(link) == _names(address)
        )
        self.follow_links(page, discovery, {*new, *onward})

    def follow_base(self, address: str, discovery: Discovery) -> None:
        """A view stands for its base, which nothing else may link to."""
        url_id = self._store.urls.intern([address])[address]
        self.queue.make_room(url_id)
        if self.queue.stages[url_id] == UNSEEN:
            self._admit(self.in_scope([url_id], discovery), replace(discovery, member_of=None))

    def _admit(self, links: list[tuple[str, int]], discovery: Discovery, translations: Collection[int] = ()) -> None:
        came_from = discovery.came_from
        view = _names(came_from.address) if came_from and discovery.behind else None
        shared: dict[Family | None, Discovery] = {None: discovery}  # one for a page's links of each family
        for address, url_id in links:
            is_a_combination = bool(view and view[0] == path_of(address) and view[1] < _names(address)[1])
            family = None if url_id in translations else self.families.of(address, is_a_combination=is_a_combination)
            own = shared[family] = shared.get(family) or replace(discovery, member_of=family)
            if family and not self.families.admits(family):
                self._hold_back(family, url_id, address, own)
            elif (
                came_from
                and not (discovery.hops or self._scope.keeps(address))
                and (why := self.traps.set_aside(url_id, address, own, came_from))
            ):
                self.rule_out(url_id, discovery, (Reason.TRAP, why), HELD)
            else:
                self.families.recall(url_id)
                self.enqueue(url_id, own)

    def _hold_back(self, family: Family, url_id: int, address: str, discovery: Discovery) -> None:
        self.families.hold(family, url_id, discovery)
        self.rule_out(url_id, discovery, (Reason.VIEW, family.name), HELD)
        if family.spare and not discovery.behind:
            self.follow_base(without(address, family.spare), discovery)

    def release(self, ids: Iterable[int]) -> None:
        """Queues those that a family has held back."""
        for url_id in ids:
            if discovery := self.families.recall(url_id):
                self._take_up(url_id, discovery)

    def reopen(self, family: Family) -> None:
        while family.held and self.families.admits(family):
            self.release([family.once_held.head(self.families.discovery) or 0])

    def follow_bases_of_the_held(self, family: Family) -> None:
        for url_id, address in self._store.urls.in_order(array("I", self.families.held_ids(family))):
            if discovery := self.families.discovery(url_id):
                self.follow_base(without(address, family.spare), discovery)

    def enqueue(self, url_id: int, discovery: Discovery) -> None:
        if discovery.member_of:
            discovery.member_of.fetched += 1
            self.families.spare_requests -= 1
        self.queue.add(url_id, discovery)

    def _take_up(self, url_id: int, discovery: Discovery) -> bool:
        if was_waiting := self.queue.stages[url_id] == HELD:
            self.enqueue(url_id, discovery)
        return was_waiting

    def hold(self, ids: Iterable[int], discovery: Discovery, reason: Reason) -> None:
        stages = self.queue.stages
        for _, url_id in self.in_scope([url_id for url_id in ids if stages[url_id] == UNSEEN], discovery):
            self.rule_out(url_id, discovery, (reason, ""), HELD)

    def in_scope(self, ids: list[int], discovery: Discovery) -> list[tuple[str, int]]:
        """In order of address, so that a page which shuffles its links is walked the same way."""
        accepted = []
        for address, url_id in self._store.urls.sorted_addresses(ids):
            refusal = (Reason.OWN_FILE, "") if address in self._own_files else self._scope.refusal(address)
            if self._folder and not (refusal or self._scope.keeps(address)):
                refusal = self._folder.refusal(address)
            if refusal:
                self.rule_out(url_id, discovery, refusal, DONE)
            else:
                accepted.append((address, url_id))
        return accepted

    def rule_out(self, url_id: int, discovery: Discovery, refusal: Refusal, stage: int) -> None:
        self.queue.stages[url_id] = stage
        related = discovery.parent if refusal[0] is Reason.VIEW else None
        self.note(
            Verdict(
                url_id,
                self.position,
                discovery.depth,
                discovery.parent,
                *refusal,
                related,
                None,
                discovery.from_sitemap,
            )
        )

    def rule_out_beneath(self, stored: Stored, page: Page[int], discovery: Discovery) -> None:
        """Its relative links would lead deeper for ever."""
        ids = [link for link in page.links if self.queue.stages[link] < QUEUED]
        for address, url_id in self._store.urls.sorted_addresses(ids):
            if address.startswith(stored.address.rstrip("/") + "/") and not self._scope.keeps(address):
                self.rule_out(url_id, Discovery(discovery.depth + 1, stored.id), (Reason.TRAP, "its path grows"), DONE)


def _names(address: str) -> tuple[str, set[str]]:
    return path_of(address), set(parameters_of(address))
