"""Someone is handed a site, and wants its sitemap."""

import gzip
import json
import re
import subprocess
import sys
from itertools import pairwise

import pytest

from tests.support.crawls import ENVIRONMENT, ROOT
from tests.support.pages import NOINDEX, Reply, canonical, in_turn, numbered, page, redirect, robots
from tests.support.sitemaps import read_sitemap

HTML = {"Content-Type": "text/html"}


def test_the_bundled_example(tmp_path):
    script = "import crawl, sys; crawl.prepare = lambda: sys.executable; sys.exit(crawl.main([]))"
    environment = ENVIRONMENT | {"PYTHONPATH": str(ROOT / "scripts")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True, timeout=60)
    paths = [loc.split("/", 3)[3] for loc in read_sitemap(tmp_path / "sitemap-example.xml")]
    assert paths == ["", "bread/", "bread/rye.html", "bread/sourdough.html", "visit.html"]


def test_the_sitemap_the_log_and_the_items(site, crawl, tmp_path):
    site.routes = {
        "/robots.txt": robots("\ufeffUser-agent: *\r\nDisallow: /private\r\n"),
        "/": page("/a?x=1&y='", "/old", "/private", "/hidden", "/data", title="Home"),
        "/a?x=1&y=%27": page(headers={"Last-Modified": "Thu, 04 Mar 2021 10:00:00 GMT"}),
        "/old": redirect("/new"),
        "/new": page(),
        "/hidden": page(head=NOINDEX),
        "/data": Reply(body="{}", headers={"Content-Type": "application/json"}),
    }
    log = crawl("-O", str(tmp_path / "items.jsonl")).log
    assert crawl.dates == {"/": None, "/a?x=1&y=%27": "2021-03-04", "/new": None}
    assert "/private" not in site.paths
    for expected in ("Listed 3 pages, 1 with a lastmod", "1 robots", "1 noindex", "1 not_html", str(crawl.output)):
        assert expected in log
    assert f"Sitemap: {site.origin}/sitemap.xml" in log
    assert len(log.splitlines()) < 15
    items = [json.loads(line) for line in (tmp_path / "items.jsonl").read_text().splitlines()]
    assert {"loc": f"{site.origin}/", "lastmod": None, "title": "Home", "status": 200, "reason": None} in items
    assert len(items) == 6
    assert site.requests[0].headers["User-Agent"].startswith("sitemapbot/")
    assert "Accept-Language" not in site.requests[-1].headers


def test_a_staging_copy_in_parts(site, crawl):
    served = "https://www.example.com/maps/all.xml"
    site.routes = {
        "/robots.txt": robots(f"Sitemap: {served}"),
        "/": page("https://example.com/a", "/b", head=canonical("https://www.example.com/")),
        "/a": page(),
        "/b": page(),
    }
    output = crawl.output.with_name("%(host)s") / "sitemap.xml"
    log = crawl(public_url="www.example.com", sitemap_url=served, urls_per_file=2, gzip=True, output=output).log
    index = crawl.output.with_name("www.example.com") / "sitemap.xml"
    assert list(read_sitemap(index)) == [f"https://www.example.com/{path}" for path in ("", "a", "b")]
    assert "https://www.example.com/maps/sitemap-2.xml.gz" in index.read_text()
    assert "add this line" not in log


def test_standard_output_holds_only_the_sitemap(site, crawl):
    site.routes = {"/": page()}
    lines = re.sub("<!--page .*?-->", "", crawl(output="-").stdout).splitlines()
    assert (lines[0][:5], lines[2:-1]) == ("<?xml", [f"<url><loc>{site.origin}/</loc></url>", "</urlset>"])


def test_the_site_is_where_the_start_url_lands(site, serve, crawl):
    landing = serve()
    site.routes = {"/": redirect(f"{landing.origin}/")}
    landing.routes = {
        "/robots.txt": robots("User-agent: *\nDisallow: /b"),
        "/": Reply(body="<meta http-equiv=refresh content='0;url=/en/'>", headers=HTML),
        "/en/": page("/a", "/b", f"{site.origin}/c"),
        "/a": page(),
    }
    crawl()
    assert crawl.listed == {f"{landing.origin}/en/", f"{landing.origin}/a"}
    assert site.paths == ["/robots.txt", "/"]


def test_a_start_page_outside_include_is_followed_but_not_listed(site, crawl):
    site.routes = {"/": page("/docs/a", "/shop"), "/docs/a": page()}
    crawl(include="/docs/")
    assert crawl.listed == {"/docs/a"}


def test_large_and_odd_answers_cost_only_themselves(site, crawl):
    site.routes = {
        "/": page("/report", "/bomb", "/huge", "/garbled", "/latin", "/untyped", "/surprise", "/ok"),
        "/report": Reply(body=bytes(30_000_000), headers={"Content-Type": "application/pdf"}),
        "/bomb": Reply(body=gzip.compress(b" " * 40_000_000, 1), headers=HTML | {"Content-Encoding": "gzip"}),
        "/huge": Reply(headers=HTML | {"Content-Length": "40000000"}),
        "/garbled": Reply(body="not gzip", headers=HTML | {"Content-Encoding": "gzip"}),
        "/latin": Reply(body="<meta charset=latin1><a href='/ã?ã'>".encode("latin-1"), headers=HTML),
        "/%C3%A3?%E3": page(),
        "/untyped": Reply(body="<!doctype html><p>Text"),
        "/surprise": Reply(304),
        "/ok": in_turn(Reply(502), page()),
    }
    log = crawl().log
    assert crawl.listed == {"/", "/latin", "/%C3%A3?%E3", "/untyped", "/ok"}
    assert "2 too_large" in log
    assert (site.paths.count("/bomb"), site.paths.count("/huge")) == (1, 1)
    assert next(request.sent for request in site.requests if request.path == "/report") < 15_000_000


@pytest.mark.parametrize(("rules", "options"), [("Crawl-delay: 0.5", {}), ("", {"delay": 0.5})])
def test_a_delay_spaces_the_requests(site, crawl, rules, options):
    site.routes = {"/robots.txt": robots(f"User-agent: *\n{rules}"), "/": page(*numbered(3)), "/p/*": page()}
    crawl(**options)
    # A lower bound on the whole, which a busy machine cannot undercut.
    gaps = [later.at - earlier.at for earlier, later in pairwise(site.requests)]
    assert len(gaps) == 6
    assert sum(gaps) > 2


def test_robots_can_be_switched_off(site, crawl):
    site.routes = {"/robots.txt": robots("User-agent: *\nDisallow: /"), "/": page()}
    crawl(robots=False)
    assert crawl.listed == {"/"}


def test_a_site_built_by_javascript_gets_a_warning(site, crawl):
    site.routes = {"/*": Reply(body="<div id=app></div><script src=/app.js></script>", headers=HTML)}
    assert "WARNING: This site looks built by JavaScript" in crawl().log


def echo(request):
    return page(text=f"Sorry, {request.path} was not found.")


@pytest.mark.parametrize(
    ("missing", "soft"),
    [
        ({"/*": page(text="Désolé")}, "1 soft_404"),
        ({"/*": echo}, "1 soft_404"),
        ({"/*": page("/real", "/typo", text="Home")}, "1 soft_404"),
        ({"/*": redirect("/404", 302), "/404": page()}, "1 soft_404"),
        ({"/*": redirect("/oops", 302), "/oops": page(text="We could not find it.")}, "1 soft_404"),
        ({"/*": redirect("/real", 302)}, "1 redirect"),
    ],
)
def test_soft_404s(site, crawl, missing, soft):
    site.routes = {"/": page("/real", "/typo", text="Home"), "/real": page(), "/robots.txt": Reply(404), **missing}
    assert soft in crawl().log
    assert crawl.listed == {"/", "/real"}
