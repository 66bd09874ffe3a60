"""Judges the variants that the walk has fetched, each beside its base and its family.

A variant waits until its level has been walked, so that plainer pages show their content first. If it shows nothing of
its own, it waits again until nothing else is left: what it then lists or leads to, nothing plainer does.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from heapq import heappop, heappush

from sitemapbot.crawl.bases import Bases
from sitemapbot.crawl.discovery import Discovery
from sitemapbot.crawl.families import PATIENCE, Family
from sitemapbot.crawl.links import Links
from sitemapbot.crawl.needs import Steps
from sitemapbot.judge.listing import Decision
from sitemapbot.judge.traps import Yield
from sitemapbot.judge.views import (
    SEVERAL,
    Variant,
    adds_prose,
    belies_its_canonical,
    is_a_page,
    is_a_part,
    is_plainly_a_page,
    shared_by,
)
from sitemapbot.page.content import FIGURES, LINKED, PROSE, TEXT, Block, blocks_of, size_of
from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason
from sitemapbot.store.families import Kind
from sitemapbot.store.pages import Stored
from sitemapbot.store.store import Store
from sitemapbot.urls.file_types import is_named_like_a_document
from sitemapbot.urls.spelling import path_of
from sitemapbot.urls.variants import has_a_token, is_named, parameters_of, unpaged, without


@dataclass(slots=True)
class Member:
    id: int
    address: str
    discovery: Discovery
    refusal: Reason | None
    """Why it cannot be listed anyway. It is judged all the same, for its links."""
    base: tuple[int, str] | None = None

    @property
    def family(self) -> Family:
        assert self.discovery.member_of is not None
        return self.discovery.member_of


class Variants:
    def __init__(
        self, store: Store, links: Links, bases: Bases, accept: Callable[[Member, Page[int], Sequence[Block]], None]
    ) -> None:
        """`accept` takes a variant that is a page, and follows its links."""
        self.views: dict[int, Member] = {}
        self.presented: set[int] = set()
        """Those that the start page or the site's sitemap names."""
        self.is_drawing = False
        """While a share of those held back is judged, only plain proof counts, or the list would follow the draw."""
        self.drawn: set[int] = set()
        self._store = store
        self._links = links
        self._bases = bases
        self._accept = accept
        self._links_of_other = lru_cache(maxsize=8)(self._read_links_of_other)  # an index is many members' base
        self._waiting: defaultdict[Family, list[Member]] = defaultdict(list)
        self._last: defaultdict[Family, list[Member]] = defaultdict(list)
        self._order: list[tuple[tuple[int, bool, int, str], Family]] = []
        self._shared: defaultdict[Family, set[Hashable]] = defaultdict(set)
        # By a list's first page: its other pages, and what all those link to.
        self._pages_of: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        self._listed_in: defaultdict[str, set[int]] = defaultdict(set)

    @property
    def are_waiting(self) -> bool:
        return bool(self._waiting)

    def add(self, member: Member) -> Steps[None]:
        self._waiting[member.family].append(member)
        if len(self._waiting[member.family]) == PATIENCE:
            yield from self._judge(self._waiting.pop(member.family), is_last=False)

    def end_level(self) -> Steps[None]:
        for family in sorted(self._waiting, key=lambda family: _plainness(self._waiting[family][0])):
            yield from self._judge(self._waiting.pop(family), is_last=False)

    def settle(self) -> Steps[bool]:
        """One family's turn, which may queue URLs. False when there is none left."""
        if not self._order:
            return False
        members = self._last.pop(heappop(self._order)[1])
        for first in range(0, len(members), PATIENCE):
            yield from self._judge(members[first : first + PATIENCE], is_last=True)
        return True

    def count_without_content(self, member: Member, page: Page[int]) -> None:
        """A redirect to a URL that nothing else leads to may well bring a page."""
        if family := member.discovery.member_of:
            leads_on = page.reason is Reason.REDIRECT and (discovery := self._links.queue.discovery(page.target or 0))
            is_new = bool(leads_on and discovery and discovery.parent == member.id and not discovery.member_of)
            family.count(member.address, Kind.PAGES if is_new else Kind.UNLISTABLE, is_gone=not is_new)
            self._links.reopen(family)

    def note_page(self, member: Member, blocks: Sequence[Block]) -> None:
        """A view that is the first way to a page is one itself, unless that is only the next of its family."""
        view = self.views.get(member.discovery.behind or 0)
        if view is None or view.family is member.discovery.member_of:
            return
        shown, least = self._links.shown, PROSE if member.discovery.member_of else 1
        figures = [block for block in shown.new_among(blocks) if block.digits == FIGURES and block.kind == TEXT]
        if len(figures) > 1 or any(block.size >= least and block.shape not in shown for block in blocks):
            view.discovery = replace(view.discovery, behind=None)  # the views before it only lead to a view
            self._take(view, self._store.pages.load([view.id])[view.id])

    def _judge(self, members: list[Member], *, is_last: bool) -> Steps[None]:
        family = members[0].family
        members.sort(key=lambda member: (len(member.address), member.address))
        loaded = self._store.pages.load([i for member in members for i in (member.id, member.discovery.parent or 0)])
        bases = yield from self._bases.of(family, [loaded[member.id] for member in members])
        variants = {}
        for member in members:
            other = (base := bases.get(member.id)) or loaded.get(member.discovery.parent or 0)
            member.base = (base.id, base.address) if base else None
            variants[member.id] = self._beside(member, loaded[member.id], other)
        shared = shared_by(list(variants.values())) | self._shared[family]
        if len(shared) < PATIENCE**2 and family.fetched > 1:
            self._shared[family] = shared
        others = []
        for member in members:
            variant = variants[member.id]
            if self._is_a_page(member, variant, shared, is_last=is_last):
                self._take(member, loaded[member.id])
            else:
                others.append(member)
        for member in others:
            self._leave(member, loaded[member.id], variants[member.id], is_last=is_last)

    def _beside(self, member: Member, stored: Stored, other: Stored | None) -> Variant:
        page, theirs = stored.page, (other and other.page) or Page[int]()
        assert page is not None
        base = member.base[1] if member.base else None
        spare = frozenset(parameters_of(member.address).keys() - parameters_of(base) if base else ())
        their_links, their_addresses, by_path = self._links_of_other(other.id if other else 0, spare, base)
        own = set(page.links)
        new = self._less(own.difference(their_links, [member.id, other.id if other else 0]), spare, base)
        is_canonical = member.base is not None and page.target == member.id and theirs.target == member.base[0]
        kept, first = set(new.values()), unpaged(member.address)
        elsewhere = (links for path, links in by_path.items() if path != path_of(member.address))
        return Variant(
            *(member.id, page, theirs, base is not None),
            gained_links={
                url_id
                for url_id, address in new.items()
                if address not in their_addresses and unpaged(address) not in ("", first)
            },
            loses_links=any(i not in own and their_links[i] not in kept for links in elsewhere for i in links),
            is_presented=is_canonical or member.id in self.presented,
            is_a_step=member.discovery.after is member.family,
            has_a_token=has_a_token(member.address),
            is_named=is_named(member.address),
        )

    def _less(self, ids: Collection[int], spare: Set[str], base: str | None) -> dict[int, str]:
        links = self._store.urls.sorted_addresses(list(ids))
        return {url_id: _less_the_spare(address, spare, base) for address, url_id in links}

    def _read_links_of_other(
        self, url_id: int, spare: Set[str], base: str | None
    ) -> tuple[dict[int, str], set[str], dict[str, list[int]]]:
        """By id, as addresses, and by path."""
        stored = self._store.pages.load([url_id]).get(url_id)
        links, by_path = self._less(stored.page.links if stored and stored.page else (), spare, base), defaultdict(list)
        for link, address in links.items():
            if address:
                by_path[path_of(address)].append(link)
        return links, set(links.values()), by_path

    def _is_a_page(self, member: Member, variant: Variant, shared: Set[Hashable], *, is_last: bool) -> bool:
        shown, is_of_a_view = self._links.shown, member.base is not None and member.base[0] in self.views
        if self.is_drawing:
            self.drawn.add(member.id)
            return not member.refusal and is_plainly_a_page(variant, shown, shared)
        if _is_a_later_page(member) and variant.gained_links and not is_of_a_view:
            return True
        if is_last and (member.base or "?" in member.address) and self._lists_more(member, variant):
            return True
        if member.refusal:  # a layout may have given every record the same canonical
            is_a_record = member.refusal is Reason.CANONICAL and not variant.is_another_list
            return is_a_record and belies_its_canonical(variant, shown, shared)
        if member.id in (*variant.page.alternates, *variant.other.alternates):
            return True
        if variant.is_another_list and not (is_last or variant.is_presented):
            return False
        if is_of_a_view and size_of(variant.difference.kept) > size_of(variant.difference.gained):
            return adds_prose(variant, shown)
        if variant.is_named and ((is_last and member.family.fetched == 1) or is_a_part(variant, shown)):
            return True
        return variant.page.fingerprint is None or is_a_page(variant, shown, shared)

    def _lists_more(self, member: Member, variant: Variant) -> bool:
        """Several pages or documents that no other page of its list does. The last page of a list may have only one."""
        listed = self._listed_in[name := self._list_of(member)]
        listed |= self._store.pages.links_of([*self._pages_of.pop(name, ()), *(member.base or ())[:1]])
        others = self._store.urls.sorted_addresses(list(variant.gained_links - listed))
        new = sum(url_id in self._links.pages or is_named_like_a_document(address) for address, url_id in others)
        rows = sum(block.kind == LINKED for block in (*variant.difference.gained, *variant.difference.reworded))
        is_numbered = variant.has_base and any(map(str.isdecimal, parameters_of(member.address).values()))
        may_be_the_last = (variant.is_a_step or is_numbered) and not member.discovery.behind
        return min(new, rows) >= (1 if may_be_the_last else SEVERAL)

    def _list_of(self, member: Member) -> str:
        has_a_listed_base = member.base and member.base[0] not in self.views
        return unpaged(member.base[1] if member.base and has_a_listed_base else path_of(member.address))

    def _take(self, member: Member, stored: Stored) -> None:
        self.views.pop(member.id, None)
        family = member.family
        family.count(member.address, Kind.PAGES)
        if not is_named(member.address):
            self._pages_of[self._list_of(member)].append(member.id)
            self._bases.note_page(member.base and member.base[0])
        elif family.fetched == 1 and not family.held:
            self._links.families.forget(family)  # or each post of a blog would be one
        assert stored.page is not None
        self._accept(member, stored.page, blocks_of(stored.page.content))
        self._links.reopen(family)

    def _leave(self, member: Member, stored: Stored, variant: Variant, *, is_last: bool) -> None:
        family, base = member.family, member.base
        if base and not self._links.is_linked(base[0]) and not member.refusal:
            if self._bases.has_pages(base[0]):  # it shows its default, and the site calls that by this address
                return self._take(member, stored)
            is_new = not family.spare
            family.spare |= parameters_of(member.address).keys() - parameters_of(base[1])
            if is_new:
                self._links.follow_bases_of_the_held(family)
            self._links.follow_base(base[1], member.discovery)
        is_the_same = variant.page.fingerprint == variant.other.fingerprint
        if member.id not in self.views:
            self.views[member.id] = member
            family.count(
                member.address, Kind.UNLISTABLE if member.refusal else Kind.NOISE if is_the_same else Kind.VIEWS
            )
        if is_last:
            discovery = member.discovery
            came_from = replace(discovery.came_from or Yield("", 0, 0, 0, 0, 0), address=member.address, budget=0)
            onward = Discovery(discovery.depth + 1, member.id, came_from, cookies_from=discovery.cookies_from)
            onward = replace(onward, after=family, behind=member.id)
            self._links.follow_from_view(
                member.address, variant.page, onward, variant.gained_links, goes_on=not is_the_same
            )
        else:
            if family not in self._last:
                heappush(self._order, (_plainness(member), family))
            self._last[family].append(member)
        return None

    def decisions(self) -> dict[int, Decision]:
        return {
            url_id: Decision(
                Reason.VIEW, member.base[0] if member.base else member.discovery.parent, member.family.name
            )
            for url_id, member in self.views.items()
        }


@lru_cache(maxsize=1024)  # the menu is on every page
def _less_the_spare(link: str, spare: Set[str], base: str | None) -> str:
    """Less the parameters that a variant passes on; empty if that is then its base."""
    address = without(link, spare)
    return "" if base and unpaged(address) == unpaged(base) else address


def _is_a_later_page(member: Member) -> bool:
    first = unpaged(member.address)
    return first != member.address and (member.base is None or first.rstrip("/") == member.base[1].rstrip("/"))


def _plainness(member: Member) -> tuple[int, bool, int, str]:
    """Pagers go before filters: a cursor, like a page's number, has digits."""
    values = parameters_of(member.address).values()
    has_digits = any(map(str.isdigit, "".join(values)))
    return (
        len(values) + has_a_token(path_of(member.address)),
        not has_digits,
        member.address.count("/"),
        member.family.name,
    )
