"""The sitemap that was last published, for a run that has no state."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from sitemapbot.options import Options
from sitemapbot.page.dates import Clock
from sitemapbot.sitemaps.reading import UnreadableSitemapError, part_name, unpacked
from sitemapbot.sitemaps.xml import carried_entries, indexed_locs, is_marked
from sitemapbot.store.carried import Carried
from sitemapbot.urls.addresses import Site


def carries_dates(options: Options) -> bool:
    return options.lastmod != "none" and "changes" in options.lastmod_from and "xml" in options.formats


class Previous:
    def __init__(self, carried: Carried, site: Site) -> None:
        self._carried = carried
        self._site = site
        self._clock = Clock(datetime.now(UTC), None, None)
        self.pages = 0
        self.is_whole = True
        """If not, a page that it lacks need not be new."""
        carried.forget_previous()

    def add(self, data: bytes) -> list[str]:
        """Takes one unpacked file. Of an index, it returns the names of the parts."""
        entries = [
            (self._site.address(loc), self._clock.past(date), digest) for loc, date, digest in carried_entries(data)
        ]
        # An index or a news sitemap has no digests.
        self.is_whole &= is_marked(data) and len(entries) in (0, data.count(b"<loc>"))
        self.pages += self._carried.add_previous([entry for entry in entries if entry[0]])
        return list(dict.fromkeys(map(part_name, indexed_locs(data))))

    def read_folder(self, read: Callable[[str], bytes | None], name: str) -> None:
        """Whatever is at `output` is about to be replaced, so a file that cannot be read is no fault."""

        def add(name: str) -> list[str]:
            with suppress(OSError, UnreadableSitemapError):
                if data := read(name):
                    return self.add(unpacked(data))
            self.is_whole = False
            return []

        for part in add(name):
            add(part)
        self.is_whole |= not self.pages
