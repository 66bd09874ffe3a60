import calendar
import itertools
import re
from urllib.parse import parse_qsl, urlencode

import pytest

from sitemapbot.judge import traps
from sitemapbot.judge.traps import repeating_prefix
from sitemapbot.urls.robots_txt import Patterns
from tests.support.offline import OfflineSite
from tests.support.pages import NOINDEX, Reply, canonical, numbered, page, redirect, words_for

TOKENS = (f"{number * 2654435761:x}7" for number in itertools.count(10**6))
VIEWS = itertools.count()


def number(request):
    return int(re.findall(r"\d+", f"0 {request.path}")[-1])


def month(request):
    at = number(request)
    grid = "".join(f"<td>{day}" for day in range(28 + at % 4))
    return page(f"/cal/{at - 1}", f"/cal/{at + 1}", text=f"{calendar.month_name[at % 12 + 1]} {at}", body=grid)


def filters(head, text=None):
    def route(request):
        chosen = dict(parse_qsl(request.path.partition("?")[2]))
        links = [f"/shoes?{urlencode(chosen | {name: value})}" for name in "abcdef" for value in "xyz"]
        shown = [shoe for shoe in range(8) if words_for((shoe, chosen)) > "h" or not chosen]
        products = "".join(f"<p>{words_for(shoe)}" for shoe in shown)
        return page(*links, head=head, text=text, body=products)

    return route


def paths_of_filters(request):
    return page(*(f"{request.path}/{value}{len(request.path)}" for value in "xyz"), head=canonical("/f"))


def fresh_links(pattern):
    return lambda request: page(text="Forum", outside="".join(f"<a href={pattern.format(next(TOKENS))}>" for _ in "ab"))


TRAPS = {
    "calendar": ("/cal/1000", {"/cal/*": month}, 150, None),
    "growing path": ("/d/", {"/d/*": page("a/b/")}, 10, "/d/a/b/a/b/a/b*"),
    "token in the query": ("/forum", {"/forum*": fresh_links("/forum?s={}")}, 30, None),
    "token in the path": ("/s/1", {"/s/*": fresh_links("/s/{}")}, 200, None),
    "filters with a canonical": ("/shoes", {"/shoes*": filters(canonical("/shoes"))}, 60, None),
    "filters with noindex": ("/shoes", {"/shoes*": filters(NOINDEX)}, 500, None),
    "filters with neither": ("/shoes", {"/shoes*": filters("", "Shoes")}, 60, None),
    "filters in the path": ("/f", {"/f*": paths_of_filters}, 300, None),
    "token in the links of the content": (
        "/t/1",
        {"/t/*": lambda request: page(f"/t/{next(TOKENS)}/a", f"/t/{next(TOKENS)}/b", text="Forum")},
        200,
        None,
    ),
    "two growing paths": ("/d/", {"/d/*": page("a/", "b/", text="Docs")}, 160, None),
    "token and a counter": (
        "/v",
        {"/v*": lambda request: page(f"/v?s={next(TOKENS)}", f"/v?s={next(TOKENS)}", text=f"{next(VIEWS)} views")},
        150,
        None,
    ),
    "redirects": ("/r/1", {"/r/*": lambda request: redirect(f"/r/{number(request) + 1}")}, 30, "/r/*"),
}


@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_ends_and_is_named(tmp_path, monkeypatch, name):
    monkeypatch.setattr(traps, "URLS", 100)
    entrance, routes, most_requests, pattern = TRAPS[name]
    results = []
    for seed in (1, 2):
        site = OfflineSite(tmp_path / str(seed))
        site.routes = {"/": page("/about", entrance), "/about": page(), **routes}
        summary = site.crawl(seed)
        assert "/about" in site.listed
        assert len(site.requests) <= most_requests
        results.append((summary.listed, summary.left_out))
    assert results[0] == results[1]
    assert summary.left_out.keys() & {"trap", "view", "duplicate", "canonical"}
    assert not any(Patterns(list(summary.traps)).match(path) for path in site.listed)
    if pattern:
        assert list(summary.traps) == [pattern]
        assert all(Patterns([pattern]).match(path) for path, reason in site.reasons.items() if reason == "trap")


def chain(pattern, last, *extra, **keywords):
    def route(request):
        at = number(request)
        return page(*(link.format(at) for link in extra), pattern.format(min(at + 1, last)), **keywords)

    return route


SURVIVORS = {
    "a chain of next links": ({"/": page("/p/1"), "/p/*": chain("/p/{}", 120)}, numbered(120)),
    "noindex pagination": (
        {"/": page("/b?p=1"), "/b?p=*": chain("/b?p={}", 120, "/p/{}", head=NOINDEX), "/p/*": page()},
        numbered(120),
    ),
    "pagination that names its first page": (
        {"/": page("/b?p=1"), "/b?p=*": chain("/b?p={}", 120, "/p/{}", head=canonical("/b?p=1")), "/p/*": page()},
        ["/b?p=1", *numbered(120)],
    ),
    "a catalogue behind a noindex variant": (
        {"/": page("/i?id=all"), "/i?id=all": page(*numbered(350, "/i?id="), head=NOINDEX), "/i?id=*": page()},
        numbered(350, "/i?id="),
    ),
    "a catalogue that differs only in digits": (
        {"/": page(*numbered(350, "/i?id=")), "/i?id=*": lambda request: page(text=f"Part {number(request)}")},
        numbered(350, "/i?id="),
    ),
    "pages behind forty unlistable ones": (
        {
            "/": page("/n/1"),
            "/n/*": chain("/n/{}", 40, head=NOINDEX),
            "/n/40": page("/end", head=NOINDEX),
            "/end": page(),
        },
        ["/end"],
    ),
    "a chain whose canonicals are all broken": (
        {
            "/": page("/p/1"),
            "/p/*": lambda request: chain("/p/{}", 80, head=canonical(f"/gone{request.path}")),
        },
        numbered(80),
    ),
    "a chain with one broken canonical for all": (
        {"/": page("/p/1"), "/p/*": chain("/p/{}", 80, head=canonical("/gone"))},
        numbered(80),
    ),
    "pagination that begins with known posts": (
        {"/": page("/b?p=1", *numbered(70)), "/b?p=*": chain("/b?p={}", 150, "/p/{}", head=NOINDEX), "/p/*": page()},
        numbered(150),
    ),
    "a real family behind a unproductive one": (
        {
            "/": page("/i?p=list"),
            "/i?p=list": page(*numbered(400, "/i?p=edit&id="), *numbered(120, "/i?p=view&id="), head=NOINDEX),
            "/i?p=edit*": page(head=NOINDEX),
            "/i?p=view*": page(),
        },
        numbered(120, "/i?p=view&id="),
    ),
    "a catalogue that adds its parameter to a noindex filter": (
        {
            "/": page("/l"),
            "/l": page(*numbered(3, "/l?cat=")),
            "/l?cat=*": lambda request: page(*numbered(9, f"{request.path}&id="), head=NOINDEX, text="Filter"),
            **{f"/l?cat={cat}&id=*": page() for cat in (1, 2, 3)},
        },
        ["/l", *(url for cat in (1, 2, 3) for url in numbered(9, f"/l?cat={cat}&id="))],
    ),
    "an archive of figures": (
        {"/": page("/p/1"), "/p/*": lambda request: chain("/p/{}", 120, text=f"{1000 + 37 * number(request)} mm")},
        numbered(120),
    ),
    "a town that is named like its province and its region": (
        {"/": page("/m/"), "/m/": page("m/"), "/m/m/": page("m/"), "/m/m/m/": page("flat"), "/m/m/m/flat": page()},
        ["/m/", "/m/m/", "/m/m/m/", "/m/m/m/flat"],
    ),
    "a chain whose news is in its titles": (
        {"/": page("/p/1"), "/p/*": lambda request: chain("/p/{}", 80, text="A photo", title=words_for(request.path))},
        numbered(80),
    ),
    "a deep tree that differs only in digits": (
        {
            "/": page("/p/1"),
            "/p/*": lambda request: page(
                *(f"/p/{child}" for child in (2 * number(request), 2 * number(request) + 1) if child < 256),
                text=f"Part {number(request)}",
            ),
        },
        numbered(255),
    ),
    "fruit on the last click before the cut": (
        {
            "/": page("/n/1"),
            "/n/*": chain("/n/{}", 90, head=NOINDEX),
            "/n/49": page("/n/50", "/z", head=NOINDEX),
            "/n/90": page("/end", head=NOINDEX),
            "/z": page(),
            "/end": page(),
        },
        ["/z", "/end"],
    ),
}


@pytest.mark.parametrize("name", SURVIVORS)
def test_real_pages_survive(offline, monkeypatch, name):
    monkeypatch.setattr(traps, "URLS", 100)
    offline.routes, wanted = SURVIVORS[name]
    offline.crawl()
    assert offline.listed == {"/", *wanted}


@pytest.mark.parametrize(("folders", "most_requests"), [("pp", 150), ("pq", 650)])
def test_a_tree_of_digits_that_never_ends(offline, monkeypatch, folders, most_requests):
    def route(request):
        at, folder = number(request), folders[request.path.startswith("/p")]
        return page(f"/{folder}/{at}0", f"/{folder}/{at}1", text=f"Month {at}")

    monkeypatch.setattr(traps, "URLS_IN_AN_ARCHIVE", 100)
    monkeypatch.setattr(traps, "URLS_IN_A_CATALOGUE", 250)
    offline.routes = {"/": page("/p/1"), "/p/*": route, "/q/*": route}
    assert "trap" in offline.crawl().left_out
    assert len(offline.requests) < most_requests


@pytest.mark.parametrize(("pager", "withdrawn"), [("page", range(0)), ("pn", range(0)), ("page", range(1020, 1080))])
def test_a_catalogue_of_numbered_parts_outlasts_an_archive(offline, monkeypatch, pager, withdrawn):
    def parts(request):
        at = max(1, number(request))
        rows = "".join(f"<li><a href=/part?id={n}>Bearing {n}</a>" for n in range(997 + 3 * at, 1000 + 3 * at))
        return page(*[f"/parts?{pager}={at + 1}"] * (at < 70), title=f"Parts, page {at}", text="Parts", body=rows)

    def part(request):
        at = number(request)
        facts = f"<table><tr><td>Bore<td>{at * 7 % 991} mm<tr><td>Weight<td>{at * 13 % 9973} g</table>"
        return Reply(404) if at in withdrawn else page(title=f"Bearing {at}", text="In stock", body=facts)

    monkeypatch.setattr(traps, "URLS_IN_AN_ARCHIVE", 100)
    offline.routes = {"/": page("/parts"), "/parts*": parts, "/part?*": part}
    offline.crawl()
    assert {f"/part?id={n}" for n in range(1000, 1210) if n not in withdrawn} <= offline.listed


def test_cut_traps_can_be_switched_off(offline):
    offline.routes = {"/": page("/n/1"), "/n/*": chain("/n/{}", 80, text="Empty")}
    offline.crawl()
    assert offline.reasons == {"/n/52": "trap"}
    for option in ({"cut_traps": False}, {"keep": "/n/"}):
        offline.crawl(**option)
        assert "/n/70" in offline.listed


@pytest.mark.parametrize(
    ("address", "prefix"),
    [("/x/a/a/a/y", "/x/a/a/a"), ("/a/b/a/b/a/c", None), ("/2011/11/11/11", None), ("/a?x=/b/b/b/b", None)],
)
def test_repeating_paths(address, prefix):
    assert repeating_prefix(address) == prefix
