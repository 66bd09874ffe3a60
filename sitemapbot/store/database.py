"""The SQLite file: opened only when it is sound, with errors that name it."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sitemapbot.errors import SitemapError
from sitemapbot.store.schema import MIGRATIONS

Row = tuple[Any, ...]

_VALUES_PER_QUERY = 500


class Database:
    """A write joins the open transaction, which lasts until `commit`."""

    def __init__(self, path: Path, *, verify: bool = True) -> None:
        """To `verify` reads the whole file, which is worth it before writing."""
        self.path = path
        try:
            self._connection = sqlite3.connect(path, timeout=30)
        except sqlite3.Error as error:
            raise self._explain(error) from error
        try:
            self._upgrade(self._checked_version(verify))
        except SitemapError:
            self.close()
            raise

    def _checked_version(self, verify: bool) -> int:
        tables = {name for (name,) in self.rows("SELECT name FROM sqlite_master")}
        if not tables:
            return 0
        version = self.value("SELECT version FROM sitemapbot_format") if "sitemapbot_format" in tables else None
        if not isinstance(version, int):
            raise self._damaged("not a sitemapbot store")
        if version > len(MIGRATIONS):
            raise SitemapError(
                f"The store {self.path} is in format {version}, from a newer sitemapbot; this one reads up to "
                f"format {len(MIGRATIONS)}. It was left untouched. Upgrade sitemapbot, or choose another state."
            )
        if verify and self.value("PRAGMA quick_check(1)") != "ok":
            raise self._damaged("it fails SQLite's check")
        return version

    def _upgrade(self, version: int) -> None:
        self.execute("PRAGMA journal_mode = WAL")
        # A power cut may lose the last commits, which are then fetched again, but it damages nothing.
        self.execute("PRAGMA synchronous = NORMAL")
        self.execute("PRAGMA cache_size = -16000")
        for reached, statements in enumerate(MIGRATIONS[version:], version + 1):
            self.execute("BEGIN")
            for statement in statements:
                self.execute(statement)
            self.execute("UPDATE sitemapbot_format SET version = ?", reached)
            self.commit()

    def _damaged(self, how: str) -> SitemapError:
        return SitemapError(
            f"The store {self.path} is damaged ({how}) and was left untouched. "
            "Restore it from a backup, or move it away to start without its history."
        )

    def _explain(self, error: sqlite3.Error) -> SitemapError:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return self._damaged(str(error))
        return SitemapError(
            f"Cannot use the store {self.path}: {error}. "
            "Check that its disk is not full and can be written, or choose another folder with state=FOLDER."
        )

    def execute(self, sql: str, *parameters: object) -> None:
        try:
            self._connection.execute(sql, parameters)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def rows(self, sql: str, *parameters: object) -> Iterator[Row]:
        try:
            # Not from the cursor itself, which would be closed later, perhaps after its connection.
            yield from iter(self._connection.execute(sql, parameters).fetchone, None)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def rows_in(self, sql: str, values: Sequence[object], *parameters: object) -> Iterator[Row]:
        """For a query whose last placeholder is `IN ({})`, with any number of values."""
        for start in range(0, len(values), _VALUES_PER_QUERY):
            chunk = values[start : start + _VALUES_PER_QUERY]
            yield from self.rows(sql.format(",".join("?" * len(chunk))), *parameters, *chunk)

    def value(self, sql: str, *parameters: object) -> Any:
        return next((row[0] for row in self.rows(sql, *parameters)), None)

    def commit(self) -> None:
        try:
            self._connection.commit()
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def close(self) -> None:
        self._connection.close()
