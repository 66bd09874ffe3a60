"""What changed between two versions of a page, and which of that is the site's noise."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import datetime
from zlib import crc32

from sitemapbot.page.content import Block
from sitemapbot.page.places import IN_A_LINK, PRICE
from sitemapbot.store.noise import PAGES_OF_A_COUNTER, Key, Noise, Sign

_PAGES_OF_NOISE, _ON_A_TINY_SITE, _TINY_SITE = 3, 2, 5
_ANY_WORDING = 2  # real ones are odd
_SHORT = 40
_MOST_KEYS = 100_000
_NUMBER = re.compile(r"[0-9]{1,12}")
_TIME = re.compile(r"(?<!\d)\d\d?:(\d\d):(\d\d)(?!\d)|(?<!\d)(1\d{9})(?:\d{3})?(?!\d)")
_ZONE_STEP, _CLOCK_SLACK = 1800, 3
_LONE_SIGNS = frozenset(crc32(sign.encode()) for sign in map(chr, range(0x2100)) if unicodedata.category(sign) == "Sc")
_CENTS_AND_A_CODE = re.compile(r"\d[.,]\d\d\s?[A-Z]{3}\b|\b[A-Z]{3}\s?[\d.,']*\d[.,]\d\d(?![\d.,])")


@dataclass(frozen=True, slots=True)
class Change:
    """At one place. With neither `gone` nor `new`, its blocks are in another order."""

    place: int
    gone: Sequence[Block]
    new: Sequence[Block]
    is_whole: bool
    """Nothing at that place stayed."""
    by_a_sign: bool = False
    """A new number stands next to a currency sign that has an element of its own."""

    @property
    def size(self) -> int:
        return max(len(self.gone), len(self.new))

    @property
    def wordings(self) -> set[int]:
        """Of the blocks that changed only in numbers."""
        return {block.wording for block in self.gone} & {block.wording for block in self.new} - {0}

    @property
    def is_in_numbers(self) -> bool:
        wordings = self.wordings
        return bool(wordings) and all(block.wording in wordings for block in (*self.gone, *self.new))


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

    signs = (at for at, block in enumerate(now) if block.checksum in _LONE_SIGNS)
    amounts = {block for at in signs for block in now[max(at - 1, 0) : at + 2] if block.wording}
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
            is_whole = counts[0].keys().isdisjoint(counts[1])
            changes.append(Change(place, gone, came, is_whole, by_a_sign=not amounts.isdisjoint(came)))
    return changes


Excerpts = Mapping[int, Sequence[str]]
"""By checksum, the place's name and the text of some of a page's new blocks."""


def _text(block: Block, excerpts: Excerpts) -> str:
    return excerpts.get(block.checksum, ("", ""))[1]


def _is_money(change: Change, text: str) -> bool:
    has_a_sign = change.by_a_sign or any(unicodedata.category(character) == "Sc" for character in text)
    return has_a_sign or bool(_CENTS_AND_A_CODE.search(text))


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


def _kinds(blocks: Sequence[Block]) -> set[tuple[int, int]]:
    """Of the blocks at one place. Where a number has it to itself, "1 view" and "21 view" are one kind."""
    return {(block.place, (len(blocks) == 1 and block.wording) or block.checksum) for block in blocks}


class Tally:
    """Is shown the changes of every page between two runs."""

    def __init__(self, listed: int) -> None:
        self._least = _ON_A_TINY_SITE if listed <= _TINY_SITE else _PAGES_OF_NOISE
        self._counts: dict[Key, Noise] = {}
        self._steps: Counter[Key] = Counter()
        self._reworded: Counter[int] = Counter()
        self._driven: Counter[int] = Counter()  # pages where links or numbers changed with its words
        self._priced: set[int] = set()
        self._unchanged: defaultdict[tuple[int, int], float] = defaultdict(float)
        self._having: defaultdict[int, float] = defaultdict(float)
        self._came: set[tuple[int, int]] = set()
        # On how many pages a block has left its place, and on how many of the sample it stands there.
        self._gone: Counter[tuple[int, int]] = Counter()
        self._standing: Counter[tuple[int, int]] = Counter()
        self._weight = 1.0

    def add(self, changes: Sequence[Change], excerpts: Excerpts) -> None:
        for change in changes:
            if change.place != PRICE.key:
                self._add(change, excerpts)
        has_new_links = any(change.place & IN_A_LINK for change in changes)
        for change in changes:
            has_a_number = any(block.wording for block in (*change.gone, *change.new))
            if change.place in self._reworded and (has_new_links or has_a_number):
                self._driven[change.place] += 1

    def _add(self, change: Change, excerpts: Excerpts) -> None:
        place, wordings, stepped = change.place, change.wordings, set()
        examples = {Key(place): next((block for block in change.new if block.checksum in excerpts), None)}
        for block in change.new:
            if _is_money(change, text := _text(block, excerpts)):
                self._priced.add(place)
            elif block.wording in wordings:
                examples.setdefault(key := Key(place, block.wording), block)
                if text and _counts_up(change, text):
                    stepped.add(key)
        if not (place & IN_A_LINK or change.is_in_numbers) and len(self._gone) + len(self._came) < _MOST_KEYS:
            self._reworded[place] += 1
            self._gone.update(_kinds(change.gone))
            self._came |= _kinds(change.new)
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
        self._steps.update(stepped)

    @property
    def has_candidates(self) -> bool:
        return any(noise.pages > 1 for noise in self._counts.values())

    def add_to_sample(self, before: Sequence[Block], now: Sequence[Block], weight: float) -> None:
        """After all changes. A page of the sample stands for `weight` pages."""
        self._weight, old, new = weight, _by_place(before), _by_place(now)
        for place in old.keys() | new.keys():
            if (place, 0) not in self._counts:
                continue
            was, found = old.get(place, []), new.get(place, [])
            self._having[place] += weight
            self._unchanged[place, 0] += weight * (was == found)
            changed = {block.wording for block in set(was) ^ set(found)}
            for wording in {block.wording for block in found} - changed - {0}:
                if (place, wording) in self._counts:
                    self._unchanged[place, wording] += weight
            if place in self._reworded:
                self._standing.update(_kinds(found))

    def is_common(self, key: Key) -> bool:
        """It changed on most pages that have it."""
        return key in self._counts and self._counts[key].pages > max(1, self._unchanged[key])

    def _shared_places(self) -> Iterator[int]:
        """Most pages have nothing of their own there, and its texts go round the pages, or follow links or numbers."""
        own = Counter(kind[0] for kind, pages in self._standing.items() if pages + self._gone[kind] == 1)
        circling = {place for place, _ in self._came & self._gone.keys()}
        for place, pages in self._reworded.items():
            is_borrowed = 2 * own[place] * self._weight < self._having[place] and place not in self._priced
            moves = place in circling or 2 * self._driven[place] > pages
            if is_borrowed and moves and (changed := self._counts.get(Key(place))) and 2 * pages > changed.pages:
                yield place

    def noise(self, varying: Set[int] = frozenset()) -> Iterator[tuple[Key, Noise]]:
        """`varying` are the places that differed between two fetches of some page. Some counters are unproven."""
        shared = set(self._shared_places())
        among_text: dict[int, Noise] = {}
        for key, noise in self._counts.items():
            place, is_common = key.place, self.is_common(key)
            is_widespread = is_common and noise.pages >= self._least
            if noise.sign is not Sign.EVERY_FETCH and is_widespread:
                yield key, noise
            elif key.wording:
                if steps := self._steps[key]:
                    yield key, replace(noise, sign=Sign.COUNTER, pages=steps, whole=noise.whole * steps // noise.pages)
                among_text.setdefault(place, Noise(Sign.NUMBERS, noise.name, noise.example)).pages += noise.pages
            elif is_widespread and place in shared:
                yield key, replace(noise, sign=Sign.SHARED)
            elif is_common and place in varying and noise.sign is Sign.EVERY_FETCH:
                yield key, noise
        # A number inside a page's own text has another wording on every page.
        for place, noise in among_text.items():
            pages = min(noise.pages, self._counts[Key(place)].pages)
            if pages >= PAGES_OF_A_COUNTER and 2 * pages > self._having[place]:
                yield Key(place, _ANY_WORDING), replace(noise, pages=pages, size=round(noise.pages / pages))


def with_earlier(learnt: Iterable[tuple[Key, Noise]], earlier: Mapping[Key, Noise]) -> dict[Key, Noise]:
    """An archive's ages step on a few pages a night, so a counter's pages add up over the runs."""
    summed = dict(learnt)
    for key, noise in summed.items():
        if noise.sign is Sign.COUNTER and (was := earlier.get(key)):
            pages = max(noise.pages + was.pages, PAGES_OF_A_COUNTER * was.is_proven)
            summed[key] = replace(noise, pages=pages, whole=noise.whole + was.whole)
    return summed


def own_noise(between_two_fetches: Iterable[Change]) -> dict[Key, Noise]:
    """It holds for that page alone."""
    noise = {}
    for change in between_two_fetches:
        for wording in change.wordings if change.is_in_numbers else [0]:
            fills = change.is_whole and not wording
            noise[Key(change.place, wording)] = Noise(Sign.EVERY_FETCH, "", "", 1, fills, change.size)
    return noise


def edits_among(
    changes: Iterable[Change], noise: Mapping[Key, Noise], excerpts: Excerpts, template: Set[int]
) -> Iterator[Change]:
    """The changes that the noise does not explain, less their noisy blocks."""
    counting = {key.place for key in noise if key.wording % 2}
    given_over = {key.place for key, each in noise.items() if key.wording % 2 and each.fills_its_place}

    def is_own(block: Block) -> bool:
        is_noise = block.wording and (block.place, block.wording) in noise
        return block.place == PRICE.key or not (is_noise or block.checksum in template)

    for change in changes:
        place = change.place
        gone, new = list(filter(is_own, change.gone)), list(filter(is_own, change.new))
        rest, known = Change(place, gone, new, change.is_whole), noise.get(Key(place))
        if change.size and not rest.size:
            continue
        if known and (known.fills_its_place or known.sign in (Sign.LINKS, Sign.SHARED) or rest.size <= known.size):
            continue
        is_money = any(_is_money(change, _text(block, excerpts)) for block in new)
        numbers = noise.get(Key(place, _ANY_WORDING))
        if numbers and rest.is_in_numbers and rest.size <= numbers.size and not is_money:
            continue
        # "59 days ago" becomes "2 months ago".
        replaces_noise = rest.size and len(change.gone) == len(change.new) and not (gone and new)
        is_short = all(0 < len(_text(block, excerpts)) <= _SHORT for block in new)
        if (place in given_over or (replaces_noise and place in counting)) and is_short and not is_money:
            continue
        yield rest
