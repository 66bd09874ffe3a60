"""What `compare` found: as data, as lines, and as a page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from sitemapbot.check.findings import MANY_ALIKE, SHOWN_OF_A_KIND
from sitemapbot.errors import Level
from sitemapbot.reports.display import moment, sentence, templates
from sitemapbot.reports.tables import Column, Table, packed
from sitemapbot.text import one_line, plural
from sitemapbot.urls.variants import without_numbers

_BEFORE_THE_END = re.compile(r"^/.*(?=(?:/[^/]+){2}/?$)")
MAYBE_ORPHAN = "maybe_orphan"

_URL, _TITLE = Column("URL", "url", "url"), Column("Title", "text", "title")
_WHY = Column("Why", "words", lambda row: sentence(row["message"]))
_TABLES = {
    "missing": Table(
        "Missing: pages that the sitemap lacks",
        "Add each to the sitemap or, if search engines should not have it, mark it noindex.",
        (_URL, _TITLE, Column("Linked from", "url", "related")),
    ),
    "extra": Table(
        "Extra: URLs that it should not have",
        "Take each out of the sitemap. Where another page stands for it, list that one.",
        (_URL, _WHY, Column("In its place", "url", "related"), _TITLE),
    ),
    "dates": Table(
        "Dates that cannot be trusted",
        "Give the date of the page's last edit, or none.",
        (
            _URL,
            _WHY,
            Column("In the sitemap", "text", "lastmod"),
            Column("Ours", "date", lambda row: moment(row["our_lastmod"] or "")),
        ),
    ),
    "orphans": Table(
        "Orphans: keep them in the sitemap, and link to them",
        "Link to each from a related page.",
        (_URL, _WHY, _TITLE),
    ),
    "unchecked": Table(
        "In doubt", "Leave these in the sitemap for now. Mend what failed, then crawl and compare again.", (_URL, _WHY)
    ),
}


class Mismatch(NamedTuple):
    url: str
    level: Level
    reason: str
    message: str
    related: str | None = None
    """The listable page to put in its place or, for a missing page, the one that holds a link to it."""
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
    unread: list[str] = field(default_factory=list)
    """What could not, and why."""
    urls: int = 0
    fetched: int = 0
    notes: list[str] = field(default_factory=list)
    missing: list[Mismatch] = field(default_factory=list)
    extra: list[Mismatch] = field(default_factory=list)
    dates: list[Mismatch] = field(default_factory=list)
    orphans: list[Mismatch] = field(default_factory=list)
    unchecked: list[Mismatch] = field(default_factory=list)

    @property
    def lists(self) -> dict[str, list[Mismatch]]:
        return {name: getattr(self, name) for name in _TABLES}

    @property
    def is_sound(self) -> bool:
        has_answers = all(found.reason == MAYBE_ORPHAN for found in self.unchecked)
        return self.is_whole and has_answers and all(found.level != "error" for found in chain(*self.lists.values()))

    def rows(self) -> Iterator[tuple[object, ...]]:
        return ((name, *found) for name, differences in self.lists.items() for found in differences)

    def as_json(self) -> dict[str, object]:
        return vars(self) | {name: [found._asdict() for found in rows] for name, rows in self.lists.items()}

    def as_html(self) -> str:
        rows = {name: [found._asdict() for found in rows] for name, rows in self.lists.items()}
        page = templates("sitemapbot.reports").get_template("compare.html")
        return page.render(found=self, tables=_TABLES, data=packed(self.site, _TABLES, rows))

    @property
    def summary(self) -> str:
        counts = f"{len(self.missing):,} missing, {len(self.extra):,} extra, {plural(len(self.dates), 'bad date')}"
        read = f"{plural(self.urls, 'URL')} of {plural(len(self.sitemaps), 'file')}"
        doubt = f" {len(self.unchecked):,} in doubt." if self.unchecked else ""
        doubt += "" if self.is_whole else " The sitemap was read only in part."
        return f"{counts} and {plural(len(self.orphans), 'orphan')} in {read}.{doubt}"

    def _kinds(self, name: str) -> dict[str, list[Mismatch]]:
        """A CMS leaves out whole kinds of page, such as its archives, so missing pages go by their URL's shape."""
        kinds, shapes = defaultdict(list), Counter(map(self._shape, self.lists[name]))
        for found in self.lists[name]:
            shape = self._shape(found)
            of_missing = f"indexable pages like {shape}" if shapes[shape] >= MANY_ALIKE else "indexable pages"
            kinds[of_missing if name == "missing" else f"{found.reason}: {found.message}"].append(found)
        return kinds

    def _shape(self, found: Mismatch) -> str:
        """Its last two segments, without numbers."""
        return _BEFORE_THE_END.sub("...", without_numbers(found.url.removeprefix(self.site)), count=1)

    def lines(self) -> Iterator[str]:
        for name, differences in self.lists.items():
            if differences:
                yield f"{_TABLES[name].title} ({len(differences):,})"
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
