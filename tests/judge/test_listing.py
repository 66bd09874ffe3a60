import random

import pytest

from sitemapbot.judge.soft404 import MADE_UP_NAME
from tests.support.offline import ORIGIN, OfflineSite
from tests.support.pages import NOINDEX, Reply, canonical, numbered, page, redirect, words_for


def names(target, **keywords):
    return page(head=canonical(target), **keywords)


def same(head="", **keywords):
    return page(text="The same", head=head, **keywords)


LANGUAGES = "<link rel=alternate hreflang=en href=/en><link rel=alternate hreflang=en-GB href=/gb>"


@pytest.mark.parametrize(
    ("routes", "listed"),
    [
        ({"/a": names("/b"), "/b": names("/c"), "/c": page()}, {"/c"}),
        ({"/a": names("/b"), "/b": redirect("/c"), "/c": page()}, {"/c"}),
        ({"/a": names("/b"), "/b": names("/missing")}, {"/b"}),
        ({"/a": names("/b"), "/b": page(head=NOINDEX)}, {"/a"}),
        ({"/a": names("/b"), "/b": redirect("https://other.example/")}, {"/a"}),
        ({"/a": names("/b"), "/b": redirect("/c"), "/c": redirect("/b")}, {"/a"}),
        ({"/a": names("/b"), "/b": names("/c"), "/c": names("/b")}, {"/b"}),
        ({"/a": names("/b"), "/b": names("https://other.example/")}, set()),
        ({"/a": names("http://www.example.com/a?utm_source=x")}, {"/a"}),
        ({"/aa": same(), "/b": same(), "/a": same()}, {"/a"}),
        ({"/a": same(), "/longer": same(canonical("/longer"))}, {"/longer"}),
        ({"/a": same(), "/b": names("/longer"), "/longer": same()}, {"/longer"}),
        ({"/a": same(canonical("/a")), "/b": same(canonical("/b")), "/c": same()}, {"/a", "/b"}),
        ({"/a": same(canonical("/a")), "/a?x": same(canonical("/a?x"))}, {"/a"}),
        ({"/a": same(title="One"), "/b": same(title="Two")}, {"/a", "/b"}),
        ({"/a": page(text=""), "/b": page(text="")}, {"/a", "/b"}),
        ({"/a": same(NOINDEX), "/bb": same()}, {"/bb"}),
        ({"/en": same(LANGUAGES), "/gb": same(LANGUAGES), "/e": same(LANGUAGES)}, {"/en", "/gb"}),
        ({"/a": same("<link rel=alternate hreflang=de href=/b>"), "/b": same()}, {"/a", "/b"}),
        ({"/long": same("<link rel=alternate hreflang=de href=/b>"), "/b": same()}, {"/long", "/b"}),
    ],
)
def test_canonicals_and_duplicates(offline, routes, listed):
    offline.routes = {"/": page(*routes), **routes}
    offline.crawl()
    assert offline.listed == {"/"} | listed


def test_of_duplicates_the_shallowest_beats_the_shortest(offline):
    offline.routes = {"/": page("/long", "/hub"), "/hub": page("/a"), "/long": same(), "/a": same()}
    offline.crawl()
    assert offline.reasons == {"/a": "duplicate"}


@pytest.mark.parametrize(("hub", "count", "kept"), [("/", 1, True), ("/hub", 1, False), ("/hub", 2, True)])
def test_distinct_pages_that_name_one_hub_have_that_from_a_layout(offline, hub, count, kept):
    offline.routes = {"/": page("/hub", *numbered(count)), "/hub": page(), "/p/*": names(hub)}
    summary = offline.crawl()
    assert offline.listed == {"/", "/hub", *(numbered(count) if kept else ())}
    assert any("its canonical is another page" in warning for warning in summary.warnings) is kept


def test_a_canonical_is_believed_when_its_target_is_much_the_same_page(offline):
    shirt = "A shirt of fine cotton. " * 9
    colours = {f"/shirt-{colour}": names("/shirt", text=shirt, body=f"<p>{colour}") for colour in ("red", "blue")}
    pagers = {f"/page/{at}": names("/", body=f"<a href=/p/{at}>Post</a>") for at in (2, 3)}
    offline.routes = {"/": page(*colours, *pagers, *numbered(9)), "/shirt": page(text=shirt), "/p/*": page()}
    offline.routes |= colours | pagers
    offline.crawl()
    assert offline.reasons == dict.fromkeys([*colours, *pagers], "canonical")


def test_records_that_name_their_script_without_its_query(offline):
    records = {f"/item.php?id={at}": names("/item.php", text=words_for(at) * 4) for at in range(3)}
    offline.routes = {"/": page(*records), "/item.php": page(text="Pick one"), **records}
    offline.crawl()
    assert offline.listed >= records.keys()


@pytest.mark.parametrize("seeds", [(), ("/t/6",)])
def test_of_twins_the_address_that_the_site_uses(offline, seeds):
    offline.routes = {"/": page("/t/6", "/t/6?page=2", "/t/6-bread", f"{ORIGIN}//help/", "/help/")}
    for path in ("/t/6", "/t/6-bread"):
        offline.routes[path] = page("/t/6-bread", "/t/6-bread?page=2", text="Bread")
        offline.routes[f"{path}?page=2"] = page("/t/6-bread", text="More bread", title="Two")
    offline.routes |= dict.fromkeys(["//help/", "/help/"], same())
    offline.crawl(seeds=seeds)
    topic = "/t/6" if seeds else "/t/6-bread"
    assert offline.listed == {"/", "/help/", topic, f"{topic}?page=2"}


@pytest.mark.parametrize("alias", [redirect("/"), page(*numbered(12), "/p/1/1", text="Home")])
def test_the_template_may_name_the_start_page_by_another_name(offline, alias):
    offline.routes = {
        "/": page(*numbered(12), "/p/1/1", text="Home"),
        "/index.html": alias,
        "/p/*": names("/index.html"),
    }
    assert offline.crawl().listed == 14


def test_every_url_that_is_seen_has_a_reason(offline):
    reasons = {
        "https://other.example/": "offsite",
        "/private": "robots",
        "/admin": "excluded",
        "/tag": "unlisted",
        "/gone": "not_found",
        "/old": "redirect",
        "/a.png": "asset",
        "/hidden": "noindex",
    }
    offline.routes = {
        "/": page(*reasons, body='<a rel=nofollow href="/ad">ad</a>'),
        "/tag": page("/deep"),
        "/old": redirect("/"),
        "/hidden": page(head=NOINDEX),
    }
    offline.crawl(robots="User-agent: *\nDisallow: /private", exclude="/admin", unlisted="/tag", max_depth=1)
    assert offline.reasons == reasons | {"/ad": "nofollow", "/deep": "max_depth"}


def test_follow_nofollow(offline):
    offline.routes = {
        "/": page(body="<a rel=nofollow href=/a>a</a>"),
        "/a": page("/b", head="<meta name=robots content=nofollow>"),
        "/b": page(),
    }
    offline.crawl(follow_nofollow=True)
    assert offline.listed == {"/", "/a", "/b"}


def test_a_canonical_is_fetched_even_at_the_depth_limit(offline):
    offline.routes = {"/": page("/a?red"), "/a?red": names("/a"), "/a": page()}
    offline.crawl(max_depth=1)
    assert offline.listed == {"/", "/a"}


def test_max_pages_counts_listed_pages_only(offline):
    offline.routes = {"/": page(*numbered(30, "/copy/"), *numbered(300)), "/copy/*": same(), "/p/*": page()}
    summary = offline.crawl(max_pages=10)
    assert (len(offline.listed), summary.stop) == (10, "max_pages")
    assert len(offline.requests) < 60


def test_a_limit_that_cuts_nothing_is_not_the_reason_to_stop(offline):
    offline.routes = {"/": page("/a"), "/a": page("/")}
    assert offline.crawl(max_pages=2, max_depth=1).stop == "finished"


def random_site(chance, size=80):
    """Its routes, and for each path the (link, cost in clicks) pairs that leave it."""
    paths = ["/", *numbered(size)]
    routes, edges = {}, {}
    for path in paths:
        links, other = chance.sample(paths, 6 if path == "/" else chance.randint(0, 5)), chance.choice(paths)
        clicks = [(link, 1) for link in links]
        routes[path], edges[path] = chance.choice(
            [(page(*links), clicks)] * (500 if path == "/" else 5)
            + [
                (redirect(other), [(other, 0)]),
                (page(*links, head=canonical(other)), [*clicks, (other, 0)]),
                (page(*links, head=NOINDEX), clicks),
                (same(), []),
                (Reply(404), []),
            ]
        )
    return routes, edges


@pytest.mark.parametrize("seed", range(6))
def test_depth_is_the_shortest_path(offline, seed):
    offline.routes, edges = random_site(random.Random(seed))
    depths = {"/": 0}
    for _ in edges:
        for path, depth in list(depths.items()):
            depths |= {link: depth + cost for link, cost in edges[path] if depth + cost < depths.get(link, 999)}
    offline.crawl(seed)
    assert {address: depth for address, (_, depth) in offline.verdicts.items()} == depths
    assert sorted(path for path in offline.paths if MADE_UP_NAME not in path) == sorted(depths)


@pytest.mark.parametrize("seed", range(6))
def test_neither_the_order_of_answers_nor_interruptions_change_anything(tmp_path, seed):
    chance = random.Random(seed)
    routes, _ = random_site(chance)
    options = chance.choice([{}, {"max_pages": chance.randint(2, 30)}, {"max_depth": 2}])
    one, other = OfflineSite(tmp_path / "one"), OfflineSite(tmp_path / "other")
    one.routes = other.routes = routes
    one.crawl(1, **options)
    while other.crawl(chance.random(), stop_after=chance.randint(2, 15), **options) is None:
        pass
    assert one.output.read_bytes() == other.output.read_bytes()
    assert one.verdicts == other.verdicts
    assert len(one.listed) <= options.get("max_pages", 999)
