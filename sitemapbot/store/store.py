"""What `state` names, which of the stores there is a site's, and that store open for writing."""

import hashlib
import re
from pathlib import Path
from typing import ClassVar, Protocol

import platformdirs

from sitemapbot.errors import (
    Code,
    OptionsError,
    SitemapError,
)
from sitemapbot.options import Options
from sitemapbot.options.values import POSTGRES_URL
from sitemapbot.site.addresses import bare_host, origin_of
from sitemapbot.store.database import Database
from sitemapbot.store.pages import Pages, Urls
from sitemapbot.store.runs import Runs
from sitemapbot.store.sqlite import SqliteFolder


class State(Protocol):
    LONGEST_SITE_NAME: ClassVar[int]
    name: str
    """Fit for a message: it holds no password."""
    local_folder: Path

    def store_keys(self) -> list[str]: ...

    def connect(self, key: str) -> Database: ...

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
        raise OptionsError(
            f"A state in PostgreSQL needs the extra `postgres`: pip install '.[postgres]' ({error})",
            code=Code.NOT_INSTALLED,
            option="state",
        ) from None
    return PostgresServer(options.state or "", users_folder)


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def site_name(state: State, url: str) -> str:
    """The same whatever the scheme, and with or without `www.`."""
    name = re.sub(r"[^a-z0-9.-]", "_", bare_host(origin_of(url)))[-SqliteFolder.LONGEST_SITE_NAME :]
    return (
        name if len(name) <= state.LONGEST_SITE_NAME else f"{name[: state.LONGEST_SITE_NAME - 13]}_{_short_hash(name)}"
    )


def store_key(state: State, options: Options) -> str:
    """One store for each site and `include`."""
    section = "+" + _short_hash("\n".join(sorted(set(options.include)))) if options.include else ""
    return site_name(state, options.url) + section


class Store:
    """Holds the site's lock until it is closed, or the process dies."""

    def __init__(self, database: Database, candidate_folder: Path) -> None:
        self.database = database
        self.candidate_folder = candidate_folder
        """For a sitemap that is held back."""
        try:
            database.lock()
            version = database.format_version()
            database.verify()
            database.upgrade(version)
            database.commit()
        except SitemapError:
            database.close()
            raise
        self.urls = Urls(database)
        self.pages = Pages(database, self.urls)
        self.runs = Runs(database)

    def close(self) -> None:
        self.database.close()


def open_store(options: Options) -> Store:
    state = state_of(options)
    key = store_key(state, options)
    return Store(state.connect(key), state.local_folder / f"{key}.candidate")
