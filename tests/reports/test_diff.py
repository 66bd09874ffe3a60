import pytest

from sitemapbot.errors import HeldBackError
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, Reply, numbered, page

pytestmark = pytest.mark.on_both_databases


def menu(*paths):
    return page(outside="".join(f"<a href={path}></a>" for path in paths))


def test_added_changed_and_removed_with_reasons(offline, ask):
    offline.routes = {
        "/": menu("/edited", "/fixed", "/hidden", "/same", "/unlinked"),
        "/fixed": Reply(404),
        "/*": page(),
    }
    offline.crawl()
    assert "no published run before it" in ask("diff")
    offline.routes |= {
        "/": menu("/edited", "/fixed", "/hidden", "/new", "/same"),
        "/edited": page(text="Edited"),
        "/fixed": page(),
        "/hidden": page(head=NOINDEX),
    }
    offline.crawl()
    result = ask("diff", "--json")
    found = {
        kind: [(c["url"].removeprefix(ORIGIN), c["reason"][:13]) for c in result[kind]] for kind in ("added", "removed")
    }
    assert found == {
        "added": [("/fixed", "was not_found"), ("/new", "newly found")],
        "removed": [("/hidden", "noindex: mark"), ("/unlinked", "no longer lin")],
    }
    assert [change["url"] for change in result["changed"]] == [f"{ORIGIN}/edited"]
    offline.crawl()
    assert ask("diff", ORIGIN).startswith("0 added, 0 changed, 0 removed")


def test_a_run_that_was_held_back_shows_what_would_go(offline, ask):
    offline.routes = {"/": menu(*numbered(20)), "/p/*": page()}
    offline.crawl()
    offline.routes["/p/*"] = Reply(404)
    for _ in range(3):
        with pytest.raises(HeldBackError):
            offline.crawl()
    assert "20 removed" in ask("diff")
    assert "did not publish" in ask("diff")


def test_a_page_that_was_out_of_reach_is_not_called_unlinked(offline, ask):
    offline.routes = {"/": page("/a"), "/a": page("/b"), "/b": page("/c"), "/*": page()}
    offline.crawl(seeds={"/orphan"})
    offline.crawl(max_depth=0)
    reasons = [change["reason"] for change in ask("diff", "--json")["removed"]]
    assert reasons[1:3] == [f"not reached: the way to it stops at {ORIGIN}/a (max_depth)"] * 2
    assert reasons[3].startswith("never linked")
