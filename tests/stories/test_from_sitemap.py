"""A site has pages that only its existing sitemap knows."""

import gzip
from datetime import UTC, datetime

import pytest

from tests.support.pages import Reply, page, robots
from tests.support.sitemaps import FEEDS, feed, index, sitemap_of


@pytest.fixture(autouse=True)
def with_orphans(site):
    site.routes = {"/": page("/a"), "/a": page(), "/orphan": page("/behind"), "/behind": page()}


def test_it_is_suggested_and_then_finds_the_orphans(site, serve, crawl):
    other = serve(host="127.0.0.2")
    part = "\ufeff\r\n" + sitemap_of(site.origin, "/a", "/orphan ", "/deleted", "/private")
    site.routes |= {
        "/robots.txt": robots(
            f"Sitemap: {site.origin}/i\nSitemap: {other.origin}/s\nUser-agent: *\nDisallow: /private"
        ),
        "/i": Reply(body=index(f"{site.origin}/i", f"{site.origin}/part.xml", f"{site.origin}/missing")),
        "/part.xml": Reply(body=gzip.compress(part.encode())),
    }
    assert "add from_sitemap=true" in crawl(from_sitemap=False).log
    assert crawl.listed == {"/", "/a"}
    log = crawl(from_sitemap=True).log
    assert crawl.listed == {"/", "/a", "/orphan", "/behind"}
    assert ("add from_sitemap" in log, "lists itself" in log, other.paths) == (False, True, [])
    assert "/private" not in site.paths


@pytest.mark.parametrize("where", ["the usual place", "a path", "another host", "a file"])
def test_where_the_sitemap_may_be(site, serve, crawl, tmp_path, where):
    other, text = serve(host="127.0.0.2"), f"{site.origin}/orphan\r\n"
    (tmp_path / "urls.txt").write_text(text)
    site.routes["/sitemap.xml" if where == "the usual place" else "/named"] = other.routes["/s"] = Reply(body=text)
    named = {"a path": "/named", "another host": f"{other.origin}/s", "a file": tmp_path / "urls.txt"}
    crawl(from_sitemap=named.get(where, True), auth="user:password")
    assert "/orphan" in crawl.listed
    assert not any(request.headers["Authorization"] for request in other.requests)


def test_a_sitemap_that_is_missing_is_a_warning_unless_it_was_named(site, crawl):
    assert "WARNING: Skipped the sitemap" in crawl(from_sitemap=True).log
    assert "Cannot read the sitemap" in crawl(from_sitemap=f"{site.origin}/none.xml", exits=1).log


def test_a_sitemap_that_fails_tonight_loses_no_orphan(site, crawl):
    site.routes["/sitemap.xml"] = Reply(500)
    assert "HTTP 500" in crawl(from_sitemap=True, exits=1).log
    assert not crawl.output.exists()


def test_the_flag_before_the_url_and_a_sitemap_that_is_cut_short(site, sitemapbot):
    site.routes["/sitemap.xml"] = Reply(body=sitemap_of(site.origin, "/orphan", "/a")[:-20])
    log = sitemapbot("crawl", "--from-sitemap", site.origin).log
    assert "Listed 4 pages" in log
    assert "not well-formed" in log


def test_feeds_serve_as_sitemaps_and_only_atom_says_when_a_page_was_modified(site, crawl):
    for number, kind in enumerate(FEEDS):
        text = feed(kind, {f"{site.origin}/post/{number}": datetime(2022, 5, 1 + number, 9, tzinfo=UTC)})
        site.routes[f"/feeds/{number}"] = Reply(body=gzip.compress(gzip.compress(text.encode())))
    site.routes["/robots.txt"] = robots("".join(f"Sitemap: {site.origin}/feeds/{number}\n" for number in range(4)))
    site.routes["/post/*"] = page()
    crawl(from_sitemap=True)
    assert [crawl.dates[f"/post/{number}"] for number in range(4)] == [None, None, "2022-05-03", "2022-05-04"]
