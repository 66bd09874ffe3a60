"""Files that appear whole or not at all."""

import glob
import gzip
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

_SUFFIX = ".sitemapbot-tmp"
_WORLD_READABLE = 0o644


class Staging:
    """Temporary files beside `output`, to be renamed into place."""

    def __init__(self, output: Path) -> None:
        self._folder = output.parent
        self._prefix = f".{output.name}."

    @contextmanager
    def create(self, *, compressed: bool) -> Iterator[tuple[Path, BufferedIOBase]]:
        descriptor, name = tempfile.mkstemp(_SUFFIX, self._prefix, self._folder)
        with os.fdopen(descriptor, "wb") as file:
            if compressed:
                # With no name and no time in its header, the same content gives the same bytes.
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                    yield Path(name), packed
            else:
                yield Path(name), file
            file.flush()
            os.fsync(descriptor)

    def put_in_place(self, staged: Path, final: Path) -> None:
        old_mode = final.stat().st_mode & 0o777 if final.exists() else 0
        staged.chmod(old_mode | _WORLD_READABLE)
        staged.replace(final)

    def sync(self) -> None:
        """Makes the renames so far survive a power cut before any later one does."""
        if os.name == "posix":
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def clear(self) -> None:
        """Removes this run's temporary files, and any that a killed run left."""
        for path in self._folder.glob(f"{glob.escape(self._prefix)}{'?' * 8}{_SUFFIX}"):
            path.unlink(missing_ok=True)
