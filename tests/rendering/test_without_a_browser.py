import os
import shutil
import sys
from datetime import UTC, datetime

import pytest
from scrapy.settings import Settings

from sitemapbot.errors import SitemapError
from sitemapbot.options import Options
from sitemapbot.rendering.chromium import launch_options
from sitemapbot.rules.page import Mark
from sitemapbot.rules.reader import Answer, Reader
from sitemapbot.rules.reasons import Reason
from sitemapbot.rules.rendered import Harm, harm_of_failure, is_spoilt, looks_empty, why_not_requested
from sitemapbot.rules.robots import Robots
from sitemapbot.rules.scope import Scope
from sitemapbot.rules.site import Site
from sitemapbot.run.signatures import readers_for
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
        (f"<p>{LONG}</p>{SCRIPT}", False),
        ("<div id=app></div>", False),
        ("<p>Short</p><script type=application/ld+json>{}</script>", False),
    ],
)
def test_what_looks_empty(html, expected):
    assert looks_empty(read(html)) is expected


def test_routes_after_a_hash_are_noted_only_when_nothing_else_leads_on():
    assert read('<a href="#/about">About</a>', rendered=True).marks & Mark.HASH_ROUTES
    assert not read('<a href="#/tab">Tab</a><a href="/a">A</a>', rendered=True).marks & Mark.HASH_ROUTES


@pytest.mark.parametrize(
    ("shown", "least"),
    [
        ("", Harm.BLANK),
        ("One moment", Harm.BLANK),
        ("Sorry, something went wrong", Harm.BLANK),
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
        (Reason.FORBIDDEN, True, False, True, Harm.BLANK),
    ],
)
def test_how_much_a_failed_request_matters(reason, on_site, is_script, is_get, harm):
    assert harm_of_failure(reason, on_site=on_site, is_script=is_script, is_get=is_get) is harm


def test_a_public_page_gets_its_files_whatever_include_says_but_nothing_from_a_private_host():
    scope = Scope(SITE, Robots(), Options(url=SITE.origin, include=["/docs"]))
    assert why_not_requested(scope, SITE.origin, "/app.js") is None
    assert why_not_requested(scope, "https://cdn.example.com", "/logout") is None
    for origin in ("http://127.0.0.1:8000", "http://[::1]", "http://localhost", "http://10.1.2.3"):
        assert why_not_requested(scope, origin, "/") == "is on a private host"


def test_each_way_of_rendering_is_another_reader_and_never_is_that_of_older_stores():
    readers = [readers_for(SITE, Options(url=SITE.origin, render=render)) for render in ("never", "auto", "always")]
    assert len({reader.content for reader in readers}) == 3
    assert readers[0].content == -2287218122616181266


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
    with pytest.raises(SitemapError, match=r"pip install '\.\[render\]'"):
        launch_options(Settings())


@pytest.mark.usefixtures("chromium")
def test_auto_does_not_even_import_playwright_for_an_ordinary_site(site, sitemapbot):
    missing = Reply(404, f"<h1>Not found</h1>{SCRIPT}", {"Content-Type": "text/html"})
    site.routes = {"/": page("/a", head=SCRIPT), "/a": page(body=LONG, head=SCRIPT), "*": missing}
    log = sitemapbot("crawl", site.origin, "--render=auto", env={"PYTHONPROFILEIMPORTTIME": "1"}).log
    assert "sitemapbot.rendering.network" in log
    assert "playwright" not in log
