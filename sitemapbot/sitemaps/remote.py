"""A folder in any storage that fsspec offers."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from sitemapbot.errors import (
    Code,
    OptionsError,
)
from sitemapbot.sitemaps.reading import MAX_READ_BYTES
from sitemapbot.text import one_line

_CONTENT_TYPES = {".gz": "application/gzip", ".txt": "text/plain; charset=utf-8", ".html": "text/html; charset=utf-8"}
# Object stores swap an object whole, and take its type under these names.
_TYPE_ARGUMENT = {"s3": "ContentType", "s3a": "ContentType", "gs": "content_type", "gcs": "content_type"}


class RemoteFolder:
    """Connects when it is first used, so make a new one after a long wait."""

    def __init__(self, uri: str) -> None:
        self.staging = Path(tempfile.gettempdir())
        self._uri = uri
        self._shown = re.sub(r"://.*@", "://", uri)
        self._scheme = uri.partition("://")[0].lower()

    @cached_property
    def _connection(self) -> tuple[Any, str]:
        try:
            import fsspec  # type: ignore[import-untyped]

            fsspec.get_filesystem_class(self._scheme)
        except (ImportError, ValueError) as error:
            raise OptionsError(
                f"Cannot write to {self._scheme}://: {error}. Install the extra `remote`.",
                code=Code.NOT_INSTALLED,
                option="output",
            ) from None
        parts = urlsplit(self._uri)
        # fsspec would pass these on still percent-encoded.
        login = (
            {"username": unquote(parts.username), "password": unquote(parts.password or "")} if parts.username else {}
        )
        storage, path = fsspec.url_to_fs(self._shown, skip_instance_cache=True, use_listings_cache=False, **login)
        return storage, (unquote(path) if self._scheme == "ftp" else path).rstrip("/")

    @contextmanager
    def _connected(self) -> Iterator[tuple[Any, str]]:
        try:
            yield self._connection
        except OptionsError:
            raise
        except Exception as error:  # each storage has exceptions of its own
            raise OSError(None, one_line(str(error) or type(error).__name__)) from None

    def describe(self, name: str) -> str:
        return f"{self._shown}/{name}"

    def names(self) -> set[str]:
        with self._connected() as (storage, path):
            try:
                return {entry.rstrip("/").rpartition("/")[2] for entry in storage.ls(path or "/", detail=False)}
            except FileNotFoundError:
                return set()

    def read(self, name: str) -> bytes | None:
        with self._connected() as (storage, path):
            try:
                size = storage.size(f"{path}/{name}")
            except FileNotFoundError:
                return None
            limit = {"start": 0, "end": MAX_READ_BYTES + 1} if size > MAX_READ_BYTES else {}
            return bytes(storage.cat_file(f"{path}/{name}", **limit))

    def put(self, staged: Path, name: str) -> None:
        with self._connected() as (storage, path):
            if argument := _TYPE_ARGUMENT.get(self._scheme):
                content_type = _CONTENT_TYPES.get(Path(name).suffix, "application/xml")
                storage.put_file(str(staged), f"{path}/{name}", **{argument: content_type})
            else:
                temporary = f"{path}/.{name}.sitemapbot-tmp"
                storage.put_file(str(staged), temporary)
                storage.mv(temporary, f"{path}/{name}")

    def remove(self, name: str) -> None:
        with self._connected() as (storage, path):
            storage.rm_file(f"{path}/{name}")
