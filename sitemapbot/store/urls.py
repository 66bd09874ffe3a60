"""The id of each address."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

from sitemapbot.store.database import Database, batched

_CACHED_IDS = 10_000
_AT_ONCE = 500


class Urls:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._ids: dict[str, int] = {}

    def find(self, addresses: Sequence[str]) -> dict[str, int]:
        return dict(self._database.rows_in("SELECT address, id FROM urls WHERE address IN ({})", addresses))

    def intern(self, addresses: Iterable[str]) -> Mapping[str, int]:
        """An id for each, new if need be. The mapping holds until the next call."""
        if len(self._ids) > _CACHED_IDS:
            self._ids.clear()
        if uncached := sorted(set(addresses).difference(self._ids)):
            self._ids.update(self.find(uncached))
            new = [address for address in uncached if address not in self._ids]
            if new:
                # The store has one writer, so it can count for itself.
                ids = dict(zip(new, count((self._database.value("SELECT MAX(id) FROM urls") or 0) + 1)))
                self._database.execute_many("INSERT INTO urls (address, id) VALUES (?, ?)", ids.items())
                self._ids.update(ids)
        return self._ids

    def in_order(self, ids: Iterable[int]) -> Iterator[tuple[int, str]]:
        """Each with its address. There may be millions."""
        for some in batched(ids, _AT_ONCE):
            addresses = {url_id: address for address, url_id in self.sorted_addresses(some)}
            yield from ((url_id, addresses[url_id]) for url_id in some)

    def sorted_addresses(self, ids: Sequence[int]) -> list[tuple[str, int]]:
        return sorted(self._database.rows_in("SELECT address, id FROM urls WHERE id IN ({})", ids))
