"""The site behind the saved stores. To save one for a new format: python -m tests.store.saved_site"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from sitemapbot.store.schema import MIGRATIONS
from tests.support.offline import OfflineSite
from tests.support.pages import Reply, page

LINKS = ("/edited", "/down", "/gone", "https://other.example/")
ROUTES = {"/": page(*LINKS, headers={"ETag": '"1"'}), "/edited": page(text="New"), "/down": Reply(500), "/leaf": page()}

HISTORY = [
    {
        "/": page(*LINKS, headers={"ETag": '"1"', "Last-Modified": "Thu, 04 Mar 2021 10:00:00 GMT"}),
        "/edited": page(text="Old"),
        "/down": page("/leaf"),
    },
    {"/edited": page(text="New", headers={"Last-Modified": "Fri, 06 May 2022 10:00:00 GMT"})},
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        site = OfflineSite(Path(folder))
        for differences in HISTORY:
            site.routes = ROUTES | differences
            site.crawl()
        with closing(sqlite3.connect(site.store_path)) as connection:
            dump = "\n".join(connection.iterdump())
    with Path(__file__).with_name(f"format_{len(MIGRATIONS)}.sql").open("x") as file:
        file.write(dump + "\n")
