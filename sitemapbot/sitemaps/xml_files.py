"""A sitemap as one XML file, or as parts under an index."""

import re
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple
from urllib.parse import quote

from sitemapbot.errors import (
    Code,
    SitemapError,
)
from sitemapbot.sitemaps import xml
from sitemapbot.sitemaps.batch import Batch
from sitemapbot.urls.spelling import folder_of


def stem_of(name: str) -> str:
    return re.sub(r"(\.(xml|txt|html))?(\.gz)?$", "", name, count=1)


def section_stem(stem: str, section: str) -> str:
    if not section.isascii() and sys.getfilesystemencoding() != "utf-8":  # the index names the file in UTF-8
        what = f"The file of the section {section} needs a name in UTF-8. Use a UTF-8 locale, or set PYTHONUTF8=1."
        raise SitemapError(what, code=Code.OUTPUT, option="sections")
    return f"{stem}-{section}"


def ending_of(name: str, *, gzip: bool) -> str:
    """That of the parts."""
    return ".xml.gz" if gzip or name.endswith(".gz") else ".xml"


def needs_index(name: str, *, gzip: bool) -> bool:
    """A file with a plain name cannot itself be the gzipped one."""
    return gzip and not name.endswith(".gz")


class XmlPart(NamedTuple):
    place: int
    """In its section, from 1."""
    entries: Iterable[bytes]
    section: str = ""


class XmlFiles:
    def __init__(self, batch: Batch, name: str, served_at: str, prefixes: Sequence[str], *, gzip: bool) -> None:
        self._batch = batch
        self._name = name
        self._stem = stem_of(name)
        self._section_mark = xml.section_mark(self._stem)
        self._served_folder = folder_of(served_at)
        self._start = xml.urlset_start(prefixes)
        self._ending = ending_of(name, gzip=gzip)
        self.needs_index = needs_index(name, gzip=gzip)
        batch.retire(rf"{re.escape(self._stem)}-\d+\.xml(\.gz)?")

    def retire_sections(self, *, has_sections: bool) -> None:
        """Without sections, a file that cannot be read is in nobody's way."""
        pattern = rf"{re.escape(self._stem)}-(?!\d+\.).+\.xml(\.gz)?"
        self._batch.retire(pattern, lambda data: data.endswith(self._section_mark), must_read=has_sections)

    def room(self, section: str = "") -> int:
        """The bytes that one file has for entries."""
        return xml.MAX_BYTES - len(self._start + self._end(section))

    def _end(self, section: str) -> bytes:
        return xml.URLSET_END + (self._section_mark if section else xml.OUR_MARK)

    def _names(self, section: str) -> Iterator[str]:
        if section:
            return self._batch.free_names(section_stem(self._stem, section), self._ending, first=2, plain_first=True)
        return self._batch.free_names(self._stem, self._ending)

    def write_whole(self, entries: Iterable[bytes], mark: bytes = xml.MAIN_MARK) -> None:
        self._batch.add(self._name, chain([self._start], entries, [xml.URLSET_END, mark]))

    def write_parts(
        self,
        parts: Iterable[XmlPart],
        lastmod_of: Callable[[XmlPart, int], str | None] = lambda part, digest: None,
        mark: bytes = xml.MAIN_MARK,
    ) -> None:
        """A section's parts come by rising place; each keeps its name even when an earlier one is gone."""
        listed: list[tuple[str, str, str | None]] = []
        for section, its_parts in groupby(parts, key=lambda part: part.section):
            names = enumerate(self._names(section), 1)
            for part in its_parts:
                if len(listed) == xml.MAX_ENTRIES:
                    raise too_many_parts()
                name = next(name for place, name in names if place == part.place)
                digest = self._batch.add(name, chain([self._start], part.entries, [self._end(section)]))
                listed.append((section, self._served_folder + quote(name), lastmod_of(part, digest)))
        listed.sort(key=lambda row: row[0])
        self._batch.add(self._name, [xml.index(row[1:] for row in listed), mark])


def too_many_parts() -> SitemapError:
    what = f"An index holds at most {xml.MAX_ENTRIES:,} parts. Raise urls_per_file."
    return SitemapError(what, code=Code.OUTPUT, option="urls_per_file")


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
