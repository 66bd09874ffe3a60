"""Whether a variant is a page, or only a view of its base: the same URL without a parameter or its last segment.

A variant is a page if it is the plainest to show something. A view only reorders, narrows, restyles or quotes, or adds
a notice or a form. Each rule here is one way to be a page.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sitemapbot.judge.difference import Difference, Shown, compare, words_of
from sitemapbot.page.content import (
    ASIDE,
    ECHO,
    FIELD,
    FIGURES,
    IMAGE,
    LINKED,
    PROSE,
    TEXT,
    TITLE,
    Block,
    blocks_of,
    size_of,
)
from sitemapbot.page.facts import Page

SEVERAL = 3
_A_COUNT = 15  # bytes, as in "(12 results)"


@lru_cache(maxsize=8)
def _keys_of(content: bytes) -> frozenset[int]:
    return frozenset(key for block in blocks_of(content) for key in (block.checksum, block.shape))


@dataclass
class Variant:
    page: Page[int]
    other: Page[int]
    """Its base or, if it has none, the page that links to it."""
    has_base: bool
    gained_links: Set[int]
    """To other pages than the base and its variants."""
    loses_links: bool
    is_presented: bool
    """The start page or the site's sitemap names it, or it is its own canonical as its base is."""
    is_a_step: bool
    """Another of its family led to it, so the numbers of its address tell nothing."""
    has_a_token: bool

    @cached_property
    def blocks(self) -> Sequence[Block]:
        return blocks_of(self.page.content)

    @cached_property
    def new(self) -> list[Block]:
        """Most variants are pages by these alone, which saves going through an index of thousands for each."""
        theirs = _keys_of(self.other.content)
        return [block for block in self.blocks if block.checksum not in theirs]

    @cached_property
    def difference(self) -> Difference:
        return compare(self.blocks, blocks_of(self.other.content))

    @cached_property
    def title(self) -> frozenset[str]:
        """The words that it adds to the other's."""
        return frozenset(words_of(self.page.title) - words_of(self.other.title))

    @property
    def keeps_the_title(self) -> bool:
        return words_of(self.other.title) <= words_of(self.page.title)

    @property
    def is_another_list(self) -> bool:
        """Under its base's title, so what it says of those pages may stand on pages that are yet to come."""
        return self.has_base and bool(self.gained_links) and self.keeps_the_title


def shared_by(variants: Sequence[Variant]) -> set[Hashable]:
    """The lines and titles that several of a family add, as "Sorted by price". They are no member's own."""
    holders = defaultdict[Hashable, set[int | None]](set)
    for variant in variants:
        for part in (variant.title, *(block.shape for block in variant.blocks if block.kind in (TEXT, ASIDE))):
            holders[part].add(variant.page.fingerprint)
    return {part for part, pages in holders.items() if len(pages) > 1}


def _is_known(block: Block, variant: Variant, shown: Shown) -> bool:
    return block.checksum in shown or block.shape in shown or block.shape in _keys_of(variant.other.content)


def adds_prose(variant: Variant, shown: Shown) -> bool:
    """Or an image."""
    for block in variant.new:
        is_new = block.checksum not in shown and (block.kind == IMAGE or not _is_known(block, variant, shown))
        if is_new and block.kind in (TEXT, IMAGE) and block.size >= PROSE:
            return True
    return False


def _has_a_title(variant: Variant, shown: Shown, shared: Set[Hashable]) -> bool:
    """A list that only adds words to its base's title is that list in another order, or a part of it."""
    if not variant.title or (variant.has_base and variant.title in shared):
        return False
    is_a_part = variant.keeps_the_title and variant.has_base and variant.loses_links
    return variant.is_presented or not (is_a_part or shown.has_title(variant.page.title))


def _has_a_line(variant: Variant, shown: Shown, shared: Set[Hashable]) -> bool:
    lines = (block for block in variant.new if block.kind in (TEXT, ASIDE) and block.shape and not block.digits)
    return any(not (_is_known(line, variant, shown) or line.shape in shared) for line in lines)


def _figures(blocks: Sequence[Block], variant: Variant) -> Iterator[Block]:
    digits = (FIGURES,) if variant.is_a_step else (FIGURES, ECHO)
    return (block for block in blocks if block.kind in (TEXT, TITLE) and block.digits in digits)


def _has_figures(variant: Variant, shown: Shown) -> bool:
    """One number that differs may be a counter. A list that narrows counts its results, so it takes a table."""
    gained = [block for block in _figures(variant.difference.gained, variant) if block.checksum not in shown]
    reworded = [] if variant.has_a_token else list(_figures(variant.difference.reworded, variant))
    if variant.has_base and (variant.loses_links or variant.is_another_list):
        return sum(block.checksum not in shown for block in (*gained, *reworded)) >= SEVERAL
    return len(gained) + len(reworded) > 1 or (
        bool(gained) and (bool(variant.difference.lost) or size_of(gained) > _A_COUNT)
    )


def is_a_part(variant: Variant, shown: Shown) -> bool:
    """It lists some of what its base lists, and quotes none of its prose."""
    kept = [block for block in variant.difference.kept if block.checksum not in shown.template]
    quotes = any(block.kind == TEXT and block.size >= PROSE for block in kept)
    return variant.loses_links and not (quotes or variant.gained_links) and sum(b.kind == LINKED for b in kept) > 1


def _shows_one_record(variant: Variant, shown: Shown, shared: Set[Hashable]) -> bool:
    """An index may show each post whole. The post's own page is then the one that shows it alone."""
    difference, template = variant.difference, shown.template
    own = [block for block in difference.kept if block.kind == TEXT and block.size >= PROSE]
    own = [block for block in own if block.checksum not in template and block.shape not in shared]
    has_a_form = any(block.kind == FIELD for block in difference.gained)
    others = size_of(block for block in difference.lost if block.kind == TEXT and block.size >= PROSE)
    return bool(own) and others >= size_of(own) and not (has_a_form and variant.loses_links)


def is_a_page(variant: Variant, shown: Shown, shared: Set[Hashable]) -> bool:
    """By what it shows. It may still be one by what it lists, or leads to."""
    return (
        _has_a_title(variant, shown, shared)
        or adds_prose(variant, shown)
        or _has_a_line(variant, shown, shared)
        or _has_figures(variant, shown)
        or _shows_one_record(variant, shown, shared)
    )
