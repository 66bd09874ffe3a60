"""The pages that another spider has fetched, kept on disk until it has finished."""

import json
import os
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple
from zlib import crc32

from pydantic import ConfigDict, TypeAdapter, ValidationError

from sitemapbot import __version__
from sitemapbot.errors import Code, OptionsError
from sitemapbot.page.facts import Page
from sitemapbot.page.reader import FACTS_VERSION, READER_VERSION
from sitemapbot.reasons import FAILURES, Reason
from sitemapbot.urls.addresses import Site, bare_host

_AN_ANSWER = 4  # the least rank of anything but a redirect to the same address
_NO_FAULT = 2


class Recorded(NamedTuple):
    """One answer. An address can have several: from retries, from `www.`, or with parameters that are dropped."""

    origin: str
    address: str
    is_exact: bool
    """The request was for the address itself, with nothing dropped."""
    page: Page[str]
    location: str | None
    """The whole URL that an HTTP redirect names."""

    @property
    def leads_back(self) -> bool:
        return self.page.reason is Reason.REDIRECT and self.page.target == self.address

    @property
    def rank(self) -> int:
        return _AN_ANSWER * (not self.leads_back) + _NO_FAULT * (self.page.reason not in FAILURES) + self.is_exact


_ANSWERS = TypeAdapter(Recorded, config=ConfigDict(ser_json_bytes="hex", val_json_bytes="hex"))


def _first_line() -> bytes:
    """It changes with the release, with how pages are read, and with any field of an answer."""
    shape = crc32(json.dumps([READER_VERSION, FACTS_VERSION, _ANSWERS.json_schema()], sort_keys=True).encode())
    return f"sitemapbot {__version__} {shape}\n".encode()


class Recording:
    """With a `path`, it goes on from what is there. Memory holds addresses, and nothing of a page's content."""

    def __init__(self, path: Path | None) -> None:
        self._best: defaultdict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
        self.named_by: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """For each host and canonical, the first by address of the other pages that name it."""
        self._has_only_files: dict[str, bool] = {}
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        self._file: IO[bytes] = path.open("a+b") if path else tempfile.TemporaryFile()  # noqa: SIM115
        self._file.seek(0)
        ours, found = _first_line(), self._file.readline()
        if not ours.startswith(found):
            self.close()
            what = f"The paused recording {path} is from another release of sitemapbot."
            raise OptionsError(f"{what} Run the spider again with an empty JOBDIR.", code=Code.BAD_SETTING)
        # A kill may have cut the last line short, even if that is the first.
        self._file.write(ours.removeprefix(found))
        offset = self._file.seek(len(ours))
        with suppress(ValidationError):
            while (line := self._file.readline()).endswith(b"\n"):
                self._note(_ANSWERS.validate_json(line), offset)
                offset += len(line)
        self._file.truncate(offset)

    def add(self, answer: Recorded) -> None:
        self._note(answer, self._file.seek(0, os.SEEK_END))
        self._file.write(_ANSWERS.dump_json(answer) + b"\n")

    def _note(self, answer: Recorded, offset: int) -> None:
        best = self._best[answer.origin]
        best[answer.address] = max(best.get(answer.address, (0, 0)), (answer.rank, offset))
        host, is_a_file = bare_host(answer.origin), answer.page.reason is Reason.NOT_HTML
        self._has_only_files[host] = is_a_file and self._has_only_files.get(host, True)
        if answer.page.reason is None and (canonical := answer.page.target) and canonical != answer.address:
            named_by = self.named_by[host]
            named_by[canonical] = min(named_by.get(canonical, answer.address), answer.address)

    def origins(self) -> list[str]:
        return list(self._best)

    def has_only_files(self, host: str) -> bool:
        return self._has_only_files.get(host, False)

    def answer_at(self, origin: str, address: str) -> Recorded | None:
        if (best := self._best.get(origin, {}).get(address)) is None:
            return None
        self._file.seek(best[1])
        return _ANSWERS.validate_json(self._file.readline())

    def origins_of(self, site: Site) -> list[str]:
        """Its names that the spider used, the one with the most pages first."""

        def pages(origin: str) -> int:
            return sum(rank >= _AN_ANSWER for rank, _ in self._best[origin].values())

        return sorted(filter(site.owns, sorted(self._best)), key=pages, reverse=True)

    def addresses(self, origins: list[str]) -> set[str]:
        return {address for origin in origins for address in self._best[origin]}

    def failed(self, origin: str) -> list[str]:
        return sorted(address for address, (rank, _) in self._best[origin].items() if not rank & _NO_FAULT)

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self._file.close()
