"""What a sitemap carries of each page, so that a run with no state can still tell which pages were edited."""

from base64 import b64decode, b64encode
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from enum import Enum, auto
from typing import NamedTuple, Self

from sitemapbot.page.content import ECHO, FIGURES, FILE_BIT, LINK, LINKED, PROSE, TEXT, TOKEN, Block
from sitemapbot.page.places import PRICE

_BYTES = 3
_TEMPLATE_PAGES = 3
_PRICE, _OF_LINKS = PRICE.key, (LINK, LINKED)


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
        prose, lines, figures, links, own = set[int](), set[int](), set[int](), set[int](), set[int]()
        counting = _digits_that_count(blocks)
        for checksum, place, shape, size, kind, digits, value in blocks:
            meaning = value if value >= FILE_BIT else checksum  # a file is known by its name, wherever it is served
            if is_a_figure := place == _PRICE or (kind == TEXT and digits in counting):
                figures.add(checksum)
            if kind == TEXT and size >= PROSE:
                prose.add(shape)
            elif kind in _OF_LINKS:
                links.add(meaning)
            elif not is_a_figure:
                lines.add(shape if digits == TOKEN else meaning)
            if place not in slots or (kind == LINK and value >= FILE_BIT):
                own.add(meaning)
        sums = map(sum, (prose, lines, figures, links, own & (figures | links)))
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


def _digits_that_count(blocks: Sequence[Block]) -> tuple[int, ...]:
    """Beside prose, so does "1 week ago" on /post/1, which seems to echo it."""
    return (FIGURES, ECHO) if any(block.is_prose for block in blocks) else (FIGURES,)


def slots_of(pages: Iterable[Sequence[Block]]) -> set[int]:
    """The places where pages have a line or less, mostly of links or figures: a byline, a counter, "next"."""
    having, short = Counter[int](), Counter[int]()
    for blocks in pages:
        sizes, counting = defaultdict[int, int](int), _digits_that_count(blocks)
        for _, place, _, size, kind, digits, _ in blocks:
            sizes[place] += size if (digits in counting if kind == TEXT else kind in _OF_LINKS) else PROSE
        having.update(sizes.keys())
        short.update(place for place, size in sizes.items() if size < PROSE)
    del short[_PRICE]  # that figure is no counter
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
