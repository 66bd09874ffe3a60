"""One family of URLs with its samples, and which family a URL belongs to."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason
from sitemapbot.rules.views import Comparison
from sitemapbot.site.families import Member, Shapes, parameters_of, without
from sitemapbot.store.families import Kind
from sitemapbot.walk.lead import Lead

FIRST_SAMPLES = 3
VALUES_SAMPLED = 6
CATALOGUE_LINKS = 8
_MOST_FAMILIES = 20_000


@dataclass(frozen=True, slots=True)
class Seen:
    """A URL with this run's answer."""

    id: int
    address: str
    page: Page[int]


@dataclass
class Sample:
    seen: Seen
    onward: Lead | None
    """For its links, until they are followed."""
    base: Seen | None = None
    comparison: Comparison | None = None
    """None if it cannot be listed anyway."""
    parent: int | None = None


@dataclass
class Held:
    address: str
    lead: Lead
    is_from_a_view: bool
    base: int | None = None


@dataclass(eq=False)
class Family:
    name: str
    is_open: bool = False
    """All its members are fetched."""
    is_proven: bool = False
    """This run has seen a page of it, or behind it."""
    members: int = 0
    on_the_way: int = 0
    values: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    samples: list[Sample] = field(default_factory=list)
    held: dict[int, Held] = field(default_factory=dict)
    unsampled: list[int] = field(default_factory=list)
    spare_names: set[str] = field(default_factory=set)
    """The parameters that its samples have beyond their bases."""
    listed: set[str] = field(default_factory=set)
    """The pages that its samples list beyond their bases."""
    steps: set[int] = field(default_factory=set)
    """The samples that go on with a list, and lead to one new member."""
    targets: set[int] = field(default_factory=set)
    has_a_base: bool = False
    narrows: bool = False
    """A sample lacks some of its base's links."""

    @property
    def is_closed(self) -> bool:
        return not self.is_open and len(self.samples) >= FIRST_SAMPLES

    @property
    def is_one_name(self) -> bool:
        """A last segment that only one page has is most often the name of that page."""
        return self.members == 1 and "?" not in self.name

    @property
    def is_shown_a_view(self) -> bool:
        return self.is_closed and bool(self.comparisons)

    @property
    def comparisons(self) -> list[Comparison]:
        return [sample.comparison for sample in self.samples if sample.comparison]

    @property
    def kind(self) -> Kind:
        if self.is_proven:
            return Kind.PAGES
        if not self.comparisons:
            return Kind.UNLISTABLE
        return Kind.NOISE if all(comparison.is_the_same for comparison in self.comparisons) else Kind.VIEWS

    @property
    def has_digits(self) -> bool:
        return any(character.isdigit() for values in self.values.values() for value in values for character in value)

    @property
    def may_be_a_catalogue(self) -> bool:
        """Its samples cannot be listed, but they have no base, or each is about something else."""
        pages = [sample.seen.page for sample in self.samples]
        differ = all(page.reason is Reason.NOINDEX for page in pages) and len({page.title for page in pages}) > 1
        return not self.comparisons and (differ or not self.has_a_base)

    def wants(self, member: Member, address: str, lead: Lead, *, in_bulk: bool) -> bool:
        """As a sample."""
        if member.family != self.name:
            return False
        if len(self.samples) + self.on_the_way < FIRST_SAMPLES:
            return True
        for name, value in member.parameters.items():
            if value not in self.values[name] and len(self.values[name]) < VALUES_SAMPLED:
                return True
        if self.samples and in_bulk and not self.comparisons:
            return self.may_be_a_catalogue
        # An empty second page of one list says nothing of another list's.
        spare = member.parameters.keys() & self.spare_names
        is_from_its_base = lead.came_from is not None and without(address, spare) == lead.came_from.address
        return self.narrows and not lead.behind and is_numeric(member, spare) and is_from_its_base

    def expect(self, member: Member) -> None:
        self.on_the_way += 1
        for name, value in member.parameters.items():
            if len(self.values[name]) < VALUES_SAMPLED:
                self.values[name].add(value)


def is_numeric(member: Member, names: Collection[str]) -> bool:
    return bool(names) and all(member.parameters[name].isdecimal() for name in names)


class FamilyIndex:
    def __init__(self, is_kept: Callable[[str], object]) -> None:
        self.shapes = Shapes()
        self._is_kept = is_kept
        self._families: dict[str, Family] = {}
        self._by_spare_name: dict[str, Family] = {}
        self._first_with: dict[str, Family | None] = {}

    def __iter__(self) -> Iterator[Family]:
        return iter(self._families.values())

    def forget(self, family: Family) -> None:
        del self._families[family.name]

    def member(self, address: str) -> Member | None:
        member = self.shapes.member(address)
        return None if member and member.parameters and all(map(self._is_kept, member.parameters)) else member

    def family_for(self, member: Member, lead: Lead) -> Family | None:
        names = [member.with_only([name]) for name in member.parameters]
        known = filter(None, map(self._by_spare_name.get, names if len(names) > 1 else ()))
        view = next((each for each in known if not each.is_open and (lead.behind or each.is_shown_a_view)), None)
        if view is None:
            own = self._own_family(member)
            for name in names if own else ():
                self._first_with.setdefault(name, None)
            return own
        # A combination with a view's parameter is a view, unless it brings a name that only views have offered.
        for name in names:
            if name not in self._first_with:
                self._first_with[name] = self._own_family(member)
            if (first := self._first_with[name]) and (not first.is_open or first.name == member.family):
                return first
        return view

    def _own_family(self, member: Member) -> Family | None:
        if member.family not in self._families and len(self._families) < _MOST_FAMILIES:
            self._families[member.family] = Family(member.family)
        return self._families.get(member.family)

    def note_spare(self, family: Family, member: Member, names: Collection[str]) -> None:
        """These parameters are what a sample adds to its base."""
        self._by_spare_name |= {member.with_only([name]): family for name in names}
        family.has_a_base |= family.name in self._by_spare_name

    def note_added(self, family: Family, address: str, linking: str) -> None:
        """Where the base cannot be listed either, as with the filters of a search."""
        spare = parameters_of(address).keys() - parameters_of(linking)
        if without(address, spare) == linking and (member := self.shapes.member(address)):
            self.note_spare(family, member, spare)
