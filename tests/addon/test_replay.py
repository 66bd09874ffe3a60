"""Which of a recorded spider's answers count, where a site has several names."""

import asyncio
from contextlib import closing
from dataclasses import make_dataclass
from typing import NamedTuple

import pytest
from pydantic import TypeAdapter

from sitemapbot.addon.recording import Recorded, Recording
from sitemapbot.addon.replay import land_in, replay
from sitemapbot.errors import HeldBackError, SitemapError
from sitemapbot.options import Options
from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.store import open_store
from sitemapbot.urls.addresses import Site, origin_of
from sitemapbot.urls.robots_txt import Robots
from sitemapbot.urls.scope import Scope
from tests.support.pages import numbered
from tests.support.sitemaps import read_sitemap

PLAIN, SITE = "http://example.com", "https://www.example.com"
FAILED, GONE = Page(503, Reason.SERVER_ERROR), Page(404, Reason.NOT_FOUND)


def take(url, answer=None, links=()):
    """An answer is a page, or the URL of a redirect."""
    site = Site(origin_of(url))
    location = answer if isinstance(answer, str) else None
    page = Page(301, Reason.REDIRECT, target=site.address(location)) if location else answer or Page(200, links=links)
    return Recorded(site.origin, site.address(url), site.url(site.address(url)) == url, page, location)


@pytest.fixture
def publish(tmp_path):
    def publish(url, *takes, robots=""):
        options = Options.parse({"url": url, "output": str(tmp_path / "sitemap.xml"), "state": str(tmp_path / "state")})
        with closing(Recording(None)) as recording, closing(open_store(options)) as store:
            for each in takes:
                recording.add(each)
            origin, start = asyncio.run(land_in(recording, options.url, Site))
            scope = Scope(Site(origin), Robots(robots), options)
            replay(recording, scope, start, store, Destination(options), options).publish(None)
        return {loc.removeprefix(SITE) for loc in read_sitemap(tmp_path / "sitemap.xml")}

    return publish


@pytest.mark.parametrize("order", [1, -1])
def test_the_site_is_where_the_start_lands_and_its_own_answers_win(publish, order):
    takes = [
        *(take(f"{PLAIN}/", f"{SITE}/"), take(f"{SITE}/")),
        *(take(f"{PLAIN}/a", f"{SITE}/a"), take(f"{SITE}/a")),
        *(take(f"{PLAIN}/b", GONE), take(f"{SITE}/b")),
        *(take(f"{SITE}/c?utm_source=x"), take(f"{SITE}/c", GONE)),
        *(take(f"{SITE}/d", FAILED), take(f"{SITE}/d")),
        *(take(f"{SITE}/cookie", f"{SITE}/cookie"), take(f"{SITE}/cookie")),
        take(f"{PLAIN}/not-followed", f"{SITE}/not-followed"),
        take(f"{SITE}:8443/other-port"),
    ]
    assert publish(PLAIN, *takes[::order]) == {"/", "/a", "/b", "/d", "/cookie"}


def test_a_start_that_was_not_fetched_or_may_not_be(publish):
    assert publish("example.com", take(f"{SITE}/a")) == {"/a"}
    assert publish(SITE, take(f"{SITE}/"), take(f"{SITE}/a"), robots="User-agent: *\nDisallow: /$") == {"/a"}


def test_a_spider_that_was_on_another_site(publish):
    with pytest.raises(SitemapError, match=r"url=https://other\.example/"):
        publish(SITE, take(f"{SITE}/", "https://other.example/home"))
    with pytest.raises(SitemapError, match="fetched nothing"):
        publish(SITE)


def test_a_304_keeps_what_was_recorded_before(publish):
    publish(SITE, take(f"{SITE}/"), take(f"{SITE}/a", Page(200, etag='"1"')))
    assert publish(SITE, take(f"{SITE}/"), take(f"{SITE}/a", Page(304)), take(f"{SITE}/b", Page(304))) == {"/", "/a"}


def test_links_that_were_not_followed_do_not_hide_failures_from_the_guard(publish):
    with pytest.raises(HeldBackError, match="10 of 11"):
        publish(SITE, take(f"{SITE}/", links=numbered(100)), *(take(SITE + path, FAILED) for path in numbered(10)))


def test_a_recording_goes_on_after_a_kill_in_mid_write(tmp_path):
    path = tmp_path / "recording"
    for paths in (["/a", "/b"], ["/c", "/d"]):
        with closing(Recording(path)) as recording:
            for each in paths:
                recording.add(take(SITE + each))
        path.write_bytes(path.read_bytes()[:-20])
    with closing(Recording(path)) as recording:
        assert recording.addresses([SITE]) == {"/a", "/c"}
        recording.add(whole := take(f"{SITE}/e", Page(200, content=b"\xff\n", title="é\n", links=["/a"])))
        page = recording.answer_at(SITE, "/e").page
        assert (page.content, page.title, page.links) == (whole.page.content, whole.page.title, ["/a"])
        assert recording.answer_at(SITE, "/c").page.status == 200


@pytest.mark.parametrize("change", ["__version__", "FACTS_VERSION", "_ANSWERS"])
def test_a_recording_is_refused_once_the_release_or_a_field_of_a_page_has_changed(tmp_path, monkeypatch, change):
    def answers(*further):
        page = make_dataclass("Page", further, bases=(Page,))
        return TypeAdapter(NamedTuple("Recorded", [*(Recorded.__annotations__ | {"page": page}).items()]))

    monkeypatch.setattr("sitemapbot.addon.recording._ANSWERS", answers())
    Recording(path := tmp_path / "recording").close()
    before, value = path.read_bytes(), answers(("further", int, 0)) if change == "_ANSWERS" else 99
    monkeypatch.setattr(f"sitemapbot.addon.recording.{change}", value)
    with pytest.raises(SitemapError, match="from another release"):
        Recording(path)
    assert path.read_bytes() == before


def test_pages_behind_one_that_fails_keep_their_place_but_not_behind_one_that_is_gone(publish):
    rest = [take(f"{SITE}/", links=["/hub"]), *(take(SITE + path) for path in numbered(9))]
    behind = [take(f"{SITE}/a", links=["/b"]), take(f"{SITE}/b", links=["/a"])]
    before = publish(SITE, *rest, take(f"{SITE}/hub", links=["/a", "/never"]), *behind)
    assert publish(SITE, *rest, take(f"{SITE}/hub", FAILED)) == before
    assert publish(SITE, *rest, take(f"{SITE}/hub", GONE)) == before - {"/hub", "/a", "/b"}


@pytest.mark.parametrize("links", [["/product", "/product?id=1"], ["/product?id=1", "/product"]])
def test_the_walk_may_ask_about_a_page_that_the_spider_left_out(publish, links):
    assert publish(SITE, take(f"{SITE}/", links=links), take(f"{SITE}/product?id=1")) == {"/", "/product?id=1"}
