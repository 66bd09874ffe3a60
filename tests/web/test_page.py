import json
import shutil
import zipfile

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.pages import NOINDEX, Reply, page
from tests.web.serving import Server, needs_chromium

pytestmark = needs_chromium

TOKEN = "a-token-for-these-tests"
HOSTILE = "<script>document.title='run'</script><img src=/x>"
FLAGS = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]


@pytest.fixture(scope="module")
def server():
    with Server("--allow-private", token=TOKEN) as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def tab(browser, server):
    """As narrow as a phone."""
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(viewport={"width": 360, "height": 740}, permissions=permissions) as context:
        requests, errors = [], []
        context.on("request", lambda request: requests.append(request.url))
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        tab = context.new_page()
        tab.goto(server.origin)
        tab.get_by_label("token").fill(TOKEN)
        yield tab
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        assert errors == []
        assert all(url.startswith(server.origin) for url in requests)


def crawl(tab, url):
    tab.get_by_label("Site address").fill(url)
    tab.keyboard.press("Enter")


def download(tab):
    with tab.expect_download() as started:
        tab.get_by_role("link", name="Download").click()
    return started.value


def test_watching_stopping_copying_and_downloading(tab, site):
    site.routes = {
        "/": page("/a", "/hidden"),
        "/a": page(title=HOSTILE),
        "/hidden": page("/hangs", head=NOINDEX),
        "/hangs": page(delay=120),
    }
    crawl(tab, site.origin)
    expect(tab.get_by_role("heading", name="2 pages found")).to_be_visible()
    expect(tab.get_by_role("listitem").first).to_contain_text(HOSTILE)
    assert (tab.title(), tab.locator("li img, li script").count()) == ("sitemapbot", 0)

    expect(tab.get_by_role("heading", name="2 pages found")).to_be_focused()
    tab.keyboard.press("Tab")
    expect(tab.get_by_role("button", name="Stop")).to_be_focused()
    while "/hangs" not in site.paths:
        tab.wait_for_timeout(10)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", name="2 pages listed")).to_be_focused()
    expect(tab.get_by_text("You stopped the crawl")).to_be_visible()
    assert {"marked noindex", "not reached before the stop"} < set(tab.locator("td").all_text_contents())

    file = download(tab)
    xml = file.path().read_text()
    assert (file.suggested_filename, xml.count("<loc>")) == ("sitemap.xml", 2)
    assert tab.get_by_label("The sitemap's XML").text_content() == xml
    for before in ("", "Object.defineProperty(navigator, 'clipboard', {})"):  # as over plain http
        tab.evaluate("window.board ??= navigator.clipboard; board.writeText('')")
        tab.evaluate(f"() => {{ {before} }}")
        tab.get_by_role("button", name="Copy XML").click()
        expect(tab.get_by_role("button", name="Copied")).to_be_visible()
        assert tab.evaluate("board.readText()") == xml

    with tab.expect_popup() as opened:
        tab.get_by_role("link", name="Open the report").click()
    expect(opened.value.locator("#urls")).to_contain_text(HOSTILE)


def test_failures_show_their_cause_and_parts_come_as_a_zip(tab, site):
    tab.get_by_text("Limits and options").click()
    tab.get_by_label("Pages in one file").fill("1")
    tab.get_by_label("Skip these paths").fill("search")
    crawl(tab, site.origin)
    expect(tab.get_by_role("alert")).to_contain_text("Bad value for exclude")
    expect(tab.get_by_label("Skip these paths")).to_be_focused()

    tab.keyboard.press("Home")
    tab.keyboard.type("/")
    tab.get_by_label("The site's login").fill("me:hunter2")
    site.routes = {"/": Reply(403)}
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("HTTP 403")
    assert site.requests[-1].headers["Authorization"]

    site.routes = {"/": page("/a", "/search"), "/a": page(), "/search": page()}
    crawl(tab, f"{site.origin}/")
    expect(tab.get_by_text("no links were left")).to_be_visible()
    assert site.requests[-1].headers["Authorization"] is None
    expect(tab.get_by_role("alert")).to_have_count(0)
    assert set(zipfile.ZipFile(download(tab).path()).namelist()) == {"sitemap.xml", "sitemap-1.xml", "sitemap-2.xml"}


def test_the_page_stays_small_at_50_000_pages(tab):
    locs = [f"https://example.com/{number}" for number in range(1, 50_001)]
    xml = "".join(f"<url><loc>{loc}</loc></url>\n" for loc in locs)
    events = [{"type": "page", "loc": loc, "title": "Title", "total": total} for total, loc in enumerate(locs, 1)]
    end = {"type": "end", "pages": 50_000, "stop": "finished", "left_out": [], "problems": [], "files": ["/s.xml"]}
    tab.route("**/api/crawl", lambda route: route.fulfill(body="".join(json.dumps(e) + "\n" for e in [*events, end])))
    tab.route("**/s.xml", lambda route: route.fulfill(body=xml))
    crawl(tab, "example.test")
    expect(tab.get_by_role("heading", name="50,000 pages listed")).to_be_visible()
    expect(tab.locator("#counter")).to_have_text("50,000")
    assert tab.locator("*").count() < 1000
    shown = tab.locator("#xml").text_content()
    tab.get_by_role("button", name="Show more").click()
    more = tab.locator("#xml").text_content()
    assert xml.startswith(more)
    assert 0 < len(shown) < len(more) < len(xml) / 10


def test_one_click_crawls_a_site_built_by_javascript_and_leaving_ends_its_browser(tab, server, site):
    drawn = "<main><p>Drawn by a script.</p><a href=/hangs>more</a></main>"
    shell = f"<title>App</title><div id=app></div><script>app.innerHTML = '{drawn}'; document.title = 'Drawn'</script>"
    site.routes = {"/": Reply(body=shell, headers={"Content-Type": "text/html"}), "/hangs": page(delay=120)}
    crawl(tab, site.origin)
    expect(tab.get_by_text("This site looks built by JavaScript")).to_be_visible()
    before = len(server.folders)
    tab.get_by_role("button", name="Try again in a browser").click()
    expect(tab.get_by_role("listitem")).to_contain_text("Drawn")
    assert len(server.descendants) > 2

    tab.on("dialog", lambda dialog: dialog.accept())
    tab.reload()
    server.wait_until(lambda: (len(server.descendants), len(server.folders)) == (1, before))
