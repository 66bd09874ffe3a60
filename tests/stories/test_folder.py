"""A folder of built files in place of a URL, and missing assets on a live site."""

import gzip
import json
import os
import re
import shlex
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from sitemapbot import api
from sitemapbot.cli.main import main
from tests.support.crawls import ROOT
from tests.support.pages import NOINDEX, Reply, canonical, page, redirect, words_for
from tests.support.server import Request
from tests.support.sitemaps import read_sitemap

ORIGIN = "https://example.com"


def build(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content(Request(name, {})).body if callable(content) else content)


def dates(path):
    return {url.removeprefix(ORIGIN): date for url, date in read_sitemap(path).items()}


def ask(state, *arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json", "--state", str(state)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_the_manuals_example_and_the_next_build(sitemapbot, monkeypatch, today):
    public, state = sitemapbot.folder / "public", sitemapbot.folder / "state"
    links = "/about", "blog/", f"{ORIGIN}/café menu.html", "/missing", "/out.html", "/sitemap.xml"
    files = {
        "index.html": page(*links, body='<img src="a.png"><img src="/b.png"><a rel=nofollow href="/lost">x</a>'),
        "about.html": page(),
        "blog/index.html": page("../"),
        "café menu.html": page(),
        "a.png": "",
        "robots.txt": "User-agent: *\nDisallow: /private\nCrawl-delay: 9999",
        "private.html": page(),
        "thanks.html": page(head=NOINDEX),
        "404.html": page(),
        "a.html": page(text=words_for("about.html")),
        "100% old.html": page(),
        "clean.html": page(head=canonical("/clean")),
        "../secret.html": page(),
    }
    build(public, files)
    (public / "out.html").symlink_to("../secret.html")
    os.utime(public / "about.html", (0, datetime(2020, 2, 3, 12, tzinfo=UTC).timestamp()))
    example = re.search(r"```sh\n(.*?)```", (ROOT / "docs/folder.md").read_text(), re.S)[1]
    crawl, why, report = (shlex.split(line)[1:] for line in example.splitlines())
    assert "stamp" not in sitemapbot(*crawl, "--fail-on=broken_links>0", exits=4).log
    orphans = ["/100%25%20old.html", "/clean"]
    expected = dict.fromkeys(["/", "/blog/", "/caf%C3%A9%20menu.html", *orphans]) | {"/about": "2020-02-03"}
    assert dates(public / "sitemap.xml") == expected
    monkeypatch.chdir(sitemapbot.folder)
    assert "not listed: error_page" in CliRunner().invoke(main, why).output
    assert CliRunner().invoke(main, report).exit_code == 0
    (public / "theirs.txt").write_text(f"{ORIGIN}/\n{ORIGIN}/nowhere\n")
    compared = json.loads(sitemapbot("compare", "/theirs.txt", "--state=state", "--json", exits=1).stdout)
    assert ([row["reason"] for row in compared["extra"]], len(compared["missing"])) == (["not_found"], 5)
    data = ask(state, "report", ORIGIN)
    assert [row["url"].removeprefix(ORIGIN) for row in data["orphans"]] == orphans and data["read_sitemaps"]
    assert {row["url"].removeprefix(ORIGIN): row["linked_from"] for row in data["broken_links"]} == {
        address: [f"{ORIGIN}/"] for address in ("/missing", "/out.html", "/b.png", "/lost")
    }
    assert ask(state, "why", "./public/about.html")["url"] == f"{ORIGIN}/about"

    build(public, files | {"blog/index.html": page("../", body="<p>A new paragraph.</p>")})
    (public / "clean.html").unlink()
    alias = '<meta http-equiv=refresh content="0; url=/blog/">'
    build(public, {"100% old.html": alias, "café menu.html": alias})
    sitemapbot(*crawl)
    gone = ["/100%25%20old.html", "/caf%C3%A9%20menu.html", "/clean"]
    expected = {address: date for address, date in expected.items() if address not in gone}
    assert dates(public / "sitemap.xml") == expected | {"/blog/": today}
    assert sorted(row["url"].removeprefix(ORIGIN) for row in ask(state, "diff", "public")["removed"]) == gone


@pytest.mark.usefixtures("forked_children")
def test_under_a_path_from_python_with_workers_and_an_old_html_sitemap(tmp_path):
    public = tmp_path / "public"
    old = '<a href="/docs/gone.html">x</a><!-- One part of a sitemap written by sitemapbot. -->\n'
    home = page("a", "/other/", "sitemap.html", body='<img src="/logo.png"><img src="logo.png">')
    build(public, {"index.html": home, "a.html": page(), "b/index.html": page(), "sitemap.html": old})
    given = {"output": str(public / "sitemap.xml"), "state": str(tmp_path / "state"), "formats": "xml html"}
    summary = api.crawl(api.Options(url=public, public_url=f"{ORIGIN}/docs", workers=2, **given)).summary
    assert set(dates(public / "sitemap.xml")) == {"/docs/", "/docs/a", "/docs/b/"}
    assert summary.left_out == {"not_included": 2, "own_file": 1, "not_found": 1}
    assert summary.robots_line == f"Sitemap: {ORIGIN}/docs/sitemap.xml"


def test_a_live_sites_assets_are_asked_for_once_and_not_downloaded(site, crawl):
    packed = {"Content-Type": "text/css", "Content-Encoding": "gzip"}
    names = "large.png", "part.css", "empty.js", "gone.png", "moved.png"
    site.routes = {
        "/": page(body="".join(f'<img src="/{name}">' for name in names)),
        "/large.png": Reply(200, bytes(64 * 2**20), {"Content-Type": "image/png"}),
        "/part.css": Reply(206, gzip.compress(b"a {}")[:1], packed),
        "/empty.js": Reply(416, "<p>No", {"Content-Type": "text/html"}),
        "/moved.png": redirect("/large.png", 302),
    }
    crawl(check_assets=True)
    assert [row["url"] for row in ask(crawl.state, "report")["broken_links"]] == [f"{site.origin}/gone.png"]
    assert [site.paths.count(f"/{name}") for name in names] == [1] * len(names) and crawl.listed == {"/"}
    large = site.requests[site.paths.index("/large.png")]
    assert large.headers["Range"] == "bytes=0-0" and large.sent < 32 * 2**20


def test_a_site_and_its_folder_in_one_state_are_told_apart(site, sitemapbot):
    public, state, old = sitemapbot.folder / "public", sitemapbot.folder / "state", f"{site.origin}/old"
    build(public, {"index.html": page("/old")})
    site.routes = {"/": page("/old"), "/old": redirect("/")}
    sitemapbot("crawl", site.origin, "--state", state)
    sitemapbot("crawl", public, "--public-url", site.origin, "--state", state)
    assert ask(state, "why", old)["reason"] == "redirect"
    from_the_folder = ask(state, "why", old, "--site", public)
    assert from_the_folder["reason"] == "not_found" and f"read the folder {public}" in from_the_folder["notes"][0]
    assert CliRunner().invoke(main, ["status", "--state", str(state)]).output.count("(copy)") == 1
