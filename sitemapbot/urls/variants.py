"""Families of URLs: one shape of path with the same parameters, the same last segment, or the same file ending."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from sitemapbot.urls.file_types import extension_of
from sitemapbot.urls.spelling import path_of

_NAMES_IN_A_FOLDER = 8
_MOST_FOLDERS = 10_000
_NUMBER = re.compile(r"%[0-9A-F]{2}|[A-Za-z]*+[0-9][0-9A-Za-z]*")
_PLAIN_NAME = re.compile(r"[A-Za-z_]*(?:\.[a-z]+)?")
# A word or three after a number or a slug, or two levels down: /post/5/print, /my-post/reviews/add/.
_LAST_SEGMENT = re.compile(r"(/[^/?]*[-\d][^/?]*|/[^?]+/[^/?]+)(/[a-z]{2,12}(?:[-_][a-z]{1,12}){0,2}/?)")
_OF_PAGES = re.compile(r"|[sx]?html?|php\d?|aspx?|jspa?|cfm|cgi|pl|do|.{6,}|.*\d.*")
_TOKEN = re.compile(r"[/=](?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[0-9A-Za-z]{16,}(?:[/&?]|$)")
# Only a hint, which lets these go before filters. A pager of another name is known by what it lists.
_PAGE = r"p|pg|paged?|pagina|seite|page[-_]?(?:num|number|no|nr|index)"
_PAGER = re.compile(rf"(?:{_PAGE}|start|offset|limitstart)=\d+", re.I)
_PAGE_IN_PATH = re.compile(r"/(?:page|pagina|seite)/\d+/?$")
_INDEX_FILE = re.compile(r"/(?:index|default)\.[a-z]{3,5}$")


class Member(NamedTuple):
    """A URL, as one of its family."""

    shape: str
    parameters: dict[str, str]

    @property
    def family(self) -> str:
        return self.with_only(self.parameters)

    def with_only(self, names: Collection[str]) -> str:
        return f"{self.shape}?{'&'.join(sorted(names))}" if names else self.shape


def parameters_of(address: str) -> dict[str, str]:
    """Of a name that comes again, the values are joined."""
    parameters: dict[str, str] = {}
    for pair in filter(None, address.partition("?")[2].split("&")):
        name, is_named, value = pair.partition("=")
        if not is_named and not name.isalpha():  # /index.php?/topic/5
            name, value = "", name
        parameters[name] = f"{parameters[name]},{value}" if name in parameters else value
    return parameters


def without(address: str, names: Collection[str]) -> str:
    path, _, query = address.partition("?")
    kept = "&".join(pair for pair in query.split("&") if pair and next(iter(parameters_of(f"?{pair}"))) not in names)
    return f"{path}?{kept}" if kept else path


def has_a_token(address: str) -> bool:
    return _TOKEN.search(address) is not None


def unpaged(address: str) -> str:
    """The first page of a list, for an address that says it is a later one."""
    if "?" in address:
        return without(
            address, [name for name, value in parameters_of(address).items() if _PAGER.fullmatch(f"{name}={value}")]
        )
    return _PAGE_IN_PATH.sub("/", address)


def is_named(address: str) -> bool:
    """It has no query, token or number of a page, so someone chose its path."""
    return "?" not in address and not has_a_token(address) and unpaged(address) == address


def may_be_a_view(address: str) -> bool:
    return "?" in address or _LAST_SEGMENT.fullmatch(address) is not None


def folders_above(address: str) -> Iterator[str]:
    """The two nearest, with and without their slash."""
    path = path_of(address).rstrip("/")
    for _ in range(2):
        if path := path.rpartition("/")[0]:
            yield from (f"{path}/", path)


def without_numbers(text: str) -> str:
    return _NUMBER.sub(lambda found: found[0] if found[0][0] == "%" else "*", text)


def twin_key(address: str) -> str:
    """The same for spellings that many servers take for one path."""
    return _INDEX_FILE.sub("", re.sub("//+", "/", unquote(path_of(address)).lower())).rstrip("/")


def oddities(address: str) -> tuple[int, int, bool, bool]:
    """Of URLs with the same content, the plainest has the least."""
    path = path_of(address)
    has_capitals = re.search("[A-Z]", re.sub("%..", "", path)) is not None
    return len(parameters_of(address)), path.count("//"), bool(_INDEX_FILE.search(path.lower())), has_capitals


class Shapes:
    """Numbers and slugs are wildcards. So are plain names, once their folder has shown that it holds many."""

    def __init__(self) -> None:
        self._names: defaultdict[str, set[str]] = defaultdict(set)

    def member(self, address: str) -> Member | None:
        path = path_of(address)
        if not _OF_PAGES.fullmatch(ending := extension_of(path)):
            return Member(f"{self._shape(path.rpartition('/')[0])}/*.{ending}", {})
        if path != address:
            return Member(self._shape(path), parameters_of(address))
        if token := _TOKEN.search(path):
            return Member(f"{self._shape(path[: token.start()])}/*", {})
        if _PAGE_IN_PATH.search(path):
            return Member(self._shape(path), {})
        if found := _LAST_SEGMENT.fullmatch(path):
            return Member(self._shape(found[1]) + found[2], {})
        return None

    def _shape(self, path: str) -> str:
        shape = ""
        for segment in path.split("/")[1:]:
            if segment and not (_PLAIN_NAME.fullmatch(segment) and self._is_few(shape, segment)):
                segment = "*"
            shape += f"/{segment}"
        return shape

    def _is_few(self, folder: str, name: str) -> bool:
        if folder not in self._names and len(self._names) >= _MOST_FOLDERS:
            return False
        names = self._names[folder]
        if len(names) < _NAMES_IN_A_FOLDER:
            names.add(name)
        return name in names
