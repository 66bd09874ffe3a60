"""Stores as SQLite files in one folder."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import ClassVar

from filelock import FileLock, Timeout

from sitemapbot.errors import Code, OptionsError, SitemapError, use
from sitemapbot.store.database import Database, Row, StoreBusyError

_OLDEST_SQLITE = (3, 24)  # for ON CONFLICT
_SECONDS_FOR_A_GLANCE = 0.2  # `is_locked` holds the lock for a moment


def _cannot_keep_state(folder: Path, error: OSError) -> OptionsError:
    what = f"Cannot keep state in {folder}: {error.strerror}. Choose a folder with "
    return OptionsError(what, use("state", "FOLDER"), ".", code=Code.STORE)


class SqliteFile(Database):
    # One writer has the whole file.
    FOR_UPDATE = SKIP_LOCKED = ""
    CLOCK = "(julianday('now') - 2440587.5) * 86400"

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise OptionsError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and the store needs "
                f"{'.'.join(map(str, _OLDEST_SQLITE))} or later. Use a newer Python build, or a state in PostgreSQL.",
                code=Code.NOT_INSTALLED,
            )
        self.name = str(path)
        self._path = path
        self._lock = FileLock(path.with_suffix(".lock"), timeout=_SECONDS_FOR_A_GLANCE)
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise _cannot_keep_state(path.parent, error) from error
        self._opened: sqlite3.Connection | None = None

    @property
    def _connection(self) -> sqlite3.Connection:
        """Opened late, so that no file is made before the lock is held."""
        if self._opened is None:
            self._opened = sqlite3.connect(self._path, timeout=30)
            # A power cut may lose the last commits, which are then fetched again, but it damages nothing.
            self._opened.execute("PRAGMA synchronous = NORMAL")
            self._opened.execute("PRAGMA cache_size = -16000")
        return self._opened

    @contextmanager
    def _explained(self) -> Iterator[sqlite3.Connection]:
        try:
            yield self._connection
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self.damaged(str(error)) from error
            what = f"Cannot use the store {self.name}: {error}. "
            way_out = "Check that its disk is not full and can be written, or choose another folder with "
            raise SitemapError(what, way_out, use("state", "FOLDER"), ".", code=Code.STORE) from error

    def execute(self, sql: str, *parameters: object) -> None:
        self.few_rows(sql, *parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._explained() as connection:
            connection.executemany(sql, rows)

    def rows(self, sql: str, *parameters: object) -> Iterator[Row]:
        with self._explained() as connection:
            # Not from the cursor itself, which would be closed later, perhaps after its connection.
            yield from iter(connection.execute(sql, parameters).fetchone, None)

    def few_rows(self, sql: str, *parameters: object) -> list[Row]:
        with self._explained() as connection:
            return connection.execute(sql, parameters).fetchall()

    def commit(self) -> None:
        with self._explained() as connection:
            connection.commit()

    def rollback(self) -> None:
        if self._opened and self._opened.in_transaction:
            self.execute("ROLLBACK")

    def close(self) -> None:
        if self._opened:
            self._opened.close()
        self._lock.release()

    def lock(self) -> None:
        try:
            self._lock.acquire()
        except Timeout:
            raise StoreBusyError(self.name) from None
        except OSError as error:
            raise _cannot_keep_state(self._path.parent, error) from error

    def is_locked(self) -> bool:
        try:
            with self._lock.acquire(blocking=False):
                return False
        except OSError:  # Timeout is one; a reader that may not write cannot tell
            return True

    def begin_writing(self) -> None:
        self.execute("BEGIN IMMEDIATE")

    def begin_reading(self) -> None:
        self.execute("BEGIN")

    def create(self, statements: Iterable[str]) -> None:
        self.execute("PRAGMA journal_mode = WAL")
        self.begin_writing()
        for statement in statements:
            self.execute(statement)

    def tables(self) -> set[str]:
        return {name for (name,) in self.rows("SELECT name FROM sqlite_master")}

    def verify(self) -> None:
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise self.damaged("it fails SQLite's check")
        self.execute("PRAGMA journal_mode = WAL")  # a copy made from a dump has lost it

    def expect_large_queries(self) -> None:
        """Each sort takes as much memory again as the cache, which serves a scan little."""
        self.execute("PRAGMA cache_size = -4000")


class SqliteFolder:
    LONGEST_SITE_NAME: ClassVar[int] = 200

    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self.local_folder = folder

    def store_keys(self) -> list[str]:
        return sorted(path.stem for path in self.local_folder.glob("*.sqlite"))

    def connect(self, key: str) -> Database:
        return SqliteFile(self.local_folder / f"{key}.sqlite")

    def connect_each(self, keys: Iterable[str]) -> Iterator[Database]:
        for key in keys:
            with closing(self.connect(key)) as database:
                yield database

    def connect_queue(self, key: str) -> Database:
        """A file of its own, so that workers never wait for the leader's long transactions."""
        queue = SqliteFile(self.local_folder / f"{key}.crew")
        queue.execute("PRAGMA synchronous = OFF")
        return queue

    def discard_queue(self, key: str) -> None:
        for ending in ("", "-wal", "-shm"):
            (self.local_folder / f"{key}.crew{ending}").unlink(missing_ok=True)
