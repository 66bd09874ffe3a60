"""Reads sitemaps, whoever wrote them: their bytes within a limit, and an index's parts, each once."""

import gzip
import io
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from sitemapbot.sitemaps.parsing import Entry, SitemapFile
from sitemapbot.sitemaps.xml import MAX_BYTES, MAX_ENTRIES
from sitemapbot.urls.addresses import Site, origin_of
from sitemapbot.urls.spelling import resolve

MAX_READ_BYTES = 2 * MAX_BYTES

MAX_NESTING = 3
MAX_GZIP_LAYERS = 3
MAX_URLS = 10_000_000


class UnreadableSitemapError(Exception):
    may_pass = False


class NoSuchFileError(UnreadableSitemapError):
    pass


def unpacked(data: bytes) -> bytes:
    """Gzip is known by its content: people save it under any name, and servers gzip it again."""
    layers = 0
    while data.startswith(b"\x1f\x8b") and len(data) <= MAX_READ_BYTES:
        if (layers := layers + 1) > MAX_GZIP_LAYERS:
            raise UnreadableSitemapError(f"it is gzipped over {MAX_GZIP_LAYERS} times")
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_READ_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise UnreadableSitemapError(f"its gzip is damaged ({error})") from error
    if len(data) > MAX_READ_BYTES:
        raise UnreadableSitemapError(f"it is over {MAX_READ_BYTES // 2**20} MiB")
    return data


def read_up_to_limit(path: Path) -> bytes:
    """One byte past it, so that `unpacked` can tell."""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_READ_BYTES) + 1)


def file_bytes(path: Path) -> bytes:
    if not path.exists():
        raise NoSuchFileError("there is no such file")
    if not path.is_file():
        raise UnreadableSitemapError("it is not a regular file")
    try:
        return unpacked(read_up_to_limit(path))
    except OSError as error:
        raise UnreadableSitemapError(error.strerror) from error


def part_name(loc: str) -> str:
    """The name that a part has if it was saved with its index."""
    return unquote(loc.partition("?")[0]).rpartition("/")[2].replace("\0", "")[-200:]


def published_urls(read: Callable[[str], bytes | None], name: str) -> Iterator[str]:
    """The URLs of a sitemap, or of an index and the parts beside it, as far as they can be parsed."""
    names = {name: None}
    for is_part in (False, True):
        for file in list(names)[is_part:]:
            try:
                sitemap = SitemapFile(unpacked(read(file) or b""))
            except UnreadableSitemapError:
                continue
            for entry in sitemap.entries():
                if sitemap.kind == "sitemapindex":
                    names[part_name(entry.loc) or name] = None
                elif entry.loc.startswith("http"):
                    yield entry.loc


class Source(NamedTuple):
    location: str | Path
    """A URL, or a local file."""
    nesting: int = 0
    parent: "Source | None" = None
    entry: Entry | None = None
    """Where its index names it."""

    @property
    def root(self) -> "Source":
        return self.parent.root if self.parent else self

    def url_for(self, site: Site, named: str | Path | None, way_out: str) -> str | None:
        """None for a file on disk. A copy's sitemaps are read from the copy, and another host's only if `named`."""
        if isinstance(self.location, Path) and (self.entry is None or self.location.exists()):
            return None
        origin, rest = resolve(self.entry.loc if self.entry else str(self.location), site.origin) or ("", "")
        asked = resolve(named, site.origin) if isinstance(named, str) else None
        if asked and origin == asked[0]:
            return origin + rest
        if not (origin and site.owns(origin)):
            raise UnreadableSitemapError(f"it is not on the site; to read it all the same, {way_out}")
        return site.origin + rest


class SitemapTree:
    def __init__(self, roots: Iterable[str | Path]) -> None:
        self._seen = dict.fromkeys(roots)
        self._parts = 0
        self._waiting = deque(map(Source, self._seen))

    def __iter__(self) -> Iterator[Source]:
        while self._waiting:
            yield self._waiting.popleft()

    def pages_in(
        self, sitemap: SitemapFile, source: Source, site: Site, *, is_named: bool = False
    ) -> tuple[list[tuple[str, str]], set[str | None]]:
        """Addresses with their dates; and of an index, why parts are skipped, with None for those that are not."""
        entries, refusals = [], set()
        for entry in sitemap.entries():
            may_be_a_path = sitemap.kind != "text" or is_named  # any text has lines that begin with /
            if sitemap.kind == "sitemapindex":
                refusals.add(self.add_part(source, entry))
            elif entry.loc.lower().startswith(("http://", "https://")) or (may_be_a_path and entry.loc[:1] == "/"):
                entries.append((site.address(entry.loc) or "", entry.lastmod or ""))
        return entries, refusals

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
