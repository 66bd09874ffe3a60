"""What changed between two versions of a page, and which of that is the site's noise."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple
from zlib import crc32

from sitemapbot.page.outline import Block
from sitemapbot.page.places import IN_A_LINK, PRICE

_PAGES_OF_NOISE = 3
_PAGES_OF_A_COUNTER = 5
_SHORT = 40
_MOST_KEYS = 100_000
_NUMBER = re.compile(r"[0-9]{1,12}")
_TIME = re.compile(r"(?<!\d)\d\d?:(\d\d):(\d\d)(?!\d)|(?<!\d)(1\d{9})(?:\d{3})?(?!\d)")
_ZONE_STEP, _CLOCK_SLACK = 1800, 3


class Sign(StrEnum):
    NUMBERS = "its numbers changed on most pages"
    LINKS = "its links changed on most pages"
    COUNTER = "one number went up by one on many pages"
    EVERY_FETCH = "it differs between two fetches"


class Key(NamedTuple):
    place: int
    wording: int = 0
    """0 for whatever stands there."""


@dataclass(frozen=True, slots=True)
class Change:
    """At one place. With neither `gone` nor `new`, its blocks are in another order."""

    place: int
    gone: Sequence[Block]
    new: Sequence[Block]
    is_whole: bool
    """Nothing at that place stayed."""

    @property
    def size(self) -> int:
        return max(len(self.gone), len(self.new))

    @property
    def wordings(self) -> set[int]:
        """Of the blocks that changed only in numbers."""
        return {block.wording for block in self.gone} & {block.wording for block in self.new} - {0}


def _by_place(blocks: Iterable[Block]) -> dict[int, list[Block]]:
    places = defaultdict(list)
    for block in blocks:
        places[block.place].append(block)
    return places


def changes_between(before: Sequence[Block], now: Sequence[Block], template: Set[int]) -> list[Change]:
    old, new = _by_place(before), _by_place(now)
    # A redesign moves blocks to places that were not there.
    moved = {
        block.checksum for one, other in ((old, new), (new, old)) for at in one.keys() - other for block in one[at]
    }
    moved &= {block.checksum for block in before} & {block.checksum for block in now}

    def counts_at_all(block: Block) -> bool:
        """A counter may stand at the same number on most pages, so a number is no part of the template yet."""
        return block.checksum not in moved and (bool(block.wording) or block.checksum not in template)

    changes = []
    for place in new | old:
        was, found = old.get(place, []), new.get(place, [])
        if was == found:
            continue
        counts = Counter(was), Counter(found)
        gone, came = (
            list(filter(counts_at_all, left.elements())) for left in (counts[0] - counts[1], counts[1] - counts[0])
        )
        is_reordered = counts[0] == counts[1] and any(block.checksum not in template for block in found)
        if gone or came or is_reordered:
            changes.append(Change(place, gone, came, is_whole=counts[0].keys().isdisjoint(counts[1])))
    return changes


Excerpts = Mapping[int, Sequence[str]]
"""By checksum, the place's name and the text of some of a page's new blocks."""


def _text(block: Block, excerpts: Excerpts) -> str:
    return excerpts.get(block.checksum, ("", ""))[1]


def _is_money(text: str) -> bool:
    return any(unicodedata.category(character) == "Sc" for character in text)


def _counts_up(change: Change, text: str) -> bool:
    bare, gone = "".join(text.split()), {block.checksum for block in change.gone}
    earlier = (f"{bare[: n.start()]}{int(n[0]) - 1}{bare[n.end() :]}" for n in _NUMBER.finditer(bare))
    return any(crc32(each.encode()) in gone for each in earlier)


def tells_the_time(change: Change, excerpts: Excerpts, moment: datetime) -> bool:
    """A clock shows when it was asked, in whatever zone. Two fetches in one second would not prove it one."""
    now = moment.timestamp()

    def is_now(time: re.Match[str]) -> bool:
        lag = now - int(time[3]) if time[3] else (now - 60 * int(time[1]) - int(time[2]) + 1) % _ZONE_STEP - 1
        return -1 <= lag <= _CLOCK_SLACK

    texts = [_text(block, excerpts) for block in change.new]
    return len(texts) == len(change.gone) > 0 and all(any(map(is_now, _TIME.finditer(text))) for text in texts)


@dataclass(slots=True)
class Noise:
    sign: Sign
    name: str
    example: str
    pages: int = 0
    whole: int = 0
    """On how many of those nothing at the place stayed."""
    size: int = 0
    """The fewest blocks that it changed on one page."""

    @property
    def fills_its_place(self) -> bool:
        return 2 * self.whole > self.pages


class Tally:
    """Is shown the changes of every page between two runs."""

    def __init__(self) -> None:
        self._counts: dict[Key, Noise] = {}
        self._steps: Counter[tuple[Key, int]] = Counter()
        self._unchanged: defaultdict[tuple[int, int], float] = defaultdict(float)

    def add(self, changes: Iterable[Change], excerpts: Excerpts) -> None:
        for change in changes:
            if change.place != PRICE.key:
                self._add(change, excerpts)

    def _add(self, change: Change, excerpts: Excerpts) -> None:
        wordings = change.wordings
        examples = {Key(change.place): next((block for block in change.new if block.checksum in excerpts), None)}
        for block in change.new:
            if block.wording in wordings and not _is_money(text := _text(block, excerpts)):
                key = Key(change.place, block.wording)
                examples.setdefault(key, block)
                if len(self._steps) < _MOST_KEYS and _counts_up(change, text):
                    self._steps[key, block.checksum] += 1
        for key, example in examples.items():
            if (noise := self._counts.get(key)) is None:
                if len(self._counts) == _MOST_KEYS:
                    continue
                sign = Sign.NUMBERS if key.wording else Sign.LINKS if key.place & IN_A_LINK else Sign.EVERY_FETCH
                name, text = excerpts.get(example.checksum, ("", "")) if example else ("", "")
                noise = self._counts[key] = Noise(sign, name, text)
            noise.pages += 1
            noise.whole += change.is_whole
            noise.size = min(noise.size or change.size, change.size)

    @property
    def has_candidates(self) -> bool:
        return any(noise.pages > 1 for noise in self._counts.values())

    def add_to_sample(self, blocks: Sequence[Block], changes: Iterable[Change], weight: float) -> None:
        """After all changes. A page of the sample stands for `weight` pages."""
        keys = {(block.place, wording) for block in blocks for wording in (0, block.wording)}
        keys -= {(change.place, wording) for change in changes for wording in (0, *change.wordings)}
        for key in keys:
            if key in self._counts:
                self._unchanged[key] += weight

    def is_common(self, key: Key) -> bool:
        """It changed on most pages that have it."""
        return key in self._counts and self._counts[key].pages > max(1, self._unchanged[key])

    def noise(self, varying: Set[int] = frozenset()) -> Iterator[tuple[Key, Noise]]:
        """`varying` are the places that differed between two fetches of some page."""
        counters = {key for (key, _), pages in self._steps.items() if pages >= _PAGES_OF_A_COUNTER}
        for key, noise in self._counts.items():
            is_shown = key.place in varying if noise.sign is Sign.EVERY_FETCH else noise.pages >= _PAGES_OF_NOISE
            if is_shown and self.is_common(key):
                yield key, noise
            elif key in counters:
                yield key, Noise(Sign.COUNTER, noise.name, noise.example, noise.pages)


def own_noise(between_two_fetches: Iterable[Change]) -> dict[Key, Noise]:
    """It holds for that page alone."""
    noise = {}
    for change in between_two_fetches:
        wordings = change.wordings
        is_numbers = change.size and all(block.wording in wordings for block in (*change.gone, *change.new))
        for wording in wordings if is_numbers else [0]:
            fills = change.is_whole and not wording
            noise[Key(change.place, wording)] = Noise(Sign.EVERY_FETCH, "", "", 1, fills, change.size)
    return noise


def edits_among(
    changes: Iterable[Change], noise: Mapping[Key, Noise], excerpts: Excerpts, template: Set[int]
) -> Iterator[Change]:
    """The changes that the noise does not explain, less their noisy blocks."""
    given_over = {key.place for key, each in noise.items() if key.wording and each.fills_its_place}

    def is_own(block: Block) -> bool:
        is_noise = block.wording and (block.place, block.wording) in noise
        return block.place == PRICE.key or not (is_noise or block.checksum in template)

    for change in changes:
        place = change.place
        gone, new = list(filter(is_own, change.gone)), list(filter(is_own, change.new))
        rest, known = Change(place, gone, new, change.is_whole), noise.get(Key(place))
        if change.size and not rest.size:
            continue
        if known and (known.fills_its_place or known.sign is Sign.LINKS or rest.size <= known.size):
            continue
        # "59 days ago" becomes "2 months ago".
        if place in given_over and all(0 < len(_text(block, excerpts)) <= _SHORT for block in new):
            continue
        yield rest
