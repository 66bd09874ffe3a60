"""Whether a URL is a page, or only a view of its base: the same URL without a parameter or its last segment."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote_plus

from sitemapbot.page.digests import unpack
from sitemapbot.page.facts import Page
from sitemapbot.page.phrases import PROSE, unpack_phrases

_MOST = 0.75
_ROWS = 5
_RECORDS_OF_A_CATALOGUE = 6
_WORD = re.compile(r"[^\W_]+")


def terms_of(text: str) -> set[str]:
    """Its words and numbers."""
    return set(_WORD.findall(text.lower()))


def words_of(text: str) -> set[str]:
    """Less those that hold a digit."""
    return {term for term in terms_of(text) if not any(map(str.isdecimal, term))}


@dataclass
class Comparison:
    """A member of a family beside its base. Both could be listed."""

    address: str
    page: Page[int]
    base: Page[int]
    added: Set[str]
    """The links to other pages that only the member has."""
    dropped: Set[str]
    """Those that only the base has."""

    @cached_property
    def _blocks(self) -> frozenset[int]:
        return frozenset(unpack(self.page.blocks))

    @cached_property
    def _base_blocks(self) -> frozenset[int]:
        return frozenset(unpack(self.base.blocks))

    @cached_property
    def _phrases(self) -> dict[int, int]:
        return {block: size for block, size in unpack_phrases(self.page.phrases) if block not in self._base_blocks}

    @cached_property
    def _title_words(self) -> set[str]:
        if self._names_something_else:
            return terms_of(self.page.title) - terms_of(self.base.title)
        return words_of(self.page.title) - words_of(f"{self.base.title} {unquote_plus(self.address)}")

    @cached_property
    def _names_something_else(self) -> bool:
        """A view adds to its base's title. Only a filter changes it, by counting what is left."""
        own, theirs = terms_of(self.page.title), terms_of(self.base.title)
        return bool(own - theirs and theirs - own) and not self.dropped

    @cached_property
    def _swaps_rows(self) -> bool:
        """However much of a template the two share."""
        return self.adds_rows and len(self._base_blocks - self._blocks) >= _ROWS

    @property
    def _has_other_rows(self) -> bool:
        """Where rows are links, the links tell more."""
        return self._swaps_rows and not (self.added or self.dropped)

    @property
    def is_the_same(self) -> bool:
        return self.page.substance is not None and self.page.substance == self.base.substance and not self.added

    @property
    def holds_the_base(self) -> bool:
        """It has most of the base's content, in any order, and no more than a notice beside it."""
        shared = len(self._blocks & self._base_blocks)
        theirs = dict(unpack_phrases(self.base.phrases)).keys()
        has_most = shared >= _MOST * len(self._base_blocks) > 0 or (
            theirs and theirs <= self._blocks and not self.dropped
        )
        is_another = self._names_something_else or self._has_other_rows
        return bool(has_most) and sum(self._phrases.values()) < PROSE and not is_another

    @property
    def adds_rows(self) -> bool:
        return len(self._blocks - self._base_blocks) >= _ROWS

    @property
    def has_the_title_of_the_base(self) -> bool:
        return words_of(self.base.title) <= words_of(self.page.title)

    @property
    def is_part_of_the_base(self) -> bool:
        """It has little that the base lacks, and no word."""
        is_borrowed = len(self._blocks & self._base_blocks) >= _MOST * len(self._blocks) > 0
        return is_borrowed and not (self._phrases or self._title_words)

    @property
    def is_a_form_about_the_base(self) -> bool:
        is_borrowed = 2 * len(self._blocks & self._base_blocks) >= len(self._blocks)
        return self.page.form not in (None, self.base.form) and is_borrowed and sum(self._phrases.values()) < PROSE

    @property
    def goes_on_from_the_base(self) -> bool:
        """It lists other pages in place of the base's, as a second page does."""
        is_much = self._swaps_rows or 5 * len(self._blocks - self._base_blocks) >= len(self._blocks)
        return bool(self.added and self.dropped) and is_much

    @property
    def lists_other_pages(self) -> bool:
        """Under the base's title. What it says of them may be on pages that are yet to come."""
        return bool(self.added) and len(words_of(self.base.title) - words_of(self.page.title)) <= 1

    def has_much_of_its_own(self, seen: Set[int]) -> bool:
        """Prose or an image, or most of its content. `seen` holds the blocks of the site's pages."""
        unseen = [block for block in self._blocks - self._base_blocks if block not in seen]
        prose = sum(size for block, size in self._phrases.items() if block not in seen)
        is_an_empty_list = self.dropped and not self.added
        has_new_rows = self._has_other_rows and len(unseen) >= _ROWS
        is_mostly_new = 2 * len(unseen) > len(self._blocks) and not is_an_empty_list
        return prose >= PROSE or not self._blocks or has_new_rows or is_mostly_new

    def has_new_words(self, seen: Set[int]) -> bool:
        return not self._phrases.keys() <= seen

    def has_a_title_of_its_own(self, shared: Set[str | int]) -> bool:
        return not self._title_words <= shared

    def has_words_of_its_own(self, seen: Set[int], shared: Set[str | int]) -> bool:
        return self.has_a_title_of_its_own(shared) or any(
            block not in seen and block not in shared for block in self._phrases
        )

    @staticmethod
    def shared_by(samples: Sequence["Comparison"]) -> set[str | int]:
        """The words of titles, and the notices, that several show. They are no sample's own."""
        counts: Counter[str | int] = Counter()
        for sample in samples:
            counts.update([*sample._title_words, *sample._phrases])
        return {part for part, count in counts.items() if count > 1}


def are_pages(samples: Sequence[Comparison], seen: Set[int], *, is_final: bool) -> bool:
    """One with much of its own is enough. Of those with only a few words, it takes most, or six of one base."""
    doubtful = [sample for sample in samples if not (sample.is_the_same or sample.holds_the_base)]
    doubtful = [sample for sample in doubtful if not sample.is_a_form_about_the_base]
    if not is_final:
        doubtful = [sample for sample in doubtful if not sample.lists_other_pages]
    if any(sample.has_much_of_its_own(seen) for sample in doubtful):
        return True
    shared = Comparison.shared_by(samples)
    if sum(sample.has_a_title_of_its_own(shared) for sample in samples) >= _RECORDS_OF_A_CATALOGUE:
        return True
    records = Counter(sample.base.fingerprint for sample in samples if sample.has_words_of_its_own(seen, shared))
    if max(records.values(), default=0) >= _RECORDS_OF_A_CATALOGUE:
        return True
    worded = sum(sample.has_words_of_its_own(seen, shared) for sample in doubtful)
    return (is_final or worded > 1) and 2 * worded > len(samples)
