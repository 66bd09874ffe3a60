"""Ends endless families of URLs by what they yield.

A page is *productive* when it is listable and has words (digits aside) or images not seen before. Its links are
always followed. The pages behind it, up to the next productive ones, are its *branch*. A page is *repetitive* when it
is not listable, or only filters or repeats the page that linked to it. The links of repetitive pages draw on
budgets, which a productive page refills. What is set aside is taken up again when that happens.

Pages are shown to `Traps` in the walk's order, never in the order of arrival.
"""

import re
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from sitemapbot.page.digests import unpack
from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason
from sitemapbot.rules.compact import DigestSet, IdSet
from sitemapbot.site.scope import Refusal
from sitemapbot.site.urls import parameter_names, path_of

MAX_UNPRODUCTIVE_CLICKS = 50
VARIANT_BUDGET = 100
BRANCH_BUDGET = 1000
# Pages that differ only in digits may be a real catalogue, which is wide but not deep.
FAR_CLICKS = 7
FAR_BUDGET = 20_000
_FAR, _BEHIND_REPETITIVE = "far", "behind repetitive pages"
_SAMPLES = 20
_HONEST_COPIES = 10
_REMEMBERED_BLOCKS = 200_000
_NUMBER = re.compile(r"%[0-9A-F]{2}|[A-Za-z]*+[0-9][0-9A-Za-z]*")


@dataclass(frozen=True, slots=True)
class Lead:
    """How a URL was found."""

    depth: int
    parent: int | None = None
    trail: "Trail | None" = None
    budget: "Budget | None" = None
    hops: int = 0
    """Redirects and canonicals since the last click."""
    from_sitemap: bool = False


@dataclass(slots=True)
class Budget:
    size: int
    spent: int = 0
    waiting: dict[str, OrderedDict[int, Lead]] = field(default_factory=dict)
    """By family. The first URL of each goes ahead as a sample, so that one unproductive family cannot hide another."""


@dataclass(slots=True)
class Branch:
    productive_depth: int
    too_far: dict[int, Lead] = field(default_factory=dict)
    budgets: dict[str, Budget] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Trail:
    """What the links of one page inherit from it."""

    address: str
    depth: int
    branch: Branch
    budget: Budget | None
    """The one that this page was fetched on."""
    repetitive_in_a_row: int
    copy_of: int | None
    """Its substance, if an earlier page had the same."""


class Traps:
    def __init__(self, take_up: Callable[[int, Lead], bool]) -> None:
        """`take_up` queues a URL that was set aside, and says whether it was still waiting."""
        self._take_up = take_up
        self._wordings, self._substances = DigestSet(), DigestSet()
        self._repeats: Counter[int] = Counter()
        self._copy_budgets: dict[int, Budget] = {}
        self._query_page_blocks: set[int] = set()
        self._uncredited = IdSet()

    def visit(self, url_id: int, address: str, page: Page[int], lead: Lead, *, listable: bool) -> Trail:
        came_from = lead.trail
        copy_of = None
        if page.substance is not None and not self._substances.add(page.substance):
            copy_of = page.substance
            self._repeats[copy_of] += 1
        new_words = listable and page.wording is not None and self._wordings.add(page.wording)
        repetitive = not listable or self._only_filters(address, page, came_from, new_words)
        repetitive = repetitive or (copy_of is not None and not new_words)
        if came_from and (repetitive or not new_words):
            in_a_row = came_from.repetitive_in_a_row + 1 if repetitive else 0
            trail = Trail(address, lead.depth, came_from.branch, lead.budget, in_a_row, copy_of)
            # Pagination may begin with posts that were found another way. Each of them counts once more.
            if self._uncredited.remove_any(page.links):
                self._produced(trail)
            elif not repetitive and lead.budget is not came_from.branch.budgets.get(_FAR):
                self._refill(lead.budget, address)
            return trail
        self._uncredited.add(url_id)
        self._refill(lead.budget, address)
        if came_from:
            self._produced(came_from)
        return Trail(address, lead.depth, Branch(lead.depth), lead.budget, 0, None)

    def _produced(self, trail: Trail) -> None:
        self._refill(trail.budget, trail.address)
        branch = trail.branch
        if trail.depth > branch.productive_depth:
            branch.productive_depth = trail.depth
            for url_id, lead in branch.too_far.items():
                self._take_up(url_id, lead)
            branch.too_far.clear()

    def _refill(self, budget: Budget | None, proven: str) -> None:
        if budget is None:
            return
        budget.spent = 0
        for family in (_family(proven), *budget.waiting):
            waiting = budget.waiting.get(family)
            while waiting and budget.spent < budget.size:
                budget.spent += self._take_up(*waiting.popitem(last=False))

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

    def budget_for(self, address: str, trail: Trail) -> Budget | None:
        """The budget that a link draws on, if it needs one."""
        budgets = trail.branch.budgets
        if trail.repetitive_in_a_row:
            if _is_variant(address, trail.address):
                return budgets.setdefault(path_of(address), Budget(VARIANT_BUDGET))
            if trail.copy_of is not None and ("?" in address or self._repeats[trail.copy_of] >= _HONEST_COPIES):
                return self._copy_budgets.setdefault(trail.copy_of, Budget(VARIANT_BUDGET))
            if trail.repetitive_in_a_row > 1:
                return budgets.setdefault(_BEHIND_REPETITIVE, Budget(BRANCH_BUDGET))
        if trail.depth - trail.branch.productive_depth >= FAR_CLICKS:
            return budgets.setdefault(_FAR, Budget(FAR_BUDGET))
        return None


def set_aside(url_id: int, address: str, lead: Lead) -> str | None:
    """Why the URL has to wait for a productive page; None when it is fetched now."""
    trail, budget = lead.trail, lead.budget
    if trail and trail.depth - trail.branch.productive_depth >= MAX_UNPRODUCTIVE_CLICKS:
        trail.branch.too_far.setdefault(url_id, lead)
        return f"nothing new in {MAX_UNPRODUCTIVE_CLICKS} clicks"
    if budget is None:
        return None
    if budget.spent < budget.size:
        budget.spent += 1
        return None
    family = _family(address)
    if family not in budget.waiting and len(budget.waiting) < _SAMPLES:
        budget.waiting[family] = OrderedDict()
        return None
    budget.waiting.setdefault(family if family in budget.waiting else "", OrderedDict()).setdefault(url_id, lead)
    return f"nothing new in {budget.size:,} URLs like it"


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


class Listable:
    def __init__(self, start_ids: Sequence[int]) -> None:
        self._start = start_ids[0]
        self._start_content: int | None = None
        self._named_canonical: set[int] = set()
        # A page that names one of these may stay: they cannot be listed, or are the start page.
        self._doubtful = set(start_ids)

    def note(self, url_id: int, page: Page[int], own: Refusal | None) -> None:
        if url_id == self._start:
            self._start_content = page.fingerprint
        if page.reason is Reason.REDIRECT:
            is_doubtful = page.target in self._doubtful
        else:
            is_doubtful = own is not None or (page.fingerprint is not None and page.fingerprint == self._start_content)
        if is_doubtful:
            self._doubtful.add(url_id)

    def stands_alone(self, url_id: int, address: str, page: Page[int], target_address: str | None) -> bool:
        """True unless its canonical is likely to be believed."""
        if page.target is None or page.target == url_id:
            return True
        if path_of(target_address or "") == path_of(address):
            return False
        is_first_to_name_it = page.target not in self._named_canonical
        self._named_canonical.add(page.target)
        return is_first_to_name_it or page.target in self._doubtful
