import re
from html import unescape

import pytest
from playwright.sync_api import expect
from starlette.requests import Request

from sitemapbot.errors import Code, SitemapError
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reports.result import Result
from sitemapbot.reports.status import statuses_of
from sitemapbot.web import sites
from sitemapbot.web.policy import Policy
from tests.reports.test_diff import menu
from tests.reports.test_status import crawl, options_for, ran
from tests.support.nginx import running_nginx
from tests.support.pages import NOINDEX, numbered, page, redirect, words_for
from tests.web.serving import Server
from tests.web.test_page import HOSTILE, TOKEN

NGINX = "listen 127.0.0.1:PORT; location /seo/ { proxy_pass SERVER/; proxy_set_header Host $http_host; }"


@pytest.fixture
def server(offline):
    for name, hidden in (("a-fine", 0), ("b-shrinking", 0), ("b-shrinking", 13)):
        crawl(offline, name, hidden)
    RunLog(options_for(offline, "c-down")).end(Result.of(SitemapError(HOSTILE, code=Code.UNREACHABLE)))
    with Server(f"--state={offline.state}", token=TOKEN) as started:
        yield started


@pytest.fixture
def proxied(server, tmp_path):
    with running_nginx(tmp_path, NGINX.replace("SERVER", server.origin)) as port:
        yield f"http://127.0.0.1:{port}/seo"


def edited_for_nights(offline, nights):
    """Four edits a night. On the second night a page comes, one goes and one moves; two differ only then."""
    offline.origin, offline.output = "https://news.example", offline.output.with_name("news.xml")
    for night in range(nights):
        edited = [f"/p/{1 + 4 * night + at}" for at in range(4)]
        if not night:
            offline.routes = {"/": menu(*numbered(30), "/gone", "/old", "/new", "/sale", "/blip"), "/p/*": page()}
            offline.routes |= {"/gone": page(), "/old": page(), "/new": page(head=NOINDEX)}
        else:
            offline.routes |= {path: page(text=words_for((path, night))) for path in edited}
            offline.routes |= {"/gone": page(head=NOINDEX), "/old": redirect("/p/3"), "/new": page()}
        offline.routes |= {"/sale": page(head=NOINDEX * (night != 1)), "/blip": page(head=NOINDEX * (night == 1))}
        offline.crawl()
    ran(offline, *range(nights - 1, -1, -1))


@pytest.mark.parametrize("offline", ["postgres"], indirect=True)  # the tests below read SQLite
def test_on_a_phone_behind_nginx_from_the_token_to_the_weeks_changes_and_a_pages_history(
    browser, offline, server, proxied
):
    for path in ("", "/a-fine.example", "/a-fine.example/report.html", "/a-fine.example/added"):
        path = f"/sites{path}"
        refused = server.ask(path, Authorization="Bearer wrong", Cookie=f"sitemapbot_sites={TOKEN}")
        assert (refused.status, b"a-fine" in refused.read(), server.ask(path).status) == (401, False, 200)
    assert [server.ask(path).status for path in ("/sites/other", "/sites/c-down.example/report.html")] == [404, 404]
    assert [server.ask(f"/sites/a-fine.example{rest}").status for rest in ("?since=x", "/added?after=x")] == [400, 404]

    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        tab, errors = context.new_page(), []
        context.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))

        def fits():
            return tab.evaluate("document.documentElement.scrollWidth") == 360

        tab.on("response", lambda response: response.status == 404 and errors.append(response.url))
        tab.goto(f"{proxied}/sites/")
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
        expect(tab.locator("#runs").get_by_text("13 listed pages turned noindex")).to_be_visible()
        tab.locator("#removed").get_by_role("link", name="/p/13").click()
        expect(tab.locator("#history li")).to_contain_text(["In the first sitemap", "Dropped Marked noindex"])

        edited_for_nights(offline, 4)
        for typed, says in {
            "b-shrinking.example/p/14": "/p/14 is listed",
            "/p/14/": "https://b-shrinking.example/p/14 is listed.",
            "ftp://a": "not a web address",
            "https://unknown.example/a": "on another host",
            "news.example/old": "A redirect (HTTP 301): /p/3",
        }.items():
            tab.get_by_label("History of a page").fill(typed)
            tab.keyboard.press("Enter")
            expect(tab.locator("#history")).to_contain_text(says)
            expect(tab.locator("#history")).not_to_contain_text("in no sitemap")
        expect(tab.get_by_role("heading", level=1)).to_contain_text("news.example")

        kinds = ["Dropped: 2", "Added: 1", "Edited: 12", "Added, then dropped: 1", "Dropped, then restored: 1"]
        expect(tab.locator("#changes h3")).to_have_text(kinds)
        expect(tab.locator("#passed li, #restored li")).to_contain_text(
            ["/sale Marked noindex", "/blip Marked noindex"]
        )
        expect(tab.locator("#removed .quiet")).to_contain_text(["Marked noindex", "A redirect (HTTP 301): /p/3"])
        expect(tab.locator("#added li")).to_contain_text("/new Was left out: marked noindex")
        assert fits()
        tab.get_by_role("link", name="Show all 12").click()
        expect(tab.get_by_role("listitem")).to_have_count(12)
        assert fits()
        tab.get_by_role("link", name="Back to the site").click()
        tab.get_by_role("link", name="Last run").click()
        expect(tab.locator("#changes h3")).to_have_text(["Dropped: none", "Added: none", "Edited: 4"])
        tab.get_by_label("Since").fill("2020-01-01")
        tab.get_by_role("button", name="Show").click()
        expect(tab.locator("#changes")).to_contain_text("Edited: 12")
        assert errors == []
        tab.emulate_media(color_scheme="dark")
        assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 22, 28)"
        tab.get_by_role("link", name="Open the report").click()
        expect(tab.get_by_role("heading", level=1)).to_contain_text("news.example")
        assert tab.url.startswith(proxied)


def test_a_long_list_of_changes_is_paged(offline, monkeypatch):
    monkeypatch.setattr(sites, "_CHANGES_ON_A_PAGE", 5)
    for hidden in (0, 13):
        crawl(offline, "a", hidden)
    pages = sites.SitesPages(lambda: list(statuses_of([offline.options])), Policy(1, 1, 1, None, None))
    scope = {"type": "http", "path": "/", "headers": [], "path_params": {"key": "a.example", "kind": "removed"}}

    def shown(query):
        return pages._changes(Request(scope | {"query_string": unescape(query).encode()})).body.decode()

    each = [re.findall(r">(/p/\d+)<", shown(query)) for query in re.findall(r'href="\?(.*?)"', shown(""))]
    assert list(map(len, each)) == [5, 5, 3] and set().union(*each) == set(numbered(13))


def test_the_config_is_read_for_each_page(offline, tmp_path):
    for name in "ab":
        crawl(offline, name)
    (config := tmp_path / "sites.toml").write_text(first := f"state = '{offline.state}'\n[[site]]\nurl = 'a.example'\n")
    with Server(f"--config={config}") as server:
        assert server.ask("/sites/b.example").status == 404
        config.write_text(f"{first}[[site]]\nurl = 'b.example'\n[[site]]\nurl = 'c.example'\n")
        assert server.ask("/sites/b.example").status == 200
        assert b"1 of 3 sites needs attention" in server.ask("/sites").read()
        config.write_text(f"{first}[[site")
        broken = server.ask("/sites")
        assert (broken.status, b"sites.toml" in broken.read()) == (503, True)
