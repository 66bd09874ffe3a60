"""Ends endless chains and trees of URLs by what they yield. An archive ends, and a trap does not.

The links of a page with new words or images are always followed. Those of any other page draw on a budget, which a
page with new words fills again. Pages are shown to `Traps` in the walk's order, never in the order of arrival.
"""

from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from sitemapbot.judge.difference import Shown
from sitemapbot.judge.id_set import IdSet
from sitemapbot.page.content import FIELD, IMAGE, LINK, PROSE, Block
from sitemapbot.page.facts import Page
from sitemapbot.urls.spelling import path_of
from sitemapbot.urls.variants import parameters_of, without_numbers

# How far the crawl goes on behind pages with nothing new, and behind pages with only new numbers.
CLICKS, CLICKS_IN_AN_ARCHIVE = 50, 5000
URLS, URLS_IN_AN_ARCHIVE = 1000, 20_000
URLS_IN_A_CATALOGUE = 1_000_000  # its lists lead to another family, where a trap leads to more of itself

_Discovery = TypeVar("_Discovery")


@dataclass(slots=True)
class Budget(Generic[_Discovery]):
    """All the chains of one family share it."""

    spent: int = 0
    waiting: OrderedDict[int, _Discovery] = field(default_factory=OrderedDict)


@dataclass(frozen=True, slots=True)
class Yield:
    """What a page has yielded, which its links inherit."""

    address: str
    depth: int
    text: int
    """Stands for all its blocks but the links."""
    budget: int
    """The size of the one that its links draw on; 0 if it has new words."""
    words_at: int
    figures_at: int
    """The depths of the last pages on the way to it that had new words, and new figures."""


def text_of(blocks: Iterable[Block]) -> int:
    return hash(tuple([block.checksum for block in blocks if block.kind != LINK]))


class Traps(Generic[_Discovery]):
    def __init__(self, shown: Shown, take_up: Callable[[int, _Discovery], bool]) -> None:
        """`take_up` queues a URL that was set aside, and says whether it was still waiting."""
        self._shown = shown
        self._take_up = take_up
        self._uncredited = IdSet()
        self._budgets: dict[str, dict[int, Budget[_Discovery]]] = {}
        self._refilled_at: dict[str, int] = {}

    def visit(
        self, url_id: int, address: str, page: Page[int], blocks: Sequence[Block], depth: int, came_from: Yield | None
    ) -> Yield:
        """`blocks` are empty for a page that cannot be listed."""
        new = [block for block in self._shown.new_among(blocks) if block.kind not in (LINK, FIELD)]
        text = text_of(blocks)
        names_another = page.target not in (None, url_id)
        if names_another:  # which is believed unless it has much of its own
            new = [block for block in new if block.size >= PROSE]
        if came_from is None or any(block.kind == IMAGE or block.shape not in self._shown for block in new):
            self._uncredited.add(url_id)
            if came_from and came_from.budget:
                self._refill(address, depth)
                self._refill(came_from.address, came_from.depth)
            return Yield(address, depth, text, 0, depth, depth)
        has_figures = bool(blocks) and (page.shape or 0) not in self._shown
        budget = URLS_IN_AN_ARCHIVE if new or (has_figures and not names_another) else URLS
        # Pagination may begin with posts that were found another way. Each of them counts once more.
        if self._uncredited.remove_any(page.links):
            self._refill(address, depth)
            return Yield(address, depth, text, budget, depth, depth)
        return Yield(address, depth, text, budget, came_from.words_at, depth if has_figures else came_from.figures_at)

    def _refill(self, address: str, depth: int) -> None:
        if not self._budgets or (family := _family(address)) not in self._budgets:
            return
        self._refilled_at[family] = max(depth, self._refilled_at.get(family, 0))
        for size, budget in self._budgets[family].items():
            budget.spent = 0
            while budget.waiting and budget.spent < size:
                budget.spent += self._take_up(*budget.waiting.popitem(last=False))

    def set_aside(self, url_id: int, address: str, discovery: _Discovery, came_from: Yield) -> str | None:
        """Why the URL has to wait; None when it is fetched now."""
        if not came_from.budget:
            return None
        family, before = _family(address), _family(came_from.address)
        size = URLS_IN_A_CATALOGUE if came_from.budget == URLS_IN_AN_ARCHIVE and family != before else came_from.budget
        budget = self._budgets.setdefault(family, {}).setdefault(size, Budget())
        refilled = max(self._refilled_at.get(family, 0), self._refilled_at.get(before, 0))
        if came_from.depth - max(came_from.figures_at, refilled) >= CLICKS:
            why = f"nothing new in {CLICKS} clicks"
        elif came_from.depth - max(came_from.words_at, refilled) >= CLICKS_IN_AN_ARCHIVE:
            why = f"no new words in {CLICKS_IN_AN_ARCHIVE:,} clicks"
        elif budget.spent >= size:
            why = f"no new words in {size:,} URLs like it"
        else:
            budget.spent += 1
            return None
        budget.waiting.setdefault(url_id, discovery)
        return why


def _family(address: str) -> str:
    """Its first two segments less their numbers, and its parameters' names."""
    return "&".join([without_numbers("/".join(path_of(address).split("/")[:3])), *sorted(parameters_of(address))])


def is_beneath_itself(address: str, blocks: Sequence[Block], came_from: Yield) -> bool:
    """As when a server answers any path under a page with that page, and a relative link leads there."""
    rest = address.removeprefix(came_from.address.rstrip("/") + "/")
    is_beneath = rest != address and came_from.address != "/" and bool(rest.strip("/")) and "?" not in rest
    return is_beneath and not any(map(str.isdigit, rest)) and bool(blocks) and text_of(blocks) == came_from.text


def repeating_prefix(address: str, times: int = 3) -> str | None:
    """The path up to the end of a run of segments that comes so many times in a row."""
    segments = path_of(address).split("/")[1:]
    if len(set(segments)) + 2 > len(segments):
        return None
    for length in range(1, len(segments) // times + 1):
        matching = 0
        for end in range(length, len(segments)):
            matching = matching + 1 if segments[end] == segments[end - length] else 0
            # /2011/11/11/ and /v/1/1/1/ are dates and versions, not growth.
            if matching >= (times - 1 if length > 1 or not segments[end].isdigit() else 2 * times) * length:
                return "/" + "/".join(segments[: end + 1])
    return None


def keeps_growing(address: str, links: Callable[[], Iterable[str]]) -> bool:
    """A town may share its name with its province and its region, but then the name does not come a fourth time."""
    return repeating_prefix(address) is not None and any(repeating_prefix(link, 4) for link in links())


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
