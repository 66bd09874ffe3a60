"""What a sitemap carries of each page, so that a run with no state can still tell which pages were edited."""

from base64 import b64decode, b64encode
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from enum import Enum, auto
from typing import NamedTuple, Self

from sitemapbot.page.content import ECHO, FIGURES, LINK, LINKED, PROSE, TEXT, TOKEN, Block
from sitemapbot.page.places import PRICE

_BYTES = 3
_TEMPLATE_PAGES = 3


class PageDigest(NamedTuple):
    """Each field but the first two is a sum over blocks, so a box that pages gain or lose alters all theirs alike."""

    reader: int
    scope: int
    """Stands for the options that decide which of a folder's files are listed."""
    prose: int
    """Less its numbers."""
    lines: int
    """Titles, images, and short texts with no figures."""
    figures: int
    links: int
    outside_slots: int
    """Figures and links again. Slots come and go with other pages, so alone it shows nothing."""

    @classmethod
    def of(cls, blocks: Sequence[Block], reader: int, scope: int, slots: Set[int]) -> Self:
        prose, lines, links = set[int](), set[int](), set[int]()
        numbered = _with_figures(blocks)
        for block in blocks:
            if block.kind in (LINK, LINKED):
                links.add(_meaning(block))
            elif block.is_prose:
                prose.add(block.shape)
            elif block not in numbered:
                lines.add(block.shape if block.digits == TOKEN else _meaning(block))
        figures = {block.checksum for block in numbered}
        counted = figures | links
        likely = [block for block in blocks if block.checksum in counted or block.value in counted]
        own = (block for block in likely if block.place not in slots or (block.kind == LINK and block.is_a_file))
        outside = counted.intersection(map(_meaning, own))
        sums = map(sum, (prose, lines, figures, links, outside))
        return cls._make(number % 256**_BYTES for number in (reader, scope, *sums))

    @classmethod
    def parse(cls, text: str) -> Self:
        data = b64decode(text)
        return cls._make(int.from_bytes(data[at : at + _BYTES]) for at in range(0, len(data), _BYTES))

    def __str__(self) -> str:
        return b64encode(b"".join(number.to_bytes(_BYTES) for number in self)).decode()

    def minus(self, other: "PageDigest") -> "PageDigest":
        return PageDigest._make((mine - theirs) % 256**_BYTES for mine, theirs in zip(self, other, strict=True))

    @property
    def words(self) -> tuple[int, int]:
        return self.prose, self.lines


def _meaning(block: Block) -> int:
    """A file is known by its name, wherever it is served from."""
    return block.value if block.is_a_file else block.checksum


def _with_figures(blocks: Sequence[Block]) -> set[Block]:
    """The texts that may count something. Beside prose, so may "1 week ago" on /post/1, which seems to echo it."""
    digits = (FIGURES, ECHO) if any(block.is_prose for block in blocks) else (FIGURES,)
    price = PRICE.key
    return {block for block in blocks if block.place == price or (block.digits in digits and block.kind == TEXT)}


def slots_of(pages: Iterable[Sequence[Block]]) -> set[int]:
    """The places where pages have a line or less, mostly of links or figures: a byline, a counter, "next"."""
    having, short = Counter[int](), Counter[int]()
    for blocks in pages:
        sizes, numbered = defaultdict[int, int](int), _with_figures(blocks)
        for block in blocks:
            sizes[block.place] += block.size if block.kind in (LINK, LINKED) or block in numbered else PROSE
        having.update(sizes.keys())
        short.update(place for place, size in sizes.items() if size < PROSE)
    del short[PRICE.key]  # that figure is no counter
    return {place for place, count in short.items() if count >= _TEMPLATE_PAGES and 2 * count > having[place]}


class Finding(Enum):
    SAME = auto()
    EDITED = auto()
    DOUBTFUL = auto()


class Compared(NamedTuple):
    before: PageDigest
    now: PageDigest
    places: Collection[int]

    @property
    def has_other_figures(self) -> bool:
        return "figures" in dict(self.changes())

    def less_what_differs_in(self, again: PageDigest) -> "Compared":
        fields = (old if now == other else now for old, now, other in zip(self.before, self.now, again, strict=True))
        return self._replace(before=PageDigest._make(fields))

    def changes(self) -> Iterator[tuple[str, int]]:
        """Each field that differs, with its difference, the most telling first."""
        if self.before == self.now or self.before.reader != self.now.reader:
            return
        by = self.now.minus(self.before)
        outside = by.outside_slots if by.figures or by.links else 0
        fields = {"prose": by.prose, "lines": by.lines, "outside_slots": outside, "figures": by.figures}
        yield from ((field, difference) for field, difference in fields.items() if difference)


class Changes:
    """Is shown every page, and then says of each whether its change is its own."""

    def __init__(self, pages: Iterable[Compared]) -> None:
        self._alike, having, changed = Counter[tuple[str, int]](), Counter[int](), Counter[tuple[str, int]]()
        for page in pages:
            having.update(page.places)
            for field, difference in page.changes():
                self._alike[field, difference] += 1
                changed.update((field, place) for place in page.places)
        # Where pages changed alike but for one or two, those were edited besides.
        pages_by_field, most_alike = Counter[str](), Counter[str]()
        for (field, _), count in self._alike.items():
            pages_by_field[field] += count
            most_alike[field] = max(most_alike[field], count if count >= _TEMPLATE_PAGES else 0)
        varied = {field for field, count in (pages_by_field - most_alike).items() if count >= _TEMPLATE_PAGES}
        # The pages that have a place are of one kind.
        self._widespread = {
            (field, place)
            for (field, place), count in changed.items()
            if field in varied and count >= _TEMPLATE_PAGES and 2 * count > having[place]
        }

    def finding(self, page: Compared) -> Finding:
        own = {field: by for field, by in page.changes() if self._alike[field, by] < _TEMPLATE_PAGES}
        # A figure in a slot may have turned into words: "6 days ago", "a week ago".
        in_doubt = ("figures", "lines") if "figures" in own and "outside_slots" not in own else ("figures",)
        for field, difference in own.items():
            if not any((field, place) in self._widespread for place in page.places):
                # One figure in a slot may be a price or a counter, and two pages are too few to show a template.
                is_own = field not in in_doubt and self._alike[field, difference] == 1
                return Finding.EDITED if is_own else Finding.DOUBTFUL
            has_other_figures = field == "outside_slots" and page.has_other_figures
            if field == "prose" or has_other_figures or (field == "lines" and not page.now.prose):
                return Finding.DOUBTFUL
        return Finding.SAME
