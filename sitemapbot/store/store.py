"""What `state` names, which of the stores there is a site's, and that store open for writing."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import ClassVar, Protocol

import platformdirs

from sitemapbot.errors import Code, OptionsError, SitemapError
from sitemapbot.installation import needs_extra
from sitemapbot.options import Options
from sitemapbot.options.values import POSTGRES_URL
from sitemapbot.store.database import Database, StoreLostError
from sitemapbot.store.log import Log
from sitemapbot.store.pages import Pages
from sitemapbot.store.runs import Outcome, Runs
from sitemapbot.store.sqlite import SqliteFolder
from sitemapbot.store.urls import Urls
from sitemapbot.urls.addresses import bare_host, origin_of

_COPY = "a copy"  # no pattern of `include` begins so


class State(Protocol):
    LONGEST_SITE_NAME: ClassVar[int]
    name: str
    """Fit for a message: it holds no password."""
    local_folder: Path

    def store_keys(self) -> list[str]: ...

    def connect(self, key: str) -> Database: ...

    def connect_each(self, keys: Iterable[str]) -> Iterator[Database]:
        """Each is open until the next is asked for."""

    def connect_queue(self, key: str) -> Database: ...

    def discard_queue(self, key: str) -> None: ...


def is_shared(options: Options) -> bool:
    return bool(options.state and POSTGRES_URL.match(options.state))


def state_of(options: Options) -> State:
    users_folder = platformdirs.user_state_path("sitemapbot")
    if not is_shared(options):
        return SqliteFolder(Path(options.state).expanduser() if options.state else users_folder)
    try:
        from sitemapbot.store.postgres import PostgresServer
    except ImportError as error:
        what = f"A state in PostgreSQL ({error}) {needs_extra('postgres')}"
        raise OptionsError(what, code=Code.NOT_INSTALLED, option="state") from None
    return PostgresServer(options.state or "", users_folder)


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def site_name(state: State, url: str) -> str:
    """The same whatever the scheme, and with or without `www.`."""
    name = re.sub(r"[^a-z0-9.-]", "_", bare_host(origin_of(url)))[-SqliteFolder.LONGEST_SITE_NAME :]
    most = state.LONGEST_SITE_NAME
    return name if len(name) <= most else f"{name[: most - 13]}_{_short_hash(name)}"


def store_key(state: State, options: Options) -> str:
    """One store for each site and `include`. A site's copies share another, wherever they are served."""
    own = _key(state, options.url, options.include)
    if (public_url := _original(options)) is None:
        return own
    keys, of_copies = state.store_keys(), _key(state, public_url, (*options.include, _COPY))
    if of_copies in keys or options.folder:
        return of_copies
    # Format 1 named a copy's store after its local address. Of several, the longest history wins.
    histories = {key: _copies_in(state, key) for key in keys if key.partition("+")[2] == own.partition("+")[2]}
    host = bare_host(public_url)
    if found := [(copies[host], key == own, key) for key, copies in histories.items() if host in copies]:
        return max(found)[-1]
    return own if own in keys and not histories[own] else of_copies


def is_of_a_copy(state: State, key: str, url: str, include: Collection[str]) -> bool:
    return key == _key(state, url, (*include, _COPY))


def _key(state: State, url: str, include: Collection[str]) -> str:
    return site_name(state, url) + ("+" + _short_hash("\n".join(sorted(set(include)))) if include else "")


def _original(options: Options) -> str | None:
    """The site of which a copy is crawled."""
    is_a_copy = options.public_url and bare_host(options.public_url) != bare_host(origin_of(options.url))
    return options.public_url if is_a_copy or options.folder else None


def _copies_in(state: State, key: str) -> dict[str, int]:
    """The hosts of which that store's runs crawled a copy, each with how many runs had published by then."""
    sql = "SELECT origin, public_origin, published_before FROM runs WHERE outcome = ? ORDER BY id"
    try:
        with closing(state.connect(key)) as database:
            rows = database.few_rows(sql, Outcome.PUBLISHED)
    except StoreLostError:
        raise
    except SitemapError:
        return {}  # if it is this site's, opening it names the trouble
    return {bare_host(public): count for origin, public, count in rows if bare_host(origin) != bare_host(public)}


class Store:
    """Holds the site's lock until it is closed, or the process dies."""

    def __init__(self, database: Database, candidate_folder: Path) -> None:
        self.database = database
        self.candidate_folder = candidate_folder
        """For a sitemap that is held back."""
        with database.closed_on_error():
            database.lock()
            version = database.format_version()
            database.verify()
            database.upgrade(version)
            database.commit()
        self.urls = Urls(database)
        self.pages = Pages(database, self.urls)
        self.runs = Runs(database)
        self.log = Log(database)

    def close(self) -> None:
        self.database.close()


def open_store(options: Options) -> Store:
    state = state_of(options)
    key = store_key(state, options)
    store = Store(state.connect(key), state.local_folder / f"{key}.candidate")
    if (public_url := _original(options)) and not store.database.value("SELECT COUNT(*) FROM urls"):
        with store.database.closed_on_error():
            _inherit(store.database, state, _key(state, public_url, options.include))
    return store


def _inherit(database: Database, state: State, key: str) -> None:
    """A copy begins with the dates of the site itself. The two share no store, or a draft would move the site's."""
    if key not in state.store_keys():
        return
    with closing(state.connect(key)) as original:
        if not original.open_for_reading():
            return
        for table in ("urls", "contents", "pages", "records", "parts", "evidence", "date_links", "seeds", "unmarked"):
            for first in original.few_rows(f"SELECT * FROM {table} LIMIT 1"):
                sql = f"INSERT INTO {table} VALUES ({', '.join('?' * len(first))})"
                database.execute_many(sql, original.rows(f"SELECT * FROM {table}"))
    database.execute("UPDATE pages SET run = 0")  # the copy counts its own runs
    database.commit()
