"""A folder on another machine."""

import re
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from sitemapbot.errors import OptionsError
from sitemapbot.sitemaps.fsspec_storage import FsspecStorage
from sitemapbot.sitemaps.ftp import FtpStorage
from sitemapbot.sitemaps.storage import Storage, not_installed
from sitemapbot.text import one_line


class RemoteFolder:
    """Connects when it is first used, so make a new one after a long wait."""

    def __init__(self, uri: str, main_name: str) -> None:
        self.staging = Path(tempfile.gettempdir())
        self._uri = uri
        self._shown = re.sub(r"://.*@", "://", uri)
        self._main_name = main_name

    def _connect(self) -> Storage:
        # The login is not parsed with the rest, because an error could then quote a piece of the password.
        uri, login = urlsplit(self._shown), self._uri.partition("://")[2].rpartition("@")[0]
        uri = uri._replace(netloc=f"{login}@{uri.netloc}") if login else uri
        if uri.scheme in ("ftp", "ftps"):
            return FtpStorage(uri)
        if uri.scheme not in ("sftp", "ssh"):
            return FsspecStorage(uri, self._shown, self._main_name)
        try:
            from sitemapbot.sitemaps.sftp import SftpStorage
        except ImportError as error:
            raise not_installed(uri.scheme, error, "sftp") from None
        return SftpStorage(uri)

    @cached_property
    def _storage(self) -> Storage:
        storage = self._connect()
        weakref.finalize(self, storage.close)
        return storage

    @contextmanager
    def _connected(self) -> Iterator[Storage]:
        try:
            yield self._storage
        except OptionsError:
            raise
        except Exception as error:  # each storage has exceptions of its own
            raise OSError(None, one_line(str(error) or type(error).__name__)) from None

    def describe(self, name: str) -> str:
        return f"{self._shown}/{name}"

    def names(self) -> set[str]:
        with self._connected() as storage:
            return storage.names()

    def read(self, name: str) -> bytes | None:
        with self._connected() as storage:
            try:
                return storage.read(name)
            except FileNotFoundError:
                # A fault that passed for "no file" would switch the guard off, so the folder must agree.
                if name in storage.names():
                    raise
                return None

    def put(self, staged: Path, name: str) -> None:
        with self._connected() as storage:
            storage.put(staged, name)

    def remove(self, name: str) -> None:
        with self._connected() as storage:
            storage.remove(name)
