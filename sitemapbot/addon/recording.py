"""The pages that another spider has fetched, kept on disk until it has finished."""

import os
import pickle
import tempfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import IO, Any, NamedTuple

from sitemapbot.page.evidence import Claim, DateLink
from sitemapbot.page.facts import Mark, Page
from sitemapbot.reasons import FAILURES, Reason
from sitemapbot.site.addresses import Site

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


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """By name alone: a paused spider's recording may be from a release that had them in other modules."""
        classes = {kind.__name__: kind for kind in (Recorded, Page, Reason, Mark, Claim, DateLink)}
        return (classes | {"Take": Recorded})[name]


class Recording:
    """With a `path`, it goes on from what is there. Memory holds addresses, and nothing of a page's content."""

    def __init__(self, path: Path | None) -> None:
        self._best: defaultdict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
        self.named_by: dict[str, str] = {}
        """For each canonical, the first by address of the other pages that name it."""
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        self._file: IO[bytes] = path.open("a+b") if path else tempfile.TemporaryFile()  # noqa: SIM115
        self._file.seek(offset := 0)
        with suppress(EOFError, pickle.UnpicklingError):  # a kill may have cut the last one short
            while True:
                self._note(self._load(), offset)
                offset = self._file.tell()
        self._file.truncate(offset)

    def add(self, answer: Recorded) -> None:
        self._note(answer, self._file.seek(0, os.SEEK_END))
        pickle.dump(answer, self._file)

    def _note(self, answer: Recorded, offset: int) -> None:
        best = self._best[answer.origin]
        best[answer.address] = max(best.get(answer.address, (0, 0)), (answer.rank, offset))
        if answer.page.reason is None and (canonical := answer.page.target) and canonical != answer.address:
            self.named_by[canonical] = min(self.named_by.get(canonical, answer.address), answer.address)

    def answer_at(self, origin: str, address: str) -> Recorded | None:
        if (best := self._best.get(origin, {}).get(address)) is None:
            return None
        self._file.seek(best[1])
        return self._load()

    def _load(self) -> Recorded:
        answer: Recorded = _Reader(self._file).load()
        for field in fields(Page):  # an earlier release had fewer
            if not hasattr(answer.page, field.name):
                setattr(answer.page, field.name, field.default)
        return answer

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
