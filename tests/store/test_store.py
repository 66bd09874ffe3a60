import itertools
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from sitemapbot.errors import SitemapError
from sitemapbot.options import Options
from sitemapbot.store import database
from sitemapbot.store.schema import MIGRATIONS
from sitemapbot.store.store import Store, store_path
from tests.store.saved_site import ROUTES
from tests.support.pages import page, words_for


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_saved_store_of_each_format_opens_whole(offline, ask, version):
    offline.state.mkdir()
    run_sql(offline.state / "example.com.sqlite", Path(__file__).with_name(f"format_{version}.sql").read_text())
    assert ask("why", "/gone", "--json")["reason"] == "not_found"
    assert [run["listed"] for run in ask("report", "--json")["history"]] == [4, 4]
    offline.routes = ROUTES
    offline.crawl()
    # Neither date can be read from the site now, and /down and /leaf are known only from the store.
    assert offline.dates == {"/": "2021-03-04", "/edited": "2022-05-06", "/down": None, "/leaf": None}


def test_a_migration_runs_once_and_all_or_nothing(tmp_path, monkeypatch):
    path = tmp_path / "site.sqlite"
    Store(path).close()
    addition = "ALTER TABLE runs ADD COLUMN note TEXT"
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, (addition, "NOT SQL")))
    with pytest.raises(SitemapError):
        Store(path)
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, (addition,)))
    for _ in range(2):
        with closing(Store(path)) as store:
            assert store.database.value("SELECT COUNT(note) FROM runs") == 0


def overwrite_a_page(path):
    with path.open("r+b") as file:
        file.seek(3 * 4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("junk " * 100), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (overwrite_a_page, "damaged"),
        (lambda path: run_sql(path, "DROP TABLE sitemapbot_format"), "not a sitemapbot store"),
        (lambda path: run_sql(path, "UPDATE sitemapbot_format SET version = 99"), "newer sitemapbot"),
    ],
)
def test_a_damaged_or_newer_store_is_named_and_left_untouched(offline, spoil, message):
    offline.routes = {"/": page()}
    offline.crawl()
    spoil(offline.store_path)
    before = offline.store_path.read_bytes()
    with pytest.raises(SitemapError, match=message) as failure:
        Store(offline.store_path)
    assert str(offline.store_path) in str(failure.value)
    assert offline.store_path.read_bytes() == before


def test_one_store_for_each_site_and_include():
    def path(url, **options):
        return store_path(Options.parse({"url": url, **options}))

    assert path("http://example.com/a") == path("https://www.example.com/", exclude="/b")
    assert len({path("example.com"), path("example.com:81"), path("example.com", include="/a")}) == 3


def test_a_thousand_runs_of_a_site_that_never_repeats_itself(offline):
    fresh = map(words_for, itertools.count())
    offline.routes = {"/": lambda request: page(f"/{next(fresh)}", f"/{next(fresh)}.png"), "/*": page()}
    sizes = []
    for run in range(1000):
        offline.crawl(force=True, stop_after=1 if run % 7 == 0 else None, fresh=True)
        sizes.append(offline.store_path.stat().st_size)
    assert sizes[-1] <= sizes[200] + 2 * 4096
