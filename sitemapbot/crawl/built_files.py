"""A folder of built files, as a static host would serve it. Nothing outside it is ever read."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from w3lib.encoding import html_to_unicode

from sitemapbot.crawl.host_rules import SAFE_IN_A_PATH, Action, HostRules
from sitemapbot.options import Options
from sitemapbot.options.folder import INDEX_FILES, RULES_FILE
from sitemapbot.reasons import Reason
from sitemapbot.sitemaps.batch import bears_our_mark
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.urls.addresses import is_on_site, origin_of
from sitemapbot.urls.scope import Refusal
from sitemapbot.urls.spelling import folder_of, path_of

_PAGE_ENDINGS = (".html", ".htm", ".xhtml")
# What frameworks call the page that draws any route which they have not built.
_SHELLS = ("200.html", "index.csr.html", "__spa-fallback.html")
_ERROR_STATUSES = {"200", *(str(status.value) for status in HTTPStatus if status >= 400)}
_ERROR_NAME = re.compile(r"[45]0x|[45]xx|_?(?:page[-_]?)?not[-_]?found|error[-_]?[45]\d\d", re.I)
_MAY_BE_AN_ERROR = re.compile(rf"/(?:\d{{3}}|{_ERROR_NAME.pattern})\b", re.I)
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
        self.home = url.removeprefix(self.origin)
        self._home = _names_in(self.home)
        self._listing = lru_cache(1024)(lambda folder: frozenset(os.listdir(folder)))  # noqa: PTH208 - names only
        self._numbers_in = lru_cache(64)(self._three_digit_names)

    def covers(self, address: str) -> bool:
        return _names_in(address)[: len(self._home)] == self._home

    @cached_property
    def _rules(self) -> HostRules:
        file = self._file(self._root, RULES_FILE)
        return HostRules(html_to_unicode(None, file.read_bytes())[1] if file else "", self.origin)

    def action_at(self, address: str) -> Action | None:
        """What `_redirects` has the host do there."""
        action = self._rules.first_for(address) if self.covers(address) else None
        return action if action and (action.is_forced or not self.file_at(address)) else None

    def is_passed_on(self, address: str) -> bool:
        """Whether the host gets its answer from another server, or from a function of its own."""
        action = self.action_at(address)
        return bool(action and action.status == 200 and (not is_on_site(action.to) or action.to.startswith("/.")))

    def refusal(self, address: str) -> Refusal | None:
        """Why a link to it leads to no page of the folder's."""
        if self.is_passed_on(address):
            return Reason.OFFSITE, f"by a rule in {RULES_FILE}"
        if _MAY_BE_AN_ERROR.search(address) and (file := self.file_at(address)):
            named = file.parent if self.is_an_index(file) else file
            if self._is_named_as_an_error(named) and self._is_where_hosts_look(named):
                return Reason.ERROR_PAGE, ""
        return None

    def shell(self) -> Path | None:
        return self._file(self._root, *_SHELLS)

    def is_an_index(self, file: Path) -> bool:
        return file.name in INDEX_FILES and file == self._file(file.parent, *INDEX_FILES)

    def find(self, address: str) -> Path | None:
        """The file of that name. It may raise OSError."""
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
        return folder and self._file(folder, *INDEX_FILES)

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

    def file_at(self, address: str) -> Path | None:
        with suppress(OSError):
            return self.find(address)
        return None

    def files_shown_at(self, addresses: Iterable[str]) -> Iterator[Path]:
        for address in addresses:
            action = self.action_at(address)
            rewritten = [action.to] if action and action.status == 200 and is_on_site(action.to) else []
            yield from filter(None, map(self.file_at, [address, *rewritten]))

    def address_of(self, path: Path) -> str:
        names = [*self._home, *path.relative_to(self._root).parts]
        return quote(os.fsencode("/" + "/".join(names)), SAFE_IN_A_PATH)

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
        if self._is_named_as_an_error(named) or file in self._stand_ins:
            return Reason.ERROR_PAGE, ""
        if self._has_whole_pages and _is_a_fragment(file):
            return Reason.EMPTY, "a fragment or a template, and no whole page"
        return None

    def _is_named_as_an_error(self, named: Path) -> bool:
        """Among numbered pages, 404 is a number like any other."""
        name = named.name.partition(".")[0] if named != self._root else ""
        is_a_status = name in _ERROR_STATUSES and self._numbers_in(named.parent) <= _ERROR_STATUSES
        return is_a_status or bool(_ERROR_NAME.fullmatch(name))

    def _is_where_hosts_look(self, named: Path) -> bool:
        """Elsewhere a linked one is a page about that error."""
        is_alone = named.name == "404.html" and self._numbers_in(named.parent) <= {"200", "404", "500"}
        return named.parent == self._root or is_alone

    @cached_property
    def _stand_ins(self) -> set[Path]:
        addresses = (*filter(is_on_site, self._rules.stand_ins()), *(self.home + name for name in _SHELLS[1:]))
        return {file for file in map(self.file_at, addresses) if file and not self.is_an_index(file)}

    @cached_property
    def _has_whole_pages(self) -> bool:
        """HTML lets a page go without its outer tags, so the start page shows whether this site's do."""
        start = self._file(self._root, *INDEX_FILES)
        return start is not None and not _is_a_fragment(start)

    def _three_digit_names(self, folder: Path) -> set[str]:
        """Years do not count as numbered pages, nor do a few from 1."""
        stems = (name.partition(".")[0] for name in self._listing(folder))
        return {stem for stem in stems if stem.isdecimal() and len(stem) == 3}


def own_files(folder: Folder, options: Options) -> set[str]:
    """The addresses that this run writes to. A link to one is sound even before it has, and leads to no page."""
    destination = Destination(options)
    beside = folder_of(served := destination.served_at(folder.origin).removeprefix(folder.origin))
    written = {served, *(beside + quote(name) for name in destination.foreseen_names())}
    left_over = {beside + quote(destination.stem + ending) for ending in (".html", "")}

    def is_ours(address: str) -> bool:
        file = folder.file_at(address)
        return bears_our_mark(_tail(file)) if file else address in written

    return set(filter(is_ours, written | left_over))
