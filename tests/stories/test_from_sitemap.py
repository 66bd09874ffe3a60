"""A site has pages that only its existing sitemap knows."""

import gzip
from datetime import UTC, date, datetime

import pytest
from openpyxl import Workbook

from sitemapbot import api
from tests.support.evidence import dated_sitemap
from tests.support.pages import Reply, page, robots
from tests.support.sitemaps import FEEDS, feed, index, read_sitemap, sitemap_of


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


def test_a_named_sitemap_that_is_missing_stops_the_run(site, crawl):
    assert "Cannot read the sitemap" in crawl(from_sitemap=f"{site.origin}/none.xml", exits=1).log


def test_a_sitemap_that_fails_tonight_loses_no_orphan(site, crawl):
    site.routes["/sitemap.xml"] = Reply(500)
    assert "HTTP 500" in crawl(from_sitemap=True, exits=1).log
    assert not crawl.output.exists()


def test_feeds_serve_as_sitemaps_and_only_atom_says_when_a_page_was_modified(site, crawl):
    for number, kind in enumerate(FEEDS):
        text = feed(kind, {f"{site.origin}/post/{number}": datetime(2022, 5, 1 + number, 9, tzinfo=UTC)})
        site.routes[f"/feeds/{number}"] = Reply(body=gzip.compress(gzip.compress(text.encode())))
    site.routes["/robots.txt"] = robots("".join(f"Sitemap: {site.origin}/feeds/{number}\n" for number in range(4)))
    site.routes["/post/*"] = page()
    crawl(from_sitemap=True)
    assert [crawl.dates[f"/post/{number}"] for number in range(4)] == [None, None, "2022-05-03", "2022-05-04"]


def test_several_sources_of_every_kind(site, serve, sitemapbot):
    other, folder = serve(host="127.0.0.2"), sitemapbot.folder
    stamped = {f"{site.origin}/p/s{number}": "2024-06-01" for number in range(3)}
    true = {f"{site.origin}/p/t{number}": f"202{number}-01-02" for number in range(5)}
    site.routes |= {"/p/*": page(), "/sitemap.xml": Reply(body=sitemap_of(site.origin, "/orphan", "/a")[:-20])}
    site.routes["/stamped.xml"], other.routes["/s"] = dated_sitemap(stamped), dated_sitemap(true)
    (folder / "my urls.csv").write_text(f"{site.origin}/p/1,2024-02-03\n{site.origin}/p/t4,2019-01-01\n")
    (folder / "other.txt").write_text(f"{other.origin}/p/9")
    (folder / "piped").write_text("/p/3\r\n")
    (folder / "titled.txt").write_text(f"{site.origin}/t/1,Title\n{site.origin}/t/2,b.html\n")
    site.routes |= {"/t/1": page(), "/t/2,b.html": page()}
    (book := Workbook()).active.append(["/p/2", date(2023, 4, 5)])
    book.save(folder / "urls.xlsx")
    sources = "/stamped.xml", f"{other.origin}/s", "my urls.csv", "urls.xlsx", "other.txt", "titled.txt", "-"
    flags = [f"--from-sitemap={source}" for source in sources]
    with (folder / "piped").open() as piped:
        log = sitemapbot("crawl", "--auth=user:password", *flags, "--from-sitemap", site.origin, stdin=piped).log
    dates = read_sitemap(folder / "sitemap.xml")
    wanted = {"/p/1": "2024-02-03", "/p/2": "2023-04-05", "/p/t4": "2019-01-01"}
    wanted |= dict.fromkeys(["/", "/a", "/orphan", "/behind", "/p/3", "/t/1", "/t/2,b.html"])
    assert dates == true | dict.fromkeys(stamped) | {site.origin + path: day for path, day in wanted.items()}
    assert "other.txt: none of its URLs is on" in log and "not well-formed" in log
    assert [(request.path, request.headers["Authorization"]) for request in other.requests] == [("/s", None)]


def test_repeated_spider_arguments(site, crawl):
    site.routes |= {f"/{name}.txt": Reply(body=f"{site.origin}/p/{name}") for name in "xyz"} | {"/p/*": page()}
    twice = "-afrom_sitemap=/z.txt", "-aexclude=/p/y", "-amax_pages=50"
    log = crawl(*twice, from_sitemap="/x.txt /y.txt true", exclude="/a", max_pages=1).log
    assert crawl.listed == {"/", "/p/x", "/p/z"} and "WARNING: Skipped the sitemap" in log
    assert log.count("is given") == log.count("-a max_pages is given 2 times") == 1


def test_standard_input_is_for_one_site_of_the_command(site, sitemapbot):
    (sitemapbot.folder / "sites.toml").write_text(f'[[site]]\nurl = "{site.origin}"')
    assert "is for one site" in sitemapbot("crawl", "--config=sites.toml", "--from-sitemap=/dev/stdin", exits=2).log
    with pytest.raises(api.OptionsError, match="standard input"):
        api.crawl({"url": site.origin, "from_sitemap": ["/a.xml", "-"]})
    assert site.paths == []
