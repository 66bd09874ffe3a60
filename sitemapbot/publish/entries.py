"""Makes each listed page an entry of the sitemap, with the extensions that are on."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import islice
from typing import cast

from sitemapbot.lastmod.choice import as_written
from sitemapbot.options import Options
from sitemapbot.page.extras import Extras
from sitemapbot.page.languages import reciprocal
from sitemapbot.page.news import Article, is_recent
from sitemapbot.page.videos import Video
from sitemapbot.reasons import MAX_URL_LENGTH
from sitemapbot.sitemaps.xml import Url
from sitemapbot.store.listed import Listed, ListedPage
from sitemapbot.urls.addresses import is_on_site
from sitemapbot.urls.robots_txt import Patterns
from sitemapbot.urls.scope import Scope
from sitemapbot.urls.spelling import path_of

_SAMPLE = 2000
_RECURS_FROM, _ALWAYS_RECURS_FROM = 3, 50


class Entries:
    def __init__(self, listed: Listed, count: int, scope: Scope, options: Options) -> None:
        self._listed = listed
        self._count = count
        self._scope = scope
        self._public_url = scope.site.public_url
        self._options = options
        self._hints = Hints(options)
        self._versions_of = lru_cache(maxsize=10_000)(self._stored_versions)
        switches = {"image": options.images, "video": options.videos, "xhtml": options.hreflang}
        self.prefixes = [prefix for prefix, is_on in switches.items() if is_on]
        self.faults: dict[tuple[int, str, str], None] = {}
        self.priorities: set[float | None] = set()

    def date(self, lastmod: str | None) -> str | None:
        return as_written(lastmod, self._options.lastmod)

    def url(self, page: ListedPage) -> Url:
        url = Url(self._public_url(page.address), self.date(page.lastmod), digest=page.digest)
        if self._hints:
            changefreq, priority = self._hints.of(page.address)
            url = url._replace(changefreq=changefreq, priority=priority)
            self.priorities.add(priority)
        return self._extended(url, page, page.extras) if self.prefixes else url

    def _extended(self, url: Url, page: ListedPage, extras: Extras) -> Url:
        # A page that is remembered from another run may hold extras that are off in this one.
        options = self._options
        faults = [(option, fault) for option, fault in extras.get("faults", ()) if getattr(options, option)]
        if options.images:
            images = (image for image in extras.get("images", ()) if image not in self._recurring_images)
            url = url._replace(images=[self._public_url(image) for image in images if self._can_be_named(image)])
        if options.videos:
            url = url._replace(videos=list(self._videos(extras, faults)))
        if options.hreflang:
            declared = {code: to for code, to in extras.get("hreflang", {}).items() if self._fits(to)}
            versions, unpaired = reciprocal(page.address, declared, self._versions_of)
            url = url._replace(versions={code: self._public_url(to) for code, to in sorted(versions.items())})
            faults += [("hreflang", fault) for fault in unpaired]
        self.faults |= dict.fromkeys((page.id, option, fault) for option, fault in faults)
        return url

    def _fits(self, address: str) -> bool:
        return len(self._public_url(address)) <= MAX_URL_LENGTH

    def _can_be_named(self, address: str) -> bool:
        return self._fits(address) and not (is_on_site(address) and self._scope.robots.forbids(address))

    def _videos(self, extras: Extras, faults: list[tuple[str, str]]) -> Iterator[Video]:
        for video in extras.get("videos", ()):
            addresses = {key: str(value) for key, value in video.items() if key.endswith("_loc")}
            if blocked := [address for address in addresses.values() if not self._can_be_named(address)]:
                faults.append(("videos", f"{blocked[0][:200]} is disallowed by robots.txt, or too long"))
            else:
                yield cast("Video", {**video, **{key: self._public_url(to) for key, to in addresses.items()}})

    def _stored_versions(self, address: str) -> Mapping[str, str] | None:
        extras = self._listed.extras_of(address)
        return None if extras is None else extras.get("hreflang", {})

    @cached_property
    def _recurring_images(self) -> set[str]:
        """Logos and icons: the images that are on over half the pages, or on very many."""
        sample = list(islice(self._listed.pages(), 0, None, max(1, self._count // _SAMPLE)))
        least = max(_RECURS_FROM, min(len(sample) // 2 + 1, _ALWAYS_RECURS_FROM))
        counts = Counter(image for page in sample for image in page.extras.get("images", ()))
        return {image for image, count in counts.items() if count >= least}

    def articles(self, now: datetime) -> Iterator[tuple[str, Article]]:
        for page in self._listed.pages():
            if (article := page.extras.get("news")) and is_recent(article, now):
                if not article["language"]:
                    article["language"] = "en"
                    self.faults[page.id, "news", "the article names no language, so en was written"] = None
                yield self._public_url(page.address), article


class Hints:
    def __init__(self, options: Options) -> None:
        self._scale = options.url_priority
        self._changefreq = options.changefreq
        # The longest pattern is applied last, and so wins.
        by_length = sorted(options.overrides, key=lambda override: len(override.pattern))
        self._overrides = [(Patterns([override.pattern]), override) for override in by_length]

    def __bool__(self) -> bool:
        return bool(self._scale or self._changefreq or self._overrides)

    def of(self, address: str) -> tuple[str | None, float | None]:
        scale, changefreq = self._scale, self._changefreq
        for patterns, override in self._overrides:
            if patterns.match(address):
                scale, changefreq = override.url_priority or scale, override.changefreq or changefreq
        segments = sum(map(bool, path_of(address).split("/")))
        return changefreq, scale[min(segments, len(scale) - 1)] if scale else None
