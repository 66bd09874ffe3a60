"""Which section each page is in. The rest of the site is the section with no name."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from sitemapbot.options import Options
from sitemapbot.options.publishing import MAX_NAME_LENGTH, as_name, clash
from sitemapbot.store.listed import Listed
from sitemapbot.urls.branches import ENOUGH_PAGES, branches, name_of
from sitemapbot.urls.robots_txt import Patterns
from sitemapbot.urls.spelling import path_of

REST = ""

_MOST_FOLDERS = 50


class Sections(Protocol):
    folders: Mapping[str, str]
    """By name, of the sections that are to be remembered."""

    def of(self, address: str) -> str: ...

    def with_those_of(self, old_addresses: Iterable[str]) -> "Sections":
        """For the guard, which must know a section even if none of it is left."""


class ByPattern:
    def __init__(self, patterns: Mapping[str, Sequence[str]]) -> None:
        self.folders: Mapping[str, str] = {}
        self._names = {pattern: name for name in patterns for pattern in patterns[name]}
        self._patterns = Patterns(self._names)

    def of(self, address: str) -> str:
        return self._names.get(self._patterns.match(address) or "", REST)

    def with_those_of(self, old_addresses: Iterable[str]) -> Sections:
        return self


class ByFolder:
    def __init__(self, folders: Mapping[str, str], before: Mapping[str, str] | None = None) -> None:
        self.folders = folders
        self._before = before
        self._names = {folder: name for name, folder in folders.items()}
        self._match = re.compile("|".join(map(re.escape, self._names)) or "(?!)").match

    def of(self, address: str) -> str:
        found = self._match(path_of(address) + "/")
        return self._names[found[0]] if found else REST

    def with_those_of(self, old_addresses: Iterable[str]) -> Sections:
        return ByFolder(self._before or _with_large_branches({}, old_addresses, ()))


def published_sections(options: Options, listed: Listed) -> Sections:
    return ByFolder(listed.published_folders()) if options.sections == "auto" else ByPattern(options.sections)


def sections_for(options: Options, listed: Listed) -> Sections:
    if options.sections != "auto":
        return ByPattern(options.sections)
    # A folder stays a section while it has a page, whatever its size and wherever the site now branches.
    before, taken = listed.published_folders(), ["news"] if options.news else []
    alive = set(map(ByFolder(before).of, listed.addresses())) if before else set()
    kept = {name: folder for name, folder in before.items() if name in alive and not clash(name, taken)}
    return ByFolder(_with_large_branches(kept, listed.addresses(), taken), before)


def _with_large_branches(kept: Mapping[str, str], addresses: Iterable[str], taken: Collection[str]) -> dict[str, str]:
    folders = dict(kept)
    for folder, size in sorted(branches(addresses).sizes.items(), key=lambda item: (-item[1], item[0])):
        if size < ENOUGH_PAGES or len(folders) >= _MOST_FOLDERS:
            break
        if not any(folder.startswith(other) or other.startswith(folder) for other in folders.values()):
            folders[next(name for name in _names_for(folder) if not clash(name, [*folders, *taken]))] = folder
    return folders


def _names_for(folder: str) -> Iterator[str]:
    name = as_name(as_name(name_of(folder))[:MAX_NAME_LENGTH]) or "pages"
    yield name
    yield f"{name}-pages"
    while True:
        yield (folder := f"{name}_{zlib.crc32(folder.encode()):08x}")
