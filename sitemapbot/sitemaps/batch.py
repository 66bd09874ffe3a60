"""A set of files that are all written in full before any takes its place."""

import glob
import gzip
import hashlib
import itertools
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from sitemapbot.sitemaps.folder import Folder, LocalFolder
from sitemapbot.sitemaps.reading import UnreadableSitemapError, unpacked
from sitemapbot.sitemaps.xml import DIGEST, OUR_MARK

_SUFFIX = ".sitemapbot-tmp"


def bears_our_mark(data: bytes) -> bool:
    return data.endswith(OUR_MARK)


class Batch:
    """`add` does all that can fail for want of space; `install` only moves files."""

    def __init__(self, folder: Folder, main_name: str) -> None:
        self.folder = folder
        self.staged: dict[str, Path] = {}
        self._prefix = f".{main_name}."
        self._outdated: set[str] = set()

    @cached_property
    def existing(self) -> set[str]:
        return self.folder.names()

    def add(self, name: str, chunks: Iterable[bytes]) -> int:
        """Files take their places in the order in which they are added. Returns a digest of the content."""
        descriptor, path = tempfile.mkstemp(_SUFFIX, self._prefix, self.folder.staging)
        self.staged[name], content = Path(path), hashlib.sha256()
        with os.fdopen(descriptor, "wb") as file:
            # With no name and no time in its header, the same content gives the same bytes.
            packer = gzip.GzipFile("", "wb", 6, file, mtime=0) if name.endswith(".gz") else None
            for chunk in chunks:
                (packer or file).write(chunk)
                content.update(DIGEST.sub(b"", chunk))  # a part with only other digests has not changed
            if packer:
                packer.close()
            file.flush()
            os.fsync(descriptor)
        return int.from_bytes(content.digest()[:8], signed=True)

    def retire(
        self, pattern: str, is_ours: Callable[[bytes], bool] = bears_our_mark, *, must_read: bool = True
    ) -> None:
        """Our own files with such a name are removed, unless this batch writes them again."""
        for name in filter(re.compile(pattern).fullmatch, self.existing):
            try:
                if is_ours(unpacked(self.folder.read(name) or b"")):
                    self._outdated.add(name)
            except UnreadableSitemapError:
                continue
            except OSError:
                if must_read:
                    raise

    def free_names(self, stem: str, ending: str, first: int = 1, *, plain_first: bool = False) -> Iterator[str]:
        """Numbered names, less those of other people's files. Call `retire` first."""
        theirs = {name.casefold() for name in self.existing - self._outdated}
        names = (f"{stem}-{number}{ending}" for number in itertools.count(first))
        return (name for name in itertools.chain([stem + ending] * plain_first, names) if name.casefold() not in theirs)

    def install(self) -> None:
        gone, new = self._outdated - self.staged.keys(), {name.casefold() for name in self.staged}
        # On some disks, removing sitemap-Blog.xml afterwards would remove the new sitemap-blog.xml.
        in_the_way = {name for name in gone if name.casefold() in new}
        for name in in_the_way:
            self.folder.remove(name)
        for name, staged in self.staged.items():
            # A part that has not changed keeps its time and its ETag, and is not uploaded again.
            if name not in self._outdated or self.folder.read(name) != staged.read_bytes():
                self.folder.put(staged, name)
        for name in sorted(gone - in_the_way):
            self.folder.remove(name)

    def discard(self) -> None:
        """Removes what was not installed, and what a killed run left beside the output."""
        pattern = f"{glob.escape(self._prefix)}{'?' * 8}{_SUFFIX}"
        left_over = self.folder.staging.glob(pattern) if isinstance(self.folder, LocalFolder) else ()
        for path in (*left_over, *self.staged.values()):
            path.unlink(missing_ok=True)
