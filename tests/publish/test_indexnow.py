"""Engines are told of changes, once."""

import json

import pytest

from sitemapbot.publish import indexnow
from tests.support.pages import Reply, page

KEY = "0123456789abcdef"


def menu(*paths):
    return page(outside="".join(f"<a href={path}></a>" for path in paths))


@pytest.fixture
def engine(serve):
    engine = serve()
    engine.routes = {"/indexnow": Reply(200)}
    return engine


def submitted(engine, site):
    lists = [json.loads(request.body)["urlList"] for request in engine.requests]
    engine.requests.clear()
    return [[url.removeprefix(site.origin) for url in urls] for urls in lists]


@pytest.fixture
def changed(offline, site, engine):
    """After a first run, a site with one page added, one edited and one removed. Calling it crawls."""
    site.routes = {f"/{KEY}.txt": Reply(body=f"\ufeff{KEY}\r\n")}
    offline.indexnow_endpoint = f"{engine.origin}/indexnow"
    offline.routes = {"/": menu("/edited", "/removed", "/same"), "/*": page()}

    def crawl(**options):
        return offline.crawl(indexnow=KEY, public_url=site.origin, **options)

    crawl()
    assert engine.requests == []
    offline.routes |= {"/": menu("/added", "/edited", "/same"), "/edited": page(text="New")}
    return crawl


@pytest.mark.parametrize("status", [200, 202, 400, 403, 422, 429, 500])
def test_what_is_not_accepted_goes_with_the_next_run(changed, engine, site, status):
    engine.routes["/indexnow"], changes = Reply(status), [["/added", "/edited", "/removed"]]
    summary = changed()
    assert submitted(engine, site) == changes
    assert [f"HTTP {status}" in warning for warning in summary.warnings] == [True] * (status >= 400)
    engine.routes["/indexnow"] = Reply(200)
    changed()
    assert submitted(engine, site) == changes * (status >= 400)


def test_the_key_file_is_checked_first_and_long_lists_are_split(changed, engine, site, monkeypatch):
    key_file, site.routes = site.routes, {"/*": page()}
    (warning,) = changed().warnings
    assert ("KEY.txt must be served" in warning, KEY in warning, engine.requests) == (True, False, [])
    site.routes = key_file
    monkeypatch.setattr(indexnow, "URLS_PER_REQUEST", 2)
    assert changed().submitted == 3
    assert submitted(engine, site) == [["/added", "/edited"], ["/removed"]]


def test_a_limited_trial_removes_nothing(changed, engine, site):
    changed(max_pages=1)
    assert submitted(engine, site) == []
    changed()
    assert submitted(engine, site) == [["/added", "/edited", "/removed"]]


def test_through_scrapy(site, engine, crawl):
    site.routes = {f"/{KEY}.txt": Reply(body=KEY), "/": page(text="Old")}
    setting = ("-s", f"SITEMAPBOT_INDEXNOW_ENDPOINT={engine.origin}/indexnow")
    crawl(*setting, indexnow=KEY)
    site.routes["/"] = page(text="New")
    assert "Told IndexNow of 1 URL" in crawl(*setting, indexnow=KEY).log
    assert json.loads(engine.requests[0].body) == {
        "host": site.origin.removeprefix("http://"),
        "key": KEY,
        "keyLocation": f"{site.origin}/{KEY}.txt",
        "urlList": [f"{site.origin}/"],
    }


def test_both_requests_go_through_the_proxy(changed, proxies):
    proxy = proxies()
    assert changed(proxy=proxy.url("socks5h")).submitted == 3
    assert len(proxy.asked) == 2


@pytest.mark.on_both_databases
@pytest.mark.parametrize("start", ["/project", "/project/docs/"])
def test_a_key_file_in_a_folder_covers_the_urls_below_it(changed, offline, engine, site, start):
    at_root, site.routes = site.routes, {f"/project/{KEY}.txt": Reply(body=KEY)}
    offline.routes["/"] = menu("/edited", "/removed", "/same", "/project/new", "/projects")
    summary = changed(url=offline.origin + start)
    assert json.loads(engine.requests[0].body)["keyLocation"] == f"{site.origin}/project/{KEY}.txt"
    assert submitted(engine, site) == [["/project/new"]]
    assert f"covers only {site.origin}/project/" in summary.warnings[0] and KEY not in summary.warnings[0]
    site.routes |= at_root
    assert changed(url=offline.origin + start).warnings == []
    assert submitted(engine, site) == [["/edited", "/projects"]]


def test_a_new_key_that_is_being_verified_is_not_called_refused(changed, engine):
    engine.routes["/indexnow"] = Reply(403, '{"errorCode":"SiteVerificationNotCompleted"}')
    (warning,) = changed().warnings
    assert "still being verified" in warning and "3 URLs will go" in warning
