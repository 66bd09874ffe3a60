import itertools
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from sitemapbot.errors import SitemapError
from sitemapbot.options import Options
from sitemapbot.store import database, log
from sitemapbot.store.schema import MIGRATIONS
from sitemapbot.store.store import open_store, state_of, store_key
from tests.store.saved_site import ROUTES
from tests.support.pages import page, words_for


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def options_of(offline, url="example.com"):
    return Options.parse({"url": url, "state": str(offline.state)})


def restore(offline, version):
    dump = Path(__file__).with_name(f"format_{version}.sql").read_text()
    if isinstance(offline.state, Path):
        offline.state.mkdir()
        run_sql(offline.store_path, dump)
        return
    with closing(sqlite3.connect("")) as saved, closing(state_of(options_of(offline)).connect("example.com")) as copy:
        saved.executescript(dump)
        copy.create(itertools.chain(*MIGRATIONS[:version]))
        for table in copy.tables():
            copy.execute(f"DELETE FROM {table}")
            for row in saved.execute(f"SELECT * FROM {table}"):
                copy.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", *row)
        copy.commit()


@pytest.mark.on_both_databases
@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_saved_store_of_each_format_opens_whole(offline, ask, version):
    restore(offline, version)
    assert ask("why", "/gone", "--json")["reason"] == "not_found"
    assert [run["listed"] for run in ask("report", "--json")["history"]] == [4, 4]
    assert [event["event"] for event in ask("history", "/edited", "--json")["events"]] == ["added", "changed"]
    assert len(ask("diff", "--since=1", "--json")["changed"]) == 1
    # Format 1 has no codes for its warnings.
    status = ask("status", "--json", "--max-age=9999w", exits=int(version > 1))["sites"][0]
    assert (status["outcome"], status["listed"], status["change"]) == ("published", 4, 0)
    assert "Kept 1 page" in status["problems"][0]["message"]
    offline.routes = ROUTES
    offline.crawl()
    # Neither date can be read from the site now, and /down and /leaf are known only from the store.
    assert offline.dates == {"/": "2021-03-04", "/edited": "2022-05-06", "/down": None, "/leaf": None}


@pytest.mark.on_both_databases
def test_a_migration_runs_once_and_all_or_nothing(offline, monkeypatch):
    options = options_of(offline)
    open_store(options).close()
    addition = "ALTER TABLE runs ADD COLUMN note TEXT"
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, (addition, "NOT SQL")))
    with pytest.raises(SitemapError):
        open_store(options)
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, (addition,)))
    for _ in range(2):
        with closing(open_store(options)) as store:
            assert store.database.value("SELECT COUNT(note) FROM runs") == 0


@pytest.mark.on_both_databases
def test_a_site_has_one_writer_and_keeps_other_sites_free(offline):
    long_name = "a" * 60 + ".example"
    with closing(open_store(options_of(offline, f"{long_name}.com"))):
        with pytest.raises(SitemapError, match="Another run"):
            open_store(options_of(offline, f"http://www.{long_name}.com/shop"))
        open_store(options_of(offline, f"{long_name}.org")).close()
    open_store(options_of(offline, f"{long_name}.com")).close()


@pytest.mark.on_both_databases
def test_urls_sort_by_their_bytes(offline):
    paths = ["/", "/%C3%A9", "/-b", "/A", "/B", "/_", "/a", "/a-b", "/a/c", "/a?q=%27", "/ab"]
    offline.routes = {"/": page(*reversed(paths)), "/*": page(title="It's 100% \0 ?")}
    offline.crawl()
    assert list(offline.dates) == paths


@pytest.mark.parametrize(
    ("ending", "says"),
    [
        ("hunter2@/x?host={nowhere}", "Cannot reach PostgreSQL"),
        ("hunter2%zz@/x?host={nowhere}", "cannot read that URL"),
        ("a@hunter2@/x?host={nowhere}", "write @ as %40"),
        ("hunter2/b@/x?host={nowhere}", "/ as %2F"),
    ],
)
def test_no_error_shows_the_password(offline, tmp_path, ending, says):
    offline.state = "postgresql://me:" + ending.format(nowhere=tmp_path)
    with pytest.raises(SitemapError, match=says) as failure:
        offline.crawl()
    assert "hunter2" not in str(failure.value)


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
        open_store(offline.options)
    assert str(offline.store_path) in str(failure.value)
    assert offline.store_path.read_bytes() == before


def test_one_store_for_each_site_and_include():
    def path(url, **options):
        parsed = Options.parse({"url": url, **options})
        return store_key(state_of(parsed), parsed)

    assert path("http://example.com/a") == path("https://www.example.com/", exclude="/b")
    assert len({path("example.com"), path("example.com:81"), path("example.com", include="/a")}) == 3


def rows_of(offline):
    with closing(sqlite3.connect(offline.store_path)) as connection:
        return sum(line.startswith("INSERT") for line in connection.iterdump())


def test_nights_on_an_unchanging_site_add_no_row_after_the_first_month(offline):
    offline.routes, counts = {"/": page("/a"), "/a": page()}, []
    for _ in range(36):
        offline.crawl()
        counts.append(rows_of(offline))
    assert set(counts[31:]) == {counts[31]}


def test_many_runs_of_a_site_that_never_repeats_itself(offline, monkeypatch):
    monkeypatch.setattr(log, "KEPT_FOR", timedelta(days=-1))  # as if each run were over 400 days after the last

    fresh = map(words_for, itertools.count())
    offline.routes = {"/": lambda request: page(f"/{next(fresh)}", f"/{next(fresh)}.png"), "/*": page()}
    sizes, counts = [], []
    for run in range(120):
        offline.crawl(force=True, stop_after=1 if run % 7 == 0 else None, fresh=True)
        sizes.append(offline.store_path.stat().st_size)
        if run >= 50 and run % 7 == 6:
            counts.append(rows_of(offline))
    assert max(counts[-5:]) <= max(counts[:5])  # one row too many shows here long before it fills a page
    assert sizes[-1] <= sizes[70] + 2 * 4096
