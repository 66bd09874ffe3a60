"""By default, the site's own sitemap is a source of URLs, and ours is not."""

import gzip
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from sitemapbot.sitemaps.xml import MAIN_MARK
from sitemapbot.store.schema import MIGRATIONS
from tests.support.evidence import dated_sitemap
from tests.support.pages import Reply, numbered, page, redirect, robots
from tests.support.sitemaps import index, sitemap_of

LINKED = {"/", "/a", "/b"}


@pytest.fixture(autouse=True)
def with_an_orphan(site):
    site.routes = {"/": page("/a", "/b"), "/a": page(), "/b": page(), "/orphan": page()}
    site.routes["/sitemap.xml"] = Reply(body=sitemap_of(site.origin, "/b", "/orphan"))


@pytest.fixture
def serve_ours(site, crawl):
    def ours(request):
        return Reply(body=crawl.output.with_name(request.path[1:]).read_bytes())

    return lambda: site.routes.update({"/sitemap.xml": ours, "/sitemap.*": ours, "/sitemap-*": ours})


@pytest.fixture
def told(site, crawl, sitemapbot):
    def told(command, path="/", exits=0):
        return json.loads(sitemapbot(command, site.origin + path, "--state", crawl.state, "--json", exits=exits).stdout)

    return told


@pytest.mark.parametrize("options", [{}, {"workers": 2}, {"from_sitemap": True}, {"from_sitemap": "/i"}], ids=str)
def test_one_read_gives_both_urls_and_dates(site, crawl, options):
    site.routes["/robots.txt"] = robots(f"Sitemap: {site.origin}/i")
    site.routes["/i"] = Reply(body=index(f"{site.origin}/part"))
    site.routes["/part"] = dated_sitemap({f"{site.origin}/a": "2020-01-02", f"{site.origin}/orphan": "2021-03-04"})
    log = crawl(**options).log
    assert crawl.dates == {"/": None, "/a": "2020-01-02", "/b": None, "/orphan": "2021-03-04"}
    assert (site.paths.count("/i"), site.paths.count("/part"), "from_sitemap=true" in log) == (1, 1, False)


@pytest.mark.parametrize("from_sitemap", [None, False])
def test_a_sitemap_that_is_laid_out_like_ours_gives_dates(site, crawl, from_sitemap):
    body = dated_sitemap({f"{site.origin}/a": "2020-01-02"}).body.replace("<url>", "\n<url>")
    body = '<?xml version="1.0" encoding="UTF-8"?>\n' + body.replace("</urlset>", "\n</urlset>\n")
    site.routes["/sitemap.xml"] = Reply(body=body)
    crawl(from_sitemap=from_sitemap)
    assert crawl.dates["/a"] == "2020-01-02"


@pytest.mark.parametrize("options", [{"from_sitemap": False}, {"max_depth": 5}, {"exclude": "/sitemap"}], ids=str)
def test_when_it_is_not_read_the_summary_and_the_report_say_so(site, crawl, told, options):
    site.routes["/robots.txt"] = robots(f"Sitemap: {site.origin}/sitemap.xml")
    assert "add from_sitemap=true" in crawl(**options).log
    assert crawl.listed == LINKED
    assert "orphans" in (report := told("report"))["not_checked"] and not report["read_sitemaps"]


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_its_pages_stay_once_ours_has_replaced_it_and_go_when_they_are_gone(
    site, crawl, serve_ours, told, request, store
):
    if store == "postgres":
        crawl.state = request.getfixturevalue("postgres").url
    site.routes |= {"/gone": page(), "/moved": page(), "/blinks": page(), "/new": page()}
    site.routes["/sitemap.xml"] = Reply(body=sitemap_of(site.origin, "/b", "/orphan", "/gone", "/moved", "/blinks"))
    crawl()
    serve_ours()
    site.routes |= {"/": page(), "/gone": Reply(410), "/moved": redirect("/new"), "/blinks": Reply(404)}
    crawl(force=True)
    assert crawl.listed == {"/", "/b", "/orphan", "/new"}  # only our file names /a
    site.routes["/blinks"] = page()
    crawl()
    crawl()
    assert crawl.listed == {"/", "/b", "/orphan", "/new", "/blinks"}
    assert not {"/gone", "/moved"} & {*site.paths}
    report = told("report")
    assert (report["broken_links"], len(report["orphans"]), report["read_sitemaps"]) == ([], 4, True)


@pytest.mark.parametrize("options", [{}, {"urls_per_file": 2}, {"formats": "xml txt"}], ids=str)
def test_our_own_files_keep_no_page_listed(site, crawl, serve_ours, options):
    del site.routes["/sitemap.xml"]
    crawl(**options)
    serve_ours()
    site.routes["/"] = page("/a")
    site.routes["/robots.txt"] = robots(f"Sitemap: {site.origin}/sitemap.{'txt' if 'formats' in options else 'xml'}")
    crawl(**options)
    assert crawl.listed == {"/", "/a"}
    assert len([path for path in site.paths if path.startswith(("/sitemap.", "/sitemap-"))]) == 1


def test_true_reads_our_own_file_too_and_a_named_one_is_not_remembered(site, crawl, serve_ours, tmp_path):
    del site.routes["/sitemap.xml"]
    (tmp_path / "urls.txt").write_text(f"{site.origin}/orphan")
    crawl(from_sitemap=tmp_path / "urls.txt")
    serve_ours()
    crawl(from_sitemap=True)
    assert "/orphan" in crawl.listed
    crawl()
    assert crawl.listed == LINKED


@pytest.mark.parametrize("is_ours", [True, False])
def test_the_unmarked_file_of_an_earlier_release_is_known_by_the_store(site, crawl, is_ours):
    del site.routes["/sitemap.xml"]
    site.routes["/a"] = page(headers={"Last-Modified": "Mon, 03 Feb 2025 10:00:07 GMT"})
    crawl()
    with closing(sqlite3.connect(next(crawl.state.glob("*.sqlite")))) as store, store:
        store.execute(next(sql for sql in MIGRATIONS[3] if sql.startswith("INSERT INTO unmarked")))
    served = crawl.output.read_bytes().removesuffix(MAIN_MARK)
    site.routes["/sitemap.xml"] = Reply(body=served if is_ours else served.replace(b"2025-02-03", b"2025-02-01"))
    site.routes["/"] = page("/a")
    for _ in range(2):  # the new file is not served at once
        crawl()
        assert ("/b" in crawl.listed, crawl.dates["/a"]) == (not is_ours, "2025-02-03")


@pytest.mark.parametrize(
    ("answer", "warns"),
    [
        pytest.param(lambda: Reply(404), False, id="missing"),
        pytest.param(lambda: Reply(403), False, id="missing from an object store"),
        pytest.param(page, False, id="a page"),
        pytest.param(lambda: Reply(body="// a script"), False, id="text"),
        pytest.param(lambda: Reply(500), True, id="failing"),
        pytest.param(lambda: Reply(body=gzip.compress(b" " * 101 * 2**20, 1)), True, id="too large"),
    ],
)
def test_a_sitemap_that_cannot_be_read_fails_no_run_and_loses_no_page(site, crawl, answer, warns):
    crawl()
    site.routes["/sitemap.xml"] = answer()
    assert ("WARNING" in crawl().log, site.paths.count("/sitemap.xml")) == (warns, 1)
    assert crawl.listed == LINKED | {"/orphan"}


def test_robots_txt_and_patterns_bind_its_requests(site, serve, crawl):
    other = serve(host="127.0.0.2")
    parts = [site.origin + path for path in ("/closed", "/excluded", "/to-closed", "/away", "/sitemap.xml")]
    site.routes |= {
        "/robots.txt": robots(f"Sitemap: {site.origin}/i\nUser-agent: *\nDisallow: /closed"),
        "/i": Reply(body=index(f"{other.origin}/s", *parts)),
        "/to-closed": redirect("/closed"),
        "/away": redirect(f"{other.origin}/s"),
    }
    crawl(exclude="/excluded")
    assert ("/orphan" in crawl.listed, {"/closed", "/excluded"} & {*site.paths}, other.paths) == (True, set(), [])


def test_max_pages_takes_linked_pages_first_and_reads_few_parts(site, crawl, told):
    site.routes["/sitemap.xml"] = Reply(body=index(*(f"{site.origin}/part/{number}" for number in range(40))))
    site.routes |= {"/part/*": Reply(body=sitemap_of(site.origin, *numbered(5))), "/p/*": page()}
    assert "and any after it" in crawl(max_pages=4).log
    assert crawl.listed == LINKED | {"/p/1"}
    assert len([path for path in site.paths if path.startswith("/part")]) < 10
    assert told("why", "/p/5")["reason"] == "max_pages"


def test_a_page_with_a_link_that_is_not_followed_is_no_orphan(site, crawl, told):
    site.routes |= {"/": page("/a", body='<a rel="nofollow" href="/b">b</a>'), "/orphan": page("/orphan")}
    crawl()
    assert crawl.listed == LINKED | {"/orphan"}
    assert [row["url"] for row in told("report")["orphans"]] == [f"{site.origin}/orphan"]


def test_revisit_hears_of_an_edit_and_a_new_page_from_the_same_read(site, crawl):
    dates = {site.origin + path: f"2020-01-{day:02}" for day, path in enumerate(numbered(9), 1)}
    site.routes |= {"/sitemap.xml": dated_sitemap(dates), "/p/*": page()}
    crawl(revisit=90)
    today = datetime.now(UTC).date().isoformat()
    site.routes["/sitemap.xml"] = dated_sitemap(dates | {f"{site.origin}/p/1": today, f"{site.origin}/p/10": ""})
    crawl(revisit=90)
    assert {"/p/1", "/p/10"} <= {*site.paths} and len({*numbered(9)} & {*site.paths}) < 9
    assert (crawl.listed, site.paths.count("/sitemap.xml")) == (LINKED | {*numbered(10)}, 1)
