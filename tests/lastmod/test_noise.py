import itertools
import json
import random
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from sitemapbot.lastmod import edits
from tests.support.offline import ORIGIN
from tests.support.pages import in_turn, numbered, page, words_for

PAGES = numbered(12)
FRESH = itertools.count(998)


def dated(site):
    return {path for path, date in site.dates.items() if date}


def site_of(body, **keywords):
    """`body` takes a page's number."""
    return {"/": page(*PAGES), "/p/*": lambda request: page(body=body(int(request.path[3:])), **keywords)}


NOISE = {
    "a counter": lambda night, at: f"<p>閲覧数 {next(FRESH):,}</p>",
    "a counter in other digits": lambda night, at: f"<p>مشاهدات {chr(0x660 + night)}{chr(0x660 + at % 10)}{at}</p>",
    "an age that turns into months": lambda night, at: (
        f"<span class=age>{f'{days} дней' if (days := 48 + at + night) < 60 else '2 месяца'} назад</span>"
    ),
    "a quote among the paragraphs": lambda night, at: f"<p>{words_for(next(FRESH))}</p>",
    "a quote on one page alone": lambda night, at: f"<p>{words_for(next(FRESH) if at == 5 else -at)}</p>",
    "teasers of the day": lambda night, at: "".join(
        f"<li><a href={to}>{words_for(to)}</a>" for to in random.Random(night * 99 + at).sample(PAGES, 3)
    ),
    "a shuffled list": lambda night, at: "".join(f"<li>{words_for((at, n))}" for n in random.sample(range(12), 12)),
    "a token in a link": lambda night, at: f"<a href=https://other.example/?k={words_for(next(FRESH))}>share</a>",
    "an author's posts": lambda night, at: f"<dd>Beiträge: {26 + night if at <= 5 else 100 + at}</dd>",
    "a clock on one page": lambda night, at: f"<p>{datetime.now(UTC):%d.%m. %H:%M:%S}, {night}</p>" if at == 5 else "",
    "a counter in the page's own paragraph": lambda night, at: f"<p>{words_for(-at)}. Gelesen: {next(FRESH)}</p>",
    "a counter with plural forms": lambda night, at: (
        f"<b>{(views := 7 * at + 3 * night)} {['vizită', 'vizite', 'de vizite'][views % 10 // 4]}</b>"
    ),
    "ages in a list": lambda night, at: "".join(
        f"<small>{f'{days} Tage' if (days := at + row + night) < 14 else 'zwei Wochen'}</small>" for row in (0, 50)
    ),
    "teasers with excerpts": lambda night, at: "".join(
        f"<div><a href={to}><img src={to}.jpg></a><p>{words_for([to])}</div>"
        for to in random.Random(night * 99 + at).sample(PAGES, 3)
    ),
    "a box that comes and goes": lambda night, at: "<div>Subscribe</div>" * ((at + night) % 3 == 0),
    "an age in a time element": lambda night, at: f"<time datetime=2020-01-{at:02}>{'abc'[night * (at == 5)]}</time>",
    "a counter that passes a thousand": lambda night, at: f"<p>Vues {987 + at + night:,}</p>".replace(",", "\u202f"),
    "an age that changes its unit on one page": lambda night, at: (
        f"<i>{['6 days ago', '1 week ago', '1 week ago'][night] if at == 5 else f'{at} years ago'}</i>"
    ),
    "an age with no digits": lambda night, at: f"<i>{['today', 'yesterday', '2 days ago'][night * (at == 5)]}</i>",
    "views of one page": lambda night, at: f"<p>{100 * at + 7 * night * (at == 5)} views</p>",
    "a quiet counter in any language": lambda night, at: f"<p>{100 * at + 7 * night * (at > 9)} katselua</p>",
    "a column of counters in a list of topics": lambda night, at: (
        "<table>" + "".join(f"<tr><td><a href=/p/{n}>Topic</a><td>{next(FRESH)}" for n in (1, 2, 3)) + "</table>"
    ),
    "a date and time in the byline": lambda night, at: (
        f"<p>{[f'{at} May 2020, 9:15', f'2020-05-{at} 09:15', f'May {at}th, 2020 at 9:15 am'][night]}</p>"
    ),
    "breadcrumbs among the paragraphs": lambda night, at: f"<p>Home » {words_for(-at)}<p>{at} min read" * bool(night),
    "images that move from host to host": lambda night, at: "<img src={}>".format(
        ["/up/{}.jpg", "//cdn.example/w_800/{}-800x600.webp", "/resize?url=%2Fup%2F{}.jpg&w=9"][night].format(
            words_for(-at)
        )
    ),
    "a new neighbour": lambda night, at: (
        f"<div class=next><a href=/p/{(to := at % 12 + 1 + (at == 5 and night))}>{words_for([to])}</a></div>"
    ),
    "a first neighbour": lambda night, at: (
        f"<div class=next>Next: <a href=/p/{at % 12 + 1}>{words_for([at])}</a></div>" * bool(at < 12 or night)
    ),
    "a redesign": lambda night, at: f"<div class=skin-{'abc'[night]}><p>{words_for(-at)}</p></div>",
}


@pytest.mark.parametrize("name", NOISE)
def test_noise_moves_no_date_and_hides_no_edit(offline, name):
    for night in range(3):

        def body(at, night=night):
            return f"<p>{words_for((at, at == 3 and night == 2))}</p>{NOISE[name](night, at)}"

        offline.routes = site_of(body)
        offline.crawl(night)
        assert dated(offline) == ({"/p/3"} if night == 2 else set())


def offer(price):
    return f'<script type="application/ld+json">{json.dumps({"@type": "Product", "offers": {"price": price}})}</script>'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<table><tr><td>Adult<td>12<tr><td>Child<td>6", "<table><tr><td>Adult<td>6<tr><td>Child<td>12"),
        ("<p>10 visits", "<p>12 visits"),
        (f"<code>{'ab12' * 16}", f"<code>{'cd34' * 16}"),
        ("<a href=tel:123>Call</a>", "<a href=tel:124>Call</a>"),
        ("<a href=//video.example/?v=a>Talk</a>", "<a href=//video.example/?v=b>Talk</a>"),
        ("<p>One<p>Two", "<p>One"),
        (offer(12), offer(14)),
    ],
)
def test_small_edits_count_beside_a_counter(offline, before, after):
    for edited in (before, after):
        offline.routes = site_of(lambda at, edited=edited: f"<p>Hits: {next(FRESH)}</p>{edited if at == 3 else ''}")
        offline.crawl()
    assert dated(offline) == {"/p/3"}


PRICES = ["{} €", "<i>€</i>{}", "{},90 EUR", "{} kr", "<b>{}</b><i>zł</i>", "{}円（税込）", "CHF {}.-", "Rp{}.000"]  # noqa: RUF001
TABLES = ["Mon-Fri 9:{0:02} to 17:{0:02}", "<table><tr><td>Bus<td>{0}<tr><td>Tram<td>1{0}</table>"]


@pytest.mark.parametrize("shown", [*(f"<p>{text}".format for text in PRICES + TABLES), offer])
def test_prices_and_tables_that_all_change_are_edits(offline, shown):
    for rise in (0, 40):
        offline.routes = site_of(lambda at, rise=rise: shown(at + rise))
        offline.crawl()
    assert dated(offline) == set(PAGES)


@pytest.mark.parametrize(
    ("before", "after", "pages"),
    [
        ("<b>Open</b>", "<b>Closed</b>", 5),
        ("", "<b>Sold out</b>", 3),
        ("<b>Sleeps 1{}</b>", "<b>Sleeps 2{}</b>", 1),
        ("<b>Sleeps 2{}</b>", "<b>Sleeps 1{}</b>", 4),
        ("<img src=/{}-old.jpg>", "<img src=/{}-new.jpg>", 12),
        ("<img src=/2021/menu-{}.jpg>", "<img src=/2024/menu-{}.jpg>", 1),
        ("<a href=/{}-old.pdf>Manual</a>", "<a href=/{}-new.pdf>Manual</a>", 1),
        ("", "<div>{1}{1}{1}</div>", 12),
    ],
)
def test_what_is_a_pages_own_though_others_have_the_like(offline, before, after, pages):
    for edited in (0, pages):
        offline.routes = site_of(
            lambda at, edited=edited: (after if at <= edited else before).format(at, words_for(-at))
        )
        offline.crawl()
    assert dated(offline) == set(PAGES[:pages])


@pytest.mark.parametrize("box", ["<p>Share this", f"<div>{'Subscribe to our letter. ' * 9}<img src=/mail.png></div>"])
def test_a_box_that_one_kind_of_page_gains_rewords_and_loses_is_no_edit(offline, box):
    posts = numbered(4, "/post/")
    for shown in ("", box, box.replace("r ", "r fine ").replace("this", "it"), ""):
        offline.routes = {"/": page(*PAGES, *posts), "/p/*": page(), "/post/*": page(body=shown)}
        offline.crawl()
    assert dated(offline) == set()


def test_two_pages_show_a_counter_on_a_tiny_site(offline):
    for hits in (10, 17):
        offline.routes = {"/": page("/a", body=f"<b>Hits: {9 * hits}</b>"), "/a": page(body=f"<b>Hits: {hits}</b>")}
        offline.crawl()
    assert dated(offline) == set()


@pytest.mark.on_both_databases
def test_ages_that_step_on_few_pages_a_night_are_learnt_over_several(offline, ask):
    for night in range(6):
        offline.routes = site_of(lambda at, night=night: f"<b>{10 * at + (at <= 2 * night)} Monate</b>")
        offline.crawl()
        assert len(ask("report", "--json")["noise"]) == (night >= 3)
    assert dated(offline) == set(PAGES[:4])


def test_the_title_counts_but_not_the_sites_name(offline):
    for name, news in (("Old Co", "News"), ("New Co", "Latest news")):
        offline.routes = {"/": page("/a", title=f"Home | {name}"), "/a": page(title=f"{news} | {name}")}
        offline.crawl()
    assert dated(offline) == {"/a"}


@pytest.mark.on_both_databases
def test_why_and_the_report_show_the_evidence(offline, ask):
    for price in (12, 14):
        offline.routes = site_of(lambda at, price=price: f"<b>Hits: {next(FRESH)}</b><p>Entry {price * (at == 3)}</p>")
        offline.crawl()
    assert ask("why", f"{ORIGIN}/p/3", "--json")["changed"] == "Entry 14"
    (noise,) = ask("report", "--json")["noise"]
    assert (noise["place"], noise["pages"], noise["example"][:5]) == ("b", 12, "Hits:")


def test_noise_is_remembered_once_two_runs_have_learnt_it(offline):
    for counts in ([1] * 13, [20] * 13, [40] * 13, [40] * 12 + [47]):
        offline.routes = site_of(lambda at, counts=counts: f"<b>Hits: {counts[at] + 100 * at}</b>")
        offline.crawl()
    assert dated(offline) == set()


def test_second_fetches_are_bounded(offline):
    for edition in "ab":
        offline.routes = {"/": page(*numbered(300)), "/p/*": lambda r, e=edition: page(body=words_for((r.path, e)))}
        offline.crawl()
    assert len(dated(offline)) == 300
    assert len(offline.requests) < 1.11 * 301


def version(text, etag=None, **headers):
    return page(body=f"<p>{text}", headers=headers | ({"ETag": etag} if etag else {}))


def excerpts_after(offline, ask, *routes):
    for route in routes:
        offline.routes = {"/": route}
        offline.crawl()
        yield ask("why", f"{ORIGIN}/", "--json")["changed"]


@pytest.mark.on_both_databases
def test_a_stale_cache_moves_nothing_until_it_lasts(offline, ask):
    old, new = version("Old", '"1"'), version("New", '"2"')
    nights = old, new, old, new, old, old, old, old
    assert list(excerpts_after(offline, ask, *nights)) == [None, *["New"] * 6, "Old"]


def test_a_stale_node_with_no_validators_is_found_by_the_second_fetch(offline, ask):
    old, new = version("Old"), version("New")
    assert list(excerpts_after(offline, ask, old, in_turn(new, old), in_turn(old, new))) == [None, "New", "New"]


@pytest.mark.parametrize("etags", [[None] * 3, "123"])
def test_a_price_that_comes_back_is_an_edit(offline, ask, etags):
    nights = map(version, ["12 €", "9 €", "12 €"], etags)
    assert list(excerpts_after(offline, ask, *nights)) == [None, "9 €", "12 €"]


def served(text, days):
    return {"/": version(text, Date=format_datetime(datetime.now(UTC) + timedelta(days=days), usegmt=True))}


def test_a_clock_that_is_ahead_gives_way_to_the_servers(offline):
    for text, days in (("Old", -400), ("New", -399)):
        offline.routes = served(text, days)
        offline.crawl()
    assert offline.dates["/"] == f"{datetime.now(UTC) - timedelta(days=399):%Y-%m-%d}"


def test_an_edit_waits_for_its_date_while_either_clock_may_be_wrong(offline, today):
    for text, days, date, codes in (("Old", 0, None, []), ("New", 400, None, ["clock"]), ("New", 0, today, [])):
        offline.routes = served(text, days)
        assert [problem.code for problem in offline.crawl().problems] == codes
        assert offline.dates["/"] == date


@pytest.mark.parametrize("has_a_counter", [False, True])
def test_a_small_section_of_a_site_that_is_larger_than_its_sample(offline, monkeypatch, has_a_counter):
    paths = [f"/{words_for(at // 10)[:6]}/item-{at}" for at in range(200)]
    recalled, rotating = paths[41:44], paths[111:118]

    def route(night, path):
        at = paths.index(path)
        body = f"<p class=views>{100 + at + night * (7 + at % 5)} views</p>" * has_a_counter
        body += f"<p class=note>Recalled: {words_for((path, 1))[:14]}</p>" * (night and path in recalled)
        others = random.Random(at + 1000 * night).sample(paths, 4) if path in rotating else ()
        return page(body=body + "".join(f"<li><a href={other}>{words_for(other)[:12]}</a>" for other in others))

    monkeypatch.setattr(edits, "_SAMPLE", 12)
    for night in (0, 1):
        offline.routes = {"/": page(*paths), **{path: route(night, path) for path in paths}}
        offline.crawl()
    assert {path for path, date in offline.dates.items() if date} == set(recalled)
