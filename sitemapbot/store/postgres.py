"""Stores in a PostgreSQL database, one schema each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import ClassVar

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from sitemapbot.errors import Code, OptionsError, SitemapError
from sitemapbot.options import bad_value
from sitemapbot.page.digests import digest
from sitemapbot.store.database import Database, Row, StoreBusyError, StoreLostError, batched
from sitemapbot.store.watchdog import Watchdog
from sitemapbot.text import one_line

_PREFIX = "sitemapbot_"
_ROWS_AT_ONCE = 2000
# With these, each end notices within half a minute that the other's machine is gone.
_CLIENT_DEFAULTS = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
    "fallback_application_name": "sitemapbot",
    "client_encoding": "utf8",
}
_SESSION = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; SET jit = off"
# The lock ends with the session, which idles while the site is slow. Older servers lack some of these settings.
_NO_IDLE_TIMEOUTS = """SELECT set_config(name, '0', false) FROM pg_settings
    WHERE name IN ('idle_session_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')"""
_STATEMENT_SECONDS, _QUEUE_STATEMENT_SECONDS = 900, 30


def _placeholders(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")


def _parameters(url: str) -> dict[str, str]:
    try:
        return {name: str(value) for name, value in (_CLIENT_DEFAULTS | conninfo_to_dict(url)).items()}
    except psycopg.Error:  # its message may quote the password
        raise bad_value("state", "PostgreSQL cannot read that URL") from None


class PostgresSchema(Database):
    FOR_UPDATE = "FOR UPDATE"
    SKIP_LOCKED = "FOR UPDATE SKIP LOCKED"
    CLOCK = "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS DOUBLE PRECISION)"

    def __init__(self, server: "PostgresServer", key: str, patience: int) -> None:
        self._server_name = self.name = server.name
        self._cursor_numbers = count()
        try:
            self._connection = psycopg.connect(conninfo := make_conninfo(**server.parameters))
        except psycopg.Error as error:
            raise StoreLostError(f"Cannot reach {server.name}: {one_line(str(error))}") from error
        self._watchdog = Watchdog(self._connection, conninfo, patience)
        self.execute(f"{_NO_IDLE_TIMEOUTS}; {_SESSION}")
        self.turn_to(key)

    def turn_to(self, key: str) -> None:
        self._schema = _PREFIX + key
        self.name = f"{self._schema} in {self._server_name}"
        self.execute(f'SET search_path = "{self._schema}"')
        self.commit()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._watchdog:
                yield
        except psycopg.Error as error:
            if self._watchdog.has_cut:
                raise StoreLostError(f"Cannot use the store {self.name}: the server has stopped answering.") from error
            message = f"Cannot use the store {self.name}: {one_line(str(error))}"
            is_lost = self._connection.broken
            raise (StoreLostError(message) if is_lost else SitemapError(message, code=Code.STORE)) from error

    def execute(self, sql: str, *parameters: object) -> None:
        with self._explained():
            self._connection.execute(_placeholders(sql), parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        # In batches, because making a row may itself need the connection.
        for batch in batched(rows, _ROWS_AT_ONCE):
            with self._explained():
                self._connection.cursor().executemany(_placeholders(sql), batch)

    def rows(self, sql: str, *parameters: object) -> Iterator[Row]:
        with self._explained():
            cursor = self._connection.cursor(f"rows_{next(self._cursor_numbers)}")
        try:
            with self._explained():
                batch = cursor.execute(_placeholders(sql), parameters).fetchmany(_ROWS_AT_ONCE)
            while batch:
                yield from batch  # unwatched, since the time that the caller takes is not the server's
                with self._explained():
                    batch = cursor.fetchmany(_ROWS_AT_ONCE) if len(batch) == _ROWS_AT_ONCE else []
        finally:
            with self._explained():
                cursor.close()

    def few_rows(self, sql: str, *parameters: object) -> list[Row]:
        with self._explained():
            # A plan that was made while a table was empty would be kept.
            return self._connection.execute(_placeholders(sql), parameters, prepare=False).fetchall()

    def commit(self) -> None:
        with self._explained():
            self._connection.commit()

    def rollback(self) -> None:
        with self._explained():
            self._connection.rollback()

    def close(self) -> None:
        self._connection.close()

    def lock(self) -> None:
        """The lock ends with the connection, so a writer that has lost it can write no more."""
        if not self.value("SELECT pg_try_advisory_lock(?)", digest(self._schema.encode())):
            raise StoreBusyError(self.name)
        self.prefer_indexes()

    def is_locked(self) -> bool:
        sql = """SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted
                 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                 AND (CAST(classid AS BIGINT) << 32 | CAST(objid AS BIGINT)) = ?"""
        return bool(self.value(sql, digest(self._schema.encode())))

    def prefer_indexes(self) -> None:
        """A crawl fills its tables faster than the planner learns their sizes."""
        self.execute("SET enable_seqscan = off")

    def begin_writing(self) -> None:
        """Rows are locked one by one."""

    def begin_reading(self) -> None:
        self.commit()
        self.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def create(self, statements: Iterable[str]) -> None:
        self.execute("SELECT pg_advisory_xact_lock(?)", digest(self._schema.encode(), b"create"))
        if not self.value("SELECT 1 FROM pg_namespace WHERE nspname = ?", self._schema):
            self.execute(f'CREATE SCHEMA "{self._schema}"')
        for statement in statements:
            # Text sorts by its bytes, as in SQLite, so that both write the same sitemap.
            self.execute(re.sub(r"\bTEXT\b", 'TEXT COLLATE "C"', statement).removesuffix("WITHOUT ROWID"))

    def tables(self) -> set[str]:
        may_use = "SELECT has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = ?"
        if self.value(may_use, self._schema) is False:
            what = f"This role may not use the store {self.name}. Connect as its owner, or GRANT it."
            raise SitemapError(what, code=Code.STORE)
        # pg_tables would read the tables of all sites; what depends on one schema has an index.
        sql = """SELECT c.relname FROM pg_depend d JOIN pg_class c ON c.oid = d.objid
                 WHERE d.refclassid = CAST('pg_namespace' AS regclass) AND d.classid = CAST('pg_class' AS regclass)
                 AND d.refobjid = (SELECT oid FROM pg_namespace WHERE nspname = ?) AND c.relkind = 'r'"""
        return {name for (name,) in self.few_rows(sql, self._schema)}

    def verify(self) -> None:
        if (encoding := self.value("SHOW server_encoding")) not in ("UTF8", "SQL_ASCII"):
            what = f"The store {self.name} needs a database in UTF8, and this one is in {encoding}."
            raise OptionsError(what, code=Code.STORE)

    def expect_large_queries(self) -> None:
        self.execute("ANALYZE urls, pages, verdicts, records, evidence, date_links")
        self.execute("SET enable_seqscan = on; SET cursor_tuple_fraction = 1")


class PostgresServer:
    LONGEST_SITE_NAME: ClassVar[int] = 63 - len(_PREFIX) - len("+0123456789ab")

    def __init__(self, url: str, local_folder: Path) -> None:
        self.parameters = _parameters(url)
        self.local_folder = local_folder
        place = {name: self.parameters.get(name) for name in ("dbname", "host", "port")}
        self.name = f"PostgreSQL ({', '.join(filter(None, place.values())) or 'its default database'})"

    def store_keys(self) -> list[str]:
        with closing(self.connect("")) as database:
            rows = database.few_rows("SELECT schemaname FROM pg_tables WHERE tablename = 'sitemapbot_format'")
        return sorted(schema.removeprefix(_PREFIX) for (schema,) in rows if re.fullmatch(rf"{_PREFIX}[\w.+-]+", schema))

    def connect(self, key: str) -> PostgresSchema:
        return PostgresSchema(self, key, _STATEMENT_SECONDS)

    def connect_each(self, keys: Iterable[str]) -> Iterator[Database]:
        """Over one connection, since making one costs more than a glance at a store."""
        with closing(self.connect("")) as database:
            for key in keys:
                database.turn_to(key)
                yield database
                database.rollback()

    def connect_queue(self, key: str) -> Database:
        queue = PostgresSchema(self, key, _QUEUE_STATEMENT_SECONDS)
        queue.prefer_indexes()
        # Or a worker that freezes in the middle of one would hold up all the others.
        queue.execute("SET idle_in_transaction_session_timeout = '10s'")
        queue.commit()
        return queue

    def discard_queue(self, key: str) -> None:
        """Other machines may be using it."""
