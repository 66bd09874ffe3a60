import socket
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from sitemapbot.errors import Code, HeldBackError, SitemapError
from sitemapbot.options import Options
from sitemapbot.page.dates import w3c
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reports.result import Result
from sitemapbot.reports.status import statuses_of
from sitemapbot.store.store import open_store
from tests.reports.test_diff import menu
from tests.support.crawls import wait_until
from tests.support.pages import NOINDEX, Reply, numbered, page, redirect


def options_for(offline, name):
    return Options.parse({"url": f"https://{name}.example", "state": str(offline.state)})


def crawl(offline, name, hidden=0, **options):
    offline.origin, offline.output = f"https://{name}.example", offline.output.with_name(f"{name}.xml")
    offline.routes = {"/": menu(*numbered(54)), "/p/*": page()} | dict.fromkeys(numbered(hidden), page(head=NOINDEX))
    offline.crawl(**options)


def ran(offline, *days_ago):
    """Moves the site's runs to those times, the first run first."""
    with closing(open_store(offline.options)) as store:
        for entry, days in enumerate(days_ago, 1):
            moment = w3c(datetime.now(UTC) - timedelta(days=days))
            store.database.execute("UPDATE run_log SET started = ?, ended = ? WHERE id = ?", moment, moment, entry)
        store.database.commit()


def rows(ask, *flags, exits):
    return [
        (site["url"][8:-9], site["outcome"], [problem["code"] for problem in site["problems"]])
        for site in ask("status", "--json", *flags, exits=exits)["sites"]
    ]


@pytest.mark.on_both_databases
def test_those_that_need_attention_come_first_with_their_causes(offline, ask):
    assert "holds no run" in ask("status", exits=1)
    for name in ("a-fine", "b-warned", "c-shrinking", "d-alert", "e-held", "f-down"):
        crawl(offline, name)
    assert "0 of 6 sites need attention" in ask("status", "--max-age=36h")
    crawl(offline, "b-warned", content="#none")
    crawl(offline, "c-shrinking", hidden=13)
    crawl(offline, "d-alert", fail_on="listed<100")
    with pytest.raises(HeldBackError):
        crawl(offline, "e-held", hidden=30)
    RunLog(options_for(offline, "f-down")).end(Result.of(SitemapError("No \x1b[2Janswer", code=Code.UNREACHABLE)))
    assert rows(ask, exits=1) == [
        ("f-down", "failed", ["unreachable"]),
        ("e-held", "held_back", ["shrunk"]),
        ("d-alert", "published", ["alert"]),
        ("c-shrinking", "published", ["newly_noindex"]),
        ("b-warned", "published", ["selector_missed"]),
        ("a-fine", "published", []),
    ]
    sites = ask("status", "--json", exits=1)["sites"]
    assert [(site["listed"], site["change"], site["needs_attention"]) for site in sites[1::2]] == [
        (55, None, True),
        (42, -13, True),
        (55, None, False),
    ]
    text = ask("status", exits=1)
    assert "13 listed pages turned noindex" in text and "4 of 6 sites need" in text and "\x1b" not in text
    assert ("a-fine", "published", ["stale"]) in rows(ask, "--max-age=0", exits=1)
    assert "such as 36h" in ask("status", "--max-age=36", exits=2)
    assert "A later run" in ask("why", "https://f-down.example/p/1")


@pytest.mark.on_both_databases
def test_lost_pages_stay_flagged_the_larger_cause_first_until_they_return_or_for_a_week(offline, ask):
    def night(routes, **options):
        offline.routes = {"/": menu(*numbered(54)), "/p/*": page()} | routes
        offline.crawl(**options)

    def causes():
        return [line.strip().partition(" and left")[0] for line in ask("status", exits=1).splitlines()[2:-1]]

    hidden, missing = {"/p/9": page(head=NOINDEX), "/p/10": redirect("/p/11")}, dict.fromkeys(numbered(6), Reply(404))
    night({})
    for _ in range(2):
        night(hidden | missing)
        assert causes() == ["6 listed pages turned broken (6 not_found)", "1 listed page turned noindex"]
    night(hidden | {"/p/1": Reply(404), "/p/7": page(head=NOINDEX), "/p/8": redirect("/p/1")})
    ran(offline, 4, 3, 2, 1)
    assert causes() == ["2 listed pages turned noindex", "2 listed pages turned broken (1 not_found, 1 redirect)"]
    assert "(the first loss was 3 days ago). If that is right, run once with --force." in ask("status", exits=1)
    night(hidden)
    assert causes() == ["1 listed page turned noindex"]
    ran(offline, 9, 7.1, 5, 3)
    assert "0 of 1" in ask("status")
    ran(offline, 9, 6.9, 5, 3)
    assert causes() == ["1 listed page turned noindex"]
    night(hidden, force=True)
    assert "0 of 1" in ask("status")


def test_a_site_is_overdue_by_its_own_rhythm(offline, ask):
    offline.routes = {"/": page()}
    for _ in range(12):
        offline.crawl()
    nightly, weekdays = range(11, -1, -1), [15, 14, 11, 10, 9, 8, 7, 4, 3, 2, 1, 0]
    after_an_outage, hourly = [60, *range(10, -1, -1)], [hours / 24 for hours in nightly]
    weekly = [7 * weeks for weeks in nightly]
    for rhythm, fine, late in ((weekdays, 3, 7), (after_an_outage, 1, 3), (hourly, 0.5, 2), (weekly, 8, 15)):
        for days, exits in ((fine, 0), (late, 1)):
            ran(offline, *(days + earlier for earlier in rhythm))
            ask("status", exits=exits)
    ran(offline, *(30 + earlier for earlier in nightly))
    assert "for 30 days, so it is overdue: one used to come within 24 hours" in ask("status", exits=1)
    assert "0 of 1" in ask("status", "--max-age=31d")


@pytest.mark.on_both_databases
def test_a_run_is_running_while_it_holds_the_store_and_was_killed_once_it_does_not(offline, ask):
    crawl(offline, "a")
    with closing(open_store(offline.options)) as store:
        RunLog(offline.options).begin(store)
        (site,) = ask("status", "--json")["sites"]
        assert (site["outcome"], site["running"]) == ("published", True)
    wait_until(
        lambda: "interrupted" in ask("status", "--max-age=0", exits=1)
    )  # PostgreSQL frees a lock in its own time
    assert rows(ask, exits=1) == [("a", "interrupted", ["interrupted"])]
    crawl(offline, "a")
    assert [run["outcome"] for run in ask("report", "--json")["runs"]] == ["published", "interrupted", "published"]


def test_a_config_names_the_sites_and_a_damaged_store_hides_no_other(offline, ask, tmp_path):
    for name in ("a", "b", "retired"):
        crawl(offline, name)
    (offline.state / "b.example.sqlite").write_text("junk " * 100)
    (config := tmp_path / "sites.toml").write_text(
        'ca_file = "gone.pem"\n' + "".join(f'[[site]]\nurl = "{name}.example"\n' for name in ("a", "b", "new"))
    )
    sites = ask("status", "--json", f"--config={config}", exits=1)["sites"]
    assert [(site["url"], site["outcome"]) for site in sites] == [
        ("b.example", "unreadable"),
        ("https://new.example/", "never_run"),
        ("https://a.example/", "published"),
    ]
    assert ask("history", "https://a.example/p/1", f"--config={config}", "--json")["listed"]


def test_a_database_that_is_down_hides_no_site_of_another_state(offline, tmp_path):
    crawl(offline, "a")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        down = f"postgresql://127.0.0.1:{unused.getsockname()[1]}/db"
    sites = [Options(url="b.example", state=down), Options(url="a.example", state=str(offline.state))]
    assert [status.outcome for status in statuses_of(sites)] == ["unreadable", "published"]


def test_a_first_run_that_lists_nothing_is_a_row(offline, ask):
    offline.routes = {"/": Reply(200, NOINDEX, {"Content-Type": "text/html"})}
    with pytest.raises(SitemapError):
        offline.crawl()
    (site,) = ask("status", "--json", exits=1)["sites"]
    assert (site["outcome"], site["listed"], site["last_published"]) == ("failed", None, None)
    assert "No sitemap of its site" in ask("history", "/")
