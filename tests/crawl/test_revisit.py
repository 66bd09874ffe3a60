import random
from collections import Counter
from functools import partial

import pytest

from sitemapbot.errors import HeldBackError
from tests.support.offline import ORIGIN, OfflineSite
from tests.support.pages import NOINDEX, Reply, numbered, page, redirect, words_for

POSTS = numbered(100)


def blog(posts, head=""):
    """The newest first, ten to a page."""
    newest = posts[::-1]
    lists = {
        f"/list/{1 + at // 10}": page(*newest[at : at + 10], *[f"/list/{2 + at // 10}"] * (at + 10 < len(newest)))
        for at in range(0, len(newest), 10)
    }
    return {"/": page("/list/1", head=head), **lists, **{post: page(body="<p><b>Post</b>") for post in posts}}


@pytest.mark.on_both_databases
def test_each_page_has_its_turn_and_no_night_is_a_full_crawl(offline, ask):
    offline.routes = blog(POSTS)
    offline.crawl(revisit=5)
    first, fetched = offline.output.read_bytes(), Counter()
    for _ in range(5):
        summary = offline.crawl(revisit=5)
        fetched.update(offline.paths)
        assert summary.requests_made == len(offline.requests) == 111 - summary.requests_saved < 35
        assert offline.output.read_bytes() == first
    assert {fetched[post] for post in POSTS} == {1}
    assert ask("why", f"{ORIGIN}/p/7", "--json")["fetched"]


@pytest.mark.parametrize("seed", range(2))
def test_no_page_is_lost_while_the_lists_shift(tmp_path, seed):
    chance, site, posts = random.Random(seed), OfflineSite(tmp_path / "site"), POSTS[:60]
    deleted = {}
    for night in range(10):
        posts += [f"/p/{night}-{new}" for new in range(chance.randint(0, 9))]
        deleted[posts.pop(chance.randrange(len(posts)))] = night
        site.routes = blog(posts)
        while site.crawl(chance.random(), stop_after=chance.choice([None, 20]), revisit=4) is None:
            pass
        assert set(posts) <= site.listed
        assert all(night - since < 4 for post, since in deleted.items() if post in site.listed)


def test_a_page_that_is_really_unlinked_leaves_in_the_end(offline, ask):
    offline.routes = blog(POSTS) | {"/": page("/list/1", "/old"), "/old": page()}
    offline.crawl(revisit=3)
    offline.routes["/"] = page("/list/1")
    for is_listed in (True, True, True, False):
        offline.crawl(revisit=3)
        assert ("/old" in offline.listed) == is_listed
        assert ("revisit skipped" in ask("why", f"{ORIGIN}/old")) == is_listed


def test_the_feed_names_an_edit_on_its_night(offline, today):
    def feed(date):
        entries = "".join(f'<entry><link href="{post}"/><updated>{date}</updated></entry>' for post in POSTS[:3])
        return Reply(200, f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>')

    head = '<link rel="alternate" type="application/atom+xml" href="/feed">'
    offline.routes = blog(POSTS, head) | {"/feed": feed("2020-01-01T00:00:00Z")}
    offline.crawl(revisit=50)
    offline.routes |= {"/feed": feed(today.began), **dict.fromkeys(POSTS[:3], page(body="<p><b>Edited</b>"))}
    assert offline.crawl(revisit=50).requests_made < 10
    assert [offline.dates[post] for post in POSTS[:3]] == [today] * 3


@pytest.mark.parametrize("change", [page(head=NOINDEX), redirect("/"), Reply(500)])
def test_a_surprise_widens_the_run_for_the_guard(offline, change):
    offline.routes = blog(POSTS)
    offline.crawl(revisit=10)
    offline.routes |= dict.fromkeys(POSTS, change)
    with pytest.raises(HeldBackError, match="100 of"):
        offline.crawl(revisit=10)


@pytest.mark.parametrize("sections", ["shop=/shop/", "auto"])
def test_a_loss_in_a_small_section_has_only_that_fetched_whole(offline, sections):
    posts, wares = numbered(300), numbered(20, "/shop/")
    offline.routes = {"/": page("/p/", "/shop/"), "/p/": page(*posts), "/shop/": page(*wares), "*": page()}
    crawl = partial(offline.crawl, revisit=10, sections=sections, cut_traps=False)
    crawl()
    offline.routes |= dict.fromkeys(wares, page(head=NOINDEX))
    with pytest.raises(HeldBackError, match="20 of the 21 URLs in the section shop"):
        crawl()
    assert len(offline.paths) == len(set(offline.paths)) < 100


def test_a_redesign_widens_the_run_and_moves_no_date(offline):
    offline.routes = blog(POSTS)
    offline.crawl(revisit=10)
    html = "<title>Title</title><main><div class=new><p>{}<p><b>Post</b></div></main>"
    offline.routes |= {post: Reply(200, html.format(words_for(post))) for post in POSTS}
    assert offline.crawl(revisit=10).requests_saved == 0
    assert not any(offline.dates.values())
