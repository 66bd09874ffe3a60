"""Writes all the files of one run into a batch."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby

from sitemapbot.options import Options
from sitemapbot.page.dates import w3c
from sitemapbot.publish.entries import Entries
from sitemapbot.sitemaps import xml
from sitemapbot.sitemaps.batch import Batch
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.sitemaps.text_files import write_text
from sitemapbot.sitemaps.xml_files import XmlFiles, assign_parts
from sitemapbot.store.listed import Listed, ListedPage, Part


class Files:
    def __init__(
        self, listed: Listed, entries: Entries, destination: Destination, origin: str, options: Options, now: datetime
    ) -> None:
        self._listed = listed
        self._entries = entries
        self._destination = destination
        self._origin = origin
        self._options = options
        self._now = now
        self.parts: dict[int, Part] = {}

    def write(self, batch: Batch, count: int) -> None:
        """The XML comes last: once it is in place, so is everything else."""
        options, stem = self._options, self._destination.stem
        if options.news:
            self._write_news(batch, self._destination.news_name, options.news)
        if html := self._destination.html:
            pages = ((page.address, page.title, self._entries.date(page.lastmod)) for page in self._listed.pages())
            html.write(batch, stem, pages, count, self._origin)
        if "txt" in options.formats:
            locs = (self._origin + page.address for page in self._listed.pages())
            write_text(batch, stem, locs, self._origin, options.urls_per_file)
        if "xml" in options.formats:
            self._write_xml(batch, count)

    def _xml_files(self, batch: Batch, name: str, prefixes: list[str], *, gzip: bool) -> XmlFiles:
        return XmlFiles(batch, name, self._destination.served_at(self._origin), prefixes, gzip=gzip)

    def _write_xml(self, batch: Batch, count: int) -> None:
        files = self._xml_files(batch, self._destination.name, self._entries.prefixes, gzip=self._options.gzip)
        most = self._options.urls_per_file
        if not files.needs_index and count <= most and sum(map(self._size, self._listed.pages())) <= files.room:
            files.write_whole(self._rendered(self._listed.pages()))
            return
        published = self._listed.published_parts(most)
        sizes = ((page.id, page.part if published else None, self._size(page)) for page in self._listed.pages())
        self._listed.move_to_parts(assign_parts(sizes, most, files.room))
        newest = self._listed.newest_by_part()

        def lastmod_of(number: int, digest: int) -> str | None:
            before = published.get(number)
            date = w3c(self._now) if published else newest[number]
            self.parts[number] = before if before and before.digest == digest else Part(digest, date)
            return self._entries.date(self.parts[number].lastmod)

        by_part = groupby(self._listed.pages("v.part, u.address"), key=lambda page: page.part or 0)
        files.write_parts(((number, self._rendered(pages)) for number, pages in by_part), lastmod_of)

    def _size(self, page: ListedPage) -> int:
        if self._entries.prefixes:
            return len(xml.url_entry(self._entries.url(page)))
        return xml.most_plain_bytes(self._origin + page.address)

    def _rendered(self, pages: Iterable[ListedPage]) -> Iterator[bytes]:
        return map(xml.url_entry, map(self._entries.url, pages))

    def _write_news(self, batch: Batch, name: str, publication: str) -> None:
        files = self._xml_files(batch, name, ["news"], gzip=False)
        batch.retire(re.escape(name))  # an empty urlset is not valid, so with no news there is no file
        entries = [xml.news_entry(loc, publication, article) for loc, article in self._entries.articles(self._now)]
        most = xml.MAX_NEWS_ENTRIES
        if len(entries) > most:
            chunks = (entries[first : first + most] for first in range(0, len(entries), most))
            files.write_parts(enumerate(chunks, 1), mark=xml.OUR_MARK)
        elif entries:
            files.write_whole(entries, xml.OUR_MARK)
