"""Which members of a family of URLs are fetched: all of them, until many in a row have brought nothing."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from zlib import crc32

from sitemapbot.crawl.discovery import Discovery
from sitemapbot.crawl.id_queue import IdQueue
from sitemapbot.options import Options
from sitemapbot.store.families import Kind, Learnt
from sitemapbot.urls.spelling import name_matcher
from sitemapbot.urls.variants import Shapes

PATIENCE, _PATIENCE_WHEN_SPENT = 50, 5
_FREE_REQUESTS, _PAGES_FOR_A_SAMPLE = 300, 10
_MOST_FAMILIES = 20_000
_EXAMPLES = 5


class State(Enum):
    TRYING = auto()
    """Only its first members are fetched."""
    OPEN = auto()
    CLOSED = auto()


class Event(Enum):
    A_PAGE = auto()
    NOTHING_FOR_LONG = auto()


_NEXT = {
    (State.TRYING, Event.A_PAGE): State.OPEN,
    (State.TRYING, Event.NOTHING_FOR_LONG): State.CLOSED,
    (State.OPEN, Event.A_PAGE): State.OPEN,
    (State.OPEN, Event.NOTHING_FOR_LONG): State.CLOSED,
    (State.CLOSED, Event.A_PAGE): State.OPEN,
    (State.CLOSED, Event.NOTHING_FOR_LONG): State.CLOSED,
}


@dataclass(eq=False, slots=True)
class Family:
    name: str
    state: State = State.TRYING
    fetched: int = 0
    nothing_in_a_row: int = 0
    held: int = 0
    once_held: IdQueue = field(default_factory=IdQueue)
    """In order. Some may have been recalled since."""
    spare: set[str] = field(default_factory=set)
    """The parameters without which its members are the same."""
    found: Counter[Kind] = field(default_factory=Counter)
    examples: list[str] = field(default_factory=list)

    def count(self, address: str, kind: Kind, *, is_gone: bool = False) -> None:
        self.found[kind] += 1
        self.examples += [address][: _EXAMPLES - len(self.examples)]
        if is_gone and self.state is State.OPEN:  # a row of withdrawn articles says nothing of the next
            return
        self.nothing_in_a_row = 0 if kind is Kind.PAGES else self.nothing_in_a_row + 1
        if kind is Kind.PAGES or self.nothing_in_a_row >= PATIENCE:
            self.state = _NEXT[self.state, Event.A_PAGE if kind is Kind.PAGES else Event.NOTHING_FOR_LONG]


class Families:
    def __init__(self, options: Options, keeps: Callable[[str], bool]) -> None:
        self.is_kept = name_matcher(options.keep_params)
        self._keeps = keeps if options.cut_traps else lambda _: True
        self.spare_requests = _FREE_REQUESTS
        """Each member that is fetched takes one, and each page of the site gives two back."""
        self._shapes = Shapes()
        self._families: dict[str, Family] = {}
        self.held = 0
        self._once_held = IdQueue()
        self._discoveries: list[Discovery | None] = []
        """By URL id, of those that are held back."""

    def of(self, address: str, *, is_a_combination: bool = False) -> Family | None:
        """None for a URL that is no variant. All that add a parameter to a view of one path are one family."""
        member = self._shapes.member(address)
        if member is None or self._keeps(address) or (member.parameters and all(map(self.is_kept, member.parameters))):
            return None
        name = member.with_only(["*"]) if is_a_combination else member.family
        if name not in self._families and len(self._families) < _MOST_FAMILIES:
            self._families[name] = Family(name)
        return self._families.get(name)

    def admits(self, family: Family) -> bool:
        """Once the spare requests are spent, a family must bring a page now and then."""
        if family.state is State.OPEN:
            return self.spare_requests > 0 or _PAGES_FOR_A_SAMPLE * family.found[Kind.PAGES] >= family.found.total()
        return family.state is State.TRYING and family.fetched < (
            PATIENCE if self.spare_requests > 0 else _PATIENCE_WHEN_SPENT
        )

    def forget(self, family: Family) -> None:
        self._families.pop(family.name, None)

    def hold(self, family: Family, url_id: int, discovery: Discovery) -> None:
        if not self.discovery(url_id):
            self._discoveries += [None] * (url_id + 1 - len(self._discoveries))
            self._discoveries[url_id] = discovery
            self.held += 1
            family.held += 1
            self._once_held.append(url_id)
            family.once_held.append(url_id)

    def discovery(self, url_id: int) -> Discovery | None:
        """If it is held back."""
        return self._discoveries[url_id] if url_id < len(self._discoveries) else None

    def recall(self, url_id: int) -> Discovery | None:
        """For a URL that is queued after all. Returns its discovery, if it was held back."""
        if (discovery := self.discovery(url_id)) and discovery.member_of:
            self._discoveries[url_id] = None
            self.held -= 1
            discovery.member_of.held -= 1
        return discovery

    def held_ids(self, family: Family | None = None) -> Iterator[int]:
        """Of one family or of all, in the order in which they were held back."""
        return filter(self.discovery, family.once_held if family else self._once_held)

    def share(self, held: Iterable[tuple[int, str]], pages: int, run: int) -> list[int]:
        """Some of those that are held back, and other ones each run. On a small site that is all of them."""
        count = max(self.spare_requests - 2 * pages, 1 + pages // _PAGES_FOR_A_SAMPLE)
        every = -(-self.held // count)
        return [url_id for url_id, address in held if crc32(address.encode()) % every == run % every]

    def learnt(self) -> Iterator[Learnt]:
        for family in self._families.values():
            kind = next((kind for kind in Kind if family.found[kind]), None)
            if kind and (family.held or (kind is not Kind.UNLISTABLE and family.fetched > 1)):
                yield Learnt(family.name, kind, family.fetched + family.held, family.held, family.examples)
