"""A sitemap as one XML file, or as parts under an index."""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from urllib.parse import quote

from sitemapbot.errors import (
    Code,
    SitemapError,
)
from sitemapbot.site.urls import folder_of
from sitemapbot.sitemaps import xml
from sitemapbot.sitemaps.batch import Batch


def stem_of(name: str) -> str:
    return re.sub(r"(\.(xml|txt|html))?(\.gz)?$", "", name, count=1)


class XmlFiles:
    def __init__(self, batch: Batch, name: str, served_at: str, prefixes: Sequence[str], *, gzip: bool) -> None:
        self._batch = batch
        self._name = name
        self._served_folder = folder_of(served_at)
        self._start = xml.urlset_start(prefixes)
        self._ending = ".xml.gz" if gzip or name.endswith(".gz") else ".xml"
        self.needs_index = gzip and not name.endswith(".gz")
        self.room = xml.MAX_BYTES - len(self._start + xml.URLSET_END + xml.OUR_MARK)
        """The bytes that one file has for entries."""
        batch.retire(rf"{re.escape(stem_of(name))}-\d+\.xml(\.gz)?")

    def write_whole(self, entries: Iterable[bytes], mark: bytes = b"") -> None:
        self._batch.add(self._name, chain([self._start], entries, [xml.URLSET_END, mark]))

    def write_parts(
        self,
        parts: Iterable[tuple[int, Iterable[bytes]]],
        lastmod_of: Callable[[int, int], str | None] = lambda number, digest: None,
        mark: bytes = b"",
    ) -> None:
        """The parts come by rising number; each keeps its name even when an earlier one is gone."""
        names = enumerate(self._batch.free_names(stem_of(self._name), self._ending), 1)
        listed: list[tuple[str, str | None]] = []
        for number, entries in parts:
            if len(listed) == xml.MAX_ENTRIES:
                raise SitemapError(
                    f"An index holds at most {xml.MAX_ENTRIES:,} parts. Raise urls_per_file.",
                    code=Code.OUTPUT,
                    option="urls_per_file",
                )
            name = next(name for place, name in names if place == number)
            digest = self._batch.add(name, chain([self._start], entries, [xml.URLSET_END, xml.OUR_MARK]))
            listed.append((self._served_folder + quote(name), lastmod_of(number, digest)))
        self._batch.add(self._name, [xml.index(listed), mark])


def assign_parts(entries: Iterable[tuple[int, int | None, int]], most: int, room: int) -> Iterator[tuple[int, int]]:
    """Takes (URL id, its part so far, its bytes), and gives a part to each URL that needs a new one.

    A URL stays where it is and a new one takes the first free place, so one page changes one part.
    All entries are read before the first is given.
    """
    counts: Counter[int] = Counter()
    sizes: Counter[int] = Counter()

    def takes(part: int, size: int) -> bool:
        fits = counts[part] < most and (sizes[part] + size <= room or not counts[part])
        if fits:
            counts[part] += 1
            sizes[part] += size
        return fits

    homeless, their_sizes = array("I"), array("I")  # on a first run, that is every URL
    for url_id, old_part, size in entries:
        if old_part is None or not takes(old_part, size):
            homeless.append(url_id)
            their_sizes.append(size)
    part = 1
    for url_id, size in zip(homeless, their_sizes, strict=True):
        while not takes(part, size):
            part += 1
        yield url_id, part
