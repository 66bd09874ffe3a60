"""What the user's code changes in a run's finished list. The records keep what the crawl itself found."""

from collections.abc import Iterable, Iterator

from sitemapbot.reasons import Reason
from sitemapbot.store.database import Database

KEEP_OWN = "own_lastmod = CASE WHEN own_source IS NULL THEN lastmod ELSE own_lastmod END"
KEEP_OWN += ", own_source = COALESCE(own_source, lastmod_source)"
_ONE = "WHERE run = ? AND url_id = ?"


class Amendments:
    def __init__(self, database: Database, run: int) -> None:
        self._database = database
        self._run = run

    def exist(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM pages WHERE amendment IS NOT NULL LIMIT 1"))

    def listed(self) -> Iterator[tuple[int, str, str | None, str, str | None]]:
        """Id, address, lastmod, title and amendment."""
        sql = """SELECT u.id, u.address, v.lastmod, p.title, p.amendment FROM verdicts v JOIN urls u ON u.id = v.url_id
                 JOIN pages p ON p.url_id = v.url_id WHERE v.run = ? AND v.reason IS NULL ORDER BY v.url_id"""
        return self._database.rows(sql, self._run)

    def redate(self, dates: Iterable[tuple[int, str | None, str]]) -> None:
        """Id, lastmod and its source."""
        sql = f"UPDATE verdicts SET {KEEP_OWN}, lastmod = ?, lastmod_source = ? {_ONE}"
        self._database.execute_many(sql, ((date, by, self._run, url_id) for url_id, date, by in dates))

    def drop(self, details: Iterable[tuple[int, str]]) -> None:
        sql = f"UPDATE verdicts SET {KEEP_OWN}, lastmod = NULL, related = NULL, reason = ?, detail = ? {_ONE}"
        self._database.execute_many(sql, ((Reason.DROPPED, detail, self._run, url_id) for url_id, detail in details))

    def add(self, entries: Iterable[tuple[int, int | None, str | None, str | None, str]]) -> None:
        """Id, the page that it stands for, lastmod, its source, and a detail. What is listed stays as it is."""
        self._database.execute_many(
            """INSERT INTO verdicts (run, url_id, position, depth, parent, listed_for, lastmod, lastmod_source, detail,
                                     from_sitemap)
               VALUES (?, ?, 0, 0, ?, ?, ?,
                       COALESCE(?, (SELECT own_source FROM verdicts WHERE run = ? AND url_id = ?)), ?, 0)
               ON CONFLICT (run, url_id) DO UPDATE SET
                   reason = NULL, related = NULL, listed_for = excluded.listed_for, lastmod = excluded.lastmod,
                   lastmod_source = excluded.lastmod_source, detail = excluded.detail
               WHERE verdicts.reason IS NOT NULL""",
            (
                (self._run, url_id, page, page or url_id, date, by, self._run, page, detail)
                for url_id, page, date, by, detail in entries
            ),
        )
