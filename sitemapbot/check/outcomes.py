"""Keeps the checked rows on disk until all are in, since only then is it known which pages share a target."""

import pickle
from array import array
from collections.abc import Collection, Iterator
from itertools import groupby
from tempfile import TemporaryFile
from typing import NamedTuple
from zlib import crc32

from sitemapbot.check.findings import MANY_ALIKE, Notes
from sitemapbot.check.redirects import Checked, Fault
from sitemapbot.reasons import Reason
from sitemapbot.urls.addresses import origin_of, without_origin
from sitemapbot.urls.spelling import NoiseFilter

_CROWDED = Fault("warning", "many_to_one", "one of many pages that are sent to one, which engines may take for missing")
_NOISE = NoiseFilter()
_PAGE_BITS = 20
_TARGET_BITS = 44


class Row(NamedTuple):
    line: int
    url: str
    expected: str
    level: str
    faults: str
    hops: int
    final_url: str
    status: int | None
    chain: str
    message: str


def _target(checked: Checked) -> int | None:
    """Stands for where a page is sent. One that only changes its host or scheme is not sent to another."""
    way = checked.way
    if not way or way[-1].reason is Reason.REDIRECT or without_origin(way[0].url) == without_origin(way[-1].url):
        return None
    return hash((origin_of(way[-1].url), _NOISE.clean(without_origin(way[-1].url)))) % (1 << _TARGET_BITS)


class Outcomes:
    def __init__(self, ignored: Collection[str] = ()) -> None:
        """`ignored` are kinds of fault."""
        self.count = 0
        self._ignored = ignored
        self._file = TemporaryFile()  # noqa: SIM115 - it has no name, and lasts as long as this object
        self._sent = array("Q")

    def add(self, checked: Checked) -> None:
        pickle.dump(checked, self._file)
        self.count += 1
        if (target := _target(checked)) is not None:
            self._sent.append(target << _PAGE_BITS | crc32(without_origin(checked.way[0].url).encode()) % 2**_PAGE_BITS)

    def _all(self) -> Iterator[Checked]:
        by_target = groupby(sorted(self._sent), lambda pair: pair >> _PAGE_BITS)
        crowded = {target for target, pairs in by_target if len(set(pairs)) >= MANY_ALIKE}
        self._file.seek(0)
        for _ in range(self.count):
            checked: Checked = pickle.load(self._file)
            faults = [*checked.faults, *[_CROWDED] * (_target(checked) in crowded)]
            kept = (fault for fault in faults if fault.kind not in self._ignored)
            yield checked._replace(faults=sorted(kept, key=lambda fault: fault.level != "error"))

    def report(self, findings: Notes) -> None:
        """One finding for each row that has a fault."""
        for move, way, faults in self._all():
            if faults:
                value = " -> ".join(dict.fromkeys([move.old, *(step.url for step in way)]))
                planned = f" (planned: {move.new})" if {"wrong_target", "bad_row"} & {f.kind for f in faults} else ""
                message = "; ".join(fault.message for fault in faults)
                findings.add(faults[0].level, move.place, message, value + planned * bool(move.new))

    def rows(self) -> Iterator[Row]:
        for move, way, faults in self._all():
            yield Row(
                line=move.place.line,
                url=move.old,
                expected=move.new,
                level=faults[0].level if faults else "ok",
                faults=" ".join(fault.kind for fault in faults),
                hops=sum(step.reason is Reason.REDIRECT for step in way),
                final_url=way[-1].url if way else "",
                status=(way[-1].status or None) if way else None,
                chain=" -> ".join(f"{step.url} ({step.status or step.reason})" for step in way),
                message="; ".join(fault.message for fault in faults),
            )
