"""Reads sitemaps, whoever wrote them."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from sitemapbot.output.xml import MAX_BYTES

MAX_READ_BYTES = 2 * MAX_BYTES


class UnreadableSitemapError(Exception):
    pass


def unpacked(data: bytes) -> bytes:
    """Gzip is known by its content: people save it under any name."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_READ_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise UnreadableSitemapError(f"its gzip is damaged ({error})") from error
    if len(data) > MAX_READ_BYTES:
        raise UnreadableSitemapError(f"it is over {MAX_READ_BYTES // 2**20} MiB")
    return data


def file_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise UnreadableSitemapError("it is not a file")
    try:
        with path.open("rb") as file:
            return unpacked(file.read(min(path.stat().st_size, MAX_READ_BYTES) + 1))
    except OSError as error:
        raise UnreadableSitemapError(error.strerror) from error


def _locs(path: Path) -> Iterator[tuple[str, str]]:
    """Each ("url" or "sitemap", loc), as far as the file can be read."""
    try:
        source = io.BytesIO(file_bytes(path).removeprefix(b"\xef\xbb\xbf").lstrip())
        for _, entry in etree.iterparse(source, tag=("{*}url", "{*}sitemap"), recover=True, resolve_entities=False):
            yield entry.tag.rpartition("}")[2], (entry.findtext("{*}loc") or "").strip()
            entry.clear()
    except (UnreadableSitemapError, etree.XMLSyntaxError):
        return


def urls_on_disk(path: Path) -> Iterator[str]:
    """The URLs of a sitemap, or of an index and those of its parts that lie beside it."""
    parts = set()
    for kind, loc in _locs(path):
        if kind == "url":
            yield loc
        else:
            parts.add(unquote(loc.partition("?")[0]).rpartition("/")[2][:255])
    for name in sorted(parts):
        yield from (loc for kind, loc in _locs(path.parent / name) if kind == "url")
