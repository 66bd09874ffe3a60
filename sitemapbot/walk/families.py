"""Learns which families of URLs are pages, and fetches only samples of the others.

A family is held back but for its samples, until one of them proves to be a page. The links of the other samples wait
until everything else has been walked, so whatever they then lead to is something that only they lead to.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from math import isqrt
from typing import Protocol

from sitemapbot.page.digests import unpack
from sitemapbot.page.facts import Page
from sitemapbot.reasons import FAILURES, Reason
from sitemapbot.rules.listing import Ruling
from sitemapbot.rules.traps import MAX_UNPRODUCTIVE_CLICKS
from sitemapbot.rules.views import Comparison, are_pages
from sitemapbot.site.families import folders_above, parameters_of, without
from sitemapbot.site.urls import path_of
from sitemapbot.store.families import Kind, Learnt
from sitemapbot.walk.family import (
    CATALOGUE_LINKS,
    FIRST_SAMPLES,
    VALUES_SAMPLED,
    Family,
    FamilyIndex,
    Held,
    Sample,
    Seen,
    is_numeric,
)
from sitemapbot.walk.lead import Lead

_MOST_PARAMETERS_TRIED = 3
_BLOCKS_OF_ANY_PAGE, _BLOCKS_OF_MEMBERS = 100_000, 300_000
_SAYS_NOTHING = FAILURES | {Reason.NOT_FOUND, Reason.SOFT_404, Reason.STATUS, Reason.TOO_LARGE, Reason.NOT_FETCHED}
_SAMPLES_KEPT = 5


class Walker(Protocol):
    def take_up(self, url_id: int, lead: Lead) -> bool: ...

    def follow_links(self, page: Page[int], lead: Lead) -> None: ...

    def follow_base(self, address: str, lead: Lead) -> int: ...

    def id_of(self, address: str) -> int | None: ...

    def is_linked(self, url_id: int) -> bool: ...

    def has_failed(self, url_id: int) -> bool: ...

    def addresses_of(self, ids: Collection[int]) -> Iterator[str]: ...


class Families:
    def __init__(self, walker: Walker, is_kept: Callable[[str], object], before: Mapping[str, Kind], run: int) -> None:
        """`before` is what the last published run learnt."""
        self._walker = walker
        self._is_kept = is_kept
        self._before = before
        self._run = run
        self._index = FamilyIndex(is_kept)
        self._shapes = self._index.shapes
        self._holders: dict[int, Family] = {}
        self._unsettled: dict[Family, None] = {}
        self._blocks: set[int] = set()
        self._views: dict[int, Ruling] = {}
        self._duplicates: dict[int, Ruling] = {}

    # Before a request.

    def sift(
        self, links: Sequence[tuple[str, int]], lead: Lead, translations: Collection[int]
    ) -> Iterator[tuple[str, int, Lead | None]]:
        """Each link of a page with its own lead, or with None if it is held back."""
        members = [None if url_id in translations else self._index.member(address) for address, url_id in links]
        offered = Counter(member.family for member in members if member)
        for (address, url_id), member in zip(links, members, strict=True):
            family = member and self._index.family_for(member, lead)
            if member is None or family is None:
                self.recall(url_id)
                yield address, url_id, lead
                continue
            own = replace(lead, member_of=family)
            is_from_a_view = lead.behind is not None and not lead.behind.is_open
            family.members += url_id not in family.held
            in_bulk = offered[member.family] > CATALOGUE_LINKS and not is_from_a_view
            if family.is_open or family.wants(member, address, lead, in_bulk=in_bulk):
                self.recall(url_id)
                family.expect(member)
                yield address, url_id, own
            else:
                self._hold(family, url_id, Held(address, own, is_from_a_view))
                yield address, url_id, None

    def recall(self, url_id: int) -> Lead | None:
        """For a URL that is queued after all. Returns its lead, if it was held back."""
        family = self._holders.pop(url_id, None)
        held = family.held.pop(url_id, None) if family else None
        return held.lead if held else None

    def not_coming(self, lead: Lead) -> None:
        if lead.member_of:
            lead.member_of.on_the_way -= 1

    def _hold(self, family: Family, url_id: int, held: Held) -> None:
        earlier = family.held.get(url_id)
        if earlier and (held.is_from_a_view or not earlier.is_from_a_view):
            return
        self.recall(url_id)
        family.held[url_id], self._holders[url_id] = held, family
        self._unsettled[family] = None
        if not held.is_from_a_view:
            family.unsampled.append(url_id)
        if family.is_closed:
            self._follow_base(family, held)

    def _follow_base(self, family: Family, held: Held) -> None:
        """A view stands for its base, which nothing else may link to."""
        if held.base is None and family.spare_names and family.comparisons and not held.is_from_a_view:
            base = without(held.address, family.spare_names)
            held.base = self._walker.follow_base(base, replace(held.lead, member_of=None))

    # After the answer.

    def bases_of(self, address: str, page: Page[int], lead: Lead) -> list[tuple[str, bool]]:
        """What a member is compared with, the likeliest first, and whether each is worth a request."""
        family, member = lead.member_of, self._shapes.member(address) if lead.member_of else None
        if family is None or member is None or page.status != 200:
            return []
        may_ask = page.reason is None and not family.is_open
        if "?" not in address:
            return [(folder, False) for folder in folders_above(address)]
        spare = [name for name in parameters_of(address) if not self._is_kept(name)]
        bases = [without(address, spare), *(without(address, [name]) for name in spare[:_MOST_PARAMETERS_TRIED])]
        if lead.came_from and lead.came_from.address in bases:
            bases.insert(0, lead.came_from.address)
        return [(base, may_ask) for base in dict.fromkeys(bases)]

    def visit(self, seen: Seen, reason: Reason | None, lead: Lead, onward: Lead, bases: Sequence[Seen]) -> bool:
        """True for a sample, whose links are followed from here. `reason` is why it cannot be listed."""
        family = lead.member_of
        if family is None:
            self._remember(seen.page, _BLOCKS_OF_ANY_PAGE)
            return False
        family.on_the_way -= 1
        if reason in _SAYS_NOTHING or self._is_an_alias(family, seen, reason, lead, bases):
            self._sample_another(family)
            return False
        sample = self._compared(seen, reason, replace(onward, behind=family), bases)
        sample.parent = lead.parent
        if family.is_open:
            if not (family.is_proven or reason):
                family.is_proven = not sample.comparison or are_pages([sample.comparison], self._blocks, is_final=True)
            self._judge_in_open_family(family, sample, reason)
            if family.is_proven:
                return False
            self._follow_links_of(sample)  # a page behind it proves the family for the next run
            return True
        family.samples.append(sample)
        self._unsettled[family] = None
        if reason and sample.base is None and lead.came_from:
            self._index.note_added(family, seen.address, lead.came_from.address)
        if self._is_a_page(family, sample, reason, lead) or are_pages(family.comparisons, self._blocks, is_final=False):
            self.prove(family)
            if lead.behind and reason is None:
                self.prove(lead.behind)
        elif len(family.samples) == FIRST_SAMPLES:
            self._close(family)
        return True

    @staticmethod
    def _is_an_alias(family: Family, seen: Seen, reason: Reason | None, lead: Lead, bases: Sequence[Seen]) -> bool:
        """One that stands for a page of its own says nothing of the next."""
        target = seen.page.target
        if reason not in (Reason.REDIRECT, Reason.CANONICAL) or target is None or target == lead.parent:
            return False
        is_new = target not in family.targets and all(base.id != target for base in bases)
        if not family.is_open:
            family.targets.add(target)
        return is_new

    def _compared(self, seen: Seen, reason: Reason | None, onward: Lead, bases: Sequence[Seen]) -> Sample:
        blocks = set(unpack(seen.page.blocks)) if bases else set()

        def likeness(base: Seen) -> tuple[bool, bool, int]:
            shared = len(blocks.intersection(unpack(base.page.blocks)))
            return base.page.substance == seen.page.substance, self._walker.is_linked(base.id), shared

        base = max(bases, key=likeness, default=None)
        if base is None:
            return Sample(seen, onward)
        own, theirs = set(seen.page.links), set(base.page.links)
        added, dropped = (self._others(ids, seen.address, base.address) for ids in (own - theirs, theirs - own))
        return Sample(
            seen, onward, base, Comparison(seen.address, seen.page, base.page, added - dropped, dropped - added)
        )

    def _others(self, links: Collection[int], address: str, base: str) -> set[str]:
        """The links that are not to the base or its views, less the parameters that the address would pass on."""
        kept = parameters_of(base)
        spare = parameters_of(address).keys() - kept
        return {
            without(link, spare)
            for link in self._walker.addresses_of(links)
            if path_of(link) not in (path_of(base), path_of(address)) or not kept.items() <= parameters_of(link).items()
        }

    def _is_a_page(self, family: Family, sample: Sample, reason: Reason | None, lead: Lead) -> bool:
        """By this sample alone."""
        seen, base, comparison = sample.seen, sample.base, sample.comparison
        if reason:
            sample.comparison = None
        if base is None or comparison is None:
            return reason is None
        if seen.id in seen.page.alternates or seen.id in base.page.alternates:
            return True
        member, base_member = self._shapes.member(seen.address), self._shapes.member(base.address)
        assert member is not None
        spare = member.parameters.keys() - (base_member.parameters if base_member else {})
        if (
            comparison.goes_on_from_the_base
            and is_numeric(member, spare)
            and not (lead.behind and lead.behind.comparisons and not lead.behind.is_open)
        ):
            return True  # pagination
        family.spare_names |= spare
        family.narrows |= bool(comparison.dropped)
        self._index.note_spare(family, member, spare)
        is_restyled = comparison.holds_the_base and not comparison.adds_rows
        is_plainly_a_view = comparison.is_the_same or is_restyled or comparison.is_a_form_about_the_base
        return reason is None and not member.parameters and not is_plainly_a_view

    def _judge_in_open_family(self, family: Family, sample: Sample, reason: Reason | None) -> None:
        comparison, base = sample.comparison, sample.base
        if reason is None and base and comparison and "?" in sample.seen.address and self._walker.is_linked(base.id):
            is_view = comparison.holds_the_base and not comparison.added and comparison.has_the_title_of_the_base
            is_view = is_view and not comparison.has_new_words(self._blocks)
            if is_view or (comparison.is_part_of_the_base and comparison.dropped and not comparison.added):
                self._rule_view(family, sample)
                return
        self._remember(sample.seen.page, _BLOCKS_OF_MEMBERS)

    def _rule_view(self, family: Family, sample: Sample) -> None:
        assert sample.base is not None
        is_a_duplicate = sample.seen.page.fingerprint == sample.base.page.fingerprint
        rulings = self._duplicates if is_a_duplicate else self._views
        rulings[sample.seen.id] = Ruling(Reason.VIEW, sample.base.id, family.name)

    def _remember(self, page: Page[int], most: int) -> None:
        if len(self._blocks) < most:
            self._blocks.update(unpack(page.blocks))

    def _sample_another(self, family: Family) -> None:
        while family.unsampled and len(family.samples) + family.on_the_way < FIRST_SAMPLES:
            self._release(family, family.unsampled.pop(0))

    def _release(self, family: Family, url_id: int) -> None:
        if url_id in family.held and (lead := self.recall(url_id)):
            family.on_the_way += self._walker.take_up(url_id, lead)

    def _close(self, family: Family) -> None:
        self._release_catalogues(family)
        for sample in family.samples:
            if sample.comparison and sample.comparison.is_the_same:
                self._follow_base_of(sample)
        if all(comparison.is_the_same for comparison in family.comparisons):
            for held in list(family.held.values()):
                self._follow_base(family, held)

    def _release_catalogues(self, family: Family) -> None:
        """Those that one page offers in bulk: a catalogue may merely begin with members that cannot be listed."""
        if family.may_be_a_catalogue:
            offered = Counter(family.held[url_id].lead.parent for url_id in family.unsampled if url_id in family.held)
            for url_id, held in list(family.held.items()):
                if not held.is_from_a_view and offered[held.lead.parent] + VALUES_SAMPLED > CATALOGUE_LINKS:
                    self._release(family, url_id)

    def _follow_base_of(self, sample: Sample) -> None:
        if sample.base and sample.onward:
            depth = sample.onward.depth - 1
            self._walker.follow_base(
                sample.base.address, replace(sample.onward, depth=depth, behind=None, came_from=None)
            )

    def prove(self, family: Family) -> None:
        if not family.is_proven:
            family.is_proven = True
            self._open(family)

    def _open(self, family: Family) -> None:
        if family.is_open:
            return
        family.is_open = True
        self._unsettled.pop(family, None)
        if family.is_one_name:
            self._index.forget(family)
        for url_id in list(family.held):
            self._release(family, url_id)
        family.unsampled = []
        for sample in family.samples:
            self._views.pop(sample.seen.id, None)
            self._judge_in_open_family(family, sample, sample.seen.page.reason)
            self._follow_links_of(sample)
        del family.samples[_SAMPLES_KEPT:]

    def _follow_links_of(self, sample: Sample) -> None:
        if onward := sample.onward:
            sample.onward = None
            self._walker.follow_links(sample.seen.page, onward)

    # When nothing else is left to walk.

    def settle(self) -> bool:
        """Takes one step, which may queue URLs. False when there is none left."""
        if not self._unsettled:
            return False
        # A cursor before a sorting that leads to the same pages: the first gets the credit.
        family = next((each for each in self._unsettled if each.has_digits), next(iter(self._unsettled)))
        if self._are_pages(family):
            self.prove(family)
        elif waiting := [sample for sample in family.samples if sample.onward]:
            for sample in waiting:
                if sample.comparison:
                    self._follow_base_of(sample)
                self._follow_sample(family, sample)
        elif self._thin_out(family):
            pass
        elif self._held_pages(family):
            self._open(family)  # last of all, so that a site which has not changed is walked as before
        else:
            del self._unsettled[family]
        return True

    def _are_pages(self, family: Family) -> bool:
        comparisons = family.comparisons
        is_a_name = family.is_one_name and not all(comparison.is_the_same for comparison in comparisons)
        return is_a_name or are_pages(comparisons, self._blocks, is_final=True) or self._holds_records(family)

    def _held_pages(self, family: Family) -> bool:
        """In the last run. Tonight's samples may be an outage, or miss its few pages."""
        return self._before.get(family.name) is Kind.PAGES

    def _holds_records(self, family: Family) -> bool:
        """Its members are not what their bases show, and it has not shown that they filter a list."""
        doubtful = [
            sample
            for sample in family.samples
            if sample.comparison and not (sample.comparison.is_the_same or sample.comparison.is_a_form_about_the_base)
        ]
        if any(sample.base and not self._walker.is_linked(sample.base.id) for sample in doubtful):
            return True
        lists = [self._others(s.seen.page.links, s.seen.address, s.base.address) for s in doubtful if s.base]
        is_numbered = all(value.isdecimal() for name in family.spare_names for value in family.values[name])
        has_many = any(len(family.values[name]) == VALUES_SAMPLED for name in family.spare_names)
        are_details = not any(sample.comparison and sample.comparison.holds_the_base for sample in doubtful)
        return is_numbered and has_many and are_details and len(lists) > 1 and all(each == lists[0] for each in lists)

    def _follow_sample(self, family: Family, sample: Sample) -> None:
        """A sample that goes on with a list is followed to the next of its family, as a cursor must be."""
        clicks = sample.onward.came_from.unproductive_clicks if sample.onward and sample.onward.came_from else 0
        address, links = sample.seen.address, sample.seen.page.links
        added = sample.comparison.added if sample.comparison else self._others(links, address, path_of(address))
        goes_on = not added <= family.listed and (sample.comparison is not None or sample.seen.page.status == 200)
        family.listed |= added
        if goes_on and not clicks and self._has_one_next_page(family, sample):
            if sample.parent in family.steps:  # a third step, where an order has only two directions
                self.prove(family)
            family.steps.add(sample.seen.id)
        before = len(family.held)
        self._follow_links_of(sample)
        new = [url_id for url_id, held in list(family.held.items())[before:] if self._is_of(family, held.address)]
        if goes_on and len(new) == 1 and clicks < MAX_UNPRODUCTIVE_CLICKS:
            self._release(family, new[0])

    def _has_one_next_page(self, family: Family, sample: Sample) -> bool:
        if not (sample.comparison and sample.comparison.goes_on_from_the_base):
            return False
        new = self._walker.addresses_of([link for link in sample.seen.page.links if not self._walker.is_linked(link)])
        return sum(self._is_of(family, address) for address in new) == 1

    def _is_of(self, family: Family, address: str) -> bool:
        member = self._shapes.member(address)
        return member is not None and member.family == family.name

    def _thin_out(self, family: Family) -> bool:
        """Sends for some more of those that real pages link to, and for each whose base is not there."""
        waiting = [url_id for url_id in family.unsampled if url_id in family.held]
        family.unsampled = []
        if waiting:
            if family.name in self._before and not self._held_pages(family):  # one will do, and another each run
                chosen = [waiting[self._run % len(waiting)]]
            else:
                chosen = waiting[:: -isqrt(len(waiting))]
            for url_id in chosen:
                self._release(family, url_id)
            return True
        baseless = [held for held in family.held.values() if held.base is None and not held.is_from_a_view]
        if baseless and family.spare_names and family.comparisons:
            for held in baseless:
                self._follow_base(family, held)
            return True
        orphans = [url_id for url_id, held in family.held.items() if held.base and self._walker.has_failed(held.base)]
        for url_id in orphans:
            self._release(family, url_id)
        return bool(orphans)

    def give_up(self) -> None:
        """For a crawl that is cut short: what was not shown to be a view is not called one."""
        for family in list(self._unsettled):
            for sample in list(family.samples):
                self._follow_links_of(sample)
        for family in list(self._unsettled):
            is_unknown = not (family.is_closed or family.comparisons)
            if is_unknown or self._held_pages(family) or self._are_pages(family):
                self._open(family)
        self._unsettled.clear()

    # The result.

    def views(self) -> dict[int, Ruling]:
        for family in self._index:
            for sample in family.samples if not family.is_open else ():
                if sample.comparison:
                    self._rule_view(family, sample)
        held = {
            url_id: Ruling(Reason.VIEW, self._base_id(family, member), family.name)
            for family in self._index
            for url_id, member in family.held.items()
        }
        views = self._views | held
        # A duplicate of a view would be listed in its place.
        return views | {url_id: ruling for url_id, ruling in self._duplicates.items() if ruling.related in views}

    def _base_id(self, family: Family, held: Held) -> int:
        """Of a combination, the bare path. With no base, the page that offers it."""
        bases = [path_of(held.address)] if "?" in held.address else folders_above(held.address)
        known = (self._walker.id_of(base) for base in bases if family.comparisons or family.spare_names)
        return held.base or next(filter(None, known), None) or held.lead.parent or 0

    def learnt(self) -> Iterator[Learnt]:
        for family in self._index:
            if family.is_proven or (family.samples and not family.is_open and (family.held or family.comparisons)):
                samples = [sample.seen.address for sample in family.samples[:_SAMPLES_KEPT]]
                yield Learnt(family.name, family.kind, family.members, len(family.held), samples)
