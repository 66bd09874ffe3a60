"""A sitemap as one XML file, or as parts under an index."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from urllib.parse import quote

from sitemapbot.errors import SitemapError
from sitemapbot.output import xml
from sitemapbot.output.batch import Batch
from sitemapbot.rules.urls import folder_of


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
                raise SitemapError(f"An index holds at most {xml.MAX_ENTRIES:,} parts. Raise urls_per_file.")
            name = next(name for place, name in names if place == number)
            digest = self._batch.add(name, chain([self._start], entries, [xml.URLSET_END, xml.OUR_MARK]))
            listed.append((self._served_folder + quote(name), lastmod_of(number, digest)))
        self._batch.add(self._name, [xml.index(listed), mark])
