"""Decides, for each link that the walk meets, whether it is queued, held back or ruled out."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

from sitemapbot.options import Options
from sitemapbot.page.facts import Mark, Page
from sitemapbot.reasons import Reason
from sitemapbot.rules.traps import Traps, repeating_prefix
from sitemapbot.site.scope import Refusal, Scope
from sitemapbot.store.pages import Stored
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdict, Verdicts
from sitemapbot.walk.families import Families
from sitemapbot.walk.lead import Lead
from sitemapbot.walk.queue import DONE, HELD, QUEUED, UNSEEN, Queue

MAX_HOPS = 20
_MAX_CANONICALS_TO_COPIES = 3


class Links:
    def __init__(
        self,
        store: Store,
        verdicts: Verdicts,
        scope: Scope,
        options: Options,
        new_families: Callable[["Links"], Families],
        own_files: Collection[str] = (),
    ) -> None:
        self._own_files = own_files
        self.queue = Queue()
        self.position = 0
        """How many pages the walk has visited."""
        self.families = new_families(self)
        self.traps = Traps(self.take_up)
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

    def follow_alias(self, stored: Stored, page: Page[int], lead: Lead, onward: Lead) -> None:
        """A redirect or a canonical leads to the same page under another name, at no cost in depth."""
        url_id, is_redirect = page.target, page.reason is Reason.REDIRECT
        if url_id is None or self.queue.stages[url_id] >= DONE:
            return
        trail = lead.trail if is_redirect else onward.trail
        alias = Lead(
            lead.depth, stored.id, onward.came_from, trail, lead.hops + 1, behind=onward.behind or lead.member_of
        )
        is_copy = not is_redirect and lead.trail is not None and lead.trail.substance == page.substance
        is_orphan = lead.from_sitemap and (is_redirect or self._options.folder is not None)
        alias = replace(alias, from_sitemap=is_orphan, cookies_from=onward.cookies_from)
        if queued := self.queue.lead(url_id):
            if alias.depth < queued.depth:
                self.queue.add(url_id, replace(alias, member_of=queued.member_of))
        elif is_copy and lead.hops >= _MAX_CANONICALS_TO_COPIES:
            self.rule_out(url_id, alias, (Reason.TRAP, "a canonical that changes with every request"), DONE)
        elif alias.hops > MAX_HOPS:
            self.rule_out(url_id, alias, (Reason.TRAP, f"over {MAX_HOPS} redirects in a row"), HELD)
        elif is_redirect and self._options.cut_traps:
            self._admit(self.in_scope([url_id], alias), alias)
        else:
            for _ in self.in_scope([url_id], alias):
                self.families.recall(url_id)
                self.queue.add(url_id, alias)

    def follow_links(self, page: Page[int], lead: Lead) -> None:
        followed: Collection[int] = page.links
        not_followed: Collection[int] = page.nofollow_links
        if self._options.follow_nofollow:
            followed, not_followed = (*followed, *not_followed), ()
        elif page.marks & Mark.NOFOLLOW:
            followed, not_followed = (), (*followed, *not_followed)
        self.hold(not_followed, lead, Reason.NOFOLLOW)
        if page.acting_links:
            acting = self._store.urls.sorted_addresses(page.acting_links)
            followed = (*followed, *(url_id for address, url_id in acting if self._scope.is_vouched_for(address)))
            self.hold(page.acting_links, lead, Reason.MAY_ACT)
        if self._options.max_depth is not None and lead.depth > self._options.max_depth:
            self.hold(followed, lead, Reason.MAX_DEPTH)
            return
        stages = self.queue.stages
        self._admit(self.in_scope([link for link in followed if stages[link] < QUEUED], lead), lead, page.alternates)

    def _admit(self, links: list[tuple[str, int]], lead: Lead, translations: Collection[int] = ()) -> None:
        if not self._options.cut_traps:
            for _, url_id in links:
                self.queue.add(url_id, lead)
            return
        came_from = lead.came_from
        for address, url_id, own in self.families.sift(links, lead, translations):
            if own is None:
                self.rule_out(url_id, lead, (Reason.VIEW, ""), HELD)
            elif (
                came_from
                and not lead.hops
                and (why := self.traps.set_aside(url_id, address, own, came_from, is_alone=len(links) == 1))
            ):
                self.families.not_coming(own)
                self.rule_out(url_id, lead, (Reason.TRAP, why), HELD)
            else:
                self.queue.add(url_id, own)

    def hold(self, ids: Iterable[int], lead: Lead, reason: Reason) -> None:
        stages = self.queue.stages
        for _, url_id in self.in_scope([url_id for url_id in ids if stages[url_id] == UNSEEN], lead):
            self.rule_out(url_id, lead, (reason, ""), HELD)

    def in_scope(self, ids: list[int], lead: Lead) -> list[tuple[str, int]]:
        """In order of address, so that a page which shuffles its links is walked the same way."""
        accepted = []
        for address, url_id in self._store.urls.sorted_addresses(ids):
            refusal = (Reason.OWN_FILE, "") if address in self._own_files else self._scope.refusal(address)
            if not refusal and self._options.cut_traps and repeating_prefix(address):
                refusal = Reason.TRAP, "its path repeats itself"
            if refusal:
                self.rule_out(url_id, lead, refusal, DONE)
            else:
                accepted.append((address, url_id))
        return accepted

    def rule_out(self, url_id: int, lead: Lead, refusal: Refusal, stage: int) -> None:
        self.queue.stages[url_id] = stage
        self._unsaved.append(
            Verdict(url_id, self.position, lead.depth, lead.parent, *refusal, from_sitemap=lead.from_sitemap)
        )

    def rule_out_beneath(self, stored: Stored, page: Page[int], lead: Lead) -> None:
        """A copy's relative links would lead deeper for ever."""
        ids, folder = (
            [link for link in page.links if self.queue.stages[link] < QUEUED],
            stored.address.rstrip("/") + "/",
        )
        for address, url_id in self._store.urls.sorted_addresses(ids) if self._options.cut_traps else ():
            if address.startswith(folder):
                self.rule_out(url_id, Lead(lead.depth + 1, stored.id), (Reason.TRAP, "its path grows"), DONE)

    # For the rules that learn.

    def take_up(self, url_id: int, lead: Lead) -> bool:
        was_waiting = self.queue.stages[url_id] == HELD
        if was_waiting:
            self.queue.add(url_id, lead)
        return was_waiting

    def follow_base(self, address: str, lead: Lead) -> int:
        url_id = self._store.urls.intern([address])[address]
        self.queue.make_room(url_id)
        if self.queue.stages[url_id] == UNSEEN:
            self._admit(self.in_scope([url_id], lead), lead)
        return url_id

    def id_of(self, address: str) -> int | None:
        url_id = self._store.urls.find([address]).get(address)
        return url_id if url_id and self.is_linked(url_id) else None

    def is_linked(self, url_id: int) -> bool:
        return url_id < len(self.queue.stages) and self.queue.stages[url_id] != UNSEEN

    def has_failed(self, url_id: int) -> bool:
        self.save()
        return self._verdicts.reasons_of([url_id]).get(url_id) not in (None, Reason.REDIRECT, Reason.VIEW)

    def addresses_of(self, ids: Collection[int]) -> Iterator[str]:
        return (address for address, _ in self._store.urls.sorted_addresses(list(ids)))
