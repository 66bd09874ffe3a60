import gzip
import json
import re
import zipfile
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.pages import NOINDEX, Reply, numbered, page, redirect, robots
from tests.support.server import held
from tests.support.sitemaps import sitemap_of
from tests.web.serving import Relay, Server

TOKEN = "a-token-for-these-tests"
HOSTILE = "<script>document.title='run'</script><img src=/x>"


@pytest.fixture(scope="module")
def server():
    with Server("--allow-private", token=TOKEN) as started:
        yield started


@pytest.fixture
def relay(server):
    with closing(Relay(server)) as started:
        yield started


@pytest.fixture
def tab(browser, relay):
    """As narrow as a phone."""
    permissions = ["clipboard-read", "clipboard-write"]
    phone = {"viewport": {"width": 360, "height": 740}, "reduced_motion": "reduce"}  # an animation takes a whole core
    with browser.new_context(**phone, permissions=permissions) as context:
        requests, errors = [], []
        context.on("request", lambda request: requests.append(request.url))
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        tab = context.new_page()
        tab.clock.install()
        tab.goto(relay.origin)
        tab.get_by_label("token").fill(TOKEN)
        yield tab
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        assert errors == []
        assert all(url.startswith(relay.origin) for url in requests)


def crawl(tab, url):
    tab.get_by_label("Site address").fill(url)
    tab.keyboard.press("Enter")


def wait_until(tab, condition):
    for _ in range(600):
        if condition():
            return
        tab.wait_for_timeout(100)
    raise TimeoutError


def expect_fault(tab, label, words):
    """It is told at that field, and both are on the screen."""
    field = tab.get_by_label(label)
    expect(field).to_have_attribute("aria-invalid", "true")
    expect(field).to_be_focused()
    fault = tab.locator(f"#{field.get_attribute('aria-describedby')}")
    expect(fault).to_contain_text(words)
    expect(fault).to_be_in_viewport(ratio=0.9)
    expect(field).to_be_in_viewport(ratio=0.9)
    assert 0 < fault.bounding_box()["y"] - field.bounding_box()["y"] < 60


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
    wait_until(tab, lambda: "/hangs" in site.paths)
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


def test_a_crawl_outlives_reloads_and_lost_connections_and_its_stop_keeps_the_pages(tab, relay, site):
    gates = set()
    site.routes = {
        "/": page("/a", "/b"),
        "/a": held(page(), lambda: "a" in gates),
        "/b": held(page(*numbered(12), "/hangs"), lambda: "b" in gates),
        "/p/*": Reply(500),
        "/hangs": page(delay=120),
    }
    notice = tab.get_by_text("Reconnecting")
    crawl(tab, site.origin)
    expect(tab.get_by_role("heading", name="1 page found")).to_be_visible()
    tab.reload()
    expect(tab.get_by_role("listitem")).to_have_count(1)
    expect(tab.get_by_label("Site address")).to_have_value(site.origin)
    expect(tab.get_by_label("token")).to_have_value(TOKEN)

    relay.is_down = True
    relay.cut()
    expect(notice).to_be_visible()
    gates.add("a")
    relay.is_down = False
    tab.clock.fast_forward(2000)
    expect(tab.get_by_role("listitem")).to_have_count(2)
    expect(notice).to_be_hidden()

    relay.is_silent = True
    wait_until(tab, lambda: tab.clock.fast_forward(15_000) or notice.is_visible())
    relay.is_silent = False
    gates.add("b")
    tab.clock.fast_forward(15_000)
    expect(tab.get_by_role("listitem")).to_have_count(3)

    wait_until(tab, lambda: all(site.paths.count(path) > 2 for path in numbered(12)))
    relay.is_down = True
    relay.cut()
    with tab.expect_event("requestfailed", lambda request: request.url.endswith("/stop")):
        tab.get_by_role("button", name="Stop").click()
    relay.is_down = False
    wait_until(tab, lambda: tab.clock.fast_forward(500) or tab.get_by_text("3 pages listed").is_visible())
    tab.reload()
    expect(tab.get_by_text("You stopped the crawl")).to_be_visible()
    expect(tab.get_by_text("URLs failed")).to_be_visible()
    assert download(tab).path().read_text().count("<loc>") == 3
    with tab.expect_popup() as opened:
        tab.get_by_role("link", name="Open the report").click()
    expect(opened.value.locator("body")).to_contain_text("stopped", ignore_case=True, use_inner_text=True)
    expect(opened.value.locator("body")).not_to_contain_text("max_pages", use_inner_text=True)

    other = tab.context.new_page()
    other.goto(relay.origin)
    other.get_by_role("button", name="Show it").click()
    expect(other.get_by_role("heading", name="3 pages listed")).to_be_visible()

    # From here on the server does not know the crawl, as after its hour.
    tab.context.route("**/api/crawls/**", lambda route: route.continue_(url=f"{relay.origin}/api/crawls/gone/x"))
    tab.get_by_role("link", name="Download").click()
    expect(tab.get_by_role("alert")).to_contain_text("This crawl has expired")
    expect(tab.get_by_role("alert").get_by_role("button", name="Crawl again")).to_be_in_viewport()
    other.reload()
    expect(other.get_by_role("alert")).to_contain_text("This crawl has expired")
    other.goto(f"{relay.origin}/api/crawls/gone/report.html")
    expect(other.locator("body")).to_have_text("There is no such crawl. Files are kept for 60 minutes.")
    assert site.paths.count("/") == 1


def test_mistakes_are_told_at_their_fields_and_advice_can_be_followed(tab, site, serve):
    tab.get_by_label("token").fill("a-token-for-other-tests")
    crawl(tab, site.origin)
    expect_fault(tab, "token", "not this server's token")
    tab.get_by_label("token").fill(f" {TOKEN}\u00a0\u200b ")

    tab.get_by_text("Limits and options").click()
    tab.get_by_text("More", exact=True).click()
    tab.get_by_label("Most clicks deep").press_sequentially("1e")
    tab.get_by_label("Skip these paths").fill("search")
    tab.get_by_label("Main content").fill("<main>")
    bad = {"Most pages": "300000", "Seconds between": "-1", "served at": "/a.txt", "Cookies": "x", "Priority": "high"}
    for label, value in bad.items():
        tab.get_by_label(label).fill(value)
    tab.get_by_label("Pages in one file").fill("1")
    tab.get_by_text("Limits and options").click()
    crawl(tab, site.origin)
    expect_fault(tab, "Most pages", "at most 200,000")
    expect(tab.get_by_role("alert")).to_have_text(
        [
            "Bad value for “Most pages”: this server allows at most 200,000.",
            "Bad value for “Most clicks deep”: must be a whole number.",
            "Bad value for “Seconds between requests”: must be at least 0.",
            re.compile("“Skip these paths”: .* starts with /"),
            re.compile("“Will be served at”: must end in a name for the file"),
            re.compile("“Cookies”: must be 'name=value"),
            "Bad value for “Main content”: is not a CSS selector.",
            "Bad value for “Priority”: must be a number.",
        ]
    )
    for label in bad:
        tab.get_by_label(label).clear()
    tab.get_by_label("Most clicks deep").fill("5")
    tab.keyboard.press("Enter")
    expect_fault(tab, "Skip these paths", "starts with /")
    expect(tab.get_by_role("alert")).to_have_count(2)
    tab.get_by_label("Skip these paths").fill("/search")
    tab.keyboard.press("Enter")
    expect_fault(tab, "Main content", "not a CSS selector")
    tab.get_by_label("Main content").clear()
    assert site.requests == []
    tab.get_by_label("Skip these paths").fill("/")  # only the crawl finds that this is bad
    tab.keyboard.press("Enter")
    expect_fault(tab, "Skip these paths", "matches exclude")
    tab.get_by_label("Skip these paths").fill("/search")

    def members_only(*links):
        return lambda request: page(*links) if request.headers["Authorization"] else Reply(401)

    name = f"inside.test:{site.server_port}"
    site.routes = {"/": members_only("/a", "/search"), "/a": page(), "/search": page(), "/orphan": page()}
    site.routes["/sitemap.xml"] = Reply(body=sitemap_of(f"http://{name}", "/orphan"))
    site.routes["/robots.txt"] = Reply(body=f"Sitemap: http://{name}/sitemap.xml")
    tab.get_by_label("Read the site's present sitemap").select_option("Never")
    crawl(tab, f"me:hunter2@{name}")
    tab.get_by_role("button", name=f"Try http://{name}/").click()
    expect(tab.get_by_role("heading", name="2 pages listed")).to_be_visible()
    tab.get_by_text("Limits and options").click()
    tab.get_by_label("The site's login").fill("me:hunter2")
    crawl(tab, name)
    expect(tab.get_by_role("alert")).to_contain_text("your login would travel unencrypted")
    tab.get_by_role("button", name=f"Try http://{name}/").click()
    expect(tab.get_by_role("heading", name="2 pages listed")).to_be_visible()
    expect(tab.get_by_role("alert")).to_have_count(0)
    assert set(zipfile.ZipFile(download(tab).path()).namelist()) == {"sitemap.xml", "sitemap-1.xml", "sitemap-2.xml"}

    expect(tab.get_by_text(f"already has a sitemap, http://{name}/sitemap.xml")).to_be_visible()
    tab.get_by_role("button", name="Crawl again, with its pages too").click()
    expect(tab.get_by_role("heading", name="3 pages listed")).to_be_visible()
    expect(tab.get_by_text("already has a sitemap")).to_have_count(0)

    crawl(tab, "ftp://inside.test")
    expect_fault(tab, "Site address", "must start with http")
    expect(tab.get_by_role("heading", name="pages listed")).to_be_hidden()
    expect(tab.get_by_role("button", name="Show it")).to_be_visible()

    other = serve()
    other.routes = {"/": members_only()}
    crawl(tab, other.origin)
    expect(tab.get_by_role("alert")).to_contain_text("Give the right one with “The site's login”")
    expect(tab.get_by_text(f"Entered for {name}, and so not used")).to_be_visible()
    assert not any(request.headers["Authorization"] for request in other.requests)
    tab.get_by_role("button", name="Go to “The site's login”").click()
    expect(tab.get_by_label("The site's login")).to_be_focused()
    expect(tab.get_by_label("The site's login")).to_have_value("me:hunter2")
    tab.get_by_role("button", name="Use here too").click()
    expect(tab.get_by_role("heading", name="1 page listed")).to_be_visible()
    expect(tab.locator("#withheld")).to_be_hidden()
    stored = tab.evaluate("[{...sessionStorage}, {...localStorage}]")
    assert stored[0]["token"] == TOKEN and "hunter2" not in str(stored) and TOKEN not in str(stored[1])


def look_up(tab, typed, says):
    tab.get_by_label("Look it up").fill(typed)
    tab.keyboard.press("Enter")
    expect(tab.locator("#verdict")).to_contain_text(says)
    expect(tab.locator("#verdict")).to_be_in_viewport(ratio=0.9)


def test_a_missed_page_is_looked_up_and_one_press_lists_it_with_what_was_typed_since(tab, site):
    same = page(text="The very same words, on each of three pages.")
    site.routes = {"/": page("/a", "/copy", "/نسخة", "/old", "/cart"), "/old": redirect("/a"), "/cart": page()}
    site.routes |= {"/a": same, "/copy": same, "/%D9*": same}
    tab.get_by_text("Limits and options").click()
    tab.get_by_label("Skip these paths").fill("/cart /c*t /search")
    crawl(tab, site.origin)
    expect(tab.get_by_role("heading", name="2 pages listed")).to_be_visible()
    expect(tab.locator("#pages")).to_contain_text("/نسخة")
    expect(tab.locator("#pages")).not_to_contain_text("%")
    look_up(tab, "a/", f"{site.origin}/a is listed")
    look_up(tab, "mailto://x", "not a web address")
    tab.locator("#left-out").get_by_role("button", name="/old").click()
    tab.locator("#verdict").get_by_role("button", name=f"{site.origin}/a").click()
    expect(tab.locator("#verdict")).to_have_text(f"{site.origin}/a is listed.")

    look_up(tab, "نسخة?utm_source=x", "/نسخة is not listed.The reason: a duplicate of another page.")
    tab.get_by_text("Limits and options").click()
    tab.get_by_text("More", exact=True).click()
    tab.get_by_label("Always pages").fill("/copy")
    tab.get_by_label("Will be served at").fill("/maps/site.xml")
    tab.get_by_role("button", name="Try again with “Always pages: /نسخة$”").click()
    expect(tab.get_by_role("heading", name="4 pages listed")).to_be_visible()
    expect(tab.locator("#verdict")).to_be_hidden()
    expect(tab.locator("#robots-line")).to_have_text(f"Sitemap: {site.origin}/maps/site.xml")
    expect(tab.get_by_text("Put site.xml in the folder /maps/.")).to_be_visible()
    assert download(tab).suggested_filename == "site.xml"

    look_up(tab, f"{site.origin.removeprefix('http://')}/cart", "Change “Skip these paths”")
    tab.get_by_text("Limits and options").click()
    tab.get_by_label("Will be served at").fill(f"{site.origin}/site.xml.gz")
    tab.get_by_role("button", name="Try again without “Skip these paths: /cart /c*t”").click()
    expect(tab.get_by_role("heading", name="5 pages listed")).to_be_visible()
    expect(tab.get_by_label("Skip these paths")).to_have_value("/search")
    file = download(tab)
    assert file.suggested_filename == "site.xml.gz"
    assert gzip.decompress(file.path().read_bytes()).decode() == tab.locator("#xml").text_content()

    # A login that was typed for the next site does not go to this one.
    look_up(tab, "/search", "excluded")
    tab.get_by_text("Limits and options").click()
    tab.get_by_label("Site address").fill("next.test")
    tab.get_by_label("The site's login").fill("me:hunter2")
    with tab.expect_request("**/api/crawls") as request:
        tab.get_by_role("button", name="Try again without").click()
    assert set(request.value.post_data_json) == {"url", "keep", "sitemap_url"}
    expect(tab.get_by_role("heading", name="5 pages listed")).to_be_visible()

    crawl(tab, f"{site.origin}/mistyped")
    for _ in range(2):
        expect(tab.get_by_role("alert")).to_contain_text("Cannot crawl")
        expect(tab.locator("#earlier")).to_have_text(f"Your crawl of {site.origin}/ listed 5 pages.Show it")
        tab.reload()
    tab.get_by_role("button", name="Show it").click()
    expect(tab.get_by_role("heading", name="5 pages listed")).to_be_visible()


def test_one_sites_options_go_to_the_next_only_on_request_even_after_reloads(tab, site, serve):
    other = serve()
    site.routes = other.routes = {"/robots.txt": robots("User-agent: *\nDisallow: /a"), "/": page("/a"), "/a": page()}

    def sent(action):
        with tab.expect_request("**/api/crawls") as request:
            action()
        expect(tab.get_by_role("button", name="Crawl", exact=True)).to_be_enabled()
        return request.value.post_data_json

    tab.get_by_text("Limits and options").click()
    tab.get_by_label("Live address of a copy").fill("https://first.example")
    tab.get_by_label("Obey robots.txt").uncheck()
    tab.get_by_label("Most pages").fill("9")
    sent(lambda: crawl(tab, site.origin))
    expect(tab.locator("#xml")).to_contain_text("https://first.example/a")
    tab.reload()
    expect(tab.get_by_role("heading", name="2 pages listed")).to_be_visible()

    assert sent(lambda: crawl(tab, other.origin)) == {"url": other.origin, "max_pages": 9}
    expect(tab.locator("#xml")).to_contain_text(f"{other.origin}/")
    expect(tab.locator("#withheld")).to_contain_text("“Live address of a copy”, “Obey robots.txt”")
    assert "/a" not in other.paths
    tab.reload()  # it must not make them the second site's
    expect(tab.get_by_role("heading", name="1 page listed")).to_be_visible()
    assert sent(lambda: crawl(tab, other.origin)) == {"url": other.origin, "max_pages": 9}


def test_the_page_stays_small_at_50_000_pages(tab):
    locs = [f"https://example.com/{number}" for number in range(1, 50_001)]
    xml = "".join(f"<url><loc>{loc}</loc></url>\n" for loc in locs)
    events = [
        {"type": "page", "readable_url": loc, "title": "Title", "total": total} for total, loc in enumerate(locs, 1)
    ]
    end = {"type": "end", "pages": 50_000, "stop": "finished", "left_out": [], "notes": [], "files": ["/s.xml"]}
    for path in ("**/api/crawls", "**/api/crawls/1"):
        tab.route(path, lambda route: route.fulfill(json={"id": "1", "total": 0, "events": "/events"}))
    tab.route("**/events?*", lambda route: route.fulfill(body="".join(json.dumps(e) + "\n" for e in [*events, end])))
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


def test_one_click_crawls_a_site_built_by_javascript_and_stop_ends_its_browser(tab, server, site):
    drawn = "<main><p>Drawn by a script.</p><a href=/hangs>more</a></main>"
    shell = f"<title>App</title><div id=app></div><script>app.innerHTML = '{drawn}'; document.title = 'Drawn'</script>"
    site.routes = {"/": Reply(body=shell, headers={"Content-Type": "text/html"}), "/hangs": page(delay=120)}
    crawl(tab, site.origin)
    expect(tab.get_by_text("This site looks built by JavaScript")).to_be_visible()
    tab.get_by_role("button", name="Try again in a browser").click()
    expect(tab.get_by_role("listitem")).to_contain_text("Drawn")
    assert len(server.descendants) > 2

    tab.get_by_role("button", name="Stop").click()
    server.wait_until(lambda: len(server.descendants) == 1)
