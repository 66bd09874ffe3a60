"""Goes through an index and its parts, each once, whatever does the reading."""

from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sitemapbot.output.parsing import Entry
from sitemapbot.output.reading import part_name
from sitemapbot.output.xml import MAX_ENTRIES
from sitemapbot.rules.site import origin_of

MAX_NESTING = 3
MAX_URLS = 10_000_000


class Source(NamedTuple):
    location: str | Path
    """A URL, or a local file."""
    nesting: int = 0
    parent: "Source | None" = None
    entry: Entry | None = None
    """Where its index names it."""


class SitemapTree:
    def __init__(self, roots: Iterable[str | Path]) -> None:
        self._seen = dict.fromkeys(roots)
        self._parts = 0
        self._waiting = deque(map(Source, self._seen))

    def __iter__(self) -> Iterator[Source]:
        while self._waiting:
            yield self._waiting.popleft()

    def add_part(self, index: Source, entry: Entry) -> str | None:
        """Why the part will not be read, if it will not."""
        location: str | Path = entry.loc
        if isinstance(index.location, Path):
            beside = index.location.parent / part_name(entry.loc)
            is_at_the_root = entry.loc.rpartition("/")[0] == origin_of(entry.loc)
            # Parts that differ only in folder or query cannot all have been saved under their names.
            if "?" not in entry.loc and (beside not in self._seen or (beside == index.location and is_at_the_root)):
                location = beside
        if location == index.location:
            return "the index lists itself"
        if entry.loc in self._seen:
            return "this part is listed twice"
        if index.nesting >= MAX_NESTING:
            return f"indexes are nested over {MAX_NESTING} deep"
        if self._parts == MAX_ENTRIES:
            return f"there are over {MAX_ENTRIES:,} parts"
        self._seen |= {location: None, entry.loc: None}
        self._parts += 1
        self._waiting.append(Source(location, index.nesting + 1, index, entry._replace(element=None)))
        return None
