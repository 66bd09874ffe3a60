"""What `compare` found: as data, as lines, and as a page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from sitemapbot.check.findings import MANY_ALIKE, SHOWN_OF_A_KIND
from sitemapbot.errors import Level
from sitemapbot.reports.display import templates
from sitemapbot.text import one_line, plural
from sitemapbot.urls.variants import without_numbers

_BEFORE_THE_END = re.compile(r"^/.*(?=(?:/[^/]+){2}/?$)")
_TITLES = {
    "missing": "Missing: pages that the sitemap lacks",
    "extra": "Extra: URLs that it should not have",
    "dates": "Dates that cannot be trusted",
    "orphans": "Orphans: keep them in the sitemap, and link to them",
    "unchecked": "Not checked",
}


class Difference(NamedTuple):
    url: str
    level: Level
    reason: str
    message: str
    related: str | None = None
    """The URL to list in its place or, for a missing page, one that links to it."""
    title: str | None = ""
    lastmod: str | None = None
    our_lastmod: str | None = None


@dataclass
class Comparison:
    site: str
    crawled: str
    sitemaps: list[str] = field(default_factory=list)
    is_whole: bool = True
    """Whether every file of the sitemap could be read."""
    urls: int = 0
    fetched: int = 0
    notes: list[str] = field(default_factory=list)
    missing: list[Difference] = field(default_factory=list)
    extra: list[Difference] = field(default_factory=list)
    dates: list[Difference] = field(default_factory=list)
    orphans: list[Difference] = field(default_factory=list)
    unchecked: list[Difference] = field(default_factory=list)

    @property
    def lists(self) -> dict[str, list[Difference]]:
        return {name: getattr(self, name) for name in _TITLES}

    @property
    def is_sound(self) -> bool:
        return self.is_whole and not self.unchecked and all(f.level != "error" for f in chain(*self.lists.values()))

    def rows(self) -> Iterator[tuple[object, ...]]:
        return ((name, *found) for name, differences in self.lists.items() for found in differences)

    def as_json(self) -> dict[str, object]:
        return vars(self) | {name: [found._asdict() for found in rows] for name, rows in self.lists.items()}

    def as_html(self) -> str:
        return templates("sitemapbot.reports").get_template("compare.html").render(found=self, titles=_TITLES)

    @property
    def summary(self) -> str:
        counts = f"{len(self.missing):,} missing, {len(self.extra):,} extra, {plural(len(self.dates), 'bad date')}"
        read = f"{plural(self.urls, 'URL')} of {plural(len(self.sitemaps), 'file')}"
        return f"{counts} and {plural(len(self.orphans), 'orphan')} in {read}."

    def _kinds(self, name: str) -> dict[str, list[Difference]]:
        """A CMS leaves out whole kinds of page, such as its archives, so missing pages go by their URL's shape."""
        kinds, shapes = defaultdict(list), Counter(map(self._shape, self.lists[name]))
        for found in self.lists[name]:
            shape = self._shape(found)
            of_missing = f"indexable pages like {shape}" if shapes[shape] >= MANY_ALIKE else "indexable pages"
            kinds[of_missing if name == "missing" else f"{found.reason}: {found.message}"].append(found)
        return kinds

    def _shape(self, found: Difference) -> str:
        """Its last two segments, without numbers."""
        return _BEFORE_THE_END.sub("...", without_numbers(found.url.removeprefix(self.site)), count=1)

    def lines(self) -> Iterator[str]:
        for name, differences in self.lists.items():
            if differences:
                yield f"{_TITLES[name]} ({len(differences):,})"
            for kind, rows in self._kinds(name).items():
                yield f"  {one_line(kind)}"
                for found in rows[:SHOWN_OF_A_KIND]:
                    related = f" -> {found.related}" if found.related and name == "extra" else ""
                    dates = f" has {found.lastmod}, and we have {found.our_lastmod or 'none'}" * (name == "dates")
                    yield f"    {found.url}{related}{dates}"
                if len(rows) > SHOWN_OF_A_KIND:
                    yield f"    and {len(rows) - SHOWN_OF_A_KIND:,} more"
        yield from self.notes
        yield self.summary
