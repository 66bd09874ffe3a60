"""A page's `priority` and `changefreq`."""

from sitemapbot.options import Options
from sitemapbot.rules.robots import Patterns
from sitemapbot.rules.urls import path_of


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
