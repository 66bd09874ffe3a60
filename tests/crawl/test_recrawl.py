from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from sitemapbot.store.store import open_store
from tests.support.pages import NOINDEX, Reply, numbered, page

TAGGED = {"ETag": '"1"'}


def statuses(site):
    return {request.path: request.status for request in site.requests}


@pytest.fixture
def remembered(offline):
    offline.routes = {
        "/": page("/a", "/b?sort=1", body="<a rel=nofollow href=/c>c</a>", headers=TAGGED),
        "/*": page(headers=TAGGED),
    }
    offline.crawl()
    return offline


@pytest.mark.parametrize(
    ("options", "listed"),
    [
        ({}, {"/", "/a", "/b?sort=1"}),
        ({"exclude": "/a"}, {"/", "/b?sort=1"}),
        ({"unlisted": "/b"}, {"/", "/a"}),
        ({"robots": "User-agent: *\nDisallow: /a"}, {"/", "/b?sort=1"}),
        ({"follow_nofollow": True}, {"/", "/a", "/b?sort=1", "/c"}),
    ],
)
def test_new_options_apply_to_pages_that_answer_304(remembered, options, listed):
    remembered.crawl(**options)
    assert (remembered.listed, statuses(remembered)["/"]) == (listed, 304)


def test_links_are_read_again_when_they_would_be_read_differently(remembered):
    remembered.crawl(drop_params="sort")
    assert remembered.listed == {"/", "/a", "/b"}


@pytest.mark.parametrize(
    ("header", "reason"), [({"X-Robots-Tag": "noindex"}, "noindex"), ({"Link": "</other>; rel=canonical"}, "canonical")]
)
@pytest.mark.on_both_databases
def test_the_headers_of_a_304_apply_until_they_are_gone(remembered, header, reason):
    remembered.routes |= {"/a": page(headers=TAGGED | header), "/other": page()}
    remembered.crawl()
    assert (statuses(remembered)["/a"], remembered.reasons["/a"]) == (304, reason)
    del remembered.routes["/a"]
    remembered.crawl()
    assert "/a" in remembered.listed


def test_a_304_keeps_a_noindex_in_the_page(offline):
    offline.routes = {"/": page("/a"), "/a": page("/b", head=NOINDEX, headers=TAGGED), "/b": page()}
    offline.crawl()
    offline.crawl()
    assert (offline.listed, statuses(offline)["/a"]) == ({"/", "/b"}, 304)


@pytest.mark.on_both_databases
def test_a_failing_page_keeps_its_place_and_links_for_three_runs(offline):
    offline.routes = {"/": page("/hub", *numbered(5)), "/hub": page("/leaf"), "/*": page()}
    offline.crawl()
    offline.routes["/hub"] = Reply(500)
    kept = []
    for _ in range(5):
        offline.crawl()
        kept.append(offline.listed & {"/hub", "/leaf"})
    assert kept == [{"/hub", "/leaf"}] * 3 + [set()] * 2


@pytest.mark.parametrize("status", [403, 404, 410])
def test_a_page_that_is_gone_leaves_at_once(remembered, status):
    remembered.routes["/a"] = Reply(status)
    remembered.crawl()
    assert "/a" not in remembered.listed


@pytest.mark.parametrize(
    ("options", "age", "resumes"),
    [
        ({}, -23, True),
        ({"concurrency": 2, "urls_per_file": 5, "force": True}, -1, True),
        ({}, -25, False),
        ({"fresh": True}, -1, False),
        ({"exclude": "/x"}, -1, False),
    ],
)
@pytest.mark.on_both_databases
def test_when_an_unfinished_run_is_resumed(offline, options, age, resumes):
    offline.routes = {"/": page(*numbered(30)), "/p/*": page()}
    offline.crawl(stop_after=21)
    assert not offline.output.exists()
    with closing(open_store(offline.options).database) as database:
        database.execute("UPDATE runs SET started = ?", (datetime.now(UTC) + timedelta(hours=age)).isoformat())
        database.commit()
    offline.crawl(**options)
    assert (len(offline.listed), len(offline.requests)) == (31, 11 if resumes else 31)


def test_fresh_sends_no_validators_and_so_heals_a_store(offline):
    offline.routes = {"/": page("/hub", headers={"ETag": '"1"'}), "/hub": page(headers={"ETag": '"1"'})}
    offline.crawl()
    offline.routes |= {"/hub": page("/behind", headers={"ETag": '"1"'}), "/behind": page()}
    assert (offline.crawl().listed, offline.crawl(fresh=True).listed) == (2, 3)
    assert {request.status for request in offline.requests} == {200}
