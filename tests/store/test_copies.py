"""With `public_url`, history follows the public site."""

import pytest

from tests.support.pages import page
from tests.support.sitemaps import read_sitemap

pytestmark = pytest.mark.on_both_databases

PUBLIC = "https://public.example"
DATED = page(headers={"Last-Modified": "Thu, 04 Mar 2021 10:00:00 GMT"})


@pytest.fixture
def night(offline):
    """Crawls a page that declares its date only the first time. Returns the date that is published."""
    offline.routes = {"/": DATED}

    def crawl(origin, **options):
        offline.origin = origin
        offline.crawl(**{"public_url": PUBLIC} | options)
        offline.routes = {"/": page(headers={"ETag": '"1"'})}
        (date,) = read_sitemap(offline.output).values()
        offline.output.unlink()  # or it would carry the date without the store
        return date

    return crawl


def test_on_any_port(offline, night, ask):
    assert [night(f"http://localhost:{port}") for port in (1, 2, 3)] == ["2021-03-04"] * 3
    assert offline.requests[0].status == 304
    assert all(ask("why", url, "--json")["lastmod"] for url in (PUBLIC, "http://localhost:3/", "/"))
    assert night("http://localhost:3", public_url="https://another.example", force=True) is None


def test_a_store_that_is_named_after_its_port_is_still_found(night, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr("sitemapbot.store.store._original", lambda options: None)
        assert [night(f"http://localhost:{port}") for port in (1, 1, 2)] == ["2021-03-04", "2021-03-04", None]
    assert [night(f"http://localhost:{port}") for port in (3, 2, 1)] == ["2021-03-04"] * 3


def test_adding_public_url_keeps_the_dates(night):
    night("http://localhost:1", public_url=None)
    assert [night(f"http://localhost:{port}") for port in (1, 2)] == ["2021-03-04"] * 2


def test_a_copy_begins_with_the_sites_dates_and_never_moves_them(offline, night):
    night(PUBLIC, public_url=None)
    assert night("http://localhost:1") == "2021-03-04"
    offline.routes = {"/": page(text="A draft")}
    assert night("http://localhost:2") != "2021-03-04"
    assert night(PUBLIC, public_url=None) == "2021-03-04"
