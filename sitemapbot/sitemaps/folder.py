"""The folder that the files go to, and what any kind of folder must offer."""

import errno
import os
import shutil
import stat
import sys
import tempfile
from pathlib import Path
from typing import Protocol

from sitemapbot.sitemaps.reading import read_up_to_limit

WORLD_READABLE = 0o644


class Folder(Protocol):
    """Its methods raise OSError."""

    staging: Path
    """A local folder for files that are not yet in place."""

    def describe(self, name: str) -> str: ...

    def names(self) -> set[str]: ...

    def read(self, name: str) -> bytes | None:
        """None if there is no such file. Of a very large one, only the beginning."""

    def put(self, staged: Path, name: str) -> None:
        """A reader meets the old file or the new one, never half."""

    def remove(self, name: str) -> None: ...


class LocalFolder:
    def __init__(self, path: Path) -> None:
        self.staging = self._path = path

    def describe(self, name: str) -> str:
        return str(self._path / name)

    def names(self) -> set[str]:
        return {path.name for path in self._path.iterdir()}

    def read(self, name: str) -> bytes | None:
        path = self._path / name
        try:
            return read_up_to_limit(path) if stat.S_ISREG(path.stat().st_mode) else None
        except FileNotFoundError:
            return None

    def put(self, staged: Path, name: str) -> None:
        final = self._path / name
        staged.chmod((final.stat().st_mode & 0o777 if final.exists() else 0) | WORLD_READABLE)
        staged.replace(final)
        if os.name == "posix":  # so that after a power cut, no later rename has overtaken this one
            descriptor = os.open(self._path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems cannot sync a folder
                    raise
            finally:
                os.close(descriptor)

    def remove(self, name: str) -> None:
        (self._path / name).unlink()


class StandardOutput:
    """Takes one file."""

    def __init__(self) -> None:
        self.staging = Path(tempfile.gettempdir())

    def describe(self, name: str) -> str:
        return "standard output"

    def names(self) -> set[str]:
        return set()

    def read(self, name: str) -> None:
        return None

    def put(self, staged: Path, name: str) -> None:
        with staged.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.flush()

    def remove(self, name: str) -> None:
        raise FileNotFoundError(name)
