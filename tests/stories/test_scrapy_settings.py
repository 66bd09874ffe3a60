"""Someone gives the `-s` settings that they know from other spiders."""

import pytest
from scrapy.settings import Settings

from sitemapbot.errors import OptionsError
from sitemapbot.launch.configuration import configure
from sitemapbot.options import Options
from tests.support.pages import Reply, in_turn, numbered, page, redirect, robots


def flags(**settings):
    return [f"-s{name}={value}" for name, value in settings.items()]


@pytest.mark.parametrize(
    ("project", "given", "asked_for", "in_force"),
    [
        ({}, {}, {}, {"concurrency": 8, "delay": 0, "timeout": 30, "robots": True, "max_depth": None}),
        ({"DOWNLOAD_DELAY": 1, "USER_AGENT": "shop"}, {}, {}, {"delay": 1, "user_agent": "shop"}),
        (
            {"DOWNLOAD_DELAY": 1, "CONCURRENT_REQUESTS": 1},
            {"delay": 0, "concurrency": 4},
            {},
            {"delay": 0, "concurrency": 4},
        ),
        ({"DOWNLOAD_DELAY": 1}, {}, {"DOWNLOAD_DELAY": "0"}, {"delay": 0}),
        ({}, {"delay": 1, "timeout": 5}, {"DOWNLOAD_DELAY": "2", "DOWNLOAD_TIMEOUT": "9"}, {"delay": 2, "timeout": 9}),
        ({"CONCURRENT_REQUESTS": 2}, {}, {}, {"concurrency": 2}),
        ({}, {}, {"CONCURRENT_REQUESTS": "100", "CONCURRENT_REQUESTS_PER_DOMAIN": "50"}, {"concurrency": 50}),
        ({"ROBOTSTXT_OBEY": False, "DEPTH_LIMIT": 2}, {}, {}, {"robots": True, "max_depth": None}),
        ({"ROBOTSTXT_OBEY": True}, {"robots": False, "max_depth": 0}, {}, {"robots": False, "max_depth": 0}),
        ({}, {}, {"ROBOTSTXT_OBEY": "0", "DEPTH_LIMIT": "2"}, {"robots": False, "max_depth": 2}),
    ],
)
def test_a_flag_outranks_an_option_which_outranks_the_project(project, given, asked_for, in_force):
    settings = Settings(project)
    settings.setdict(asked_for, "cmdline")
    options = configure(settings, Options.parse({"url": "example.com", **given}))
    assert options.model_dump(include=set(in_force)) == in_force
    assert configure(settings, options).model_dump() == options.model_dump()


@pytest.mark.parametrize("name", ["DOWNLOAD_DELAY", "DEPTH_LIMIT", "CONCURRENT_REQUESTS", "ROBOTSTXT_OBEY"])
def test_a_bad_value_names_its_setting(name):
    settings = Settings()
    settings.set(name, "-3", "cmdline")
    with pytest.raises(OptionsError, match=name):
        configure(settings, Options.parse({"url": "example.com"}))


def test_settings_that_shape_the_requests(site, crawl, tmp_path):
    site.routes = {
        "/robots.txt": robots("User-agent: *\nDisallow: /"),
        "/": page("/broken", *numbered(6), headers={"Set-Cookie": "a=b"}),
        "/broken": Reply(500),
        "/p/*": page("/deep", delay=0.02),
    }
    crawl(
        *flags(ROBOTSTXT_OBEY=False, DEPTH_LIMIT=1, COOKIES_ENABLED=False, CONCURRENT_REQUESTS=1, RETRY_TIMES=1),
        *flags(JOBDIR=tmp_path / "job", HTTPAUTH_USER="me", HTTPAUTH_PASS="hunter2", HTTPAUTH_DOMAIN=""),
    )
    assert crawl.listed == {"/", *numbered(6)}
    assert (site.paths.count("/broken"), max(request.in_flight for request in site.requests)) == (2, 1)
    assert {(r.headers["Cookie"], r.headers["Authorization"]) for r in site.requests} == {
        (None, "Basic bWU6aHVudGVyMg==")
    }
    assert not (tmp_path / "job").exists()


def test_closespider_interrupts_and_autothrottle_slows(site, crawl):
    site.routes = {"/": page(*numbered(60)), "/p/*": page(delay=0.02)}
    throttle = flags(AUTOTHROTTLE_ENABLED=True, AUTOTHROTTLE_START_DELAY=0.2, AUTOTHROTTLE_TARGET_CONCURRENCY=0.1)
    assert "closespider_itemcount" in crawl(*throttle, *flags(CLOSESPIDER_ITEMCOUNT=3), exits=130).log
    fetched = [request for request in site.requests if request.path.startswith("/p/")]
    assert not crawl.output.exists() and fetched[-1].at - site.requests[0].at > 0.05 * len(site.requests)


def test_the_http_cache_keeps_pages_but_no_refusal_and_no_secret(site, crawl, tmp_path):
    def home(request):
        if not request.headers["Cookie"]:
            return redirect("/", 302, **{"Set-Cookie": "session=hunter2"})
        return page("/tagged", "/busy", "/flaky", headers={"Set-Cookie": "session=hunter2"})

    site.routes = {"/": home, "/tagged": page(headers={"ETag": '"1"'}), "/*": page()}
    secrets = {"auth": "me:hunter2", "headers": '{"X-Token": "hunter2"}', "list_private": True}
    crawl(**secrets)  # the store now has a validator
    site.routes |= {"/busy": in_turn(Reply(429), page()), "/flaky": in_turn(Reply(500), page())}
    cache = flags(HTTPCACHE_ENABLED=True, HTTPCACHE_DIR=tmp_path / "cache")
    assert "failed" not in crawl(*cache, **secrets).log
    kept = b"".join(path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file())
    assert b"<title>" in kept and b"hunter2" not in kept and b"bWU6aHVudGVyMg" not in kept

    crawl(*cache, **secrets, state=tmp_path / "other")
    assert (site.paths, crawl.listed) == ([], {"/", "/tagged", "/busy", "/flaky"})
