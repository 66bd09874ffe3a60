"""A folder of built files, as a static host would serve it. Nothing outside it is ever read."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from sitemapbot.options import Options
from sitemapbot.options.folder import INDEX_FILES
from sitemapbot.reasons import Reason
from sitemapbot.sitemaps.batch import bears_our_mark
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.urls.addresses import origin_of
from sitemapbot.urls.scope import Refusal
from sitemapbot.urls.spelling import folder_of, path_of

_PAGE_ENDINGS = (".html", ".htm", ".xhtml")
_SAFE_IN_A_PATH = "/!$&'()*+,;=:@"
# An app's `200.html` is what its host shows in place of a 404.
_ERROR_STATUSES = {"200", *(str(status.value) for status in HTTPStatus if status >= 400)}
_ERROR_NAME = re.compile(r"[45]0x|[45]xx|_?(?:page[-_]?)?not[-_]?found|error[-_]?[45]\d\d", re.I)
_TOKEN = re.compile(r"[0-9a-f]{16}")
_TAIL_BYTES = 512
_HEAD_BYTES = 65536
_WHOLE_PAGE = re.compile(rb"<(?:!doctype|html|head|title|meta|body)[\s>]", re.I)


def _names_in(address: str) -> list[str]:
    return [os.fsdecode(unquote_to_bytes(segment)) for segment in path_of(address).split("/") if segment]


def _tail(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as opened:  # the request for it names the fault
        opened.seek(max(0, file.stat().st_size - _TAIL_BYTES))
        return opened.read()
    return b""


def _is_a_fragment(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as opened:
        head = opened.read(_HEAD_BYTES)
        return len(head) < _HEAD_BYTES and not _WHOLE_PAGE.search(head.replace(b"\0", b""))  # UTF-16 too
    return False


class Folder:
    def __init__(self, root: Path, url: str) -> None:
        """`root` has no symbolic link in it, and `url` is where it is served."""
        self._root = root
        self.origin = origin_of(url)
        self._home = _names_in(url.removeprefix(self.origin))
        self._listing = lru_cache(1024)(lambda folder: frozenset(os.listdir(folder)))  # noqa: PTH208 - names only
        self._is_numbered = lru_cache(64)(self._holds_numbered_pages)

    def covers(self, address: str) -> bool:
        return _names_in(address)[: len(self._home)] == self._home

    def find(self, address: str) -> Path | None:
        """The file that answers, or the folder whose slash the address lacks. It may raise OSError."""
        if address == "/robots.txt":
            return self._file(self._root, "robots.txt")
        if not self.covers(address):
            return None
        names = _names_in(address)[len(self._home) :]
        last = "" if path_of(address).endswith("/") or not names else names.pop()
        folder: Path | None = self._root
        for name in names:
            folder = folder and self._entry(folder, name)
        if folder is None:
            return None
        if last and (file := self._file(folder, last, f"{last}.html")):
            return file
        folder = self._entry(folder, last) if last else folder
        index = folder and self._file(folder, *INDEX_FILES)
        return index if index is None or path_of(address).endswith("/") else folder

    def _entry(self, folder: Path, name: str) -> Path | None:
        """Only a name as the folder lists it: so no `..`, and no other case, whatever the file system allows."""
        try:
            if name not in self._listing(folder):
                return None
        except (NotADirectoryError, FileNotFoundError):
            return None
        if not (path := folder / name).is_symlink():
            return path
        try:
            path = Path(os.path.realpath(path, strict=True))
        except OSError:  # it dangles, or loops
            return None
        return path if path.is_relative_to(self._root) else None

    def _file(self, folder: Path, *names: str) -> Path | None:
        return next((path for name in names if (path := self._entry(folder, name)) and path.is_file()), None)

    def files_at(self, addresses: Iterable[str]) -> Iterator[Path]:
        for address in addresses:
            with suppress(OSError):
                if file := self.find(address):
                    yield file

    def address_of(self, path: Path) -> str:
        names = [*self._home, *path.relative_to(self._root).parts]
        return quote(os.fsencode("/" + "/".join(names)), _SAFE_IN_A_PATH)

    def pages_but(self, met: set[Path]) -> Iterator[tuple[str, Refusal | None]]:
        """The address of each other HTML file that is not hidden, and why it is no page, if it is none."""
        for folder, folders, names in os.walk(self._root):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in names:
                path = Path(folder, name)
                if name.startswith(".") or not name.lower().endswith(_PAGE_ENDINGS) or path in met:
                    continue
                if (file := self._file(path.parent, name)) and file not in met:
                    is_index = name in INDEX_FILES and file == self._file(path.parent, *INDEX_FILES)
                    address = self.address_of(path).removesuffix(name if is_index else "")
                    yield address, self._why_no_page(path.parent if is_index else path, file)

    def _why_no_page(self, named: Path, file: Path) -> Refusal | None:
        name, tail = named.name.partition(".")[0], _tail(file)
        if bears_our_mark(tail):
            return Reason.OWN_FILE, ""
        if (token := _TOKEN.search(name)) and token[0].encode() in tail and b"<title" not in tail.lower():
            return (Reason.EMPTY, "it proves who owns the site") if len(tail) < _TAIL_BYTES else None
        is_a_status = name in _ERROR_STATUSES and not self._is_numbered(named.parent)
        if is_a_status or _ERROR_NAME.fullmatch(name):
            return Reason.ERROR_PAGE, ""
        if self._has_whole_pages and _is_a_fragment(file):
            return Reason.EMPTY, "a fragment or a template, and no whole page"
        return None

    @cached_property
    def _has_whole_pages(self) -> bool:
        """HTML lets a page go without its outer tags, so the start page shows whether this site's do."""
        start = self._file(self._root, *INDEX_FILES)
        return start is not None and not _is_a_fragment(start)

    def _holds_numbered_pages(self, folder: Path) -> bool:
        """Among those, 404 is a number like any other. Years do not count, nor a few pages from 1."""
        stems = (name.partition(".")[0] for name in self._listing(folder))
        return any(stem.isdecimal() and len(stem) == 3 and stem not in _ERROR_STATUSES for stem in stems)


def own_files(folder: Folder, options: Options) -> set[str]:
    """The addresses that this run writes to. A link to one is sound even before it has, and leads to no page."""
    destination = Destination(options)
    beside = folder_of(served := destination.served_at(folder.origin).removeprefix(folder.origin))
    written = {served, *(beside + quote(name) for name in destination.foreseen_names())}
    left_over = {beside + quote(destination.stem + ending) for ending in (".html", "")}

    def is_ours(address: str) -> bool:
        file = next(folder.files_at([address]), None)
        return bears_our_mark(_tail(file)) if file else address in written

    return set(filter(is_ours, written | left_over))
