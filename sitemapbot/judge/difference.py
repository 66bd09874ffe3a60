"""The one comparison of two pages, and what a site's pages have shown so far."""

import re
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple
from zlib import crc32

from sitemapbot.page.content import ASIDE, IMAGE, LINK, PROSE, TEXT, TITLE, Block, size_of
from sitemapbot.page.facts import Page, Ref

_WORD = re.compile(r"\b[^\W\d_]+\b")
_SAMPLE = 50
_REMEMBERED = 150_000
_FEATURED = TITLE, IMAGE


class Difference(NamedTuple):
    """What a page shows beside another. Links' addresses are not in it."""

    gained: list[Block]
    lost: list[Block]
    reworded: list[Block]
    """Those of the page that the other has with other numbers, or with its own address in them."""
    kept: list[Block]

    @property
    def is_slight(self) -> bool:
        """The two are much the same page."""
        shared, differing = (
            size_of(block for block in some if block.kind in (TEXT, TITLE, ASIDE))
            for some in (self.kept + self.reworded, self.gained + self.lost)
        )
        return shared >= differing

    @property
    def has_new_prose(self) -> bool:
        """Or an image."""
        return any(block.kind in (TEXT, IMAGE) and block.size >= PROSE for block in self.gained)


def compare(page: Iterable[Block], other: Iterable[Block], template: Set[int] = frozenset()) -> Difference:
    own, theirs = (
        {block.checksum: block for block in blocks if block.kind != LINK and block.checksum not in template}
        for blocks in (page, other)
    )
    new = [block for checksum, block in own.items() if checksum not in theirs]
    gone = [block for checksum, block in theirs.items() if checksum not in own]
    shapes = {block.shape for block in new} & {block.shape for block in gone}
    return Difference(
        gained=[block for block in new if block.shape not in shapes],
        lost=[block for block in gone if block.shape not in shapes],
        reworded=[block for block in new if block.shape in shapes],
        kept=[block for checksum, block in own.items() if checksum in theirs],
    )


def words_of(title: str) -> Counter[str]:
    return Counter(_WORD.findall(title.lower()))


def _keys_of(title: str) -> tuple[int, int]:
    """Less its numbers, and whole. They are negative, as no block's is."""
    return -crc32(" ".join(_WORD.findall(title)).encode()), -crc32(title.encode())


def template_of(pages: Iterable[Sequence[Block]], least: int) -> frozenset[int]:
    """The blocks that are on over half the pages, and on at least so many. In the title, that is the site's name."""
    counts, in_titles, total = Counter[int](), set[int](), 0
    for blocks in pages:
        total += 1
        counts.update({block.checksum for block in blocks})
        in_titles.update(block.checksum for block in blocks if block.kind == TITLE)
    return frozenset(
        checksum
        for checksum, count in counts.items()
        if 2 * count > total and count >= (2 if checksum in in_titles else least)
    )


class Shown:
    """It is given the site's pages in the walk's order. On a large site it forgets the oldest, which keeps a page."""

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._older = array("q")
        """In order. Few keys are sought there, and a set would take seven times the memory."""
        self._sample: dict[int | None, Sequence[Block]] = {}
        self._template: frozenset[int] | None = None

    def __contains__(self, key: int) -> bool:
        """A block's checksum or shape, or a page's shape."""
        return key in self._recent or self._is_older(key)

    def _is_older(self, key: int) -> bool:
        return (at := bisect_left(self._older, key)) < len(self._older) and self._older[at] == key

    def new_among(self, blocks: Iterable[Block]) -> list[Block]:
        new = [block for block in blocks if block.checksum not in self._recent]
        return [block for block in new if not self._is_older(block.checksum)] if self._older else new

    def has_title(self, title: str, *, exactly: bool = False) -> bool:
        """Its numbers count only if `exactly`."""
        return _keys_of(title)[exactly] in self

    def has_featured(self, block: Block) -> bool:
        """As a heading or a full image, and not only in a link to it."""
        return -block.checksum in self

    def add(self, page: Page[Ref], blocks: Sequence[Block]) -> None:
        if len(self._recent) > _REMEMBERED:
            self._older, self._recent = array("q", sorted(self._recent)), set()
        self._recent.update((page.shape or 0, *_keys_of(page.title)))
        self._recent.update([block.checksum for block in blocks if block.kind != LINK])
        self._recent.update([block.shape for block in blocks if block.kind != LINK])
        self._recent.update([-block.checksum for block in blocks if block.kind in _FEATURED])
        if len(self._sample) < _SAMPLE:
            self._sample[page.shape], self._template = blocks, None

    @property
    def template(self) -> frozenset[int]:
        if self._template is None:
            self._template = template_of(self._sample.values(), least=3)
        return self._template
