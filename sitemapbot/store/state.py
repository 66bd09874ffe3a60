"""What `state` names, and which of the stores there is a site's."""

import hashlib
import re
from pathlib import Path
from typing import ClassVar, Protocol

import platformdirs

from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from sitemapbot.rules.site import bare_host, origin_of
from sitemapbot.store.database import Database
from sitemapbot.store.sqlite import SqliteFolder
from sitemapbot.values import POSTGRES_URL


class State(Protocol):
    LONGEST_SITE_NAME: ClassVar[int]
    name: str
    """Fit for a message: it holds no password."""
    local_folder: Path

    def store_keys(self) -> list[str]: ...

    def connect(self, key: str) -> Database: ...

    def connect_board(self, key: str) -> Database: ...

    def discard_board(self, key: str) -> None: ...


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
            f"A state in PostgreSQL needs the extra `postgres`: pip install '.[postgres]' ({error})"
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
