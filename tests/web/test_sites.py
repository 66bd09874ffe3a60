import pytest
from playwright.sync_api import expect

from sitemapbot.errors import Code, SitemapError
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reports.result import Result
from tests.reports.test_status import crawl, options_for
from tests.web.serving import Server
from tests.web.test_page import HOSTILE, TOKEN


@pytest.fixture
def server(offline):
    for name, hidden in (("a-fine", 0), ("b-shrinking", 0), ("b-shrinking", 13)):
        crawl(offline, name, hidden)
    RunLog(options_for(offline, "c-down")).end(Result.of(SitemapError(HOSTILE, code=Code.UNREACHABLE)))
    with Server(f"--state={offline.state}", token=TOKEN) as started:
        yield started


def test_from_the_token_to_a_dropped_pages_history_on_a_phone(browser, server):
    for path in ("/sites", "/sites/a-fine.example", "/sites/a-fine.example/report.html"):
        refused = server.ask(path, Authorization="Bearer wrong", Cookie=f"sitemapbot_sites={TOKEN}")
        assert (refused.status, b"a-fine" in refused.read(), server.ask(path).status) == (401, False, 200)
    assert [server.ask(path).status for path in ("/sites/other", "/sites/c-down.example/report.html")] == [404, 404]

    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        tab, errors = context.new_page(), []
        context.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))

        def fits():
            return tab.evaluate("document.documentElement.scrollWidth") == 360

        tab.goto(f"{server.origin}/sites")
        for typed, then in (("wrong", "not this server's token"), (f" {TOKEN} ", "2 of 3 sites need attention")):
            tab.get_by_label("token").fill(typed)
            tab.keyboard.press("Enter")
            expect(tab.get_by_text(then)).to_be_visible()
        expect(tab.locator("article")).to_contain_text([HOSTILE, "13 listed pages turned noindex", "a-fine"])
        assert fits() and TOKEN not in str(context.cookies())
        assert context.request.post(f"{server.origin}/api/crawl", data={}).status == 401

        tab.get_by_role("link", name="b-shrinking").click()
        before, after = (mark.bounding_box()["y"] for mark in tab.locator(".plot circle").all())
        assert after - before == pytest.approx(160 * 13 / 55, abs=1)
        tab.locator("#changes").get_by_role("link", name="/p/13").click()
        expect(tab.locator("#history li")).to_contain_text(["in the first sitemap", "dropped noindex: marked noindex"])
        tab.get_by_label("History of a page").fill("b-shrinking.example/p/14")
        tab.keyboard.press("Enter")
        expect(tab.get_by_text("It is in the last sitemap")).to_be_visible()
        assert fits() and errors == []
        tab.get_by_role("link", name="Open the report").click()
        expect(tab.get_by_role("heading", level=1)).to_contain_text("b-shrinking.example")
