"""Decides what is listed, where that depends on other pages: canonicals and duplicates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from sitemapbot.judge.difference import compare, words_of
from sitemapbot.judge.soft404 import MissingPage
from sitemapbot.page.content import blocks_of
from sitemapbot.page.facts import Page, Ref
from sitemapbot.reasons import UNLISTABLE_CANONICAL, Reason
from sitemapbot.urls.addresses import is_on_site
from sitemapbot.urls.scope import Refusal
from sitemapbot.urls.spelling import path_of
from sitemapbot.urls.variants import oddities, parameters_of, twin_key, unpaged

# Nothing is known against the page: only the user's options, or spider, keep it out.
_SOUND = (None, Reason.UNLISTED, Reason.MAX_PAGES, Reason.STOPPED, Reason.TIME_LIMIT, Reason.NOT_FETCHED)


@dataclass(frozen=True, slots=True)
class Entry:
    """A URL as the walk left it. With no reason, it is listed unless another page stands for it."""

    id: int
    address: str
    depth: int
    position: int
    reason: Reason | None
    target: int | None
    fingerprint: int | None
    alternates: Sequence[int] = ()

    @property
    def canonical_elsewhere(self) -> int | None:
        return self.target if self.reason is None and self.target != self.id else None


@dataclass(frozen=True, slots=True)
class Decision:
    reason: Reason | None
    """None for a page that stays although it names another as canonical."""
    related: int | None
    detail: str = ""


class Site(NamedTuple):
    """What else is known of it."""

    start_ids: Sequence[int]
    in_its_sitemap: Container[str]
    keeps: Callable[[str], bool]
    template: Set[int]
    page_of: Callable[[int], Page[int]]
    has_page_at: Callable[[str], bool]


def own_refusal(address: str, page: Page[Ref], target: str | None, missing_page: MissingPage | None) -> Refusal | None:
    """Why a page cannot be listed, whatever the other pages are."""
    if page.reason:
        return page.reason, page.detail
    if missing_page and missing_page.is_shown_at(address, page):
        return Reason.SOFT_404, ""
    if target and not is_on_site(target):
        return Reason.CANONICAL_OFFSITE, ""
    return None


def decide(entries: Mapping[int, Entry], site: Site, unlisted: Mapping[int, Decision]) -> dict[int, Decision]:
    """A decision for each page that gives way to another, or whose canonical is at fault.

    `entries` holds at least the start page, the `unlisted`, and every URL that has a target, is one, or shares a
    fingerprint. `unlisted` are views, login pages and soft 404s. A view that a page names as canonical is none.
    """
    wanted = {entry.canonical_elsewhere for entry in entries.values() if entry.id not in unlisted}
    unlisted = {
        url_id: decision
        for url_id, decision in unlisted.items()
        if (entry := entries.get(url_id)) and entry.reason is None and not site.keeps(entry.address)
    }
    views = {i: decision for i, decision in unlisted.items() if decision.reason is Reason.VIEW and i not in wanted}
    others = {i: decision for i, decision in unlisted.items() if decision.reason is not Reason.VIEW}
    entries = {i: replace(entry, reason=others[i].reason) if i in others else entry for i, entry in entries.items()}
    decisions = dict(_inherited(entries, site))
    _follow_canonicals(entries, decisions)
    named = {decision.related or 0 for decision in decisions.values() if decision.reason is Reason.CANONICAL}
    groups = defaultdict(list)
    for entry in entries.values():
        decision = decisions.get(entry.id)
        if entry.reason is None and entry.fingerprint is not None and not (decision and decision.reason):
            groups[entry.fingerprint].append(entry)
    displaced: set[str] = set()
    for group in sorted(groups.values(), key=lambda group: min("?" in entry.address for entry in group)):
        # Whichever of them was met first, the best address is listed.
        if len(group) > 1 and any(entry.id not in views for entry in group):
            decisions.update(merged := dict(_merge_duplicates(group, named, views, displaced, site)))
            displaced.update(entries[url_id].address for url_id in merged)
            for entry in group:
                views.pop(entry.id, None)
    views = {i: decision for i, decision in views.items() if i not in decisions or not decisions[i].reason}
    return decisions | views | others


def _inherited(entries: Mapping[int, Entry], site: Site) -> Iterator[tuple[int, Decision]]:
    """Distinct pages that name one hub have their canonical from a layout. One beneath the hub is enough."""
    starts = [entries[start] for start in site.start_ids if start in entries]
    start_contents = {start.fingerprint for start in starts if start.reason is not Reason.REDIRECT} - {None}
    # The start page has other names too: its copies, and redirects to any of them.
    home = {entry.id for entry in entries.values() if entry.fingerprint in start_contents}.union(site.start_ids)
    home |= {entry.id for entry in entries.values() if entry.reason is Reason.REDIRECT and entry.target in home}
    naming = defaultdict(list)
    for entry in entries.values():
        if (target := entry.canonical_elsewhere) in entries and entry.id not in home:
            naming[target].append(entry)
    for target, pages in naming.items():
        hub = entries[target or 0]
        is_above = any(path_of(entry.address).startswith(hub.address.rstrip("/") + "/") for entry in pages)
        least = 1 if target in home or is_above else 2
        if len(pages) < least or not ((hub.reason is None and not hub.canonical_elsewhere) or target in home):
            continue
        shown = site.page_of(hub.id if hub.reason is None else site.start_ids[0])
        distinct = [entry for entry in pages if _is_distinct(entry, hub, shown, site, is_home=target in home)]
        if len({entry.fingerprint for entry in distinct}) >= least:
            yield from ((entry.id, Decision(None, target, "its canonical is another page")) for entry in distinct)


def _is_distinct(entry: Entry, hub: Entry, shown: Page[int], site: Site, *, is_home: bool) -> bool:
    """A list's later pages, and its variants, may well name its first."""
    page = site.page_of(entry.id)
    is_later = unpaged(entry.address).rstrip("/") == hub.address.rstrip("/")
    keeps_the_title = words_of(shown.title) <= words_of(page.title)
    if entry.fingerprint == hub.fingerprint or (is_later and keeps_the_title):
        return False
    difference = compare(blocks_of(page.content), blocks_of(shown.content), site.template)
    is_a_variant = f"{path_of(entry.address)}/".startswith(path_of(hub.address).rstrip("/") + "/") and not is_home
    if (is_home or (is_a_variant and "?" not in entry.address)) and not keeps_the_title:
        return True
    return not difference.is_slight and (difference.has_new_prose or not is_a_variant)


def _follow_canonicals(entries: Mapping[int, Entry], decisions: dict[int, Decision]) -> None:
    """Follows each chain of canonicals and redirects once, and settles it from its far end."""
    # The page that stands for a URL; None where its chain ends in nothing listable.
    stands_for: dict[int, int | None] = {url_id: url_id for url_id in decisions}

    def step(url_id: int) -> int | None:
        entry = entries.get(url_id)
        if entry is None:
            return None
        return entry.target if entry.reason is Reason.REDIRECT else entry.canonical_elsewhere

    for first in entries:
        chain: dict[int, int] = {}
        url_id = first
        while url_id not in stands_for and url_id not in chain and (following := step(url_id)) is not None:
            chain[url_id], url_id = following, following
        if url_id in chain:
            stands_for |= _settle_loop(url_id, chain, entries, decisions)
        elif (end := entries.get(url_id)) and end.reason is Reason.TRAP and len(chain) > 1:
            pages = {link: target for link, target in chain.items() if entries[link].reason is None}
            decisions |= {
                link: Decision(None, target, "the canonical leads on for ever") for link, target in pages.items()
            }
            stands_for |= {url_id: None} | {link: link for link in pages}
        elif url_id not in stands_for:
            end = entries.get(url_id)  # absent only while it waits to be fetched
            believed = end is None or end.reason in (*_SOUND, Reason.CANONICAL_OFFSITE)
            stands_for[url_id] = url_id if believed else None
        for link, target in reversed(chain.items()):
            if link not in stands_for:
                stands_for[link] = _settle(entries[link], entries.get(target), stands_for[target], decisions)


def _settle_loop(
    first: int, chain: Mapping[int, int], entries: Mapping[int, Entry], decisions: dict[int, Decision]
) -> dict[int, int | None]:
    links = list(chain)[list(chain).index(first) :]
    loop = [entries[link] for link in links if entries[link].reason is None]
    keeper = min(loop, key=lambda entry: (entry.depth, entry.position), default=None)
    for entry in loop:
        back = Decision(None, chain[entry.id], "the canonical leads back to the page")
        decisions[entry.id] = Decision(Reason.CANONICAL, keeper.id) if keeper and entry is not keeper else back
    return dict.fromkeys(links, keeper.id if keeper else None)


def _settle(entry: Entry, target: Entry | None, standing: int | None, decisions: dict[int, Decision]) -> int | None:
    if entry.reason is Reason.REDIRECT:
        return standing
    if standing is not None:
        decisions[entry.id] = Decision(Reason.CANONICAL, standing)
        return standing
    assert target is not None
    decisions[entry.id] = Decision(None, target.id, UNLISTABLE_CANONICAL.format(target.reason))
    return entry.id


def _merge_duplicates(
    group: list[Entry], named: Set[int], views: Container[int], displaced: Container[str], site: Site
) -> Iterator[tuple[int, Decision]]:
    # A parameter that gives the same page for several values does not name that page.
    alike = Counter(tuple(parameters_of(entry.address)) for entry in group if "?" in entry.address)
    first = min(group, key=lambda entry: entry.position)
    linked = set(site.page_of(first.id).links) - {first.canonical_elsewhere}

    def rank(entry: Entry) -> tuple[object, ...]:
        by_the_site = entry.id not in named, entry.address not in site.in_its_sitemap
        plainness = alike[tuple(parameters_of(entry.address))] > 1, oddities(entry.address)
        is_stray = "?" in entry.address and (
            (path := path_of(entry.address)) in displaced or not site.has_page_at(path)
        )
        by_itself = entry.target != entry.id, entry.depth > 0, is_stray, entry.id not in linked
        return *by_the_site, plainness, *by_itself, entry.id in views, entry.depth, len(entry.address), entry.address

    members = {entry.id for entry in group}
    alternates = {alternate for entry in group for alternate in entry.alternates}
    kept = [entry for entry in group if entry.id in alternates]
    language_sets = {frozenset(entry.alternates): entry for entry in sorted(kept, key=rank, reverse=True)}
    twins: dict[str, Entry] = {}
    keepers: dict[int, Entry] = {}
    original = None
    for entry in sorted(group, key=rank):
        twin = twins.setdefault(twin_key(entry.address), entry)
        if entry.target == entry.id and entry.id not in views:
            keeper = keepers.get(twin.id, twin)
        elif members.intersection(entry.alternates):
            keeper = language_sets.setdefault(frozenset(entry.alternates), entry)
        else:
            keeper = original or entry
        if entry.id in alternates or site.keeps(entry.address):
            keeper = entry
        original = original or keeper
        keepers[entry.id] = keeper
        if keeper is not entry:
            yield entry.id, Decision(Reason.DUPLICATE, keeper.id)
