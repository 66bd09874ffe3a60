"""With no state, a run goes on from the last sitemap."""

import re
import shutil
from datetime import UTC, datetime
from itertools import count

import pytest

from tests.stories.test_folder import ORIGIN, build, dates
from tests.support.pages import Reply, numbered, page, words_for

POSTS = numbered(8)
OLD = "2020-02-03"


def backdate(path, date=OLD):
    """As if every page had been given that date long ago."""
    path.write_text(re.sub("</loc>(<lastmod>.*?</lastmod>)?", f"</loc><lastmod>{date}</lastmod>", path.read_text()))


def post(number, *, more="", lead="A line.", views=7, price=5, body=""):
    prose = " ".join(words_for((number, word)) for word in range(4))
    slots = f'<div class="views">{views + 20 * number} views</div><b>Price {price + 20 * number}</b>'
    return page(text=prose + more, title=words_for(number), body=f"<h2>{words_for(-number)} {lead}</h2>{slots}{body}")


def posts(**changes):
    return {address: post(number, **changes) for number, address in enumerate(POSTS, 1)}


@pytest.fixture
def rebuild(offline, today):
    """Gives the pages whose date is no longer the old one."""
    offline.routes = {"/": page(*POSTS, *numbered(9, "/other/")), "/other/*": page(), **posts()}
    offline.crawl()
    backdate(offline.output)

    def rebuild(routes, **options):
        offline.routes |= routes
        shutil.rmtree(offline.state)
        offline.crawl(**options)
        return {address: date for address, date in offline.dates.items() if date != OLD}

    return rebuild


def test_an_unchanged_site_gives_the_same_bytes_and_the_next_run_with_state_too(offline, rebuild):
    before = offline.output.read_bytes()
    assert rebuild({}) == {}
    offline.crawl()
    assert offline.output.read_bytes() == before


@pytest.mark.parametrize(
    "edit",
    [{"more": " More."}, {"more": " 12"}, {"lead": "Another."}, {"lead": "Open 9 to 5"}, {"body": "<img src=/a.png>"}],
    ids=str,
)
def test_one_edit_moves_one_date_once(offline, rebuild, today, edit):
    assert rebuild({"/p/2": post(2, **edit)}) == {"/p/2": today}
    backdate(offline.output)
    assert rebuild({}) == {}


REDESIGNS = {
    "a share box": lambda number: {"body": "<div class=share>Share this</div>"},
    "a long notice": lambda number: {"body": f"<div class=notice>{'We have moved house. ' * 10}</div>"},
    "breadcrumbs": lambda number: {"body": f"<div class=crumbs>Home / {words_for(number)}</div>"},
    "counters": lambda number: {"views": 7 + number},
    "next": lambda number: {"body": f'<a class=next href="/p/{number % 8 + 1}">{words_for(number % 8 + 1)}</a>'},
}


@pytest.mark.parametrize("change", REDESIGNS)
def test_a_change_to_all_pages_of_a_kind_moves_no_date_but_that_of_an_edit(rebuild, today, change):
    routes = {address: post(number, **REDESIGNS[change](number)) for number, address in enumerate(POSTS, 1)}
    assert rebuild(routes | {"/p/2": post(2, more=" More.", **REDESIGNS[change](2))}) == {"/p/2": today}


def test_a_figure_that_may_be_a_counter_or_a_price_leaves_no_date(rebuild):
    assert rebuild({"/p/2": post(2, views=8), "/p/3": post(3, price=9)}) == {"/p/2": None, "/p/3": None}


def test_an_age_that_changes_its_unit_is_no_edit(rebuild):
    def aged(*ages):
        return {f"/p/{n}": post(n, body=f"<span class=age>{age} ago</span>") for n, age in enumerate(ages, 1)}

    assert rebuild(aged(*["6 days"] * 8)) == {}
    assert rebuild(aged("1 week", *["6 days"] * 7)) == {"/p/1": None}


def test_a_random_box_is_no_edit_and_hides_none_elsewhere_on_its_page(rebuild, today):
    tips = count()

    def with_a_tip(number, length=1, **changes):
        def route(request):
            return post(number, body=f"<p>{words_for(next(tips)) * length}</p>", **changes)(request)

        return route

    routes = {"/p/1": with_a_tip(1), "/p/2": with_a_tip(2, more=" More."), "/p/3": with_a_tip(3, length=9)}
    assert rebuild(routes) == {"/p/2": today, "/p/3": None}


def test_other_prose_on_every_post_leaves_no_date(rebuild):
    routes = {address: post(number, more=words_for(address)) for number, address in enumerate(POSTS, 1)}
    assert rebuild(routes) == dict.fromkeys(POSTS)


def test_another_reader_moves_no_date(rebuild, monkeypatch):
    monkeypatch.setattr("sitemapbot.crawl.signatures.READER_VERSION", 999)
    assert rebuild({"/p/2": post(2, more=" As it is now read.")}) == {}


@pytest.mark.parametrize("offline", ["sqlite", "postgres"], indirect=True)
def test_with_state_noise_leaves_the_file_alone_and_an_edit_renews_a_digest(offline, today, tmp_path):
    offline.routes = {"/": page(*POSTS), **posts()}
    offline.crawl()
    before = offline.output.read_bytes()
    offline.routes |= posts(views=9)
    offline.crawl()
    assert offline.output.read_bytes() == before
    offline.routes["/p/2"] = post(2, views=9, more=" More.")
    offline.crawl()
    assert offline.dates["/p/2"] == today
    backdate(offline.output)
    offline.crawl(state=tmp_path / "empty")
    assert set(offline.dates.values()) == {OLD}


@pytest.mark.parametrize("options", [{"urls_per_file": 4}, {"gzip": True}, {"sections": "p=/p/"}], ids=str)
def test_parts_carry_dates_too(offline, rebuild, today, options):
    assert rebuild({}, **options) == {}
    before = {path: path.read_bytes() for path in offline.output.parent.glob("sitemap*")}
    assert rebuild({}, **options) == {}
    assert len(before) > 1 and before == {path: path.read_bytes() for path in before}
    assert rebuild({"/p/2": post(2, more=" More.")}, **options) == {"/p/2": today}


def test_a_damaged_date_or_digest_is_not_carried(offline, rebuild):
    text = offline.output.read_text().replace(f"/p/1</loc><lastmod>{OLD}", "/p/1</loc><lastmod>2999-01-01")
    offline.output.write_text(re.sub("(/p/2<.*<!--page ).", r"\1", text))
    assert rebuild({}) == {"/p/1": None, "/p/2": None}


@pytest.mark.parametrize(("options", "requests"), [({}, 1), ({"from_sitemap": False}, 2)], ids=str)
def test_a_live_site_is_asked_for_the_sitemap_that_it_serves(site, crawl, today, options, requests):
    site.routes = {"/": page(*POSTS), **posts()}
    crawl()
    backdate(crawl.output)
    site.routes |= {"/sitemap.xml": Reply(body=crawl.output.read_bytes()), "/p/2": post(2, more=" More.")}
    crawl.output.unlink()
    shutil.rmtree(crawl.state)
    crawl(**options)
    assert crawl.dates == dict.fromkeys(["/", *POSTS], OLD) | {"/p/2": today}
    assert site.paths.count("/sitemap.xml") <= requests


def test_a_clean_folder_asks_the_site_only_for_previous(site, sitemapbot, today):
    public, output = sitemapbot.folder / "public", sitemapbot.folder / "public/sitemap.xml"

    def deploy(*flags, exits=0, **files):
        shutil.rmtree(sitemapbot.folder / "state", ignore_errors=True)
        shutil.rmtree(public, ignore_errors=True)
        build(public, {"index.html": page("/a.html"), "a.html": page(), "b.html": page()} | files)
        flags = "--public-url", site.origin, "--output", output, "--state", "state", "--urls-per-file", 2, *flags
        return sitemapbot("crawl", "./public", *flags, exits=exits).log

    deploy()
    assert site.paths == []
    previous = "--previous", f"{site.origin}/sitemap.xml"
    assert "Cannot read the previous sitemap" in deploy(*previous)
    for file in public.glob("sitemap*"):
        backdate(file)
        site.routes[f"/{file.name}"] = Reply(body=file.read_bytes())
    deploy(*previous, **{"a.html": page(text="Edited."), "new.html": page()})
    expected = {"/": OLD, "/a.html": today, "/b.html": OLD, "/new.html": today}
    assert dates(output) == {site.origin + address: date for address, date in expected.items()}
    site.routes["/sitemap-2.xml"] = Reply(500)
    assert "sitemap-2.xml" in deploy(*previous, exits=1)
    assert not output.exists()


@pytest.mark.parametrize("keeps_state", [True, False])
def test_a_new_file_is_dated_but_not_one_that_moved_or_was_left_out(sitemapbot, today, keeps_state):
    public = sitemapbot.folder / "public"

    def crawl(*flags):
        if not keeps_state:
            shutil.rmtree(sitemapbot.folder / "state", ignore_errors=True)
        sitemapbot("crawl", "./public", "--public-url", ORIGIN, "--state", "state", *flags)
        return {address: date for address, date in dates(sitemapbot.folder / "sitemap.xml").items() if date}

    build(public, {name: page() for name in ("index.html", "a.html", "b.html", "c.html", "hidden.html")})
    assert crawl("--exclude", "/hidden") == {}
    assert crawl() == {}
    (public / "a.html").rename(public / "moved.html")
    build(public, {"new.html": page()})
    assert crawl() == {"/new.html": today}


def published(date):
    return page(head=f'<meta property="article:published_time" content="{date}">')


def test_a_date_of_publication_counts_for_a_page_since_the_last_run_or_when_asked_for(offline, today):
    offline.routes = {"/": page("/old", "/found", "/new"), "/old": published("2019-05-06T07:00:00Z")}
    offline.crawl()
    offline.routes |= {"/found": published("2018-01-02"), "/new": published(datetime.now(UTC).date())}
    offline.crawl()
    assert offline.dates == {"/": None, "/old": None, "/found": None, "/new": today}
    offline.crawl(lastmod_from="page changes published")
    assert offline.dates == {"/": None, "/old": "2019-05-06", "/found": "2018-01-02", "/new": today}
