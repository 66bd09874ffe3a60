"""Writes all the files of one run into a batch."""

import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from sitemapbot.errors import Code, Problem, warning
from sitemapbot.options import Options
from sitemapbot.page.dates import w3c
from sitemapbot.publish.entries import Entries
from sitemapbot.publish.llms import llms_txt
from sitemapbot.publish.sections import REST, Sections
from sitemapbot.sitemaps import xml
from sitemapbot.sitemaps.batch import Batch
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.sitemaps.llms_file import LLMS_NAME
from sitemapbot.sitemaps.text_files import write_text
from sitemapbot.sitemaps.xml_files import XmlFiles, XmlPart, assign_parts, too_many_parts
from sitemapbot.store.listed import Listed, ListedPage, Part
from sitemapbot.urls.branches import branches

_PLACES = 1_000_000
"""A part's number is its place in its section, plus this many times the section's own number."""


class Files:
    def __init__(
        self,
        listed: Listed,
        entries: Entries,
        sections: Sections,
        destination: Destination,
        origin: str,
        options: Options,
        now: datetime,
    ) -> None:
        self._listed = listed
        self._entries = entries
        self._destination = destination
        self._origin = origin
        self._options = options
        self._now = now
        self._sections = sections
        self.parts: dict[int, Part] = {}
        self.warnings: list[Problem] = []

    def write(self, batch: Batch, count: int) -> None:
        """The XML comes last: once it is in place, so is everything else."""
        options, stem = self._options, self._destination.stem
        if options.news:
            self._write_news(batch, self._destination.news_name, options.news)
        if html := self._destination.html:
            pages = ((page.address, page.title, self._entries.date(page.lastmod)) for page in self._listed.pages())
            html.write(batch, stem, pages, self._origin, branches(self._listed.addresses()))
        if "llms" in options.formats:
            batch.add(LLMS_NAME, [llms_txt(self._listed, self._origin)])
        if "txt" in options.formats:
            locs = (self._origin + page.address for page in self._listed.pages())
            write_text(batch, stem, locs, self._origin, options.urls_per_file)
        if "xml" in options.formats:
            self._write_xml(batch, count)

    def _xml_files(self, batch: Batch, name: str, prefixes: list[str], *, gzip: bool) -> XmlFiles:
        return XmlFiles(batch, name, self._destination.served_at(self._origin), prefixes, gzip=gzip)

    def _write_xml(self, batch: Batch, count: int) -> None:
        files = self._xml_files(batch, self._destination.name, self._entries.prefixes, gzip=self._options.gzip)
        most, patterns = self._options.urls_per_file, self._options.sections
        has_sections = bool(self._sections.folders if patterns == "auto" else patterns)
        files.retire_sections(has_sections=has_sections)
        may_be_one = not (files.needs_index or has_sections) and count <= most
        if may_be_one and sum(map(self._size, self._listed.pages())) <= files.room():
            files.write_whole(self._rendered(self._listed.pages()))
            return
        published = self._listed.published_parts(most)
        starts = self._lay_out(files, published)
        newest, section_at = self._listed.newest_by_part(), {start: name for name, start in starts.items()}

        def lastmod_of(part: XmlPart, digest: int) -> str | None:
            number = starts[part.section] + part.place
            before, date = published.get(number), w3c(self._now) if published else newest[number]
            date = before.lastmod if before and before.digest == digest else date
            self.parts[number] = Part(digest, date, part.section, self._sections.folders.get(part.section, ""))
            return self._entries.date(date)

        by_part = itertools.groupby(
            self._listed.pages("v.part, u.address"), key=lambda page: divmod(page.part or 0, _PLACES)
        )
        parts = (XmlPart(place, self._rendered(pages), section_at[n * _PLACES]) for (n, place), pages in by_part)
        files.write_parts(parts, lastmod_of)
        if patterns != "auto" and (empty := [name for name in patterns if name not in starts]):
            what = f"No listed page is in the section {', or in '.join(empty)}, so it has no file. Check its pattern."
            self.warnings.append(warning(what, code=Code.EMPTY_SECTION, option="sections"))

    def _lay_out(self, files: XmlFiles, published: Mapping[int, Part]) -> dict[str, int]:
        """Gives each page a part. Returns, for each section that has pages, the number that its parts count from."""
        rows: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        for page in self._listed.pages():
            rows[self._sections.of(page.address)].extend((page.id, page.part or 0, self._size(page)))
        before = {part.section: number - number % _PLACES for number, part in published.items()} | {REST: 0}
        free = (start for start in itertools.count(0, _PLACES) if start not in before.values())
        starts = {name: before[name] if name in before else next(free) for name in sorted(rows)}

        def moves(name: str, start: int) -> Iterator[tuple[int, int]]:
            ids, numbers, sizes = (memoryview(rows[name])[column::3] for column in range(3))
            most, room = self._options.urls_per_file, files.room(name)
            # A section that has shrunk to one file's worth is gathered under its first name.
            is_one_file = any(starts) and len(ids) <= most and sum(sizes) <= room
            stays = published and name in before and not is_one_file
            places = (number - start if stays and start < number < start + _PLACES else None for number in numbers)
            for url_id, place in assign_parts(zip(ids, places, sizes, strict=True), most, room):
                if place == _PLACES:
                    raise too_many_parts()
                yield url_id, start + place

        self._listed.move_to_parts(itertools.chain.from_iterable(itertools.starmap(moves, starts.items())))
        return starts

    def _size(self, page: ListedPage) -> int:
        if self._entries.prefixes:
            return len(xml.url_entry(self._entries.url(page)))
        return xml.most_plain_bytes(self._origin + page.address, page.digest)

    def _rendered(self, pages: Iterable[ListedPage]) -> Iterator[bytes]:
        return map(xml.url_entry, map(self._entries.url, pages))

    def _write_news(self, batch: Batch, name: str, publication: str) -> None:
        files = self._xml_files(batch, name, ["news"], gzip=False)
        batch.retire(re.escape(name))  # an empty urlset is not valid, so with no news there is no file
        entries = [xml.news_entry(loc, publication, article) for loc, article in self._entries.articles(self._now)]
        most = xml.MAX_NEWS_ENTRIES
        if len(entries) > most:
            chunks = (entries[first : first + most] for first in range(0, len(entries), most))
            files.write_parts((XmlPart(*chunk) for chunk in enumerate(chunks, 1)), mark=xml.OUR_MARK)
        elif entries:
            files.write_whole(entries, xml.OUR_MARK)
