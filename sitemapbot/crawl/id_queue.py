"""A queue that may hold every URL of a site, in a tenth of the memory of a `deque`."""

from array import array
from collections.abc import Callable, Iterator


class IdQueue:
    __slots__ = ("_first", "_ids")

    def __init__(self) -> None:
        self._ids = array("I")
        self._first = 0

    def __iter__(self) -> Iterator[int]:
        return map(self._ids.__getitem__, range(self._first, len(self._ids)))

    def append(self, url_id: int) -> None:
        self._ids.append(url_id)

    def insert(self, place: int, url_id: int) -> None:
        """It moves only those before that place."""
        if not self._first:
            self._first = 1 + len(self._ids) // 8
            self._ids[:0] = array("I", [0]) * self._first
        first, end = self._first, self._first + place
        self._ids[first - 1 : end] = self._ids[first:end] + array("I", [url_id])
        self._first -= 1

    def head(self, still_waits: Callable[[int], object]) -> int | None:
        """The first that still waits. Those before it are dropped."""
        ids = self._ids
        while self._first < len(ids) and not still_waits(ids[self._first]):
            self._first += 1
        if 2 * self._first > len(ids):
            del ids[: self._first]
            self._first = 0
        return ids[self._first] if ids else None
