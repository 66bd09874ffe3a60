import random
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest

from sitemapbot.errors import HeldBackError
from sitemapbot.page.dates import w3c
from sitemapbot.store.store import open_store
from tests.reports.test_diff import menu
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, Reply, numbered, page


def events(ask, path):
    return [(event["event"], event["why"].partition(":")[0]) for event in ask("history", path, "--json")["events"]]


def kinds(diff):
    return {kind: [row["url"].removeprefix(ORIGIN) for row in diff[kind]] for kind in ("added", "changed", "removed")}


def began(offline, **days_ago):
    with closing(open_store(offline.options)) as store:
        for name, days in days_ago.items():
            moment = w3c(datetime.now(UTC) - timedelta(days=days))
            store.database.execute("UPDATE run_log SET started = ? WHERE id = ?", moment, int(name.removeprefix("run")))
        store.database.commit()


@pytest.mark.on_both_databases
def test_a_pages_life(offline, ask):
    offline.routes = {"/": menu("/a", "/caf%C3%A9", "/never"), "/never": Reply(404), "/*": page()}
    for route in (page(), page(text="Edited"), page(head=NOINDEX), page(head=NOINDEX), page(text="Edited"), Reply(410)):
        offline.routes["/caf%C3%A9"] = route
        offline.crawl()
    first, edit, *rest = events(ask, "/café")
    assert (first, edit[0], edit[1][:7]) == (("added", "in the first sitemap"), "changed", "lastmod")
    assert rest == [("dropped", "noindex"), ("restored", "was noindex"), ("dropped", "not_found")]
    assert ask("history", f"{ORIGIN}/café", "--json")["listed"] is False
    assert ask("history", "/a").endswith("It is in the last sitemap that was published.\n")
    assert "has been in no sitemap since" in ask("history", "/never")


@pytest.mark.on_both_databases
def test_a_run_that_is_held_back_leaves_no_change(offline, ask):
    offline.routes = {"/": menu(*numbered(20)), "/p/*": page()}
    offline.crawl()
    offline.routes["/p/*"] = page(head=NOINDEX)
    with pytest.raises(HeldBackError):
        offline.crawl()
    assert (events(ask, "/p/1"), ask("history", "/p/1", "--json")["listed"]) == (
        [("added", "in the first sitemap")],
        True,
    )
    assert ask("diff", "--since=1", "--json")["removed"] == []


@pytest.mark.on_both_databases
def test_since_a_date_and_what_is_forgotten_after_400_days(offline, ask):
    offline.routes = {"/*": page()}
    for paths in (["/a"], ["/a", "/b"], ["/a", "/b", "/c"], ["/b", "/c"]):
        offline.routes["/"] = menu(*paths)
        offline.crawl()
    began(offline, run1=500, run2=450, run3=10)
    a_month_ago = (datetime.now(UTC) - timedelta(days=30)).date().isoformat()
    assert kinds(ask("diff", "--since", a_month_ago, "--json")) == {"added": ["/c"], "changed": [], "removed": ["/a"]}
    assert kinds(ask("diff", "--since=2 days", "--json")) == {"added": [], "changed": [], "removed": ["/a"]}
    assert kinds(ask("diff", "--since=2001-01-01", "--json"))["added"] == ["/b", "/c"]
    offline.crawl()
    assert kinds(ask("diff", "--since=2001-01-01", "--json"))["added"] == ["/c"]
    assert "when its history begins" in ask("diff", "--since=50")
    assert events(ask, "/b") == [("listed", "already, when its history begins")]
    assert "such as 2026-12-25" in ask("diff", "--since=03/04/2026", exits=2)


def test_since_shows_an_edit_that_was_made_while_the_page_was_out(offline, ask):
    offline.routes = {"/": menu(*numbered(9)), "/p/*": page()}
    for first, second in [(page(), page()), [page(head=NOINDEX)] * 2, (page(), page(body="<p>A new paragraph."))]:
        offline.routes |= {"/p/1": first, "/p/2": second}
        offline.crawl()
    began(offline, run1=2, run2=1)
    assert kinds(ask("diff", "--since=2", "--json")) == {"added": [], "changed": ["/p/2"], "removed": []}


@pytest.mark.on_both_databases
def test_since_n_runs_is_the_difference_between_those_two_sitemaps(offline, ask):
    chance, paths, sitemaps = random.Random(7), numbered(8), []
    offline.routes = {"/*": page()}
    for _ in range(9):
        offline.routes["/"] = menu(*(path for path in paths if chance.random() < 0.85))
        offline.routes[chance.choice(paths)] = chance.choice([page(), page(), page(head=NOINDEX), Reply(404)])
        with suppress(HeldBackError):
            offline.crawl()
            sitemaps.append(offline.listed)
    for back in range(1, len(sitemaps)):
        found, then, now = kinds(ask("diff", f"--since={back}", "--json")), sitemaps[-1 - back], sitemaps[-1]
        assert (set(found["added"]), set(found["removed"])) == (now - then, then - now)
    assert {path for path in paths if ask("history", path, "--json")["listed"]} == sitemaps[-1] - {"/"}
