"""The last commit of each source file, from one pass over the log."""

import os
import posixpath
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

from sitemapbot.errors import Code, OptionsError, Problem, warning
from sitemapbot.page.dates import Clock
from sitemapbot.text import one_line, plural

# A user's own settings must not change what the log shows.
_SETTINGS = (
    "core.quotePath=false",
    "log.showRoot=true",
    "log.showSignature=false",
    "log.follow=false",
    "diff.relative=false",
)
_PAGE_ENDING = re.compile(r"\.(?:x?html?|php)$", re.I)
_INDEX = re.compile(r"(?:^|/)_?index$")


def _lines(folder: Path, *arguments: str) -> Iterator[str]:
    command = ["git", "-C", str(folder), *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
    with tempfile.TemporaryFile() as errors:
        try:
            git = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors)
        except OSError as error:
            what = f"The option git needs the program git: {error.strerror}. Install it."
            raise OptionsError(what, code=Code.NOT_INSTALLED, option="git") from None
        with git:
            yield from (line.removesuffix(b"\n").decode(errors="replace") for line in git.stdout or ())
        if git.returncode:
            errors.seek(0)
            cause = one_line(os.fsdecode(errors.read())).removeprefix("fatal: ").rstrip(".")
            what = f"Cannot read the history of {folder}: {cause}. Name the folder of the sources, in a git checkout."
            raise OptionsError(what, option="git")


class GitDates:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        is_shallow, prefix = list(_lines(folder, "rev-parse", "--is-shallow-repository", "--show-prefix"))[:2]
        files = _lines(folder, "ls-tree", "-r", "--name-only", "--full-name", "HEAD")
        keys = {name: _INDEX.sub("", posixpath.splitext(name.removeprefix(prefix))[0]) for name in files}
        sources = Counter(keys.values())
        keys = {name: key for name, key in keys.items() if sources[key] == 1}
        self._dates: dict[str, str | None] = {}
        self._beyond_the_clone: set[str] = set()
        clock, date, is_cut = Clock(datetime.now(UTC), None, None), None, False
        # Of the whole repository, because a source may have come from another folder.
        log = "log", "--date-order", "--format=/%cI %P", "--name-status", "-M100%", "-c", "HEAD", "--"
        for line in _lines(folder, *log):
            status, *names = line.split("\t")
            if line.startswith("/"):
                time, *parents = line[1:].split()
                # The oldest commit of a shallow clone seems to add every file.
                is_cut = is_shallow == "true" and not parents
                date = None if is_cut else clock.past(time)
            elif names and (key := keys.pop(names[-1], None)) is not None:
                if status == "R100":  # it was only moved
                    keys[names[0]] = key
                else:
                    self._dates[key] = date
                    self._beyond_the_clone.update([key] * is_cut)
            if not keys:
                break

    def date_pages(self, pages: list[tuple[int, str]], home: str) -> tuple[dict[int, str], list[Problem]]:
        """The sources are laid out from the site's root or from `home`, whichever fits more pages."""

        def matches(root: str) -> dict[int, str]:
            paths = (
                (url_id, address) for url_id, address in pages if f"{address}/".startswith(root) and "?" not in address
            )
            keys = ((url_id, unquote(_PAGE_ENDING.sub("", path[len(root) :]).rstrip("/"))) for url_id, path in paths)
            return {url_id: key for url_id, name in keys if (key := _INDEX.sub("", name)) in self._dates}

        found, problems = max(map(matches, dict.fromkeys([home, "/"])), key=len), []
        if unknown := sum(key in self._beyond_the_clone for key in found.values()):
            what = f"{self._folder} is in a shallow clone, so git cannot date {plural(unknown, 'page')}. "
            way_out = "Run git fetch --unshallow, or give actions/checkout fetch-depth: 0."
            problems.append(warning(what, way_out, code=Code.GIT, option="git"))
        elif not found:
            what = f"No listed page has one committed source under {self._folder}, so git dates none. "
            way_out = "Name the folder in which /a/b/ is a/b.md or a/b/index.md, with any ending."
            problems.append(warning(what, way_out, code=Code.GIT, option="git"))
        return {url_id: date for url_id, key in found.items() if (date := self._dates[key])}, problems
