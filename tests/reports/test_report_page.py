import itertools
import re
from contextlib import closing
from urllib.parse import quote

import pytest

from sitemapbot.crawl.walk import Walk
from sitemapbot.errors import Code, HeldBackError, SitemapError
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reasons import Reason
from sitemapbot.reports.result import Result
from sitemapbot.store.store import open_store
from tests.reports.test_report import HOSTILE
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, Reply, canonical, numbered, page, redirect, words_for

ARABIC, JAPANESE, REVERSED = "/مقالات/خبز", "/レシピ/食パン [1]", "/a\u202egnp.exe"
LEFT_EDGES = "nodes => nodes.map(node => node.getBoundingClientRect().left)"


@pytest.fixture
def open_report(browser, ask, tmp_path):
    with browser.new_context() as context:
        tab, requests, errors = context.new_page(), [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("pageerror", lambda error: errors.append(error))

        def write_and_open():
            ask("report", "-o", str(tmp_path / "report.html"))
            tab.goto((tmp_path / "report.html").as_uri())
            return tab

        yield write_and_open
    assert (set(requests), errors) == ({(tmp_path / "report.html").as_uri()}, [])


def test_reading_searching_and_printing(offline, open_report):
    views = itertools.count(100)
    longer = [*numbered(20, "/a/about/"), "/about-us", "/about/team", "/a/cafe"]
    sorted_lists = [f"/list?sort={order}" for order in "abcd"]
    foreign = [quote(path) for path in (ARABIC, JAPANESE, REVERSED, "/café")]
    dated = '<meta property="article:modified_time" content="2021-03-04">'
    offline.routes = {
        "/": page("/about", "/copy", "/list", *longer, *foreign, *numbered(25)),
        "/p/*": lambda request: page("/gone", body=f"<p class=views>Read {next(views)} times</p>"),
        "/about": page("/old", title=HOSTILE, head=dated),
        "/list*": page(*sorted_lists, *numbered(25), text="A list"),
        foreign[0]: page(title="خبز!"),
        "/a/cafe": page(title="Not found"),
        "/old": redirect("/"),
        "/copy": page(head=canonical("https://other.example/")),
        "/gone": Reply(404),
        "/*": page(),
    }
    offline.crawl()
    offline.routes["/about-us"] = Reply(500)
    offline.crawl()
    tab, total = open_report(), len(offline.verdicts)

    def rows(name):
        return [" ".join(text.split()) for text in tab.locator(f"#{name} tbody tr").all_inner_texts()]

    def find(query):
        tab.locator("#urls").get_by_role("searchbox").fill(query)
        return tab.locator("#urls tbody a").first

    assert tab.locator("main > *").first.get_attribute("id") == "to_fix"
    assert re.match(r"1 broken link\s.*\s25 pages", tab.locator("#to_fix li").first.inner_text(), re.S)
    assert tab.locator("#broken_links .badge").inner_text() == str(len(rows("broken_links"))) == "1"
    tab.get_by_text("22 more").click()
    assert tab.locator("#broken_links .holders a:visible").count() == 25
    assert rows("failing") == ["/about-us A server error (HTTP 500) Kept Title"]
    assert rows("redirects") == ["/old HTTP 301 / Listed 1 /about"]
    assert [tab.locator(f"#{name} .badge").inner_text() for name in ("assets", "traps")] == ["not checked", "none"]
    assert rows("families")[0].startswith("/list?sort The same pages under other URLs 4")
    assert rows("noise")[0].startswith("p.views Read")
    assert "Open Graph 1" in " ".join(tab.locator("#dates").inner_text().split())
    assert len(rows("runs")) == 2

    tab.locator("#urls").get_by_role("button", name="Next").click()
    assert tab.locator("#urls").get_by_role("status").inner_text() == f"16 to 30 of {total}"
    for query in (
        "/about",
        "about",
        "/ABOUT/",
        "/about#team",
        f" {ORIGIN}/about#top",
        "www.example.com/about",
        "ONERROR",
        "/about?utm_source=x",
        f"{ORIGIN}/about/?utm_source=x&fbclid=1#top",
        "/about;jsessionid=1",
    ):
        assert find(query).inner_text() == "/about"
    assert tab.locator("#urls").get_by_role("status").inner_text().endswith("for “/about”")
    assert find("example.com?gclid=1").inner_text() == "/"
    assert find("/list?utm_medium=x&sort=b").inner_text() == "/list?sort=b"
    assert find("/list?sort=z&utm_medium=x").count() == 0
    find("/about")
    assert HOSTILE.replace("&lt;", "<") in rows("urls")[0]
    assert tab.title() == f"Site report: {ORIGIN}"
    for query in ("/café", "/cafe\u0301", "/caf%c3%a9", "/cafe", f"{ORIGIN}/caf%C3%A9"):
        assert find(query).inner_text() == "/café"
    assert (find("食パン").inner_text(), find(JAPANESE).get_attribute("href")) == (JAPANESE, ORIGIN + foreign[1])
    assert find("gnp.exe").inner_text() == foreign[2]
    assert find("خبز").inner_text() == ARABIC
    folder, name = find(ARABIC).locator("bdi").evaluate_all(LEFT_EDGES)
    assert folder < name
    assert tab.locator("#urls .text :dir(rtl)").inner_text() == "خبز!"
    tab.get_by_role("link", name="Names a canonical on another host").click()
    assert re.match("/copy Title Names a canonical on another host Unless the original", rows("urls")[0])
    tab.locator("#reasons").get_by_role("link", name="Not found").click()
    assert [row.split()[0] for row in rows("urls")] == ["/gone"]
    find("")

    tab.evaluate("""() => matchMedia("print").addEventListener("change", () => {
        (window.printed ??= []).push(document.querySelectorAll("#urls tbody tr").length) })""")
    tab.pdf()
    assert max(tab.evaluate("printed")) == tab.evaluate("printed")[0] == total
    assert len(rows("urls")) == 15
    tab.emulate_media(media="print", color_scheme="dark")
    tab.locator("#urls tbody tr").nth(total - 1).wait_for()
    assert not re.findall("|".join(reason for reason in Reason if "_" in reason), tab.inner_text("main"))
    assert tab.locator("#broken_links .holders a:visible").count() == 25
    assert tab.locator("nav:visible, input:visible, button:visible").count() == 0
    assert tab.locator(".bar i").first.evaluate("bar => getComputedStyle(bar).printColorAdjust") == "exact"
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"

    tab.emulate_media(media="screen")
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 22, 28)"
    for width in (320, 768, 1000):
        tab.set_viewport_size({"width": width, "height": 700})
        edges = tab.locator("td, .bar + b").evaluate_all("all => all.map(cell => cell.getBoundingClientRect().right)")
        assert max(*edges, tab.evaluate("document.documentElement.scrollWidth")) <= width


def rows_of(tab, name):
    return [" ".join(text.split()) for text in tab.locator(f"#{name} tbody tr").all_inner_texts()]


def test_links_that_were_not_asked_for_are_not_called_sound(offline, open_report):
    nofollow = '<a rel="nofollow" href="/dead">Dead</a>'
    offline.routes = {"/": page("/a", "/dead.zip", "/closed", "https://other.example/", body=nofollow), "/a": page()}
    offline.crawl(robots="User-agent: *\nDisallow: /closed")
    tab = open_report()
    assert tab.locator("#broken_links .badge:not(.good)").inner_text() == "some not checked"
    assert "3 links within the site could not be checked" in tab.inner_text("#to_fix")
    tab.locator("#unchecked").get_by_role("link", name="Linked only with nofollow").click()
    assert [row.split()[0] for row in rows_of(tab, "urls")] == ["/dead"]

    offline.routes["/closed"] = page()
    offline.crawl(follow_nofollow=True, check_assets=True)
    tab = open_report()
    assert [row.split()[0] for row in rows_of(tab, "broken_links")] == ["/dead", "/dead.zip"]
    assert tab.locator("#unchecked").count() == 0
    assert tab.locator("#redirects .badge.good").inner_text() == "none"


@pytest.mark.on_both_databases
def test_a_change_says_what_changed_or_where_the_page_went(offline, open_report):
    def dated(day):
        return page(text="Now with rye", head=f'<meta property="article:modified_time" content="{day}">')

    offline.routes = {"/": page(*numbered(30)), "/p/*": page(), "/p/4": page(text="With wheat")}
    offline.routes["/p/6"] = page(text="As ever")
    offline.crawl()
    offline.routes |= {
        "/p/1": page(text="We now open on Sundays &lt;b>"),
        "/p/2": redirect("/on-the-way"),
        "/on-the-way": redirect("/p/20"),
        "/p/3": page(text=words_for("/p/21"), head=canonical("/p/21")),
        "/p/4": dated("2021-03-04"),
        "/p/5": redirect("https://other.example/5"),
        "/p/6": page(text="We <b>now</b> bake <a href=/p/7>rye</a>, <i>daily.</i></p><p>As ever</p><h2>And spelt</h2>"),
    }
    offline.crawl()
    assert rows_of(open_report(), "changes") == [
        "/p/1 Changed Its content changed We now open on Sundays <b>",
        "/p/2 Removed A redirect (HTTP 301) /p/20",
        "/p/3 Removed Names another page as canonical /p/21",
        "/p/4 Changed Its content changed Now with rye",
        "/p/5 Removed A redirect (HTTP 301) https://other.example/5",
        "/p/6 Changed Its content changed We now bake rye, daily. ... And spelt",
    ]


def test_a_run_that_did_not_publish_says_so_first(offline, open_report):
    offline.routes = {"/": page(*numbered(20)), "/p/*": page()}
    offline.crawl()
    offline.routes["/p/*"] = page(head=NOINDEX)
    with pytest.raises(HeldBackError):
        offline.crawl()

    def first_words():
        words = open_report().locator("main > *").first.inner_text()
        assert "The old sitemap stands, untouched: 21 pages" in words
        return words

    assert re.match(r"Held back.*20 of the 21 .*20: marked noindex.*force", first_words(), re.S)
    with closing(open_store(offline.options)) as store:  # as an earlier release left it, with no cause
        store.database.execute("UPDATE run_log SET details = '{}' WHERE id = 2")
        store.database.commit()
        assert re.match("Held back.*was not recorded", first_words(), re.S)
        RunLog(offline.options).begin(store)
    assert "still running" in first_words()
    assert open_report().locator("#to_fix li").inner_text().startswith("20 pages would leave the sitemap")
    RunLog(offline.options).end(Result.of(SitemapError("No <b>answer</b>.", code=Code.UNREACHABLE)))
    assert re.match(r"Failed.*No <b>answer</b>.*earlier crawl", first_words(), re.S)


def test_a_stop_is_told_in_words(offline, open_report, monkeypatch):
    original = Walk.stop
    for stop in (Reason.STOPPED, Reason.TIME_LIMIT, Reason.MAX_PAGES):
        monkeypatch.setattr(Walk, "stop", lambda walk, _, stop=stop: original(walk, stop))
        offline.routes = {"/": page(*numbered(9)), "/p/*": page()}
        offline.crawl(max_pages=3)
        tab = open_report()
        assert tab.locator("main > *").first.inner_text().startswith("Stopped")
        assert not re.search("max_pages|time_limit", tab.inner_text("main"))
        assert tab.locator("#broken_links .badge").inner_text() == "some not checked"
        assert tab.locator("#duplicates .badge").inner_text() == "none so far"
