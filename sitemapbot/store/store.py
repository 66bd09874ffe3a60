"""One site's store, open for writing."""

from pathlib import Path

from sitemapbot.errors import SitemapError
from sitemapbot.options import Options
from sitemapbot.store.database import Database
from sitemapbot.store.pages import Pages
from sitemapbot.store.runs import Runs
from sitemapbot.store.state import state_of, store_key
from sitemapbot.store.urls import Urls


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
