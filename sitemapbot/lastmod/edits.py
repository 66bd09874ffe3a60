"""Tells edits from noise once the walk is over, with a second fetch of the pages that are in doubt."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from datetime import datetime
from functools import cache
from itertools import groupby
from typing import NamedTuple

from sitemapbot.judge.difference import template_of
from sitemapbot.lastmod.carrying import Carrying
from sitemapbot.lastmod.choice import STALE_RUNS
from sitemapbot.lastmod.noise import Change, Furniture, Tally, Versions, own_noise
from sitemapbot.page.content import LINKED, TEXT, Block, editable
from sitemapbot.page.facts import Page
from sitemapbot.store.contents import load_template
from sitemapbot.store.noise import Key, Noise, Part, Sign, load_noise
from sitemapbot.store.records import ChangedPage, Records
from sitemapbot.store.store import Store
from sitemapbot.text import one_line

_SAMPLE, _TEMPLATE_PAGES = 2000, 5
_LEAST_FETCHES, _MOST_FETCHES, _PAGES_FOR_A_FETCH = 10, 2000, 10
_FETCHES_FOR_A_COMMON_PLACE = 5
_RUNS_OF_LASTING_NOISE = 2  # one night's change to every page may have been an edit
_EXCERPT = 120  # no more than the store keeps of one block, so nothing follows a text that was cut
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[,;:!?)]|\.(?!\.))")


class Finding(NamedTuple):
    page: ChangedPage
    excerpt: str
    is_stale: bool
    """It is the version before the last edit, from a cache."""


class Edits:
    def __init__(self, store: Store, run: int, *, limited: bool, carrying: Carrying) -> None:
        self.carrying = carrying
        self._records = records = Records(store.database, run)
        sample, listed = records.sample_listed(_SAMPLE)
        self.template = template_of(map(editable, sample.values()), least=2 if limited else _TEMPLATE_PAGES)
        if limited:  # a few pages do not show the whole template
            self.template |= load_template(store.database, store.runs.last_whole()[1])
        self._both_templates = cache(lambda old: self.template | load_template(store.database, old))
        self._lasting = load_noise(store.database, runs=_RUNS_OF_LASTING_NOISE)
        self._earlier = load_noise(store.database, runs=1, unproven_too=True)
        # Under `revisit`, the other pages of a kind show a new box on later nights.
        self._lasting |= {
            key: noise
            for key, noise in self._earlier.items()
            if noise.sign is Sign.BOX and key.wording not in (Part.LINES, Part.RESPELT)
        }
        self._tally = Tally(listed)
        self._second: dict[str, tuple[str, bytes]] = {}
        self._maybe_edited = records.differing()
        self._chosen: list[int] = []
        self.learnt: dict[Key, Noise] = {}
        self.wanted: list[str] = []
        """The addresses to fetch again."""
        if self._maybe_edited:
            self._count(sample, listed, [self._maybe_edited])
            if len(self._maybe_edited) > _SAMPLE:  # a counter on every page would crowd out a small section's noise
                self._count(sample, listed, self._set_aside_the_explained())
            self._choose(min(max(_LEAST_FETCHES, listed // _PAGES_FOR_A_FETCH), _MOST_FETCHES))
        self._carried = store.urls.sorted_addresses(carrying.seemingly_edited()[:_MOST_FETCHES])
        self.wanted += (address for address, _ in self._carried)

    def _versions(self, page: ChangedPage, before: list[Block], now: list[Block]) -> Versions:
        return Versions(before, now, page.excerpts(), self._both_templates(page.old_template))

    def _edits(self, page: ChangedPage, before: list[Block], now: list[Block], noise: dict[Key, Noise]) -> list[Change]:
        served = datetime.fromisoformat(page.served or page.observed)
        return list(Furniture(self._versions(page, before, now), self._tally, noise, served).edits())

    def _count(self, sample: dict[int, bytes], listed: int, groups: Iterable[list[int]]) -> None:
        """Each group of changed pages has a sample of its own, so that a small section of a large site is seen."""
        self._tally = Tally(listed)
        steps = {url_id: step for ids in groups for step in [len(ids) // _SAMPLE + 1] for url_id in ids[::step]}
        for page in self._records.differences(steps):
            self._tally.add_changes(page.url_id, self._versions(page, page.before, page.now))
        for page in self._records.differences(steps):
            self._tally.add_page(page.url_id, page.address, page.before, page.now, steps[page.url_id])
        for url_id, address in self._records.unchanged(list(sample)):
            self._tally.add_page(url_id, address, blocks := editable(sample[url_id]), blocks, listed / len(sample))
        if listed > len(sample):
            self._tally.count_folders(self._records.fetched_addresses())

    def _set_aside_the_explained(self) -> tuple[list[int], list[int]]:
        """Returns the pages whose changes are all noise, and the others."""
        noise, explained, others = self._learn(), list[int](), list[int]()
        for page in self._records.differences(self._maybe_edited):
            (others if self._edits(page, page.before, page.now, noise) else explained).append(page.url_id)
        self._maybe_edited = others
        return explained, others

    def _learn(self, varying: Set[int] = frozenset()) -> dict[Key, Noise]:
        """Returns all the noise that holds in this run."""
        self.learnt = dict(self._tally.noise(varying, self._earlier))
        return self._lasting | {key: noise for key, noise in self.learnt.items() if noise.is_proven}

    def _choose(self, budget: int) -> None:
        """Each place gets its first fetch before any gets its second."""
        noise, pages_at = self._learn(), Counter[int]()
        maybe_edited, ranked = [], []
        for page in self._records.differences(self._maybe_edited):
            if places := [change.place for change in self._edits(page, page.before, page.now, noise)]:
                maybe_edited.append(page.url_id)
                pages_at.update(places)
                most = (_FETCHES_FOR_A_COMMON_PLACE if self._tally.share(Key(at)) > 0.5 else budget for at in places)
                turns = [pages_at[at] for at, limit in zip(places, most, strict=True) if pages_at[at] <= limit]
                ranked += [(min(turns), page.address, page.url_id)] if turns else []
        chosen = sorted(ranked)[:budget]
        self._maybe_edited, self._chosen = maybe_edited, [url_id for *_, url_id in chosen]
        self.wanted = [address for _, address, _ in chosen]

    def rewritten(self) -> set[int]:
        """The pages that seem edited, or have lost most of their places to a redesign."""
        rewritten = set(self._maybe_edited)
        for page in self._records.differences(self._records.differing()):
            places = {block.place for block in page.before}
            if 2 * len(places.intersection(block.place for block in page.now)) <= len(places):
                rewritten.add(page.url_id)
        return rewritten

    def record(self, address: str, page: Page[str]) -> None:
        if page.status == 200 and page.reason is None:
            self._second[address] = page.title, page.content

    def second_of_the_carried(self) -> dict[int, list[Block]]:
        return {url_id: editable(self._second[at][1]) for at, url_id in self._carried if at in self._second}

    def findings(self) -> Iterator[Finding]:
        noise = self._learn()
        varying, flipping = dict[int, dict[Key, Noise]](), set()
        for page in self._records.differences(self._chosen):
            if (second := self._second_version(page)) is None:
                continue
            if self._edits(page, page.before, second, noise):
                varying[page.url_id] = dict(own_noise(self._versions(page, page.now, second)))
            else:  # the published version again, so what differs is no noise
                flipping.add(page.url_id)
        noise = self._learn({key.place for own in varying.values() for key in own if not key.wording})
        for page in self._records.differences(self._maybe_edited):
            own = noise | varying[page.url_id] if page.url_id in varying else noise
            if edits := self._edits(page, page.before, page.now, own):
                is_cached = page.url_id in flipping or (page.validators and page.validators == page.earlier_validators)
                is_stale = is_cached and page.earlier is not None and (page.stale_runs or 0) < STALE_RUNS
                is_stale = is_stale and not self._edits(page, page.earlier or [], page.now, own)
                yield Finding(page, _excerpt(edits, page), bool(is_stale))

    def _second_version(self, page: ChangedPage) -> list[Block] | None:
        """None if it was some other page, such as an error."""
        if page.address not in self._second:
            return None
        title, content = self._second[page.address]
        blocks = editable(content)
        return blocks if title == page.title or 2 * len(set(blocks) & set(page.now)) > len(page.now) else None


def _excerpt(edits: list[Change], page: ChangedPage) -> str:
    """The new texts in the page's own order, with dots for what lies between. Else the new images or links."""
    excerpts = page.excerpts()
    new = {block for change in edits for block in change.new if block.checksum in excerpts}
    new = {block for block in new if block.kind in (TEXT, LINKED)} or new
    runs = (blocks for is_new, blocks in groupby(page.now, new.__contains__) if is_new)
    if texts := dict.fromkeys(" ".join(excerpts[block.checksum][1] for block in blocks) for blocks in runs):
        return one_line(_SPACE_BEFORE_PUNCTUATION.sub("", " ... ".join(texts)), _EXCERPT)
    if any(change.new for change in edits):
        return "(content was added)"
    return "(content was removed)" if any(change.gone for change in edits) else "(content is in another order)"
