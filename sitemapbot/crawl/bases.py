"""Finds the base of each variant: of the URLs that it only adds to, the page that is most like it."""

from collections import Counter
from collections.abc import Sequence

from sitemapbot.crawl.families import Family
from sitemapbot.crawl.links import Links
from sitemapbot.crawl.needs import Asking, Steps
from sitemapbot.judge.difference import compare
from sitemapbot.judge.soft404 import MissingPage
from sitemapbot.page.content import blocks_of, size_of
from sitemapbot.page.facts import Page
from sitemapbot.store.pages import Stored
from sitemapbot.store.store import Store
from sitemapbot.urls.variants import folders_above, may_be_a_view, parameters_of, unpaged, without

_MOST_TRIED = 3
"""So many parameters are left out one by one, and each until that many bases have been other pages."""


class Bases:
    def __init__(self, store: Store, links: Links, asking: Asking, missing_page: MissingPage | None) -> None:
        self._store = store
        self._links = links
        self._asking = asking
        self._missing_page = missing_page
        self._misses: Counter[tuple[Family, tuple[str, ...]]] = Counter()
        self._with_pages: set[int | None] = set()

    def note_page(self, base: int | None) -> None:
        self._with_pages.add(base)

    def has_pages(self, base: int) -> bool:
        return base in self._with_pages

    def _is_coming(self, address: str) -> bool:
        return self._links.queue.is_coming(self._store.urls.find([address]).get(address, 0))

    def _candidates(self, address: str) -> dict[str, tuple[str, ...]]:
        """Each with the parameters that it lacks."""
        if (first := unpaged(address)) != address and self._is_coming(first):
            return {first: ()}
        if "?" not in address:
            return dict.fromkeys(folders_above(address) if may_be_a_view(address) else (), ())
        names = [name for name in parameters_of(address) if not self._links.families.is_kept(name)]
        lacking = [tuple(names), *((name,) for name in names[-_MOST_TRIED:])]
        return {without(address, some): some for some in lacking}

    def of(self, family: Family, members: Sequence[Stored]) -> Steps[dict[int, Stored]]:
        """A base that nothing links to is asked for too, since every link to it may carry a token."""
        bases: dict[int, Stored] = {}
        for some in (members[:_MOST_TRIED], members[_MOST_TRIED:]):
            candidates = {member.id: self._candidates(member.address) for member in some}
            # No request is spent on the base of one that cannot be listed.
            every = {
                address: names
                if member.page and not member.page.reason and member.page.target in (None, member.id)
                else ()
                for member in some
                for address, names in candidates[member.id].items()
            }
            ids = self._store.urls.find(list(every))
            wanted = [
                address
                for address, names in every.items()
                if self._links.queue.is_coming(ids.get(address, 0))
                or (names and self._misses[family, names] < _MOST_TRIED)
            ]
            pages = yield from self._asking.pages_at(wanted)
            for member in some:
                if base := self._nearest(family, member, candidates[member.id], pages):
                    bases[member.id] = base
        return bases

    def _is_missing(self, address: str, page: Page[int]) -> bool:
        return self._missing_page is not None and self._missing_page.is_shown_at(address, page)

    def _nearest(
        self, family: Family, member: Stored, candidates: dict[str, tuple[str, ...]], pages: dict[str, Stored]
    ) -> Stored | None:
        assert member.page is not None
        blocks, ranked = blocks_of(member.page.content), list[tuple[tuple[int, int], bool, int, Stored]]()
        usable = {
            address: base
            for address in candidates
            if (base := pages.get(address)) and base.page and member.id not in (base.id, base.page.target)
            if not self._is_missing(base.address, base.page)
        }
        for address, names in candidates.items():
            base, is_alike = usable.get(address), False
            if base and base.page:
                if (is_linked := self._links.is_linked(base.id)) and len(usable) == 1:  # it may be an index of all
                    ranked.append(((0, 0), False, 0, base))
                    continue
                difference = compare(blocks, blocks_of(base.page.content))
                is_alike = difference.is_slight
                # A part of a list that nothing links to is all that the site offers.
                is_a_part = len(member.page.links) < len(base.page.links) and bool(difference.lost)
                if is_linked or not is_a_part:
                    distance = size_of(difference.gained + difference.reworded), size_of(difference.lost)
                    ranked.append((distance, not is_linked, len(ranked), base))
            if names:
                self._misses[family, names] = 0 if is_alike else self._misses[family, names] + 1
        return min(ranked)[-1] if ranked else None
