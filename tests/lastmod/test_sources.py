import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from sitemapbot.lastmod.standings import stamped_dates
from sitemapbot.page.claims import JSON_LD
from tests.support.evidence import atom, dated_sitemap, day, feed_link, wordpress_list
from tests.support.offline import ORIGIN
from tests.support.pages import Reply, numbered, page, redirect

BUILT = {"Last-Modified": "Mon, 03 Feb 2025 10:00:07 GMT"}
YEARS = range(2015, 2019)
ABC = ["/a", "/b", "/c"]


def abc(head="", **headers):
    return {"/": page(*ABC, head=head)} | dict.fromkeys(ABC, page(headers=headers))


def dated(offline):
    return {path: date for path, date in offline.dates.items() if date}


@pytest.mark.on_both_databases
def test_the_most_trusted_source_wins_and_a_304_keeps_them_all(offline, ask):
    offline.routes = abc(feed_link("/feed"), **BUILT) | {
        "/b": page(),
        "/a": page(body="<p>Last updated 2 May 2022", headers=BUILT | {"ETag": '"1"'}),
        "/feed": atom({"/a": "2022-05-01T09:00:00Z", "/b#comment-1": "2024-01-01T09:00:00Z"}),
        "/sitemap.xml": dated_sitemap({f"{ORIGIN}/a": "2022-05-03", f"{ORIGIN}/b": "2020-01-02"}),
    }
    for _ in range(2):
        summary = offline.crawl()
        assert dated(offline) == {"/a": "2022-05-01", "/b": "2020-01-02", "/c": "2025-02-03"}
        assert summary.dated_from == {"a feed": 1, "the site's sitemap": 1, "Last-Modified": 1}
        assert [tuple(row.values()) for row in ask("why", f"{ORIGIN}/a", "--json")["evidence"]] == [
            ("feed", "a feed", "2022-05-01T09:00:00+00:00", "won"),
            ("page", "its text", "2022-05-02", "outranked"),
            ("sitemap", "the site's sitemap", "2022-05-03", "outranked"),
            ("header", "Last-Modified", "2025-02-03T10:00:07+00:00", "outranked"),
        ]
    assert "/sitemap.xml" not in offline.date_requests
    assert "2022-05-02 from its text: outranked" in ask("why", f"{ORIGIN}/a")
    assert "Dates: 1 from Last-Modified, 1 from a feed, 1 from the site's sitemap." in summary.lines()


def test_a_stamp_is_no_date_even_when_few_pages_still_have_it(offline):
    offline.routes = {"/": page(*numbered(30)), "/p/*": page(headers=BUILT)}
    offline.routes["/p/1"] = page(headers={"Last-Modified": "Mon, 03 Feb 2025 10:04:00 GMT"})
    offline.routes["/p/2"] = page(headers={"Last-Modified": "Fri, 07 Jun 2019 08:00:00 GMT"})
    (stamp,) = offline.crawl().problems
    assert (stamp.code, stamp.option, dated(offline)) == ("stamp", "lastmod_from", {"/p/2": "2019-06-07"})
    assert "29 pages" in stamp.message and "lastmod_from=header" in stamp.message
    offline.routes |= {f"/p/{n}": page(headers={"Last-Modified": f"{n} Mar 2025 10:00 GMT"}) for n in range(3, 29)}
    offline.crawl()
    assert offline.dates["/p/30"] is None


@pytest.mark.parametrize(
    ("times", "believed"),
    [
        (["3 Feb 2025 10:00:07"] * 3, 0),
        (["3 Feb 2025 10:00:07", "3 Feb 2025 10:00:08", "3 Feb 2025 10:00:09", *(f"1 May {n} 9:10" for n in YEARS)], 4),
        ([f"{day} Feb 2025 1{day}:10" for day in range(1, 6)], 0),
        ([f"1 May {year} 9:10" for year in YEARS], 4),
    ],
    ids=["a small site's build", "a build of a few pages", "a cache", "edits"],
)
def test_which_headers_are_stamps(offline, times, believed):
    pages = dict(zip(numbered(len(times)), times, strict=True))
    offline.routes = {"/": page(*pages)} | {
        path: page(headers={"Last-Modified": f"{pages[path]} GMT"}) for path in pages
    }
    offline.crawl()
    assert len(dated(offline)) == believed


@pytest.mark.parametrize("built", ["2025-02-03T10:00:07.412Z", "2025-02-03"])
def test_a_sitemap_gives_its_fixed_pages_the_time_of_the_build(offline, built):
    posts = {path: day(number) for number, path in enumerate(numbered(9))}
    offline.routes = abc() | {"/": page(*ABC, *posts), "/p/*": page()}
    offline.routes["/sitemap.xml"] = dated_sitemap(
        {ORIGIN + p: d for p, d in (posts | dict.fromkeys(ABC, built)).items()}
    )
    offline.crawl()
    assert dated(offline) == posts


@pytest.mark.on_both_databases
def test_a_post_keeps_the_date_that_its_lists_take_from_it(offline):
    posts = {path: day(number) for number, path in enumerate(numbered(9))}
    offline.routes = abc() | {"/": page(*ABC, *posts), "/p/*": page()}
    dates = posts | dict.fromkeys(ABC, max(posts.values()))
    offline.routes["/sitemap.xml"] = dated_sitemap({ORIGIN + path: date for path, date in dates.items()})
    offline.crawl()
    assert dated(offline) == posts


def test_the_sites_footer_dates_no_page_though_most_have_dates_of_their_own(offline):
    footer, posts = "<footer>Last updated 2 May 2025</footer>", dict(zip(numbered(4), YEARS, strict=True))
    offline.routes = {"/": page(*posts, outside=footer)}
    offline.routes |= {path: page(body=f"<p>Updated 1 May {year}", outside=footer) for path, year in posts.items()}
    offline.crawl()
    assert dated(offline) == {path: f"{year}-05-01" for path, year in posts.items()}


@pytest.mark.on_both_databases
def test_the_time_of_our_own_visit_is_no_date(offline):
    def feed(request):
        served = datetime.now(UTC) + timedelta(seconds=30)
        reply = atom({"/a": datetime.now(UTC).isoformat(), "/b": "2022-05-01T09:00:00Z"})
        return Reply(body=reply.body, headers={"Date": f"{served:%d %b %Y %H:%M:%S} GMT"})

    offline.routes = abc(feed_link("/feed")) | {"/feed": feed}
    offline.crawl()
    assert dated(offline) == {"/b": "2022-05-01"}


def test_a_feed_is_not_believed_where_the_page_shows_a_later_date(offline):
    offline.routes = abc(feed_link("/feed")) | {
        "/a": page(body='<p>Updated <a title="2022/05/19 11:40">4 years</a> ago'),
        "/b": page(body="<p>Updated 19 June 2022<p>Updated 20 June 2022"),
        "/feed": atom({path: f"2022-05-0{day}T09:00:00Z" for day, path in enumerate(ABC, 1)}),
    }
    offline.crawl()
    assert dated(offline) == {"/a": "2022-05-19", "/c": "2022-05-03"}


def test_a_stamp_is_said_once_and_then_left_to_the_report(offline, ask):
    offline.routes = abc(**BUILT)
    assert [len(offline.crawl().warnings) for _ in range(3)] == [1, 0, 0]
    assert [problem["code"] for problem in ask("report", "--json")["problems"]] == ["stamp"]
    assert [problem.code for problem in offline.crawl(fail_on="stamp").problems] == ["stamp"]


def test_no_date_is_said_to_have_won_that_is_not_the_lastmod(offline, ask, today):
    for text in ("Old", "New"):
        offline.routes = {"/": page(text=text, headers=BUILT)}
        offline.crawl()
    why = ask("why", f"{ORIGIN}/", "--json")
    assert (why["lastmod"][:10], [row["standing"] for row in why["evidence"]]) == (today, ["outranked"])


def test_the_header_alone_is_written_as_it_is_sent(offline):
    now = {"Last-Modified": "Mon, 03 Mar 2025 10:00:00 GMT", "Date": "Mon, 03 Mar 2025 10:00:00 GMT"}
    offline.routes = {"/": page(*numbered(30), headers=now), "/p/*": page(body="<p>Updated 2 May 2022", headers=BUILT)}
    assert offline.crawl(lastmod_from="header").problems == offline.date_requests == []
    assert offline.dates == {"/": "2025-03-03"} | dict.fromkeys(numbered(30), "2025-02-03")


def test_a_footer_or_a_sitemap_that_dates_all_of_a_small_site_is_a_stamp(offline):
    offline.routes = abc() | dict.fromkeys(ABC, page(outside="<footer>Last updated 2 May 2022</footer>"))
    offline.routes["/sitemap.xml"] = dated_sitemap({ORIGIN + path: "2024-01-02" for path in ABC})
    assert [problem.code for problem in offline.crawl().problems] == ["stamp", "stamp"]
    assert dated(offline) == {}


@pytest.mark.parametrize("api", ["/wp-json/wp/v2/{}", "/index.php?rest_route=/wp/v2/{}"])
def test_wordpress_is_asked_in_batches_and_only_about_what_has_changed(offline, api):
    def post(request):
        number = int(request.path.removeprefix("/p/"))
        href = f"{ORIGIN}{api.format('pages' if number < 3 else 'recipe' if number < 5 else 'posts')}/{number}"
        in_header = {"Link": f'<{href}>; rel="alternate"; type="application/json"'}
        return page(headers=in_header) if number % 2 else page(head=feed_link(href, "application/json"))

    offline.routes = {"/": page(*numbered(110)), "/p/*": post, api.format("*"): wordpress_list}
    offline.crawl(lastmod_from="api")
    assert dated(offline) == {f"/p/{number}": day(number) for number in range(1, 111)}
    assert len(offline.date_requests) == 4
    offline.crawl(lastmod_from="api")
    assert offline.date_requests == []


def test_a_json_feed_gives_dates_and_rss_is_not_asked(offline):
    items = [{"url": "/a", "date_modified": "2022-05-01T09:00:00Z"}, {"url": "/b", "date_published": "2020-01-01"}]
    offline.routes = abc(feed_link("/rss", "application/rss+xml") + feed_link("/json", "application/feed+json"))
    offline.routes["/json"] = Reply(body=json.dumps({"items": items}))
    offline.crawl()
    assert (dated(offline), offline.date_requests) == ({"/a": "2022-05-01"}, ["/json", "/sitemap.xml"])


def test_requests_obey_robots_txt_and_exclude_and_stay_on_the_site(offline):
    feeds = ["/closed", "/excluded", "https://other.example/feed", "/away", "/to-closed"]
    offline.routes = abc("".join(map(feed_link, feeds)))
    offline.routes |= {"/away": redirect("https://other.example/feed"), "/to-closed": redirect("/closed")}
    robots = "User-agent: *\nDisallow: /closed\nSitemap: https://other.example/sitemap.xml"
    offline.crawl(robots=robots, exclude="/excluded")
    assert offline.date_requests == ["/away", "/to-closed"]


def test_the_feeds_that_most_pages_link_to_come_first_and_requests_are_few(offline):
    offline.routes = {
        "/": page(*numbered(30)),
        "/p/*": lambda request: page(head=feed_link(f"/feed{request.path}") + feed_link("/feed/all")),
        "/sitemap.xml": Reply(
            body='<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
            + "".join(f"<sitemap><loc>{ORIGIN}/part-{number}.xml</loc></sitemap>" for number in range(50))
            + "</sitemapindex>"
        ),
        "/part-0.xml": Reply(body=gzip.compress(dated_sitemap({f"{ORIGIN}/p/1": "2020-01-02"}).body.encode())),
    }
    offline.crawl()
    assert offline.date_requests[0] == "/feed/all" and len(offline.date_requests) <= 10
    assert dated(offline) == {"/p/1": "2020-01-02"}


@pytest.mark.parametrize("options", [{}, {"urls_per_file": 2}, {"images": True}], ids=str)
def test_our_own_sitemap_is_no_evidence_even_with_the_state_lost(offline, options, today):
    def ours(request):
        file = offline.output.with_name(request.path[1:])
        return Reply(body=file.read_bytes()) if file.exists() else Reply(404)

    offline.routes = abc() | {"/a": page(headers=BUILT), "/sitemap*": ours}
    offline.crawl(**options)
    shutil.rmtree(offline.state)
    offline.routes["/a"] = page(text="Edited")
    offline.crawl(**options)
    assert "/sitemap.xml" in offline.date_requests and dated(offline) == {"/a": today}


def test_a_feed_does_not_date_a_later_version_that_it_no_longer_lists(offline):
    offline.routes = abc(feed_link("/feed")) | {"/feed": atom({"/a": "2022-05-01T09:00:00Z"})}
    offline.crawl()
    offline.routes |= {"/feed": atom({}), "/a": page(text="Edited", headers=BUILT)}
    offline.crawl()
    assert dated(offline) == {"/a": "2025-02-03"}


def test_a_resumed_run_has_the_evidence_of_the_pages_fetched_before(offline):
    offline.routes = abc(feed_link("/feed"), **BUILT) | {"/a": page(), "/feed": atom({"/a": "2022-05-01T09:00:00Z"})}
    offline.crawl(stop_after=3)
    offline.crawl()
    assert dated(offline) == {"/a": "2022-05-01", "/b": "2025-02-03", "/c": "2025-02-03"}


def test_evidence_is_forgotten_with_its_page(offline):
    offline.routes = {"/": page("/a"), "/a": page(head=feed_link("/feed"), headers=BUILT)}
    offline.crawl()
    offline.routes["/"] = page()
    for _ in range(11):
        offline.crawl(force=True)
    with closing(sqlite3.connect(offline.store_path)) as store:
        left = "SELECT url_id FROM evidence UNION ALL SELECT url_id FROM date_links UNION ALL SELECT address FROM urls"
        assert sorted(store.execute(left)) == [("/",), ("/a",)]  # only its history still names it


@pytest.mark.parametrize(("others", "is_a_stamp"), [(500, True), (20_000, False)])
def test_three_edits_in_one_moment_are_chance_on_a_large_site(others, is_a_stamp):
    began = datetime(2020, 1, 1, 0, 7, tzinfo=UTC)
    dates = {(began + timedelta(hours=hour)).isoformat(): 1 for hour in range(others)} | {began.isoformat(): 3}
    assert bool(stamped_dates(JSON_LD, dates)) == is_a_stamp
