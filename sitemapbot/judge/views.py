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


@lru_cache(maxsize=8)
def _featured_keys_of(content: bytes) -> frozenset[int]:
    return frozenset(block.checksum for block in blocks_of(content) if block.kind in (TITLE, IMAGE))


@dataclass
class Variant:
    id: int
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
    is_named: bool
    """By a word in its path, as /post/5/reply is."""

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
    """The lines, titles and links that several of a family add, as "Sorted by price". They are no member's own."""
    holders = defaultdict[Hashable, set[int | None]](set)
    for variant in variants:
        lines = (block.shape for block in variant.blocks if block.kind in (TEXT, ASIDE))
        headings = (-block.checksum for block in variant.blocks if block.kind == TITLE)
        for part in (variant.title, *lines, *headings, *((link,) for link in variant.page.links)):
            holders[part].add(variant.page.fingerprint)
    return {part for part, pages in holders.items() if len(pages) > 1}


def _is_known(block: Block, variant: Variant, shown: Shown) -> bool:
    return block.checksum in shown or block.shape in shown or block.shape in _keys_of(variant.other.content)


def adds_prose(variant: Variant, shown: Shown) -> bool:
    """Or an image."""
    prose = (block for block in variant.new if block.is_prose)
    return any(not _is_known(block, variant, shown) for block in prose) or any(_featured(variant, IMAGE, shown))


def _featured(variant: Variant, kind: int, shown: Shown) -> Iterator[Block]:
    """Its headings or images that no page has shown as such."""
    new = [block for block in variant.blocks if block.kind == kind and not shown.has_featured(block)]
    theirs = _featured_keys_of(variant.other.content) if new else ()
    return (block for block in new if block.checksum not in theirs)


def _is_filtered(variant: Variant, shown: Shown) -> bool:
    """It shows a part of its base, under another form than that has."""
    return (variant.has_base and variant.loses_links) and all(
        any(block.kind == FIELD and block.checksum not in shown.template for block in blocks)
        for blocks in (variant.difference.gained, variant.difference.lost)
    )


def _has_a_title(variant: Variant, shown: Shown, shared: Set[Hashable]) -> bool:
    """Or, where the site has one title for many pages, a heading."""
    if not variant.title:
        return any(not block.digits and -block.checksum not in shared for block in _featured(variant, TITLE, shown))
    if variant.has_base and variant.title in shared:
        return False
    is_a_part = variant.keeps_the_title and _is_filtered(variant, shown)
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


def _is_of_its_number(variant: Variant, shown: Shown) -> bool:
    """It names the day or round of its address, and has other figures than its base, be they only in another order."""
    title = variant.page.title
    is_titled = title != variant.other.title and shown.has_title(title) and not shown.has_title(title, exactly=True)
    names = {block.checksum for block in variant.new if block.digits == ECHO and block.kind in (TEXT, TITLE)}
    if variant.has_a_token or not names or ((variant.gained_links or variant.loses_links) and not is_titled):
        return False
    own, theirs = (
        [block.checksum for block in blocks if block.kind in (TEXT, TITLE) and block.digits in (ECHO, FIGURES)]
        for blocks in (variant.blocks, blocks_of(variant.other.content))
    )
    figures, common = set(own) - set(theirs), set(own) & set(theirs)
    if variant.is_a_step:  # an empty month has more days than the one before
        return any(checksum not in shown for checksum in figures - names)
    return len(figures) > 1 or list(filter(common.__contains__, own)) != list(filter(common.__contains__, theirs))


def is_a_part(variant: Variant, shown: Shown) -> bool:
    """It lists some of what its base lists, and quotes none of its prose."""
    kept = [block for block in variant.difference.kept if block.checksum not in shown.template]
    quotes = any(block.is_prose for block in kept)
    return variant.loses_links and not (quotes or variant.gained_links) and sum(b.kind == LINKED for b in kept) > 1


def _shows_one_record(variant: Variant, shown: Shown, shared: Set[Hashable]) -> bool:
    """An index may show each post whole. The post's own page is then the one that shows it alone."""
    lists_nothing = all(link == variant.id or (link,) in shared for link in variant.page.links)
    least = 1 if lists_nothing and variant.id in variant.other.links else PROSE
    own, others = (
        [block for block in blocks if block.kind == TEXT and block.size >= least]
        for blocks in (variant.difference.kept, variant.difference.lost)
    )
    is_its_own = any(block.checksum not in shown.template and block.shape not in shared for block in own)
    is_a_form = variant.is_named and any(block.kind == FIELD for block in variant.difference.gained)
    return is_its_own and bool(others) and not (is_a_form or _is_filtered(variant, shown))


def belies_its_canonical(variant: Variant, shown: Shown, shared: Set[Hashable]) -> bool:
    """A title alone does not, since each combination of filters may have one."""
    replaces_prose = any(block.is_prose for block in variant.difference.lost)
    is_in_the_menu = variant.is_presented and replaces_prose and _has_a_title(variant, shown, shared)
    return is_in_the_menu or adds_prose(variant, shown)


def is_plainly_a_page(variant: Variant, shown: Shown, shared: Set[Hashable]) -> bool:
    has_another_title = _has_a_title(variant, shown, shared) and not _is_filtered(variant, shown)
    return has_another_title or adds_prose(variant, shown) or _has_a_line(variant, shown, shared)


def is_a_page(variant: Variant, shown: Shown, shared: Set[Hashable]) -> bool:
    """By what it shows. It may still be one by what it lists, or leads to."""
    return (
        _has_a_title(variant, shown, shared)
        or adds_prose(variant, shown)
        or _has_a_line(variant, shown, shared)
        or _has_figures(variant, shown)
        or _is_of_its_number(variant, shown)
        or _shows_one_record(variant, shown, shared)
    )
