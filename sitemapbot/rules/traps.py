"""Ends endless families of URLs by what they yield.

A page is *productive* when it can be listed and has words (digits aside) or images not seen before. Its links are
always followed. The links of any other page draw on their family's budget, which a productive page refills. What
was set aside is then taken up again.

Pages are shown to `Traps` in the walk's order, never in the order of arrival.
"""

from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason
from sitemapbot.rules.compact import DigestSet, IdSet
from sitemapbot.site.families import parameters_of, without_numbers
from sitemapbot.site.scope import Refusal
from sitemapbot.site.urls import path_of

MAX_UNPRODUCTIVE_CLICKS = 50
# The budgets, by what the linking page is.
AFTER_A_COPY = 100
AFTER_AN_UNLISTABLE_PAGE = 1000
AFTER_NEW_NUMBERS = 20_000  # a real catalogue may differ only in digits, and is wide but not deep
ALONG_A_CHAIN = 100

_Lead = TypeVar("_Lead")


@dataclass(slots=True)
class Budget(Generic[_Lead]):
    """All the chains of one family share it."""

    size: int
    spent: int = 0
    waiting: OrderedDict[int, _Lead] = field(default_factory=OrderedDict)


@dataclass(frozen=True, slots=True)
class Yield:
    """What a page has yielded, which its links inherit."""

    address: str
    depth: int
    budget: int
    """The size of the one that its links draw on; 0 if it is productive."""
    productive_at: int
    """The depth of the last productive page on the way to it."""

    @property
    def unproductive_clicks(self) -> int:
        return self.depth - self.productive_at


class Traps(Generic[_Lead]):
    def __init__(self, take_up: Callable[[int, _Lead], bool]) -> None:
        """`take_up` queues a URL that was set aside, and says whether it was still waiting."""
        self._take_up = take_up
        self._wordings, self._substances = DigestSet(), DigestSet()
        self._uncredited = IdSet()
        self._budgets: dict[str, dict[int, Budget[_Lead]]] = {}
        self._refilled_at: dict[str, int] = {}

    def visit(
        self, url_id: int, address: str, page: Page[int], depth: int, came_from: Yield | None, *, listable: bool
    ) -> Yield:
        is_copy = page.substance is not None and not self._substances.add(page.substance)
        if came_from is None or (listable and page.wording is not None and self._wordings.add(page.wording)):
            self._wordings.add(page.wording or 0)
            self._uncredited.add(url_id)
            if came_from and came_from.budget:
                self._refill(address, depth)
                self._refill(came_from.address, came_from.depth)
            return Yield(address, depth, 0, depth)
        budget = AFTER_A_COPY if is_copy else AFTER_NEW_NUMBERS if listable else AFTER_AN_UNLISTABLE_PAGE
        # Pagination may begin with posts that were found another way. Each of them counts once more.
        if self._uncredited.remove_any(page.links):
            self._refill(address, depth)
            return Yield(address, depth, budget, depth)
        if budget == AFTER_NEW_NUMBERS and came_from.budget == AFTER_AN_UNLISTABLE_PAGE:
            self._refill(address, 0, only=came_from.budget)
        return Yield(address, depth, budget, came_from.productive_at)

    def _refill(self, address: str, depth: int, only: int | None = None) -> None:
        if not self._budgets or (family := _family(address)) not in self._budgets:
            return
        self._refilled_at[family] = max(depth, self._refilled_at.get(family, 0))
        for budget in self._budgets[family].values():
            if only in (None, budget.size):
                budget.spent = 0
                while budget.waiting and budget.spent < budget.size:
                    budget.spent += self._take_up(*budget.waiting.popitem(last=False))

    def set_aside(self, url_id: int, address: str, lead: _Lead, came_from: Yield, *, is_alone: bool) -> str | None:
        """Why the URL has to wait; None when it is fetched now. `is_alone` if its page has no other new link."""
        if not came_from.budget:
            return None
        is_a_step = is_alone and without_numbers(address) == without_numbers(came_from.address)
        size = ALONG_A_CHAIN if is_a_step else came_from.budget
        budget = self._budgets.setdefault(_family(address), {}).setdefault(size, Budget(size))
        is_too_far = self._is_too_far(address, came_from)
        if not is_too_far and budget.spent < size:
            budget.spent += 1
            return None
        budget.waiting.setdefault(url_id, lead)
        return (
            f"nothing new in {MAX_UNPRODUCTIVE_CLICKS} clicks"
            if is_too_far
            else f"nothing new in {size:,} URLs like it"
        )

    def _is_too_far(self, address: str, came_from: Yield) -> bool:
        depths = (self._refilled_at.get(_family(each), 0) for each in (address, came_from.address))
        limit = came_from.depth - MAX_UNPRODUCTIVE_CLICKS
        return came_from.productive_at <= limit and max(depths) <= limit


def _family(address: str) -> str:
    """Its first two segments less their numbers, and its parameters' names."""
    return "&".join([without_numbers("/".join(path_of(address).split("/")[:3])), *sorted(parameters_of(address))])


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
        family = without_numbers(path) + mark
        families.setdefault(family, Counter())[next(iter(parameters_of(address)), "")] += 1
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
