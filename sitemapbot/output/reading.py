"""The bytes of sitemaps, whoever wrote them, within a limit of size."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

from sitemapbot.output.parsing import SitemapFile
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


def read_up_to_limit(path: Path) -> bytes:
    """One byte past it, so that `unpacked` can tell."""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_READ_BYTES) + 1)


def file_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise UnreadableSitemapError("it is not a regular file" if path.exists() else "there is no such file")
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
