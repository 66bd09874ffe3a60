"""Gathers the URLs and dates of the sitemaps that a site has, for `compare`."""

from collections.abc import Callable, Iterator
from pathlib import Path

from sitemapbot.errors import Code, Problem, SitemapError, warning
from sitemapbot.options.stated_url import USUAL_SITEMAPS
from sitemapbot.options.values import HAS_SCHEME
from sitemapbot.sitemaps.parsing import SitemapFile
from sitemapbot.sitemaps.reading import MAX_NESTING, MAX_URLS, SitemapTree, Source, UnreadableSitemapError
from sitemapbot.text import one_line
from sitemapbot.urls.addresses import Site
from sitemapbot.urls.spelling import whole_url

_CODE = Code.UNREADABLE_SITEMAP


class TheirSitemap:
    def __init__(self, site: Site, named: str | Path | None, warn: Callable[[Problem], None]) -> None:
        self._site = site
        self._named = named
        self.dates: dict[str, str] = {}
        """Each URL as it is written, with its lastmod or nothing."""
        self.files: list[str] = []
        self.unread: list[str] = []
        self._is_guessing = False
        self._wrong_guesses: list[str] = []
        self._warn = warn
        self._tree = SitemapTree([])

    def sources(self, in_robots: list[str], home: str) -> Iterator[Source]:
        """`home` is the URL under which the site is served."""
        named = [self._named] if self._named else [whole_url(url, self._site.origin) or url for url in in_robots]
        self._is_guessing = not named
        for roots in [named] if named else [[home + name] for name in USUAL_SITEMAPS]:
            self._tree = SitemapTree(roots)
            yield from self._tree
            if self.files:
                return
        tried = "; ".join(self._wrong_guesses)
        which = "none that robots.txt names can be read" if in_robots else f"robots.txt names none ({tried})"
        raise SitemapError(f"Found no sitemap: {which}. Name one, as a URL or a file.", code=_CODE)

    def add(self, source: Source, found_at: str, data: bytes) -> None:
        sitemap, has_urls = SitemapFile(data, found_at), False
        for entry in sitemap.entries():
            has_urls |= bool(HAS_SCHEME.match(entry.loc))
            if sitemap.kind == "sitemapindex":
                if (refusal := self._tree.add_part(source, entry)) and source.nesting >= MAX_NESTING:
                    self._lacks(f"Skipped the sitemap {one_line(entry.loc)}: {refusal}.")
            elif entry.loc and (has_urls or sitemap.kind != "text"):
                self.dates[entry.loc] = (entry.lastmod or "").strip() or self.dates.get(entry.loc, "")
        if len(self.dates) > MAX_URLS:
            raise SitemapError(f"The sitemaps hold over {MAX_URLS:,} URLs. Name a smaller one.", code=_CODE)
        if not has_urls and (sitemap.kind in (None, "text") or sitemap.cut_short):
            raise UnreadableSitemapError(one_line(sitemap.cut_short or "it is not a sitemap"))
        self.files.append(one_line(str(source.location)))
        if sitemap.cut_short:
            self._lacks(f"Read only a part of {self.files[-1]}: {one_line(sitemap.cut_short)}.")

    def add_unreadable(self, source: Source, why: UnreadableSitemapError) -> None:
        """After a failure that may pass, the file's pages would be called missing by mistake."""
        what = f"Cannot read the sitemap {one_line(str(source.location))}: {why}."
        if why.may_pass or source.location == self._named:
            hint = " A URL begins with https://" * (isinstance(source.location, Path) and not source.location.exists())
            raise SitemapError(what + hint, code=_CODE)
        if source.parent is None and self._is_guessing:
            self._wrong_guesses.append(f"{source.location}: {why}")
        else:
            self._lacks(what)

    def _lacks(self, message: str) -> None:
        self.unread.append(message)
        self._warn(warning(message, code=_CODE))
