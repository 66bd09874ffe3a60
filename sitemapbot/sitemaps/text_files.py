"""A sitemap as text, one URL a line."""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import chain, count, groupby, takewhile

from sitemapbot.sitemaps.batch import Batch
from sitemapbot.sitemaps.xml import MAX_BYTES


def _numbered_by_file(locs: Iterable[str], most: int) -> Iterator[tuple[int, bytes]]:
    file = lines = size = 0
    for loc in locs:
        line = f"{loc}\n".encode()
        if lines == most or size + len(line) > MAX_BYTES:
            file, lines, size = file + 1, 0, 0
        lines, size = lines + 1, size + len(line)
        yield file, line


def text_names(stem: str, existing: Container[str]) -> list[str]:
    """The files that may be one text sitemap: the first, and those numbered on from it without a gap."""
    names = chain([f"{stem}.txt"], (f"{stem}-{number}.txt" for number in count(2)))
    return list(takewhile(existing.__contains__, names))


def write_text(batch: Batch, stem: str, locs: Iterable[str], origin: str, urls_per_file: int) -> None:
    def is_ours(data: bytes) -> bool:
        """The format has no place for a mark; but these are the site's URLs alone, sorted."""
        lines = data.split(b"\n")[:-1]
        return bool(lines) and lines == sorted(lines) and all(line.startswith(f"{origin}/".encode()) for line in lines)

    batch.retire("|".join(map(re.escape, text_names(stem, batch.existing)[1:])), is_ours)
    names = chain([f"{stem}.txt"], batch.free_names(stem, ".txt", first=2))
    for _, lines in groupby(_numbered_by_file(locs, urls_per_file), key=lambda numbered: numbered[0]):
        batch.add(next(names), (line for _, line in lines))
