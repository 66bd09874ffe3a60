"""Ends endless families of URLs by what they yield.

A page is *fruitful* when it is listable and has words (digits aside) or images not seen before. Its
links are always followed. The pages behind it, up to the next fruitful ones, are its *branch*. A page
is *stale* when it is not listable, or only filters or repeats the page that linked to it. The links of
stale pages draw on rations, which fruit refills. What is set aside is taken up again when that happens.

Pages are shown to `Traps` in the walk's order, never in the order of arrival.
"""

import re
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from sitemapbot.rules.compact import DigestSet, IdSet
from sitemapbot.rules.digests import unpack
from sitemapbot.rules.page import Page
from sitemapbot.rules.urls import parameter_names, path_of

MAX_BARREN_CLICKS = 50
VARIANT_RATION = 100
BRANCH_RATION = 1000
# Pages that differ only in digits may be a real catalogue, which is wide but not deep.
FAR_CLICKS = 7
FAR_RATION = 20_000
_FAR, _BEHIND_STALE = "far", "behind stale pages"
_SCOUTS = 20
_HONEST_COPIES = 10
_REMEMBERED_BLOCKS = 200_000
_NUMBER = re.compile(r"%[0-9A-F]{2}|[A-Za-z]*+[0-9][0-9A-Za-z]*")


@dataclass(frozen=True, slots=True)
class Lead:
    """How a URL was found."""

    depth: int
    parent: int | None = None
    trail: "Trail | None" = None
    ration: "Ration | None" = None
    hops: int = 0
    """Redirects and canonicals since the last click."""
    from_sitemap: bool = False


@dataclass(slots=True)
class Ration:
    size: int
    spent: int = 0
    waiting: dict[str, OrderedDict[int, Lead]] = field(default_factory=dict)
    """By family. The first URL of each goes ahead as a scout, so that one barren family cannot hide another."""


@dataclass(slots=True)
class Branch:
    fruit_depth: int
    too_far: dict[int, Lead] = field(default_factory=dict)
    rations: dict[str, Ration] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Trail:
    """What the links of one page inherit from it."""

    address: str
    depth: int
    branch: Branch
    ration: Ration | None
    """The one that this page was fetched on."""
    stale_in_a_row: int
    copy_of: int | None
    """Its substance, if an earlier page had the same."""


class Traps:
    def __init__(self, take_up: Callable[[int, Lead], bool]) -> None:
        """`take_up` queues a URL that was set aside, and says whether it was still waiting."""
        self._take_up = take_up
        self._wordings, self._substances = DigestSet(), DigestSet()
        self._repeats: Counter[int] = Counter()
        self._copy_rations: dict[int, Ration] = {}
        self._query_page_blocks: set[int] = set()
        self._uncredited = IdSet()

    def visit(self, url_id: int, address: str, page: Page[int], lead: Lead, *, listable: bool) -> Trail:
        came_from = lead.trail
        copy_of = None
        if page.substance is not None and not self._substances.add(page.substance):
            copy_of = page.substance
            self._repeats[copy_of] += 1
        new_words = listable and page.wording is not None and self._wordings.add(page.wording)
        stale = not listable or self._only_filters(address, page, came_from, new_words)
        stale = stale or (copy_of is not None and not new_words)
        if came_from and (stale or not new_words):
            in_a_row = came_from.stale_in_a_row + 1 if stale else 0
            trail = Trail(address, lead.depth, came_from.branch, lead.ration, in_a_row, copy_of)
            # Pagination may begin with posts that were found another way. Each of them counts once more.
            if self._uncredited.remove_any(page.links):
                self._bore_fruit(trail)
            elif not stale and lead.ration is not came_from.branch.rations.get(_FAR):
                self._refill(lead.ration, address)
            return trail
        self._uncredited.add(url_id)
        self._refill(lead.ration, address)
        if came_from:
            self._bore_fruit(came_from)
        return Trail(address, lead.depth, Branch(lead.depth), lead.ration, 0, None)

    def _bore_fruit(self, trail: Trail) -> None:
        self._refill(trail.ration, trail.address)
        branch = trail.branch
        if trail.depth > branch.fruit_depth:
            branch.fruit_depth = trail.depth
            for url_id, lead in branch.too_far.items():
                self._take_up(url_id, lead)
            branch.too_far.clear()

    def _refill(self, ration: Ration | None, proven: str) -> None:
        if ration is None:
            return
        ration.spent = 0
        for family in (_family(proven), *ration.waiting):
            waiting = ration.waiting.get(family)
            while waiting and ration.spent < ration.size:
                ration.spent += self._take_up(*waiting.popitem(last=False))

    def _only_filters(self, address: str, page: Page[int], came_from: Trail | None, new_words: bool) -> bool:
        if "?" not in address:
            return False
        blocks = unpack(page.blocks)
        nothing_new = bool(blocks) and self._query_page_blocks.issuperset(blocks)
        if len(self._query_page_blocks) < _REMEMBERED_BLOCKS:
            self._query_page_blocks.update(blocks)
        if came_from is None or not _is_variant(address, came_from.address):
            return False
        narrows = len(parameter_names(address)) > len(parameter_names(came_from.address))
        return nothing_new or (narrows and not new_words)

    def ration_for(self, address: str, trail: Trail) -> Ration | None:
        """The ration that a link draws on, if it needs one."""
        rations = trail.branch.rations
        if trail.stale_in_a_row:
            if _is_variant(address, trail.address):
                return rations.setdefault(path_of(address), Ration(VARIANT_RATION))
            if trail.copy_of is not None and ("?" in address or self._repeats[trail.copy_of] >= _HONEST_COPIES):
                return self._copy_rations.setdefault(trail.copy_of, Ration(VARIANT_RATION))
            if trail.stale_in_a_row > 1:
                return rations.setdefault(_BEHIND_STALE, Ration(BRANCH_RATION))
        if trail.depth - trail.branch.fruit_depth >= FAR_CLICKS:
            return rations.setdefault(_FAR, Ration(FAR_RATION))
        return None


def set_aside(url_id: int, address: str, lead: Lead) -> str | None:
    """Why the URL has to wait for fruit; None when it is fetched now."""
    trail, ration = lead.trail, lead.ration
    if trail and trail.depth - trail.branch.fruit_depth >= MAX_BARREN_CLICKS:
        trail.branch.too_far.setdefault(url_id, lead)
        return f"nothing new in {MAX_BARREN_CLICKS} clicks"
    if ration is None:
        return None
    if ration.spent < ration.size:
        ration.spent += 1
        return None
    family = _family(address)
    if family not in ration.waiting and len(ration.waiting) < _SCOUTS:
        ration.waiting[family] = OrderedDict()
        return None
    ration.waiting.setdefault(family if family in ration.waiting else "", OrderedDict()).setdefault(url_id, lead)
    return f"nothing new in {ration.size:,} URLs like it"


def _without_numbers(text: str) -> str:
    return _NUMBER.sub(lambda found: found[0] if found[0][0] == "%" else "*", text)


def _family(address: str) -> str:
    """Its first segment, and its query less the numbers."""
    path, mark, query = address.partition("?")
    return _without_numbers(path.split("/", 2)[1] + mark + query)


def _is_variant(address: str, of: str) -> bool:
    """The same path, with the same parameter names or more."""
    return path_of(address) == path_of(of) and set(parameter_names(address)) >= set(parameter_names(of))


def repeating_prefix(address: str) -> str | None:
    """The path up to the end of a run of segments that comes three times in a row."""
    segments = path_of(address).split("/")[1:]
    if len(set(segments)) + 2 > len(segments):
        return None
    for length in range(1, len(segments) // 3 + 1):
        matching = 0
        for end in range(length, len(segments)):
            matching = matching + 1 if segments[end] == segments[end - length] else 0
            # /2011/11/11/ and /v/1/1/1/ are dates and versions, not growth.
            if matching >= (2 if length > 1 or not segments[end].isdigit() else 5) * length:
                return "/" + "/".join(segments[: end + 1])
    return None


def exclude_patterns(addresses: Iterable[str]) -> Counter[str]:
    """Patterns that cover URLs which were set aside, with how many each covers."""
    families: dict[str, Counter[str]] = {}
    for address in addresses:
        if prefix := repeating_prefix(address):
            families.setdefault(prefix + "*", Counter())[""] += 1
            continue
        path, mark, _ = address.partition("?")
        family = _without_numbers(path) + mark
        families.setdefault(family, Counter())["".join(parameter_names(address)[:1])] += 1
    patterns: Counter[str] = Counter()
    for family, first_names in families.items():
        name = next(iter(first_names)) if len(first_names) == 1 else ""
        query = f"{name}=*" if name else "*"
        patterns[family + query if family.endswith("?") else family] += first_names.total()
    return patterns
