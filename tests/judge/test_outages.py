import itertools
import random

import pytest

from sitemapbot.errors import HeldBackError
from tests.support.offline import OfflineSite
from tests.support.pages import NOINDEX, Reply, canonical, numbered, page, redirect, words_for

REQUESTS = itertools.count()
HUBS = numbered(4, "/hub/")
LEAVES = {hub: numbered(3, f"/leaf/{hub[-1]}-") for hub in HUBS}
OTHERS = numbered(30, "/other/")
EVERY_PAGE = {"/", *HUBS, *OTHERS, *(leaf for leaves in LEAVES.values() for leaf in leaves)}
MENU = "<nav><a href=/>a</a><a href=/other/1>b</a><a href=/other/2>c</a></nav></body></html>"


def healthy(path, edition=0):
    links = [*HUBS, *OTHERS] if path == "/" else LEAVES.get(path, ())
    hour = sum(path.encode()) % 24
    headers = {"ETag": f'"{edition}"', "Last-Modified": f"01 Jan {2001 + edition} {hour:02}:00 GMT"}
    return page(*links, title=path, body=f"<p>{words_for((path, edition))}", outside=MENU, headers=headers)


def half(request):
    reply = healthy(request.path)(request)
    return Reply(200, reply.body[:120], {"ETag": '"damaged"'})


SITE = {path: healthy(path) for path in EVERY_PAGE} | {
    "/login": page(text="Sign in", body="<input type=password>"),
    "/auth": redirect("/login", 302),
    "/maintenance": page(text="Back soon"),
}
ALONE = {
    "blank": Reply(200, "\n"),
    "an empty document": Reply(200, "<html><head></head><body></body></html>"),
    "cut short": half,
    "a database error": Reply(200, "<title>Fehler</title><h1>Keine Verbindung</h1>", {"ETag": '"damaged"'}),
    "a session that ran out": redirect("/login", 302),
    "a session that ran out, in two hops": redirect("/auth", 302),
    "a login form": page(text="Sign in", body="<input type=password>", outside=MENU),
    "sent to a bare notice": redirect("/maintenance", 302),
    "sent to a status page": redirect("https://status.example.net/", 302),
    "a server error": Reply(503),
}
TOGETHER = {
    "maintenance in the site's template": page(title="Wartung", text="Gleich wieder da", outside=MENU),
    "a firewall": lambda request: page(title="Halt", text=f"No entry to {request.path}", head=NOINDEX, outside=MENU),
    "a request's id": lambda request: page(title="Halt", text=words_for(next(REQUESTS)), outside=MENU),
    "sent to a maintenance page": redirect("/maintenance", 302),
}


@pytest.mark.parametrize("name", ALONE | TOGETHER)
def test_a_bad_night_changes_nothing(offline, name):
    offline.routes = SITE
    offline.crawl()
    good = offline.output.read_bytes()
    failing = [HUBS[0]] if name in ALONE else [HUBS[0], *LEAVES[HUBS[0]]]
    offline.routes = SITE | dict.fromkeys(failing, (ALONE | TOGETHER)[name])
    assert [problem.code for problem in offline.crawl().problems] == ["kept_failing"]
    assert offline.output.read_bytes() == good
    offline.routes = SITE
    offline.crawl()
    assert {request.status for request in offline.requests} == {304}


@pytest.mark.parametrize(
    ("offline", "name"),
    [("postgres", "blank"), ("sqlite", "a database error"), ("sqlite", "a session that ran out")],
    indirect=["offline"],
)
def test_a_page_that_stays_broken_leaves_after_three_runs(offline, name):
    offline.routes = SITE
    offline.crawl()
    offline.routes = SITE | {"/other/9": ALONE[name]}
    for is_listed in (True, True, True, False, False):
        offline.crawl()
        assert ("/other/9" in offline.listed) == is_listed


def test_the_pages_behind_one_forbidden_hub_stay(offline):
    offline.routes = SITE
    offline.crawl()
    offline.routes = SITE | {HUBS[0]: Reply(403)}
    offline.crawl()
    assert EVERY_PAGE - offline.listed == {HUBS[0]}


@pytest.mark.parametrize("fault", [*TOGETHER.values(), page(title=HUBS[0], text="Datenbankfehler", outside=MENU)])
def test_a_notice_in_place_of_one_hub_changes_nothing(offline, fault):
    offline.routes = SITE
    offline.crawl()
    good = offline.output.read_bytes()
    offline.routes = SITE | {HUBS[0]: fault}
    offline.crawl()
    assert offline.output.read_bytes() == good


@pytest.mark.parametrize("name", ["blank", "cut short", "a database error", "a firewall", "a request's id"])
def test_a_bad_night_right_after_an_upgrade_changes_nothing(offline, monkeypatch, name):
    offline.routes = SITE
    offline.crawl()
    good = offline.output.read_bytes()
    monkeypatch.setattr("sitemapbot.crawl.signatures.READER_VERSION", 0)
    for faults in (dict.fromkeys([HUBS[0], *LEAVES[HUBS[0]]], (ALONE | TOGETHER)[name]), {}):
        offline.routes = SITE | faults
        offline.crawl()
        assert offline.output.read_bytes() == good


def test_a_login_page_that_robots_txt_forbids_loses_no_page(offline):
    for faults in ({}, {HUBS[0]: redirect("/login", 302)}):
        offline.routes = SITE | faults
        offline.crawl(robots="User-agent: *\nDisallow: /login")
        assert offline.listed == EVERY_PAGE


def test_the_pages_behind_a_broken_hub_keep_their_place_under_max_pages(offline):
    for faults in ({}, {HUBS[0]: ALONE["a database error"]}):
        offline.routes = SITE | faults
        offline.crawl(max_pages=38)
        assert offline.listed == {"/", *HUBS, *OTHERS, *LEAVES[HUBS[0]]}


def test_one_new_title_for_all_pages_is_no_outage(offline):
    for title, banner in ((None, ""), ("Shop", "<p>Welcome")):
        offline.routes = {path: page(*OTHERS[:12], title=title or path, body=banner) for path in ("/", *OTHERS[:12])}
        assert not offline.crawl().problems


def test_real_changes_go_through_at_once(offline, today):
    offline.routes = SITE
    offline.crawl()
    offline.routes = SITE | dict.fromkeys(OTHERS[10:15], redirect("/other/1"))
    offline.routes |= {"/other/20": redirect("/new", 302), "/new": healthy("/new")}
    offline.routes[HUBS[0]] = page("/new", title="All new", text="Rewritten", outside=MENU)
    offline.crawl()
    assert offline.listed == EVERY_PAGE - {*OTHERS[10:15], "/other/20", *LEAVES[HUBS[0]]} | {"/new"}
    assert offline.dates[HUBS[0]] == today


def test_pages_that_become_aliases_of_one_page_leave_at_once(offline):
    offline.routes = SITE
    offline.crawl()
    alias = Reply(200, f'{canonical("/other/1")}<meta http-equiv=refresh content="0; url=/other/1">')
    offline.routes = SITE | dict.fromkeys(OTHERS[10:15], alias)
    offline.crawl()
    assert offline.listed == EVERY_PAGE - set(OTHERS[10:15])


@pytest.mark.parametrize("seed", range(3))
def test_nights_of_mixed_faults(tmp_path, seed):
    chance = random.Random(seed)
    troubled, unbroken = OfflineSite(tmp_path / "troubled"), OfflineSite(tmp_path / "unbroken")
    editions, nights_down, dates = dict.fromkeys(EVERY_PAGE, 0), {}, {}
    for night in range(9):
        edited = set(chance.sample(sorted(EVERY_PAGE), 2)) if night else set()
        editions |= dict.fromkeys(edited, night)
        unbroken.routes = SITE | {path: healthy(path, edition) for path, edition in editions.items()}
        unbroken.crawl(night)
        may_fail = sorted(path for path in EVERY_PAGE - {"/"} if nights_down.get(path, 0) < 2) if night % 4 else []
        chosen = chance.sample(may_fail, min(len(may_fail), chance.randint(4, 16)))
        faults = dict.fromkeys(chosen[:2], chance.choice(list(TOGETHER.values())))
        faults |= {path: chance.choice(list(ALONE.values())) for path in chosen[2:]}
        nights_down = {path: nights_down.get(path, 0) + 1 for path in faults}
        troubled.routes = unbroken.routes | faults
        try:
            troubled.crawl(chance.random())
        except HeldBackError:
            assert len(faults) >= 10
        assert troubled.listed == EVERY_PAGE
        assert all(date in (dates.get(path), unbroken.dates[path]) for path, date in troubled.dates.items())
        dates = troubled.dates
        if not faults:
            assert troubled.output.read_bytes() == unbroken.output.read_bytes()
