"""Checks a sitemap and its parts against the protocol, whatever does the reading."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from sitemapbot.check.entry import EntryCheck
from sitemapbot.check.findings import MANY_ALIKE, Findings, Notes, Place
from sitemapbot.check.values import url_fault
from sitemapbot.errors import Code, SitemapError
from sitemapbot.sitemaps.parsing import Entry, SitemapFile
from sitemapbot.sitemaps.reading import (
    MAX_URLS,
    NoSuchFileError,
    SitemapTree,
    Source,
    UnreadableSitemapError,
    file_bytes,
)
from sitemapbot.sitemaps.xml import MAX_BYTES, MAX_ENTRIES, MAX_NEWS_ENTRIES
from sitemapbot.urls.addresses import origin_of
from sitemapbot.urls.spelling import folder_of, whole_url

_MOST_FINDINGS_IN_A_FILE = 200_000


def _spelled_once(url: str) -> str:
    return whole_url(url) or url


class Audit:
    def __init__(self, root: str | Path, now: datetime) -> None:
        self.findings = Findings()
        self._of_files, self._of_entries = Notes(self.findings, Code.BAD_FILE), Notes(self.findings, Code.BAD_ENTRY)
        self.tree = SitemapTree([root])
        self.urls: dict[str, Place] = {}
        self.named_in_robots: Collection[str] = ()
        """A sitemap that robots.txt names may list URLs outside its own folder."""
        self._typed = self._root = root
        self._now = now
        self._is_a_feed = False
        self._days: Counter[str] = Counter()
        self._alternates: dict[str, set[str]] = {}

    def read_files(self) -> None:
        for source in self.tree:
            try:
                if source.parent and not (isinstance(source.location, Path) and source.location.exists()):
                    raise UnreadableSitemapError("it is not beside the index, so check the index by its URL")
                self.add(source, file_bytes(Path(source.location)))
            except UnreadableSitemapError as error:
                self.add_unreadable(source, error)

    def add_unreadable(self, source: Source, why: UnreadableSitemapError) -> None:
        if source.parent is None or source.entry is None:
            hint = " A URL begins with https://" if isinstance(why, NoSuchFileError) else ""
            raise SitemapError(f"Cannot read {source.location}: {why}.{hint}", code=Code.UNREADABLE_SITEMAP)
        place = Place(str(source.parent.location), source.entry.line)
        self._of_files.error(place, f"cannot read this part: {why}", source.entry.loc)

    def add_fetched(self, source: Source, final_url: str, data: bytes) -> None:
        """A sitemap is judged by where it really is."""
        if final_url != source.location:
            self._of_files.warning(Place(str(source.location), 1), "the sitemap's URL redirects", final_url)
            if source.parent is None:
                self._root = final_url
        self.add(source._replace(location=final_url), data)

    def add(self, source: Source, data: bytes) -> None:
        findings, file = self.findings, str(source.location)
        findings.files += 1
        if len(data) > MAX_BYTES:
            self._of_files.error(Place(file, 1), f"a file may have {MAX_BYTES:,} bytes before gzip", f"{len(data):,}")
            return
        sitemap = SitemapFile(data, "" if isinstance(source.location, Path) else file)
        count, news, found_before = 0, 0, findings.total
        for count, entry in enumerate(sitemap.entries(), 1):
            if count == MAX_ENTRIES + 1:
                message = f"a file may have {MAX_ENTRIES:,} entries; the rest were not read"
                self._of_files.error(Place(file, entry.line), message)
                break
            if findings.total - found_before > _MOST_FINDINGS_IN_A_FILE:
                self._of_files.error(Place(file, entry.line), "too many faults; the rest of the file was not read")
                break
            news += self._check_entry(source, sitemap, entry)
        if news > MAX_NEWS_ENTRIES:
            self._of_files.error(Place(file, 1), f"a file may have {MAX_NEWS_ENTRIES:,} news articles", f"{news:,}")
        for line, message in sitemap.faults:
            self._of_files.error(Place(file, line), message)
        if not count and sitemap.kind and not sitemap.cut_short:
            self._of_files.error(Place(file, 1), "the sitemap is empty")
        self._is_a_feed |= sitemap.kind == "feed" and source.parent is None
        if sitemap.kind == "sitemapindex" and source.parent and source.entry:
            in_the_index = Place(str(source.parent.location), source.entry.line)
            self._of_files.error(in_the_index, "an index may not list an index", file)
        if len(self.urls) > MAX_URLS:
            what = f"{self._root} lists over {MAX_URLS:,} URLs. Check its parts one at a time."
            raise SitemapError(what, code=Code.UNREADABLE_SITEMAP)

    def _check_entry(self, source: Source, sitemap: SitemapFile, entry: Entry) -> bool:
        """Returns whether it is a news article."""
        place = Place(str(source.location), entry.line)
        check = EntryCheck(self._of_entries, place.file, entry, self._now)
        if entry.element is not None:
            check.run(entry.element)
        elif entry.item:
            check.run_on_item(entry.item)
            if not entry.loc:
                return False
        fault = url_fault(entry.loc)
        if fault and (entry.loc or entry.element is None or entry.element.find("{*}loc") is not None):
            self._of_entries.error(place, f"the URL {fault}", entry.loc)
        is_url = entry.loc.lower().startswith(("http://", "https://")) and whole_url(entry.loc)
        if sitemap.kind != "sitemapindex":
            self.findings.urls += 1
            if is_url:
                self._note_page(entry, check, place)
        elif is_url:
            self._note_part(source, entry, place)
        return check.is_news

    def _note_part(self, index: Source, entry: Entry, place: Place) -> None:
        url = _spelled_once(entry.loc)
        if isinstance(index.location, str) and not url.startswith(folder_of(index.location)):
            self._of_entries.error(place, "a part must lie at or below its index's folder", entry.loc)
            if origin_of(url) != origin_of(index.location):
                return  # no other host gets a request
        if refusal := self.tree.add_part(index, entry._replace(loc=url)):
            self._of_entries.error(place, refusal, entry.loc)

    def _note_page(self, entry: Entry, check: EntryCheck, place: Place) -> None:
        url = _spelled_once(entry.loc)
        if "#" in entry.loc:
            self._of_entries.warning(place, "engines drop a URL's fragment", entry.loc)
        if (first := self.urls.setdefault(url, place)) is not place:
            note = self._of_entries.warning if entry.item else self._of_entries.error  # items may share a page
            note(place, "a URL is listed twice", f"{entry.loc} (first at {first.file}:{first.line})")
        if check.lastmod:
            self._days[check.lastmod[:10]] += 1
        if check.alternates:
            self._alternates[url] = set(map(_spelled_once, check.alternates))

    def main_origin(self) -> str | None:
        return next((origin for origin, _ in Counter(map(origin_of, self.urls)).most_common(1)), None)

    def lists_outside_its_folder(self) -> bool:
        folder = folder_of(str(self._root))
        return any(not url.startswith(folder) for url in self.urls)

    def finish(self) -> None:
        """The checks that need every file."""
        self._check_places()
        self._check_alternates()
        self._check_dates()

    def _check_places(self) -> None:
        if isinstance(self._root, str) and not {self._typed, self._root} & set(self.named_in_robots):
            scope = folder_of(self._root)
            fault = f"outside {scope}, where the sitemap is, and robots.txt does not name the sitemap"
            if self._is_a_feed:  # its place, such as /feed/, is seldom its owner's choice
                if any(url.startswith(origin_of(scope)) and not url.startswith(scope) for url in self.urls):
                    self._of_files.warning(Place(self._root, 1), f"URLs are {fault}")
                scope, fault = f"{origin_of(scope)}/", "not on the feed's own site"
        else:
            scope = f"{self.main_origin()}/"
            fault = f"not on {scope} like most of the others"
        for url, place in self.urls.items():
            if not url.startswith(scope):
                self._of_entries.error(place, f"a URL is {fault}", url)

    def _check_alternates(self) -> None:
        for url, alternates in self._alternates.items():
            if url not in alternates:
                self._of_entries.error(self.urls[url], "a page's hreflang links must include the page itself", url)
            for other in sorted(alternates):
                if other != url and other in self.urls and url not in self._alternates.get(other, ()):
                    self._of_entries.error(self.urls[url], "an hreflang alternate does not link back", other)

    def _check_dates(self) -> None:
        total = self._days.total()
        for day, count in self._days.most_common(1):
            if count >= MANY_ALIKE and count >= 0.95 * total:
                message = "the lastmod dates are all alike, so engines will not trust them"
                self._of_entries.warning(Place(str(self._root), 1), message, f"{count:,} of {total:,} are {day}")
