"""The URLs that IndexNow has yet to be told of."""

from collections.abc import Sequence

from sitemapbot.store.database import Database
from sitemapbot.store.pruning import REMEMBER_SUMMARIES_OF_RUNS

# Listed in the first run and not, with that date, in the second.
_DIFFERS = """
    INSERT INTO unsent SELECT u.address, ? FROM verdicts v JOIN urls u ON u.id = v.url_id
    WHERE v.run = ? AND v.reason IS NULL AND NOT EXISTS (
        SELECT 1 FROM verdicts w WHERE w.run = ? AND w.url_id = v.url_id AND w.reason IS NULL
        AND COALESCE(w.lastmod, '') = COALESCE(v.lastmod, ''))
    ON CONFLICT (address) DO UPDATE SET run = excluded.run"""


class Unsent:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_changes(self, run: int, since: int, *, with_removed: bool) -> None:
        self._database.execute("DELETE FROM unsent WHERE run <= ?", run - REMEMBER_SUMMARIES_OF_RUNS)
        self._database.execute(_DIFFERS, run, run, since)
        if with_removed:
            self._database.execute(_DIFFERS, run, since, run)

    def count(self) -> int:
        return int(self._database.value("SELECT COUNT(*) FROM unsent"))

    def first(self, count: int) -> list[str]:
        return [row[0] for row in self._database.rows("SELECT address FROM unsent ORDER BY address LIMIT ?", count)]

    def mark_sent(self, addresses: Sequence[str]) -> None:
        self._database.execute_many("DELETE FROM unsent WHERE address = ?", zip(addresses))
        self._database.commit()
