import os
import shutil
import sys
from datetime import UTC, datetime

import pytest
from scrapy.settings import Settings

from sitemapbot.crawl.signatures import _signature, readers_for
from sitemapbot.errors import SitemapError
from sitemapbot.fetch.browser.chromium import launch_options
from sitemapbot.judge.rendering import (
    Harm,
    blank_fingerprint,
    harm_of_denial,
    harm_of_failure,
    is_spoilt,
    keeps_its_content,
    looks_empty,
    why_not_requested,
    without_cache_busters,
)
from sitemapbot.options import Options
from sitemapbot.page.facts import Mark
from sitemapbot.page.reader import READER_VERSION, Answer, Reader
from sitemapbot.reasons import Reason
from sitemapbot.urls.addresses import Site
from sitemapbot.urls.robots_txt import Robots
from sitemapbot.urls.scope import Scope
from tests.support.pages import Reply, page

SITE = Site("https://example.com")
SCRIPT = "<script src=/app.js></script>"
LONG = "Plenty of words. " * 20


def read(html, rendered=False):
    return Reader(SITE).read(Answer("/", 200, {}, datetime.now(UTC), html, rendered=rendered))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (f"<div id=app></div>{SCRIPT}", True),
        (f"<nav><a href=/a>A</a><a href=/b>B</a></nav><main>Loading…</main>{SCRIPT}", True),
        (f"<main><a href=/a>A</a><a href=/b>B</a></main>{SCRIPT}", False),
        (f"<nav><a href=/a>A</a></nav><p>Loading the application, please wait...</p>{SCRIPT}", True),
        (f'<div><a href=/a>A</a><a href=/b>B</a></div><div id="root"></div>{SCRIPT}', True),
        ("This page has moved to another place. <a href=/a>Go</a><script>location.replace('/a')</script>", True),
        (f"<h1>Our front loading washers and dryers</h1><a href=/a>A</a>{SCRIPT}", False),
        (f"<p>{LONG}</p>{SCRIPT}", False),
        ("<div id=app></div>", False),
        ("<p>Short</p><script type=application/ld+json>{}</script>", False),
    ],
)
def test_what_looks_empty(html, expected):
    assert looks_empty(read(html)) is expected


def test_a_menu_over_an_empty_root_is_a_shell_but_a_photo_is_not():
    menu = f"<nav><a href=/a>A</a></nav>{SCRIPT}"
    assert read(f"{menu}<div id=x></div>").marks & Mark.SCRIPT_SHELL
    assert not read(f"{menu}<h1>Sunset</h1><img src=/s.jpg>").marks & Mark.SCRIPT_SHELL


def test_routes_after_a_hash_are_noted_only_when_nothing_else_leads_on():
    assert read('<a href="#/about">About</a>', rendered=True).marks & Mark.HASH_ROUTES
    assert not read('<a href="#/tab">Tab</a><a href="/a">A</a>', rendered=True).marks & Mark.HASH_ROUTES


@pytest.mark.parametrize(
    ("shown", "least"),
    [
        ("", Harm.SLIGHT),
        ("One moment", Harm.BLANK),
        ("Sorry, something went wrong", Harm.SLIGHT),
        (f"<p>{LONG}</p>Failed to fetch", Harm.BLANK),
        (f"<h1>Front loading washer</h1><p>{LONG}</p>If you spot an error, write to us.", Harm.ANY),
        ("Contact", Harm.SHORT),
        ("Error 404", Harm.SHORT),
        (LONG, Harm.ANY),
    ],
)
def test_the_less_a_page_shows_the_less_it_takes_to_doubt_it(shown, least):
    plain, rendered = read(f"<main>One moment</main>{SCRIPT}"), read(f"<main>{shown}</main>", rendered=True)
    assert min(harm for harm in Harm if is_spoilt(rendered, plain, harm)) is least


@pytest.mark.parametrize(
    ("reason", "on_site", "is_script", "is_get", "harm"),
    [
        (Reason.TIMEOUT, True, True, True, Harm.ANY),
        (Reason.SERVER_ERROR, True, False, True, Harm.ANY),
        (Reason.TIMEOUT, True, False, True, Harm.SHORT),
        (Reason.SERVER_ERROR, True, False, False, Harm.SHORT),
        (Reason.THROTTLED, False, False, True, Harm.SHORT),
        (Reason.CONNECTION, False, True, True, Harm.BLANK),
    ],
)
def test_how_much_a_failed_request_matters(reason, on_site, is_script, is_get, harm):
    assert harm_of_failure(reason, on_site=on_site, is_script=is_script, is_get=is_get) is harm


@pytest.mark.parametrize(
    ("html", "least"), [("<h1>Sunset</h1><img src=/s.jpg>", Harm.SHORT), (f"<p>{LONG}</p>Loading...", Harm.SHORT)]
)
def test_a_page_that_needs_no_script_outlasts_a_broken_one(html, least):
    plain, rendered = read(html + SCRIPT), read(html, rendered=True)
    assert min(harm for harm in Harm if is_spoilt(rendered, plain, harm)) is least


@pytest.mark.parametrize(
    ("path", "on_site", "is_get", "harm"),
    [
        ("/api/products/frame", True, True, Harm.SHORT),
        ("/graphql", True, False, Harm.SHORT),
        ("/wp-admin/admin-ajax.php", True, False, Harm.BLANK),
        ("/collect", False, True, Harm.BLANK),
        ("/api/me", True, True, Harm.SLIGHT),
        ("/api/auth/session", True, True, Harm.SLIGHT),
    ],
)
def test_how_much_a_denied_call_matters(path, on_site, is_get, harm):
    assert harm_of_denial(path, on_site=on_site, is_get=is_get) is harm


@pytest.mark.parametrize(
    ("url", "is_same"),
    [
        ("/poll?_=180000000{}", True),
        ("/poll?_=180000000000{}", True),
        ("/poll?r=0.12345678{}", True),
        ("/item?id=100000000{}", False),
        ("/item/180000000{}", False),
    ],
)
def test_a_cache_buster_is_told_from_an_id(url, is_same):
    assert (len({without_cache_busters(url.format(digit), 1.8e9) for digit in "12"}) == 1) is is_same


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [(LONG, f"{LONG}<p>The next story", True), (LONG, "Another page", False), ("Shop", f"Shop<p>{LONG}", False)],
)
def test_whether_a_page_is_still_there_when_its_path_has_changed(before, after, expected):
    assert keeps_its_content(read(after, rendered=True), read(before + SCRIPT)) is expected


def test_blank_pages_are_the_same_only_if_they_are_built_alike():
    empty, form, game = (blank_fingerprint("App", f"<body><main>{html}") for html in ("", "<input>", "<canvas>"))
    assert empty == blank_fingerprint("App", "<body data-token=1><main>") != form
    assert game is None


def test_a_public_page_gets_its_files_whatever_include_says_but_nothing_from_a_private_host():
    scope = Scope(SITE, Robots(), Options(url=SITE.origin, include=["/docs"]))
    assert why_not_requested(scope, SITE.origin, "/app.js") is None
    assert why_not_requested(scope, "https://cdn.example.com", "/logout") is None
    for origin in ("http://127.0.0.1:8000", "http://[::1]", "http://localhost", "http://10.1.2.3"):
        assert why_not_requested(scope, origin, "/") == "is on a private host"


def test_each_way_of_rendering_is_another_reader_and_never_is_that_of_older_stores():
    readers = [readers_for(SITE, Options(url=SITE.origin, render=render)) for render in ("never", "auto", "always")]
    assert len({reader.content for reader in readers}) == 3
    assert readers[0].content == _signature(READER_VERSION, None, None)


def test_finding_chromium(monkeypatch, tmp_path):
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(SitemapError, match="playwright install chromium"):
        launch_options(Settings())
    named = Settings({"PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": "/opt/browser"}})
    assert launch_options(named)["executable_path"] == "/opt/browser"
    (tmp_path / "chromium-1").mkdir()
    assert launch_options(Settings())["executable_path"] is None
    for user, has_sandbox in ((0, False), (1000, True)):
        monkeypatch.setattr(os, "geteuid", lambda user=user: user)
        assert launch_options(Settings())["chromium_sandbox"] is has_sandbox
    monkeypatch.setitem(sys.modules, "scrapy_playwright", None)
    with pytest.raises(SitemapError, match=r"install .*scrapy-playwright"):
        launch_options(Settings())


@pytest.mark.usefixtures("chromium")
def test_auto_does_not_even_import_playwright_for_an_ordinary_site(site, sitemapbot):
    missing = Reply(404, f"<h1>Not found</h1>{SCRIPT}", {"Content-Type": "text/html"})
    site.routes = {"/": page("/a", head=SCRIPT), "/a": page(body=LONG, head=SCRIPT), "*": missing}
    log = sitemapbot("crawl", site.origin, "--render=auto", env={"PYTHONPROFILEIMPORTTIME": "1"}).log
    assert "sitemapbot.fetch.browser.network" in log
    assert "playwright" not in log
