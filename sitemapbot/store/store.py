"""One site's store: where it is, and who may write to it."""

import hashlib
import re
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from sitemapbot.errors import OptionsError, SitemapError
from sitemapbot.options import Options
from sitemapbot.rules.site import bare_host, origin_of
from sitemapbot.store.database import Database
from sitemapbot.store.pages import Pages
from sitemapbot.store.runs import Runs
from sitemapbot.store.urls import Urls


def state_folder(state: str | None) -> Path:
    return Path(state).expanduser() if state else platformdirs.user_state_path("sitemapbot")


def store_name(url: str) -> str:
    return re.sub(r"[^a-z0-9.-]", "_", bare_host(origin_of(url)))[-200:]


def store_path(options: Options) -> Path:
    """One file for each site and `include`, whatever the scheme and with or without `www.`."""
    name = store_name(options.url)
    if options.include:
        name += "+" + hashlib.sha256("\n".join(sorted(set(options.include))).encode()).hexdigest()[:12]
    return state_folder(options.state) / f"{name}.sqlite"


class Store:
    """Holds the site's lock until it is closed, or the process dies."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path.with_suffix(".lock"), blocking=False)
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout:
            raise SitemapError(
                f"Another run is already crawling this site (it holds the lock on {path}). "
                "Wait for it to end, or stop it."
            ) from None
        except OSError as error:
            raise OptionsError(
                f"Cannot keep state in {path.parent}: {error.strerror}. Choose a folder with state=FOLDER."
            ) from error
        try:
            self.database = Database(path)
        except SitemapError:
            self._lock.release()
            raise
        self.urls = Urls(self.database)
        self.pages = Pages(self.database, self.urls)
        self.runs = Runs(self.database)

    def close(self) -> None:
        """Whatever was not committed is dropped."""
        self.database.close()
        self._lock.release()
