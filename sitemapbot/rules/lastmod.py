"""A lastmod is true or absent: the main content decides when it moves."""

from collections import Counter
from collections.abc import Collection, Set
from dataclasses import dataclass

from sitemapbot.page.digests import unpack

_TEMPLATE_PAGES = 5
_TEMPLATE_PAGES_IN_A_TRIAL = 2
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


def template_of(pages: Collection[bytes], *, limited: bool) -> frozenset[int]:
    """The blocks that are on over half the pages."""
    least = _TEMPLATE_PAGES_IN_A_TRIAL if limited else _TEMPLATE_PAGES
    counts: Counter[int] = Counter()
    for blocks in pages:
        counts.update(set(unpack(blocks)))
    return frozenset(block for block, count in counts.items() if count >= least and 2 * count > len(pages))


def has_changed(before: Version, now: Version) -> bool:
    if before.blocks == now.blocks or before.reader != now.reader:
        return False
    difference = Counter(unpack(before.blocks)).items() ^ Counter(unpack(now.blocks)).items()
    return any(block not in before.template and block not in now.template for block, _ in difference)


def next_lastmod(published: Lastmod, before: Version, now: Version, declared_by: str, observed: str) -> Lastmod:
    if not has_changed(before, now):
        return published
    if now.declared and now.declared > max(before.declared or "", published.date or ""):
        return Lastmod(now.declared, declared_by)
    return Lastmod(observed, BY_CRAWL)
