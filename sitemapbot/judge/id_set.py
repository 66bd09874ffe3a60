"""A set that may hold every page of a site, in a small part of the memory of Python's own."""

from collections.abc import Iterable


class IdSet:
    def __init__(self) -> None:
        self._flags = bytearray()

    def add(self, url_id: int) -> None:
        if url_id >= len(self._flags):
            self._flags += bytes(url_id + 1024 - len(self._flags))
        self._flags[url_id] = True

    def __contains__(self, url_id: int) -> bool:
        return url_id < len(self._flags) and bool(self._flags[url_id])

    def remove_any(self, ids: Iterable[int]) -> bool:
        """Whether any of them was there."""
        flags, size = self._flags, len(self._flags)
        found = [url_id for url_id in ids if url_id < size and flags[url_id]]
        for url_id in found:
            flags[url_id] = False
        return bool(found)
