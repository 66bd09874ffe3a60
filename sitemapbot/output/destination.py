"""Where the sitemap goes."""

import errno
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from sitemapbot.errors import OptionsError, SitemapError
from sitemapbot.options import Options
from sitemapbot.output.writer import SitemapWriter
from sitemapbot.rules.site import origin_of

_HOST = "%(host)s"
_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _cannot_write(where: Path | str, error: OSError) -> str:
    way_out = "The disk is full: free some space" if error.errno in _NO_SPACE else "Choose another output"
    return f"Cannot write the sitemap to {where}: {error.strerror}. {way_out}."


class Destination:
    def __init__(self, options: Options) -> None:
        self._options = options
        host = re.sub(r"[^a-z0-9.-]", "_", origin_of(options.public_url or options.url).partition("://")[2])
        typed = Path(options.output.replace(_HOST, host)).expanduser()
        self._name = "sitemap.xml" if options.output == "-" else typed.name
        # Through a symbolic link, it is the file behind it that is replaced.
        self.path = None if options.output == "-" else Path(os.path.realpath(typed))

    def check(self) -> None:
        """Refuses, before the crawl, what would fail after it."""
        path = self.path
        if path is None:
            if self._options.gzip:
                raise OptionsError("gzip writes several files, so it cannot go with output=-. Pipe to gzip instead.")
            return
        try:
            if _HOST in self._options.output:
                path.parent.mkdir(parents=True, exist_ok=True)
            if self._options.output.endswith(os.sep) or (path.exists() and not path.is_file()):
                raise OptionsError(f"The output {path} is not a file. Name one, such as {path / 'sitemap.xml'}.")
            if not path.parent.is_dir():
                raise OptionsError(f"Cannot write the output {path}: there is no folder {path.parent}. Create it.")
            if path.exists():
                path.open("ab").close()
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            kind = SitemapError if error.errno in _NO_SPACE else OptionsError
            raise kind(_cannot_write(path, error)) from error

    def served_at(self, public_origin: str) -> str:
        return self._options.sitemap_url or f"{public_origin}/{quote(self._name)}"

    @contextmanager
    def replacing(self, pages: Iterable[tuple[str, str | None]], public_origin: str) -> Iterator[list[Path]]:
        """Stages the files, and installs them if the body of the `with` does not raise."""
        if self.path is not None:
            with self._writing(self.path, pages, public_origin) as files:
                yield files
            return
        with tempfile.TemporaryDirectory() as folder:
            with self._writing(Path(folder, self._name), pages, public_origin) as files:
                if len(files) > 1:
                    raise SitemapError("This sitemap needs several files, so it cannot go to output=-. Name a file.")
                yield []
            try:
                with files[0].open("rb") as file:
                    shutil.copyfileobj(file, sys.stdout.buffer)
                sys.stdout.flush()
            except OSError as error:
                raise SitemapError(_cannot_write("standard output", error)) from error

    def keep_candidate(self, folder: Path, pages: Iterable[tuple[str, str | None]], public_origin: str) -> Path:
        """Writes the same files to another folder, to be inspected."""
        folder.mkdir(exist_ok=True)
        with self._writing(folder / self._name, pages, public_origin) as files:
            return files[0]

    @contextmanager
    def _writing(self, path: Path, pages: Iterable[tuple[str, str | None]], origin: str) -> Iterator[list[Path]]:
        writer = SitemapWriter(path, self.served_at(origin), self._options.urls_per_file, self._options.gzip)
        try:
            yield writer.stage(pages)
            writer.install()
        except OSError as error:
            raise SitemapError(_cannot_write(path, error)) from error
        finally:
            writer.discard()
