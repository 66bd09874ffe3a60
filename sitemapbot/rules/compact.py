"""Sets that hold something for every page of a site, in a tenth of the memory of Python's own."""

from collections import defaultdict
from collections.abc import Iterable

_BUCKETS = 1 << 16


class DigestSet:
    def __init__(self) -> None:
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)

    def add(self, digest: int) -> bool:
        """Whether it is new."""
        bucket, key = self._buckets[digest % _BUCKETS], digest.to_bytes(8, signed=True)
        # A match across two neighbours is as unlikely as a clash of digests.
        is_new = key not in bucket
        if is_new:
            bucket += key
        return is_new


class IdSet:
    def __init__(self) -> None:
        self._flags = bytearray()

    def add(self, url_id: int) -> None:
        if url_id >= len(self._flags):
            self._flags += bytes(url_id + 1024 - len(self._flags))
        self._flags[url_id] = True

    def remove_any(self, ids: Iterable[int]) -> bool:
        """Whether any of them was there."""
        flags, size = self._flags, len(self._flags)
        found = [url_id for url_id in ids if url_id < size and flags[url_id]]
        for url_id in found:
            flags[url_id] = False
        return bool(found)
