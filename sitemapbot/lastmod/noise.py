"""What changed between two versions of a page, and which of that is the furniture of its kind of page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from sitemapbot.page.content import IMAGE, LINK, PROSE, TEXT, Block
from sitemapbot.page.figures import AGE, AMOUNT, COUNT, CURRENCY_CHECKSUMS, TIME_OF_DAY
from sitemapbot.page.places import IN_A_LINK, PRICE
from sitemapbot.store.noise import Key, Noise, Part, Sign

FEW = 3
"""So many pages make a kind, and no more links make a slot."""
_QUIET_SHARE = 0.2
_ZONE_STEP = 1800
_CLOCK = re.compile(r"(?<!\d)\d\d?:(\d\d):(\d\d)(?!\d)|(?<!\d)(1\d{9})(?:\d{3})?(?!\d)")
_CELL = re.compile(r"(?:^| )t[dh]\b")


class Change(NamedTuple):
    """At one place. With neither `gone` nor `new`, its blocks are in another order."""

    place: int
    gone: Sequence[Block]
    new: Sequence[Block]
    is_whole: bool
    """Nothing at that place stayed."""

    @property
    def size(self) -> int:
        return max(len(self.gone), len(self.new))

    def steps(self) -> dict[int, int]:
        """By how much the number rose, for each wording that changed only in numbers."""
        was = {block.wording: block.value for block in self.gone if block.wording}
        return {block.wording: block.value - was[block.wording] for block in self.new if block.wording in was}


def _by_place(blocks: Iterable[Block]) -> dict[int, list[Block]]:
    places = defaultdict(list)
    for block in blocks:
        places[block.place].append(block)
    return places


def section_of(address: str) -> str:
    """Its folder, less the numbers of a year or a month."""
    return re.sub(r"\d+", "", address.partition("?")[0].rstrip("/").rpartition("/")[0])


def _is_a_line(block: Block) -> bool:
    return block.size < PROSE


class Versions:
    """Two of one page. `excerpts` has, by checksum, the place's name and the text of some of the new blocks."""

    def __init__(
        self, before: Sequence[Block], now: Sequence[Block], excerpts: Mapping[int, Sequence[str]], template: Set[int]
    ) -> None:
        # A shape depends on the page's address, which may have been respelt.
        same = {(block.checksum, block.place, block.kind): block for block in now}
        before = [same.get((block.checksum, block.place, block.kind), block) for block in before]
        self.before, self.now, self.template, self._excerpts = before, now, template, excerpts
        self.old, self.new = _by_place(before), _by_place(now)
        self.changes = list(self._changes())
        self.figures = set(self._figures())

    def excerpt(self, block: Block) -> tuple[str, ...]:
        return tuple(self._excerpts.get(block.checksum, ("", "")))

    def _moved(self) -> Iterator[int]:
        """A redesign takes blocks to places that were not there, and a CDN takes files to other addresses."""
        for blocks, others, places in (self.before, self.now, self.new), (self.now, self.before, self.old):
            checksums, shapes = {block.checksum for block in others}, {block.shape for block in others}
            files = {block.value for block in others if block.is_a_file}
            for block in blocks:
                if block.checksum in checksums:
                    yield from [block.checksum] * (block.place not in places)
                elif block.is_a_file and block.value in files and block.shape not in shapes:
                    yield block.checksum

    def _changes(self) -> Iterator[Change]:
        moved = set(self._moved())

        def counts(block: Block) -> bool:
            """A counter may stand at the same number on most pages, so a number is no part of the template yet."""
            return block.checksum not in moved and (bool(block.wording) or block.checksum not in self.template)

        for place in self.new | self.old:
            if (old := self.old.get(place, [])) != (new := self.new.get(place, [])):
                was, found = Counter(old), Counter(new)
                gone, came = (list(filter(counts, left.elements())) for left in (was - found, found - was))
                if gone or came or (was == found and any(block.checksum not in self.template for block in new)):
                    yield Change(place, gone, came, was.keys().isdisjoint(found))

    def _figures(self) -> Iterator[Block]:
        """The new prices, times of day and cells of tables: a page's own, on however many pages they change."""
        beside_a_currency = {
            block for pair in pairwise(self.now) if CURRENCY_CHECKSUMS & {b.checksum for b in pair} for block in pair
        }
        data: list[Block] = []
        for block in (block for change in self.changes for block in change.new if block.digits):
            name, text = self.excerpt(block)
            if block.place & IN_A_LINK or block.kind == IMAGE:
                continue
            if block.place == PRICE.key or block in beside_a_currency or AMOUNT.search(text) or "price" in name[-20:]:
                yield block
            elif not (AGE.search(text) or COUNT.search(f"{name} {text}") or re.search(r"\d{4}\D+\d", text)):
                is_a_cell = bool(_CELL.search(name)) and not self._is_among_links(block.place)
                data += [block] * (len(TIME_OF_DAY.findall(text)) or is_a_cell)
        yield from data if len(data) > 1 else ()

    def _is_among_links(self, place: int) -> bool:
        """Each row leads to another page, as in a forum's list of topics."""
        rows = [index for index, block in enumerate(self.now) if block.place == place]
        return len(rows) > 1 and all(any(b.place & IN_A_LINK for b in self.now[i:j]) for i, j in pairwise(rows))

    def keys(self, change: Change) -> Iterator[tuple[Block, Key, Sign]]:
        """Each way in which a block could be furniture, if other pages have changed as this one."""
        place, steps = change.place, change.steps()
        for blocks, others in (change.gone, change.new), (change.new, change.gone):
            replaced = {bool(other.digits) for other in others if other.wording not in steps}
            for block in blocks:
                yield block, Key(place, block.checksum), Sign.BOX
                if block.wording in steps and not (block.is_a_file and steps[block.wording]):
                    yield block, Key(place, block.wording), Sign.NUMBERS
                    yield block, Key(place, Part.NUMBERS_IN_TEXT), Sign.NUMBERS
                elif _is_a_line(block) and bool(block.digits) not in replaced:
                    yield block, Key(place, Part.BOX if change.is_whole else Part.LINES), Sign.BOX
                elif _is_a_line(block) and block.digits:
                    yield block, Key(place, Part.RESPELT), Sign.BOX
                if change.is_whole and others and _is_a_line(block) and block.kind == TEXT:
                    yield block, Key(place, Part.SLOT), Sign.NUMBERS


class Tally:
    """Is shown the changes of a sample of pages, and then all that those pages and some unchanged ones hold."""

    def __init__(self, listed: int) -> None:
        self._least = FEW if listed >= 2 * FEW else 2
        self._noise: dict[Key, Noise] = {}
        self._changed: defaultdict[Key, set[int]] = defaultdict(set)
        self._stepped, self._fell = Counter[Key](), set[Key]()
        self._came, self._gone, self._priced = set[Key](), set[Key](), set[int]()
        self._weights: dict[int, float] = {}
        self._holders: defaultdict[Key, set[int]] = defaultdict(set)
        self._keepers: defaultdict[Key, set[int]] = defaultdict(set)
        self._kinds: dict[int, set[int | str]] = {}
        self._of_a_kind: defaultdict[int | str, float] = defaultdict(float)
        self._long_lists = Counter[int]()

    def add_changes(self, url_id: int, page: Versions) -> None:
        self._priced.update(block.place for block in page.figures)
        for change in page.changes:
            place, steps = change.place, change.steps()
            found = {Key(place): (Sign.LINKS if place & IN_A_LINK else Sign.SHARED, [*change.new[:1], *change.gone])}
            for block, key, sign in page.keys(change) if page.figures.isdisjoint(change.new) else ():
                if block.digits or sign is Sign.BOX:
                    found.setdefault(key, (sign, []))[1].append(block)
            for key, (sign, blocks) in found.items():
                name, text = max(map(page.excerpt, blocks), default=("", ""))
                noise = self._noise.setdefault(key, Noise(sign, name, text, size=change.size))
                noise.whole, noise.size = noise.whole + change.is_whole, min(noise.size, change.size)
                self._changed[key].add(url_id)
                rises = [steps[block.wording] for block in blocks if block.wording in steps]
                self._stepped[key] += 1 in rises
                self._fell.update([key] * (min(rises, default=0) < 0))
            self._came.update(Key(place, block.checksum) for block in change.new if block.wording not in steps)
            self._gone.update(Key(place, block.checksum) for block in change.gone if block.wording not in steps)

    def add_page(self, url_id: int, address: str, before: Sequence[Block], now: Sequence[Block], weight: float) -> None:
        """It stands for `weight` pages. Its kinds are its folder, and each place that it has kept."""
        old, new = (
            {Key(block.place, part) for block in blocks for part in (0, block.checksum, block.wording)}
            for blocks in (before, now)
        )
        for key in (old | new) & self._noise.keys():
            self._holders[key].add(url_id)
        for key in old & new & self._noise.keys():
            self._keepers[key].add(url_id)
        self._kinds[url_id] = {section_of(address), *(key.place for key in old & new)}
        self._weights[url_id] = weight
        for kind in self._kinds[url_id]:
            self._of_a_kind[kind] += weight
        self._long_lists.update(place for place, blocks in _by_place(now).items() if len(blocks) > FEW)

    def count_folders(self, addresses: Iterable[str]) -> None:
        """A sample may miss all of a small folder's pages but the changed ones."""
        self._of_a_kind.update(Counter(folder for folder in map(section_of, addresses) if folder in self._of_a_kind))

    def share(self, key: Key) -> float:
        """Of the pages that have it, on how many it changed. One page alone shows nothing."""
        changed, holders = self._changed.get(key, ()), self._holders.get(key) or self._holders[Key(key.place)]
        weigh = self._weights.__getitem__
        return sum(map(weigh, changed)) / sum(map(weigh, holders)) if len(changed) > 1 else 0

    def is_shared(self, key: Key, pages: int = 0) -> bool:
        return len(self._holders.get(key, ())) >= (pages or self._least)

    def is_a_slot(self, place: int) -> bool:
        return self.is_shared(Key(place)) and 2 * self._long_lists[place] < len(self._holders[Key(place)])

    def _is_on_a_whole_kind(self, key: Key) -> bool:
        """Most pages of some kind changed so, and none of them stayed as it was."""
        changed = self._changed[key]
        kept = {kind for url_id in self._keepers.get(key, ()) for kind in self._kinds[url_id]}
        weights = defaultdict[int | str, list[float]](list)
        for url_id in changed:
            for kind in self._kinds[url_id] - kept:
                weights[kind].append(self._weights[url_id])
        return any(len(some) >= self._least and 2 * sum(some) > self._of_a_kind[kind] for kind, some in weights.items())

    def _borrowed_places(self) -> set[int]:
        """Their texts go round the pages, and few are one page's own."""
        votes = Counter[int]()
        for key in self._came | self._gone:
            votes[key.place] += 1 if self.is_shared(key, 2) else -1
        return {key.place for key in self._came & self._gone if votes[key.place] > 0} - self._priced

    def noise(self, varying: Set[int], earlier: Mapping[Key, Noise]) -> Iterator[tuple[Key, Noise]]:
        """`varying` are the places that differed between two fetches of some page. Some counters are unproven."""
        borrowed = self._borrowed_places()
        for key, noise in self._noise.items():  # a number in a page's own text has another wording on every page
            if noise.sign is Sign.NUMBERS and key.wording not in list(Part) and self.is_shared(key, 2):
                self._changed[Key(key.place, Part.NUMBERS_IN_TEXT)] -= self._changed[key]
        for key, noise in self._noise.items():
            noise.pages, share = len(self._changed[key]), self.share(key)
            is_widespread = noise.pages >= self._least
            if noise.sign is Sign.BOX:
                if is_widespread and self._is_on_a_whole_kind(key):
                    yield key, noise
            elif noise.sign is Sign.NUMBERS:
                may_be_quiet = key not in self._fell and key.wording != Part.NUMBERS_IN_TEXT
                if is_widespread and share > (_QUIET_SHARE if may_be_quiet else 0.5):
                    yield key, noise
                elif self._stepped[key] and key.wording != Part.NUMBERS_IN_TEXT:
                    yield key, noise.as_a_counter(self._stepped[key], earlier.get(key))
            elif share > 0.5:
                if is_widespread and (noise.sign is Sign.LINKS or key.place in borrowed):
                    yield key, noise
                elif key.place in varying:
                    yield key, replace(noise, sign=Sign.EVERY_FETCH)


def own_noise(two_fetches: Versions) -> Iterator[tuple[Key, Noise]]:
    """What differs between two fetches of a page is noise on that page."""
    for change in two_fetches.changes:
        steps = change.steps()
        is_in_numbers = steps and all(block.wording in steps for block in (*change.gone, *change.new))
        for wording in steps if is_in_numbers else [0]:
            yield Key(change.place, wording), Noise(Sign.EVERY_FETCH, "", "", 1, change.is_whole, change.size)


def _tells_the_time(text: str, moment: datetime) -> bool:
    """A clock shows when it was asked, in whatever zone. Two fetches in one second would not prove it one."""
    now = moment.timestamp() + 1
    lags = (now - int(t[3]) if t[3] else (now - 60 * int(t[1]) - int(t[2])) % _ZONE_STEP for t in _CLOCK.finditer(text))
    return any(0 <= lag <= 4 for lag in lags)


class Furniture:
    """The rules by which a change is no edit."""

    def __init__(self, page: Versions, tally: Tally, noise: Mapping[Key, Noise], moment: datetime) -> None:
        self._page, self._tally, self._noise, self._moment = page, tally, noise, moment
        self._links = links = {change.place for change in page.changes if self._leads_elsewhere(change)}
        pairs = (pair for blocks in (page.before, page.now) for pair in pairwise(blocks))
        self._beside_links = {block for pair in pairs if links & {b.place for b in pair} for block in pair}

    def _leads_elsewhere(self, change: Change) -> bool:
        """Teasers, or a slot for a link or two to the site's other pages, such as "previous" and "next"."""
        page, place = self._page, change.place
        if not place & IN_A_LINK or (Key(place) in self._noise and self._noise[Key(place)].sign is Sign.LINKS):
            return bool(place & IN_A_LINK)
        is_few = max(len(page.old.get(place, ())), len(page.new.get(place, ()))) <= FEW
        is_on_site = all(page.excerpt(block)[1].startswith("/") for block in change.new if block.kind == LINK)
        has_a_file = any(b.kind == IMAGE or (b.kind == LINK and b.is_a_file) for b in (*change.gone, *change.new))
        return is_few and is_on_site and not has_a_file and self._tally.is_a_slot(place)

    def _ticks(self, block: Block) -> bool:
        """An age, a clock, or a count that other pages show too."""
        name, text = self._page.excerpt(block)
        is_a_count = block.digits and COUNT.search(f"{name.rpartition(' ')[2]} {text}")
        if _is_a_line(block) and (AGE.search(text) or (is_a_count and self._tally.is_shared(Key(block.place)))):
            return block.kind == TEXT and bool(block.digits or self._tally.is_a_slot(block.place))
        return _tells_the_time(text, self._moment)

    def _own_part(self, change: Change) -> Change:
        page, place, noise, is_shared = self._page, change.place, self._noise, self._tally.is_shared
        blocks = {*change.gone, *change.new}
        counters = {b for b in blocks if self._ticks(b) or (b.wording and Key(place, b.wording) in noise)}
        counters -= page.figures
        explained = counters | {b for b in blocks & self._beside_links if is_shared(Key(place, b.checksum), 2)}
        explained |= {block for block in blocks if block.checksum in page.template and place != PRICE.key}
        for block, key, _ in page.keys(change):
            applies = key.wording != Part.NUMBERS_IN_TEXT or not is_shared(Key(place, block.wording), 2)
            if applies and key in noise and (block not in page.figures or noise[key].sign is Sign.EVERY_FETCH):
                explained.add(block)
        gone, new = ([block for block in some if block not in explained] for some in (change.gone, change.new))
        # "59 days ago" becomes "two months ago": the one stands for the other.
        is_swapped = counters and len(change.gone) == len(change.new) and not (gone and new)
        if is_swapped and page.figures.isdisjoint(new) and all(_is_a_line(b) or b.digits for b in (*gone, *new)):
            gone = new = []
        return Change(place, gone, new, change.is_whole)

    def edits(self) -> Iterator[Change]:
        for change in self._page.changes:
            rest, known = self._own_part(change), self._noise.get(Key(change.place))
            if change.place in self._links or (change.size and not rest.size):
                continue
            if not (known and (known.fills_its_place or known.sign is Sign.SHARED or rest.size <= known.size)):
                yield rest
