"""What a remote folder needs from its storage, and how a file is replaced where that takes a rename."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import ClassVar, Protocol
from urllib.parse import unquote

from sitemapbot.errors import Code, OptionsError
from sitemapbot.installation import needs_extra

TIMEOUT_SECONDS = 30

_SET_ASIDE = ".sitemapbot-old"  # not hidden, because some servers do not list hidden files


def not_installed(scheme: str, error: Exception, extra: str) -> OptionsError:
    what = f"Cannot write to {scheme}://: {str(error).rstrip('.')}. It {needs_extra(extra)}"
    return OptionsError(what, code=Code.NOT_INSTALLED, option="output")


def temporary_name(name: str) -> str:
    return f".{name}.sitemapbot-tmp"


class Storage(Protocol):
    """One folder, connected. Each kind raises exceptions of its own."""

    def names(self) -> set[str]: ...

    def read(self, name: str) -> bytes:
        """Up to one byte past MAX_READ_BYTES. Raises FileNotFoundError if the file may not be there."""

    def put(self, staged: Path, name: str) -> None: ...

    def remove(self, name: str) -> None: ...

    def close(self) -> None: ...


class FileServer(Storage, ABC):
    REFUSAL: ClassVar[type[Exception]]

    @abstractmethod
    def upload(self, staged: Path, name: str) -> None: ...

    @abstractmethod
    def rename(self, old: str, new: str) -> None: ...

    def enter(self, quoted_path: str, chdir: Callable[[str], object], mkdir: Callable[[str], object]) -> None:
        """Makes the folder if need be."""
        path = unquote(quoted_path).rstrip("/") or "/"
        try:
            chdir(path)
        except self.REFUSAL:
            for folder in accumulate(f"/{step}" for step in path.split("/") if step):
                with suppress(self.REFUSAL):
                    mkdir(folder)
            chdir(path)
        self.settle_swaps()

    def put(self, staged: Path, name: str) -> None:
        temporary = temporary_name(name)
        with suppress(self.REFUSAL):  # an earlier run may have left one, which not every server would overwrite
            self.remove(temporary)
        self.upload(staged, temporary)
        try:
            self.rename(temporary, name)
        except self.REFUSAL:
            if name not in self.names():
                raise
            self._swap(temporary, name)

    def _swap(self, temporary: str, name: str) -> None:
        """For a server that does not rename onto a file. The old one is kept until the new one is in place."""
        self.rename(name, name + _SET_ASIDE)
        try:
            self.rename(temporary, name)
        finally:
            with suppress(Exception):  # then the next connection does it
                self.settle_swaps()

    def settle_swaps(self) -> None:
        """Removes each file that was set aside and replaced, and puts back each that was not."""
        names = self.names()
        for aside in (name for name in names if name.endswith(_SET_ASIDE)):
            if (name := aside.removesuffix(_SET_ASIDE)) in names:
                self.remove(aside)
            else:
                self.rename(aside, name)
