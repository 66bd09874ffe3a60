"""What the last published run says of the pages that this one may leave unfetched."""

from collections.abc import Collection, Iterator

from sitemapbot.store.database import Database

_LISTED_BEFORE = "FROM verdicts b WHERE b.run = ? AND b.reason IS NULL"
_IS_NEW = "v.run = ? AND v.reason IS NULL AND NOT EXISTS (SELECT 1 FROM records r WHERE r.url_id = v.url_id)"


class Revisits:
    def __init__(self, database: Database, run: int, before: int) -> None:
        self._database = database
        self._run = run
        self._before = before

    def _ids(self, sql: str, *parameters: object) -> list[int]:
        return [url_id for (url_id,) in self._database.rows(sql, *parameters)]

    def is_the_same_crawl(self) -> bool:
        sql = "SELECT COUNT(DISTINCT signature) FROM runs WHERE id IN (?, ?)"
        return bool(self._database.value(sql, self._run, self._before) == 1)

    def count_listed_before(self) -> int:
        return int(self._database.value(f"SELECT COUNT(*) {_LISTED_BEFORE}", self._before))

    def watched(self) -> list[int]:
        """Lately new, edited or leading to new pages; or failing."""
        return self._ids("SELECT url_id FROM pages WHERE watched_until >= ? UNION SELECT url_id FROM faults", self._run)

    def top_hubs(self, most: int) -> list[int]:
        """Of the pages that the start page links to, those that lead to the most."""
        sql = f"""SELECT b.parent {_LISTED_BEFORE} AND b.depth = 2
                  GROUP BY b.parent ORDER BY COUNT(*) DESC, MIN(b.position) LIMIT ?"""
        return self._ids(sql, self._before, most)

    def most_linking(self, most: int) -> list[int]:
        sql = """SELECT p.url_id FROM pages p JOIN verdicts b ON b.url_id = p.url_id AND b.run = ?
                 ORDER BY LENGTH(p.links) DESC, b.position LIMIT ?"""
        return self._ids(sql, self._before, most)

    def unlinked(self) -> dict[int, int]:
        return dict(self._database.rows("SELECT url_id, unlinked_since FROM pages WHERE unlinked_since IS NOT NULL"))

    def listed_before(self) -> Iterator[tuple[int, int, int | None]]:
        """Id, depth and parent."""
        return self._database.rows(
            f"SELECT b.url_id, b.depth, b.parent {_LISTED_BEFORE} ORDER BY b.position", self._before
        )

    def fates(self) -> Iterator[tuple[int, str, bool]]:
        """Of the pages that were listed, and were asked for: id, address, and whether it is now out or failing."""
        sql = """SELECT b.url_id, u.address, v.reason IS NOT NULL OR v.fault IS NOT NULL
                 FROM verdicts b JOIN verdicts v ON v.url_id = b.url_id AND v.run = ? JOIN urls u ON u.id = b.url_id
                 JOIN pages p ON p.url_id = b.url_id LEFT JOIN faults f ON f.url_id = b.url_id
                 WHERE b.run = ? AND b.reason IS NULL AND (p.run = v.run OR f.run = v.run)"""
        return self._database.rows(sql, self._run, self._before)

    def watch_new_pages(self, until: int, hubs_until: int) -> None:
        """Before their records are made."""
        for column, last in (("url_id", until), ("parent", hubs_until)):
            self.watch(set(self._ids(f"SELECT v.{column} FROM verdicts v WHERE {_IS_NEW}", self._run)), last)

    def watch(self, ids: Collection[int], until: int) -> None:
        sql = "UPDATE pages SET watched_until = ? WHERE url_id = ? AND COALESCE(watched_until, 0) < ?"
        self._database.execute_many(sql, ((until, url_id, until) for url_id in ids))

    def save_unlinked(self, since: dict[int, int]) -> None:
        self._database.execute("UPDATE pages SET unlinked_since = NULL WHERE unlinked_since IS NOT NULL")
        sql = "UPDATE pages SET unlinked_since = ? WHERE url_id = ?"
        self._database.execute_many(sql, ((run, url_id) for url_id, run in since.items()))
