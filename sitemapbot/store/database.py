"""What the store asks of a database. Its SQL is written with `?`, in what SQLite and PostgreSQL both accept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, ClassVar, TypeVar

from sitemapbot.errors import Code, SitemapError
from sitemapbot.store.schema import MIGRATIONS

Row = tuple[Any, ...]

_VALUES_PER_QUERY = 500
_Item = TypeVar("_Item")


def batched(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    """`itertools` has it from Python 3.12."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


class StoreBusyError(SitemapError):
    """Another process has the right to write."""

    def __init__(self, name: str) -> None:
        what = f"Another run is already crawling this site (it holds the lock on {name})."
        super().__init__(f"{what} Wait for it to end, or stop it.", code=Code.STORE_BUSY)


class StoreLostError(SitemapError):
    """The database server cannot be reached. What was committed is safe."""

    def __init__(self, message: str) -> None:
        super().__init__(message, code=Code.STORE_UNREACHABLE, option="state")


class Database(ABC):
    """A write joins the open transaction, which lasts until `commit`. Errors name the store."""

    name: str
    FOR_UPDATE: ClassVar[str]
    SKIP_LOCKED: ClassVar[str]
    CLOCK: ClassVar[str]
    """An expression for the time in seconds."""

    @abstractmethod
    def execute(self, sql: str, *parameters: object) -> None: ...

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    @abstractmethod
    def rows(self, sql: str, *parameters: object) -> Iterator[Row]:
        """Any number of them. Read them before the next commit."""

    @abstractmethod
    def few_rows(self, sql: str, *parameters: object) -> list[Row]: ...

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def rollback(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Whatever was not committed is dropped."""

    @abstractmethod
    def lock(self) -> None:
        """Takes the sole right to write, until it is closed or the process dies. Raises StoreBusyError."""

    @abstractmethod
    def is_locked(self) -> bool:
        """Whether another process has that right."""

    @abstractmethod
    def begin_writing(self) -> None:
        """For a transaction that reads before it writes, beside other writers."""

    @abstractmethod
    def begin_reading(self) -> None:
        """One view of the store from here on, whatever a crawl commits meanwhile."""

    @abstractmethod
    def create(self, statements: Iterable[str]) -> None:
        """Runs statements that define tables, in the open transaction or a new one."""

    @abstractmethod
    def tables(self) -> set[str]: ...

    @abstractmethod
    def verify(self) -> None:
        """Refuses a store that writing would damage further."""

    @abstractmethod
    def expect_large_queries(self) -> None: ...

    @contextmanager
    def closed_on_error(self) -> Iterator[None]:
        """For one that is to be handed on open: a failure must not leave it holding the lock."""
        try:
            yield
        except SitemapError:
            self.close()
            raise

    def rows_in(self, sql: str, values: Sequence[object], *parameters: object) -> Iterator[Row]:
        """For a query whose last placeholder is `IN ({})`, with any number of values."""
        for start in range(0, len(values), _VALUES_PER_QUERY):
            chunk = values[start : start + _VALUES_PER_QUERY]
            yield from self.few_rows(sql.format(",".join("?" * len(chunk))), *parameters, *chunk)

    def value(self, sql: str, *parameters: object) -> Any:
        return next((row[0] for row in self.few_rows(sql, *parameters)), None)

    def format_version(self) -> int:
        """0 for an empty store."""
        tables = {name for name in self.tables() if not name.startswith("crew")}
        if not tables:
            return 0
        version = self.value("SELECT version FROM sitemapbot_format") if "sitemapbot_format" in tables else None
        if not isinstance(version, int):
            raise self.damaged("not a sitemapbot store")
        if version > len(MIGRATIONS):
            raise SitemapError(
                f"The store {self.name} is in format {version}, from a newer sitemapbot; this one reads up to "
                f"format {len(MIGRATIONS)}. It was left untouched. Upgrade sitemapbot, or choose another state.",
                code=Code.STORE_NEWER,
                option="state",
            )
        return version

    def open_for_reading(self) -> bool:
        """False for an empty store."""
        if version := self.format_version():
            self.upgrade(version)
            self.begin_reading()
        return bool(version)

    def upgrade(self, version: int) -> None:
        for reached, statements in enumerate(MIGRATIONS[version:], version + 1):
            self.create(self._unless_reached(reached, statements))
            self.commit()

    def _unless_reached(self, version: int, statements: Iterable[str]) -> Iterator[str]:
        """Asked within the transaction, because a reader upgrades too, and takes no lock."""
        if self.format_version() < version:
            yield from statements
            yield f"UPDATE sitemapbot_format SET version = {version:d}"

    def damaged(self, how: str) -> SitemapError:
        return SitemapError(
            f"The store {self.name} is damaged ({how}) and was left untouched. "
            "Restore it from a backup, or move it away to start without its history.",
            code=Code.STORE_DAMAGED,
            option="state",
        )
