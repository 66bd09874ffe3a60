"""Writes a sitemap, split under an index where it must be, and swaps it for the old one."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from sitemapbot.errors import SitemapError
from sitemapbot.output import xml
from sitemapbot.output.reading import UnreadableSitemapError, file_bytes
from sitemapbot.output.staging import Staging


def _is_our_part(path: Path) -> bool:
    try:
        return not path.is_symlink() and file_bytes(path).endswith(xml.PART_END)
    except UnreadableSitemapError:
        return False


class SitemapWriter:
    """`stage` does all that can fail for want of space; `install` only renames."""

    def __init__(
        self, output: Path, sitemap_url: str, urls_per_file: int, gzip: bool, max_bytes: int = xml.MAX_BYTES
    ) -> None:
        self._output = output
        self._served_folder = sitemap_url.partition("?")[0].rpartition("/")[0]
        self._urls_per_file = urls_per_file
        self._max_bytes = max_bytes
        self._output_is_gzip = output.suffix == ".gz"
        self._parts_are_gzip = gzip or self._output_is_gzip
        self._stem = output.name.removesuffix(".gz").removesuffix(".xml")
        self._staging = Staging(output)
        self._staged: dict[Path, Path] = {}

    def stage(self, pages: Iterable[tuple[str, str | None]]) -> list[Path]:
        """Takes (loc, lastmod) in order, at least one. Returns the files to come, `output` first."""
        entries = itertools.starmap(xml.url_entry, pages)
        pending = next(entries, None)
        names = self._free_part_names()
        parts: dict[Path, Path] = {}
        while pending is not None:
            if len(parts) == xml.MAX_ENTRIES:
                raise SitemapError(f"An index holds at most {xml.MAX_ENTRIES:,} parts. Raise urls_per_file.")
            with self._staging.create(compressed=self._parts_are_gzip) as (staged, file):
                size, count = file.write(xml.URLSET_START) + len(xml.PART_END), 0
                while pending and count < self._urls_per_file and size + len(pending) <= self._max_bytes:
                    size, count = size + file.write(pending), count + 1
                    pending = next(entries, None)
                is_whole = not parts and pending is None and self._parts_are_gzip == self._output_is_gzip
                file.write(xml.URLSET_END if is_whole else xml.PART_END)
            if is_whole:
                self._staged = {self._output: staged}
                return [self._output]
            parts[next(names)] = staged
        with self._staging.create(compressed=self._output_is_gzip) as (staged, file):
            file.write(xml.index(f"{self._served_folder}/{quote(part.name)}" for part in parts))
        self._staged = parts | {self._output: staged}
        return [self._output, *parts]

    def _free_part_names(self) -> Iterator[Path]:
        for number in itertools.count(1):
            path = self._output.with_name(f"{self._stem}-{number}.xml{'.gz' if self._parts_are_gzip else ''}")
            if not (path.exists() or path.is_symlink()) or _is_our_part(path):
                yield path

    def install(self) -> None:
        """Parts first and old parts last, so that an index never names a missing file."""
        for final, staged in self._staged.items():
            if final == self._output:
                self._staging.sync()
            self._staging.put_in_place(staged, final)
        self._staging.sync()
        is_part_name = re.compile(rf"{re.escape(self._stem)}-\d+\.xml(\.gz)?").fullmatch
        for path in self._output.parent.iterdir():
            if is_part_name(path.name) and path not in self._staged and _is_our_part(path):
                path.unlink()

    def discard(self) -> None:
        """Removes whatever was staged and not installed."""
        self._staging.clear()
