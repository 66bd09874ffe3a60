import gzip

import pytest

from sitemapbot.errors import HeldBackError, SitemapError
from sitemapbot.publish.guard import fails_too_often
from sitemapbot.publish.losses import loses_too_much
from sitemapbot.sitemaps.xml import NAMESPACE
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, Reply, canonical, numbered, page
from tests.support.sitemaps import read_sitemap


@pytest.mark.parametrize(
    ("lost", "old", "held"),
    [(10, 40, False), (11, 40, True), (4, 10, False), (5, 10, True), (2, 4, False), (3, 4, True), (0, 0, False)],
)
def test_loss_thresholds(lost, old, held):
    assert loses_too_much(lost, old) is held


@pytest.mark.parametrize(("failing", "tried", "held"), [(9, 10, False), (10, 40, False), (10, 39, True)])
def test_failure_thresholds(failing, tried, held):
    assert fails_too_often(failing, tried) is held


@pytest.mark.parametrize(
    ("share", "lost", "old", "held"),
    [
        (0.1, 2, 20, False),
        (0.1, 3, 20, True),
        (0.1, 10_001, 100_000, True),
        (0.29, 29, 100, False),
        (0.9, 9, 10, False),
        (0.9, 90_001, 100_000, True),
        (0.0, 0, 0, False),
        (0.0, 1, 1000, True),
        (1.0, 5, 5, False),
    ],
)
def test_the_users_share_is_the_whole_rule(share, lost, old, held):
    assert loses_too_much(lost, old, share) is held


def test_the_share_holds_for_failures_and_erosion_too(offline):
    def night(size, guard):
        offline.routes = {"/": page(*numbered(size - 1)), "/p/*": page()}
        return codes(offline.crawl(guard=guard))

    assert [fails_too_often(*case) for case in ((10, 99, 0.1), (9, 20, 0.1), (80, 100, 0.9))] == [True, False, False]
    assert [night(size, "10%") for size in (30, 28, 26)] == [[], [], ["erosion"]]
    with pytest.raises(HeldBackError, match="3 of the 26"):
        night(23, "0.1")
    assert [night(size, "90%") for size in (5, 2)] == [[], ["erosion"]]


@pytest.fixture
def published(offline):
    offline.routes = {"/": page("/hub"), "/hub": page(*numbered(40)), "/p/*": page()}
    offline.crawl(urls_per_file=10, gzip=True)
    return offline


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"/p/*": page(head=NOINDEX)}, "40 noindex"),
        ({"/hub": Reply(404)}, "40 no longer linked, 1 not_found"),
        ({"/p/*": Reply(502)}, "40 server_error"),
        ({"/p/*": Reply(403)}, "40 forbidden"),
        ({"/p/*": Reply(body="<title>Just a moment...</title>")}, "40 challenge"),
    ],
)
def test_a_collapse_is_held_back_with_its_causes(published, change, cause):
    published.routes |= change
    with pytest.raises(HeldBackError, match=cause) as held:
        published.crawl()
    assert len(published.listed) == 42
    candidate = published.candidate_folder / "sitemap.xml"
    assert str(candidate) in str(held.value)
    inspected = read_sitemap(candidate)
    published.crawl(force=True)
    assert (read_sitemap(published.output), candidate.exists()) == (inspected, False)


@pytest.mark.parametrize(
    "options", [{"exclude": "/p/"}, {"exclude": "/hub"}, {"unlisted": "/p/"}, {"max_depth": 0}, {"max_pages": 1}]
)
def test_the_users_own_options_are_no_collapse(published, options):
    published.crawl(**options)
    assert len(published.listed) <= 2


def test_a_limit_does_not_excuse_a_collapse_inside_it(published):
    published.routes |= {"/": page("/a"), "/a": page("/b"), "/b": page("/c")}
    with pytest.raises(HeldBackError, match="41 no longer linked"):
        published.crawl(max_depth=2)


@pytest.mark.parametrize("options", [{"max_depth": 0}, {"exclude": "/hub"}])
def test_a_new_store_cannot_tell_what_an_option_cuts_off_from_a_collapse(published, tmp_path, options):
    with pytest.raises(HeldBackError, match="40 no longer linked"):
        published.crawl(state=str(tmp_path / "first"), **options)
    published.crawl(state=str(tmp_path / "second"), force=True, **options)
    assert published.crawl(state=str(tmp_path / "third"), **options).listed == 1


def test_max_pages_on_a_new_store_may_hide_any_of_the_old_urls(published, tmp_path):
    assert published.crawl(max_pages=1, state=str(tmp_path / "new")).listed == 1


@pytest.mark.parametrize("has_state", [True, False])
@pytest.mark.parametrize("options", [{"exclude": "/tag"}, {"max_depth": 3}, {"unlisted": "/hub"}])
def test_an_option_of_earlier_nights_does_not_excuse_an_outage(offline, tmp_path, options, has_state):
    offline.routes = {"/": page("/hub", "/a"), "/hub": page("/older"), "/older": page(*numbered(10)), "/*": page()}
    offline.routes |= {"/a": page("/b"), "/b": page("/c"), "/c": page("/tag"), "/tag": page("/older")}
    offline.crawl()
    assert offline.crawl(**options).listed == 16
    offline.routes |= {"/hub": page(), "/tag": page()}
    if not has_state:
        offline.state = tmp_path / "new"
    with pytest.raises(HeldBackError, match="11 no longer linked"):
        offline.crawl(**options)


@pytest.mark.on_both_databases
def test_a_new_option_excuses_only_what_it_cuts_off(offline):
    offline.routes = {"/": page("/a", "/b"), "/a": page(*numbered(20, "/a/")), "/b": page(*numbered(9)), "/*": page()}
    offline.crawl()
    offline.routes["/b"] = page()
    with pytest.raises(HeldBackError, match="9 of the 11"):
        offline.crawl(exclude="/a$")


def test_a_login_page_with_almost_nothing_behind_it_fails(offline):
    offline.routes = {"/": page("/forgot", body="<input type=password>"), "/*": page()}
    with pytest.raises(SitemapError, match="a login page"):
        offline.crawl()
    offline.routes["/forgot"] = page(*numbered(5))
    assert offline.crawl().listed == 6


def test_an_unrelated_exclude_does_not_excuse_a_collapse(published):
    published.routes |= {"/": page("/admin")}
    with pytest.raises(HeldBackError):
        published.crawl(exclude="/admin")


def urlset(origin):
    urls = "".join(f"<url>\r\n<loc> {origin}{path} </loc></url>" for path in numbered(20))
    return f'<?xml version="1.0"?>\r\n<urlset xmlns="{NAMESPACE}">{urls}</urlset>'


@pytest.mark.parametrize(
    ("old", "held"),
    [
        (urlset(ORIGIN).encode(), True),
        (b"\xef\xbb\xbf\r\n\r\n" + urlset("http://www.example.com").encode(), True),
        (urlset(ORIGIN).encode("utf-16"), True),
        (gzip.compress(urlset(ORIGIN).encode(), mtime=0), True),
        (urlset(ORIGIN).encode()[:-30], True),
        (b"", False),
        (b"not a sitemap", False),
    ],
    ids=["plain", "bom", "utf-16", "gzip", "cut short", "empty", "junk"],
)
@pytest.mark.on_both_databases
def test_it_guards_a_sitemap_that_something_else_wrote(offline, old, held):
    offline.routes = {"/": page()}
    offline.output.write_bytes(old)
    if held:
        with pytest.raises(HeldBackError, match="no longer linked"):
            offline.crawl()
    else:
        offline.crawl()
    assert (offline.output.read_bytes() == old) is held


def test_a_ban_midway_is_held_back_but_a_members_area_is_not(offline):
    offline.routes = {"/": page(*numbered(20, "/members/"), *numbered(5)), "/*": Reply(403)}
    with pytest.raises(HeldBackError, match="25 forbidden"):
        offline.crawl()
    offline.routes["/p/*"] = page()
    assert offline.crawl().listed == 6


@pytest.mark.parametrize(
    ("head", "message"),
    [(NOINDEX, "2 noindex"), (canonical("https://live.example/"), "add public_url=https://live.example")],
)
@pytest.mark.on_both_databases
def test_nothing_to_list_fails_even_by_force(offline, head, message):
    offline.routes = {"/": page("/a", "/x", "/y", "/z", head=head), "/a": page(head=head)}
    with pytest.raises(SitemapError, match=message) as failure:
        offline.crawl(force=True)
    assert (failure.value.exit_code, offline.output.exists()) == (1, False)


@pytest.mark.on_both_databases
def test_with_no_file_it_compares_with_the_last_published_run(published, tmp_path):
    published.crawl(output=str(tmp_path / "a.xml"))
    published.routes["/hub"] = page("/p/1")
    with pytest.raises(HeldBackError, match="39 of the 42 URLs in the last published run"):
        published.crawl(output=str(tmp_path / "b.xml"))
    assert published.crawl(output=str(tmp_path / "b.xml"), exclude="/p/").listed == 2


def codes(summary):
    return [problem.code for problem in summary.problems]


def test_a_slow_loss_is_erosion_until_it_is_forced(offline):
    def night(size, first=0, **options):
        offline.routes = {"/": page(*numbered(first + size - 1)[first:]), "/p/*": page()}
        return codes(offline.crawl(**options))

    assert [night(20, first) for first in (0, 4, 8)] == [[], [], []]  # a job board
    assert night(20, 8, max_pages=3) == []
    assert [night(16, 8), night(15, 8), night(15, 8)] == [[], ["erosion"], ["erosion"]]
    assert [night(15, 8, force=True), night(12, 8), night(11, 8)] == [[], [], ["erosion"]]
    assert [night(11, 8) for _ in range(9)][-2:] == [["erosion"], []]
