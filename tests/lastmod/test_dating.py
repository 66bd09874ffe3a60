import pytest

from sitemapbot.crawl import signatures
from sitemapbot.errors import HeldBackError
from sitemapbot.store.pruning import REMEMBER_PAGES_FOR_RUNS
from tests.support.pages import NOINDEX, Reply, numbered, page, words_for

IN_2021 = {"Last-Modified": "Thu, 04 Mar 2021 10:00:00 GMT"}
IN_2024 = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}


def dated(site):
    return {path: date for path, date in site.dates.items() if date}


def without_landmarks(menu, edited=()):
    def route(request):
        links = "".join(f"<a href={link}></a>" for link in numbered(20)) if request.path == "/" else ""
        text = words_for((request.path, request.path in edited))
        return Reply(body=f"<div>{menu}<a href=/{menu}>go</a></div><div>{text}</div>{links}")

    return {"/": route, "/p/*": route}


@pytest.mark.on_both_databases
def test_the_content_decides_and_the_declared_date_says_when(offline, today):
    for text, headers, date in [
        ("First", IN_2021, "2021-03-04"),
        ("First", IN_2024, "2021-03-04"),
        ("Second", IN_2024, today),
        ("Second", {}, today),
        ("Third", IN_2024, today),
    ]:
        offline.routes = {"/": page(text=text, headers=headers)}
        offline.crawl()
        assert offline.dates == {"/": date}


def test_a_new_page_has_no_date_until_it_changes(offline):
    offline.routes = {"/": page(outside="<a href=/a>"), "/a": Reply(404)}
    offline.crawl()
    offline.routes["/a"] = page()
    offline.crawl()
    assert offline.dates == {"/": None, "/a": None}


@pytest.mark.on_both_databases
@pytest.mark.parametrize(("headers", "date"), [({}, None), (IN_2021, "2021-03-04")])
def test_the_end_of_a_block_that_met_the_first_fetch_is_no_edit(offline, today, headers, date):
    block = Reply(body="<title>Zugriff verweigert</title><p>Ihre Anfrage wurde abgewiesen.")
    for route, wanted in [(block, None), (page(headers=headers), date), (page(text="Edited"), today)]:
        offline.routes = {"/": page("/a"), "/a": route}
        offline.crawl()
        assert offline.dates == {"/": None, "/a": wanted}


def test_a_placeholder_in_the_template_that_is_filled_is_an_edit(offline, today):
    for route in (page(title="Soon", text="Coming soon"), page("/", title="Prices")):
        offline.routes = {"/": page("/a"), "/a": route}
        offline.crawl()
    assert dated(offline) == {"/a": today}


@pytest.mark.on_both_databases
def test_a_new_menu_moves_no_date_and_an_edit_moves_one(offline, today):
    offline.routes = without_landmarks("old")
    offline.crawl()
    offline.routes = without_landmarks("new", edited=["/p/7"])
    offline.crawl()
    assert dated(offline) == {"/p/7": today}


def test_an_edit_that_only_repeats_a_word_moves_the_date(offline, today):
    for saturday in ("Open", "Closed"):
        offline.routes = {"/": page(body=f"<p>Open<p>{saturday}<p>Closed")}
        offline.crawl()
    assert dated(offline) == {"/": today}


def test_an_edit_to_every_page_moves_every_date(offline):
    offline.routes = without_landmarks("old")
    offline.crawl()
    offline.routes = without_landmarks("old", edited=numbered(20))
    offline.crawl()
    assert set(dated(offline)) == set(numbered(20))


@pytest.mark.parametrize(("menu_in_trial", "limit"), [("old", 3), ("new", 3), ("new", 15)])
@pytest.mark.on_both_databases
def test_a_limited_run_between_two_menus_moves_no_date(offline, menu_in_trial, limit):
    for menu, options in [("old", {}), (menu_in_trial, {"max_pages": limit}), ("new", {})]:
        offline.routes = without_landmarks(menu)
        offline.crawl(**options)
    assert (len(offline.listed), dated(offline)) == (21, {})


@pytest.mark.on_both_databases
def test_limited_runs_forget_nothing(offline):
    offline.routes = {"/": page("/a"), "/a": page("/b"), "/b": page(headers=IN_2021 | {"ETag": "1"})}
    offline.crawl()
    offline.routes["/b"] = page(headers=IN_2024 | {"ETag": "1"})
    for _ in range(REMEMBER_PAGES_FOR_RUNS + 2):
        offline.crawl(max_depth=0)
    offline.crawl()
    assert (dated(offline), offline.requests[-1].status) == ({"/b": "2021-03-04"}, 304)


def test_reading_content_another_way_moves_no_date(offline, monkeypatch, today):
    offline.routes = {"/": page(body="<div>More</div>", headers={"ETag": "1"})}
    offline.crawl()
    offline.crawl(content="div")
    assert (dated(offline), offline.requests[0].status) == ({}, 200)
    monkeypatch.setattr(signatures, "READER_VERSION", -1)
    offline.routes = {"/": page(body="<div>As a new release reads it</div>", headers={"ETag": "1"})}
    offline.crawl(content="div")
    assert (dated(offline), offline.requests[0].status) == ({}, 200)
    offline.routes = {"/": page(body="<div>Edited</div>")}
    offline.crawl(content="div")
    assert dated(offline) == {"/": today}


@pytest.mark.parametrize("reverted", [False, True])
@pytest.mark.on_both_databases
def test_a_run_that_is_held_back_neither_moves_a_date_nor_hides_an_edit(offline, today, reverted):
    healthy = {"/": page("/a", *numbered(20)), "/p/*": page(), "/a": page(text="Old", headers={"ETag": "1"})}
    edit = {"/a": page(text="New", headers={"ETag": "2"})}
    offline.routes = healthy
    offline.crawl()
    offline.routes = healthy | edit | {"/p/*": page(head=NOINDEX)}
    with pytest.raises(HeldBackError):
        offline.crawl()
    offline.routes = healthy if reverted else healthy | edit
    offline.crawl()
    assert offline.requests[offline.paths.index("/a")].status == (200 if reverted else 304)
    assert dated(offline) == ({} if reverted else {"/a": today})


@pytest.mark.parametrize(
    ("form", "written"), [("date", "2021-03-04<"), ("datetime", "2021-03-04T10:00:00+00:00<"), ("none", "")]
)
def test_forms(offline, form, written):
    offline.routes = {"/": page(headers=IN_2021)}
    offline.crawl(lastmod=form)
    assert offline.output.read_text().partition("<lastmod>")[2].partition("/lastmod>")[0] == written


def modified(date):
    return f'<meta property="article:modified_time" content="{date}">'


@pytest.mark.on_both_databases
def test_a_source_that_is_left_out_takes_its_dates_along(offline, today):
    offline.routes = {
        "/": page("/both", "/alone", "/edited"),
        "/both": page(head=modified("2022-02-02"), headers=IN_2021),
        "/alone": page(head=modified("2022-03-03")),
        "/edited": page(head=modified("2022-04-04"), headers=IN_2024),
    }
    offline.crawl()
    offline.routes["/edited"] = page(text="New", head=modified("2022-05-05"), headers=IN_2024)
    offline.crawl()
    assert dated(offline) == {"/both": "2022-02-02", "/alone": "2022-03-03", "/edited": "2022-05-05"}
    for _ in range(2):
        offline.crawl(lastmod_from="header changes")
        assert dated(offline) == {"/both": "2021-03-04", "/edited": today}


@pytest.mark.on_both_databases
@pytest.mark.parametrize("is_edited_during_it", [False, True])
def test_a_trial_of_a_stamp_leaves_no_trace(offline, today, is_edited_during_it):
    posts = {"/p/1": page(head=modified("2022-02-02"), headers=IN_2024), "/p/2": page(text="Old", headers=IN_2024)}
    offline.routes = {"/": page(*numbered(8), headers=IN_2024), "/p/*": page(headers=IN_2024), **posts}
    offline.crawl()
    offline.routes["/p/2"] = page(text="New", headers=IN_2024)
    if not is_edited_during_it:
        offline.crawl()
    offline.crawl(lastmod_from="header")
    assert set(offline.dates.values()) == {"2024-01-01"}
    offline.crawl(max_pages=4)
    offline.crawl()
    assert dated(offline) == {"/p/1": "2022-02-02", "/p/2": today}


def test_a_selector_that_is_removed_takes_its_dates_along(offline):
    footer = "<footer><i>2019-05-06</i></footer>"
    offline.routes = {"/": page("/a", outside=footer), "/a": page(head=modified("2022-02-02"), outside=footer)}
    offline.crawl(lastmod_selector="footer i")
    assert set(offline.dates.values()) == {"2019-05-06"}
    offline.crawl()
    assert dated(offline) == {"/a": "2022-02-02"}


def test_a_run_that_is_held_back_takes_back_no_date(offline):
    for text, date in [("Old", "2022-01-01"), ("New", "2022-05-05")]:
        offline.routes = {"/": page("/a", *numbered(12)), "/p/*": page(), "/a": page(text=text, head=modified(date))}
        offline.crawl()
    offline.routes["/p/*"] = Reply(404)
    with pytest.raises(HeldBackError):
        offline.crawl(lastmod_from="header changes")
    offline.routes["/p/*"] = page()
    offline.crawl()
    assert dated(offline) == {"/a": "2022-05-05"}


def test_a_bare_page_is_no_block_and_outlives_a_maintenance_notice(offline, today):
    hours = Reply(body=f"<title>Hours</title>{modified('2022-02-02')}<p>Monday to Friday.")
    notice = Reply(body="<title>Maintenance</title><link rel=stylesheet href=/a.css><h1>We will be back soon")
    good = {"/": page("/hours", *numbered(12)), "/p/*": page(), "/hours": hours}
    for offline.routes in (good, good | dict.fromkeys(["/hours", "/p/1", "/p/2"], notice), good):
        offline.crawl()
        assert dated(offline) == {"/hours": "2022-02-02"}
    offline.routes["/hours"] = page("/", title="Hours and directions", head=modified("2022-02-02"))
    offline.crawl()
    assert dated(offline) == {"/hours": today}
