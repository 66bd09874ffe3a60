"""Someone asks what is wrong with the sitemap that their site has."""

import csv
import json
from datetime import UTC, datetime
from urllib.parse import quote

import pytest

from tests.support.manual import example, run_example
from tests.support.pages import NOINDEX, Reply, canonical, numbered, page, redirect, robots
from tests.support.sitemaps import index, sitemap_of, urlset


def modified(date):
    return page(head=f'<meta property="article:modified_time" content="{date}">')


def dated(origin, dates):
    return Reply(body=urlset(*(f"<loc>{origin}{path}</loc><lastmod>{date}</lastmod>" for path, date in dates.items())))


def reasons(found, origin):
    lists = ("missing", "extra", "dates", "orphans", "unchecked")
    return {
        name: {row["url"].removeprefix(origin): row["reason"] for row in found[name]} for name in lists if found[name]
    }


@pytest.fixture
def compare(offline, sitemapbot):
    def run(*arguments, exits=1):
        return json.loads(sitemapbot("compare", *arguments, "--state", offline.state, "--json", exits=exits).stdout)

    return run


def test_the_manuals_example(site, sitemapbot):
    site.routes = {
        "/": page("/about", "/contact"),
        "/about": modified("2024-03-14"),
        "/about.html": redirect("/about"),
        "/contact": page(),
        "/offer": page(),
        "/sitemap.xml": dated(site.origin, {"/": "", "/about": "2021-05-01", "/about.html": "", "/offer": ""}),
    }
    run_example(sitemapbot, example("report.md", "sitemapbot compare", site.origin), 0, 1)
    with (sitemapbot.folder / "differences.csv").open(encoding="utf-8-sig") as file:
        assert [row["kind"] for row in csv.DictReader(file)] == ["missing", "extra", "dates", "orphans"]


def test_every_difference_has_its_reason(site, offline, compare, sitemapbot):
    origin = offline.origin = site.origin
    rules = f"User-agent: *\nDisallow: /private\nSitemap: {origin}/index.xml\nSitemap: {origin}/more.txt"
    extra = {"/hidden": "noindex", "/gone": "not_found", "/copy": "duplicate", "/alias": "canonical"}
    extra |= {"/shop/old": "soft_404", "/private": "robots", "/cart": "excluded", "/a?utm_source=x": "other_spelling"}
    dates = {"/a": "2024-03-15", "/b": "2024-03-01", "/c": "2999-01-01", "/d": "yesterday"}
    dates |= {"/e": "2024-03", "/f": "2024", "/g": "2023", "/h": "2999-01", "/i": "null"}
    site.routes = offline.routes = {
        "/robots.txt": robots(rules),
        "/index.xml": Reply(body=index(f"{origin}/1.xml", f"{origin}/2.xml")),
        "/1.xml": Reply(body=sitemap_of(origin, "/", "/orphan", "/text", *extra)),
        "/2.xml": dated(origin, dates),
        "/more.txt": Reply(body=f"http://127.0.0.2:{site.server_port}/x\n=1+1"),
        "/": page(*dates, "/hidden", "/text", "/new"),
        **{path: modified(f"2024-03-14T{23 - hours}:00:00Z") for hours, path in enumerate(dates)},
        **dict.fromkeys(["/text", "/copy"], page(text="The same")),
        "/new": page(title="=cmd() <img src=x>"),
        "/hidden": page(head=NOINDEX),
        "/alias": page(head=canonical("/a")),
        "/orphan": page(),
        "/shop/*": page(text="Ausverkauft"),
    }
    offline.crawl(robots=rules, exclude="/cart")
    found = compare("-o", "out.html")
    assert reasons(found, origin) == {
        "missing": {"/new": "missing"},
        "extra": extra | {f"http://127.0.0.2:{site.server_port}/x": "offsite", "=1+1": "bad_url"},
        "dates": {"/b": "disagrees", "/c": "future", "/d": "not_a_date"}
        | {"/g": "disagrees", "/h": "future", "/i": "not_a_date"},
        "orphans": {"/orphan": "orphan"},
    }
    assert not {"/private", "/cart", "/hidden", "/new", "/b"} & set(site.paths)
    assert "<img" not in (sitemapbot.folder / "out.html").read_text()

    site.routes["/2.xml"] = dated(origin, dict.fromkeys(dates, "2025-01-01"))
    del site.routes["/1.xml"]
    found = compare(origin, "-o", "out.csv")
    assert reasons(found, origin)["dates"] == dict.fromkeys(dates, "stamp")
    assert not found["is_whole"] and "could not be read" in found["missing"][0]["message"]
    assert all(cell in (sitemapbot.folder / "out.csv").read_text() for cell in (",'=1+1", ",'=cmd()"))


@pytest.mark.parametrize("options", [{"max_pages": 2}, {"include": "/p/"}])
def test_a_part_of_a_copy_gives_no_false_claim(site, serve, offline, compare, options):
    public, offline.origin = serve(host="127.0.0.2"), site.origin
    site.routes = offline.routes = {
        "/robots.txt": robots(f"Sitemap: {public.origin}/map.xml"),
        "/map.xml": Reply(body=sitemap_of(public.origin, "/", "/other", *numbered(4))),
        "/": page(*numbered(3), "/other"),
        "/other": page("/p/4"),
        "/p/*": page(),
    }
    offline.crawl(public_url=public.origin, **options)
    found = compare(exits=0)
    assert reasons(found, public.origin) == {}
    assert "no page is called an orphan" in found["notes"][0]
    assert public.paths == []


@pytest.mark.on_both_databases
def test_a_file(site, offline, compare, sitemapbot):
    offline.origin = site.origin
    site.routes = offline.routes = {"/": page("/a"), "/a": page(), "/orphan": page()}
    offline.crawl()
    assert reasons(compare(offline.output, exits=0), site.origin) == {}
    assert site.paths == []
    (sitemapbot.folder / "map.xml").write_text(sitemap_of(site.origin, "/", "/a", "/orphan"))
    assert reasons(compare("map.xml", exits=0), site.origin) == {"orphans": {"/orphan": "orphan"}}


def test_only_a_listable_page_takes_a_urls_place(site, offline, compare):
    origin = offline.origin = site.origin
    ends = {"page": "/final", "copy": "/alias", "gone": "/gone", "hidden": "/hidden", "away": "https://other.example/"}
    ends |= {"failing": "/boom"}
    site.routes = offline.routes = {"/final": page(), "/alias": page(head=canonical("/final")), "/boom": Reply(500)}
    site.routes |= {"/hidden": page(head=NOINDEX), "/lacking": page(), "/via": redirect("/via-2")}
    site.routes |= {"/via-2": redirect("/lacking"), "/holder": page("/via")}
    old = {}
    for kind in ("crawled", "unseen"):
        for name, end in (ends | {"loop": f"/{kind}/loop"}).items():
            site.routes |= {f"/{kind}/{name}": redirect(f"/{kind}/{name}/2"), f"/{kind}/{name}/2": redirect(end)}
            old[f"/{kind}/{name}"] = f"{origin}/final" if name in ("page", "copy") else None
    site.routes["/"] = page("/holder", *(path for path in old if "crawled" in path))
    site.routes["/sitemap-index.xml"] = Reply(body=index(f"{origin}/0.xml"))
    site.routes["/0.xml"] = Reply(body=sitemap_of(origin, "/", "/final", "/holder", *old))
    offline.crawl()
    found = compare()
    assert {row["url"].removeprefix(origin): row["related"] for row in found["extra"]} == old
    messages = {row["url"].removeprefix(origin): row["message"] for row in found["extra"]}
    for name, words in {"gone": "not found", "hidden": "noindex", "away": "another host", "loop": "loop"}.items():
        assert words in messages[f"/crawled/{name}"] and words in messages[f"/unseen/{name}"]
    assert [(row["url"], row["related"]) for row in found["missing"]] == [(f"{origin}/lacking", f"{origin}/holder")]
    assert found["is_whole"] and not found["problems"]


def test_what_may_have_changed_or_may_pass_is_in_doubt(site, offline, compare):
    origin = offline.origin = site.origin
    site.routes = offline.routes = {"/": page("/hub", "/soon"), "/hub": Reply(500), "/behind": page()}
    offline.crawl(seeds={"/behind"})
    site.routes |= {"/new": page(), "/soon": page(), "/boom": Reply(502), "/sitemap.xml": page()}
    dates = dict.fromkeys(["/", "/hub", "/behind", "/new", "/boom"], "") | {"/soon": str(datetime.now(UTC).date())}
    site.routes["/sitemap_index.xml"] = dated(origin, dates)
    found = compare()
    doubts = dict.fromkeys(["/hub", "/boom"], "server_error") | dict.fromkeys(["/behind", "/new"], "maybe_orphan")
    assert reasons(found, origin) == {"unchecked": doubts}
    messages = {row["url"].removeprefix(origin): row["message"] for row in found["unchecked"]}
    assert f"behind {origin}/hub" in messages["/behind"] and "newer than the crawl" in messages["/new"]

    site.routes["/sitemap_index.xml"] = dated(origin, {"/": "", "/behind": "", "/new": ""})
    assert reasons(compare(exits=0), origin) == {"unchecked": dict.fromkeys(["/behind", "/new"], "maybe_orphan")}


def test_the_page_on_paper_on_a_phone_and_in_the_dark(site, offline, compare, sitemapbot, browser):
    origin, arabic = site.origin, "/مقالات/خبز"
    offline.origin = origin
    site.routes = offline.routes = {"/": page(quote(arabic), *numbered(229)), "/*": page(title="<img src=x>")}
    offline.crawl()
    site.routes = {
        "/sitemap.xml": Reply(body=index(f"{origin}/1.xml", f"{origin}/2.xml")),
        "/1.xml": Reply(body=urlset(f"<loc>{origin}/</loc>", "<loc>javascript://a/%0Aalert(1)</loc>")),
    }
    compare("-o", "out.html")
    with browser.new_context(viewport={"width": 320, "height": 700}, color_scheme="dark") as context:
        tab, errors = context.new_page(), []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto((sitemapbot.folder / "out.html").as_uri())
        assert f"{origin}/2.xml: not found" in tab.locator("main > *").first.inner_text()
        assert tab.locator("#files .url").all_inner_texts() == ["/sitemap.xml", "/1.xml"]
        assert tab.locator("#extra .url .url").inner_text().startswith("javascript:")
        assert tab.locator("#extra a, img").count() == 0
        assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 22, 28)"
        assert tab.evaluate("document.documentElement.scrollWidth") <= 320
        link = tab.locator("#missing tbody a").first
        assert (link.inner_text(), link.get_attribute("href")) == (arabic, origin + quote(arabic))
        folder, name = (each.bounding_box() for each in link.locator("bdi").all())
        assert folder["x"] < name["x"] and folder["y"] == name["y"]
        tab.emulate_media(media="print")
        tab.locator("#missing tbody tr").nth(229).wait_for()
        assert tab.locator("#missing tbody tr:visible").count() == 230
        drawn = tab.locator("tbody tr").all_inner_texts()
    with browser.new_context(java_script_enabled=False) as as_in_a_mail:
        tab = as_in_a_mail.new_page()
        tab.goto((sitemapbot.folder / "out.html").as_uri())
        tab.emulate_media(media="print")
        assert (tab.locator("tbody tr").all_inner_texts(), tab.locator("img").count()) == (drawn, 0)
    assert errors == []
