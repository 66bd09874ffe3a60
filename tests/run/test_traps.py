import calendar
import itertools
import re
from urllib.parse import parse_qsl, urlencode

import pytest

from sitemapbot.rules.robots import Patterns
from sitemapbot.rules.traps import repeating_prefix
from tests.support.offline import OfflineSite
from tests.support.pages import NOINDEX, canonical, numbered, page, redirect, words_for

TOKENS = (f"{number * 2654435761:x}7" for number in itertools.count(10**6))


def number(request):
    return int(re.findall(r"\d+", request.path)[-1])


def month(request):
    at = number(request)
    grid = "".join(f"<td>{day}" for day in range(28 + at % 4))
    return page(f"/cal/{at - 1}", f"/cal/{at + 1}", text=f"{calendar.month_name[at % 12 + 1]} {at}", body=grid)


def filters(head, text=None):
    def route(request):
        chosen = dict(parse_qsl(request.path.partition("?")[2]))
        links = [f"/shoes?{urlencode(chosen | {name: value})}" for name in "abcdefg" for value in "xyz"]
        shown = [shoe for shoe in range(8) if words_for((shoe, chosen)) > "h" or not chosen]
        products = "".join(f"<p>{words_for(shoe)}" for shoe in shown)
        return page(*links, head=head, text=text, body=products)

    return route


def paths_of_filters(request):
    return page(*(f"{request.path}/{value}{len(request.path)}" for value in "xyz"), head=canonical("/f"))


def fresh_links(pattern):
    return lambda request: page(text="Forum", outside="".join(f"<a href={pattern.format(next(TOKENS))}>" for _ in "ab"))


TRAPS = {
    "calendar": ("/cal/1000", {"/cal/*": month}, 150, "/cal/*"),
    "growing path": ("/d/", {"/d/*": page("a/b/")}, 10, "/d/a/b/a/b/a/b*"),
    "token in the query": ("/forum", {"/forum*": fresh_links("/forum?s={}")}, 120, "/forum?s=*"),
    "token in the path": ("/s/1", {"/s/*": fresh_links("/s/{}")}, 150, "/s/*"),
    "filters with a canonical": ("/shoes", {"/shoes*": filters(canonical("/shoes"))}, 150, "/shoes?*"),
    "filters with noindex": ("/shoes", {"/shoes*": filters(NOINDEX)}, 150, "/shoes?*"),
    "filters with neither": ("/shoes", {"/shoes*": filters("", "Shoes")}, 600, "/shoes?*"),
    "filters in the path": ("/f", {"/f*": paths_of_filters}, 3000, None),
    "redirects": ("/r/1", {"/r/*": lambda request: redirect(f"/r/{number(request) + 1}")}, 30, "/r/*"),
}


@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_ends_and_is_named(tmp_path, name):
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
    assert summary.traps
    if pattern:
        assert list(summary.traps) == [pattern]
        assert all(Patterns([pattern]).match(path) for path, reason in site.reasons.items() if reason == "trap")


def chain(pattern, last, *extra, **keywords):
    def route(request):
        at = number(request)
        return page(*(link.format(at) for link in extra), pattern.format(min(at + 1, last)), **keywords)

    return route


SURVIVORS = {
    "a chain of next links": ({"/": page("/p/1"), "/p/*": chain("/p/{}", 400)}, numbered(400)),
    "noindex pagination": (
        {"/": page("/b?p=1"), "/b?p=*": chain("/b?p={}", 400, "/p/{}", head=NOINDEX), "/p/*": page()},
        numbered(400),
    ),
    "pagination that names its first page": (
        {"/": page("/b?p=1"), "/b?p=*": chain("/b?p={}", 300, "/p/{}", head=canonical("/")), "/p/*": page()},
        numbered(300),
    ),
    "a catalogue behind a noindex variant": (
        {"/": page("/i?id=all"), "/i?id=all": page(*numbered(500, "/i?id="), head=NOINDEX), "/i?id=*": page()},
        numbered(500, "/i?id="),
    ),
    "a catalogue that differs only in digits": (
        {"/": page(*numbered(500, "/i?id=")), "/i?id=*": lambda request: page(text=f"Part {number(request)}")},
        numbered(500, "/i?id="),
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
            "/p/*": lambda request: chain("/p/{}", 200, head=canonical(f"/gone{request.path}")),
        },
        numbered(200),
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
def test_real_pages_survive(offline, name):
    offline.routes, wanted = SURVIVORS[name]
    assert offline.crawl().traps == {}
    assert offline.listed == {"/", *wanted}


def test_cut_traps_can_be_switched_off(offline):
    offline.routes = {"/": page("/n/1", "/a/a/a/"), "/n/*": chain("/n/{}", 80, text="Empty"), "/a/a/a/": page()}
    offline.crawl()
    assert offline.reasons == {"/a/a/a/": "trap", "/n/52": "trap"}
    offline.crawl(cut_traps=False)
    assert {"/a/a/a/", "/n/79"} <= offline.listed


@pytest.mark.parametrize(
    ("address", "prefix"),
    [("/x/a/a/a/y", "/x/a/a/a"), ("/a/b/a/b/a/c", None), ("/2011/11/11/11", None), ("/a?x=/b/b/b/b", None)],
)
def test_repeating_paths(address, prefix):
    assert repeating_prefix(address) == prefix
