"""A lastmod is true or absent: the main content decides when it moves."""

from collections import Counter
from collections.abc import Collection, Set
from dataclasses import dataclass

from sitemapbot.rules.digests import unpack

_TEMPLATE_PAGES = 5
BY_CRAWL = "a change that the crawl saw"


@dataclass(frozen=True, slots=True)
class Version:
    """A page's content as one run read it."""

    blocks: bytes
    reader: int
    """Stands for how the content was read. Blocks from different readers cannot be compared."""
    template: Set[int]
    declared: str | None


@dataclass(frozen=True, slots=True)
class Lastmod:
    date: str | None
    source: str


def template_of(pages: Collection[bytes]) -> frozenset[int]:
    """The blocks that are on over half the pages."""
    counts: Counter[int] = Counter()
    for blocks in pages:
        counts.update(unpack(blocks))
    return frozenset(block for block, count in counts.items() if count >= _TEMPLATE_PAGES and 2 * count > len(pages))


def has_changed(before: Version, now: Version) -> bool:
    if before.blocks == now.blocks or before.reader != now.reader:
        return False
    difference = set(unpack(before.blocks)).symmetric_difference(unpack(now.blocks))
    return any(block not in before.template and block not in now.template for block in difference)


def next_lastmod(published: Lastmod, before: Version, now: Version, declared_by: str, observed: str) -> Lastmod:
    if not has_changed(before, now):
        return published
    if now.declared and now.declared > max(before.declared or "", published.date or ""):
        return Lastmod(now.declared, declared_by)
    return Lastmod(observed, BY_CRAWL)
