import hashlib
import random
from dataclasses import replace
from urllib.parse import parse_qsl

import pytest

from sitemapbot.crawl import bases, families, variants
from sitemapbot.errors import HeldBackError
from sitemapbot.judge.difference import compare
from sitemapbot.urls.spelling import path_of
from tests.support.offline import ORIGIN, OfflineSite
from tests.support.pages import NOINDEX, Reply, canonical, numbered, page, redirect, words_for

ITEMS = numbered(30, "/item-")
TEMPLATE = "".join(f"<p>{words_for(line)}</p>" for line in range(40))


def prose(seed):
    return " ".join(words_for((seed, part)) for part in range(4))


def query(request):
    return dict(parse_qsl(request.path.partition("?")[2]))


def article(*suffixes):
    """A page with the same content under any query, which links to itself with each suffix."""

    def route(request):
        path = request.path.partition("?")[0]
        links = "".join(f'<a href="{path}{suffix}">more</a>' for suffix in suffixes)
        return page(text=prose(path), title=words_for(path), outside=f"<nav>{links}</nav>")

    return route


def shop(request):
    """Ten items a page, under any order and filter."""
    asked = query(request)
    items = sorted(ITEMS, key=lambda item: words_for((item, asked["ordnung"]))) if "ordnung" in asked else ITEMS
    items = [item for item in items if "farbe" not in asked or words_for((item, asked["farbe"])) > "h"]
    at = int(asked.get("seite", 1))
    rows = "".join(f"<li><a href={item}>{words_for(item)}</a>" for item in items[10 * at - 10 : 10 * at])
    offers = [{name: value} for name in ("ordnung", "farbe") for value in "abcd"]
    offers += [{"seite": at + 1}] if 10 * at < len(items) else []
    links = ["&".join(f"{name}={value}" for name, value in sorted((asked | offer).items())) for offer in offers]
    return page(text="Laden", body=rows + "".join(f'<a href="/laden?{link}">x</a>' for link in links))


SHOP = {"/": page("/laden"), "/laden*": shop, "/item-*": article()}
SHOP_PAGES = {"/", "/laden", "/laden?seite=2", "/laden?seite=3", *ITEMS}


def test_orders_and_filters_are_views_and_pagination_is_not(offline, ask):
    offline.routes = SHOP
    summary = offline.crawl()
    assert offline.listed == SHOP_PAGES
    assert len(offline.requests) < 60
    assert {"/laden?ordnung", "/laden?farbe"} <= {each["family"] for each in summary.learnt if each["kind"] == "views"}
    answer = ask("why", f"{ORIGIN}/laden?ordnung=a")
    assert f"{ORIGIN}/laden" in answer
    assert "/laden?ordnung=b" in answer


def test_keep_params_and_cut_traps_overrule_it(offline):
    offline.routes = SHOP
    offline.crawl(keep_params="farbe")
    assert "/laden?farbe=d" in offline.listed
    assert not any("ordnung" in path for path in offline.listed)
    offline.crawl(cut_traps=False)
    assert "/laden?ordnung=a" in offline.listed


def test_views_that_were_listed_are_a_loss(offline):
    offline.routes = SHOP
    offline.crawl(cut_traps=False)
    with pytest.raises(HeldBackError, match=r"would go \(.*\d+ view"):
        offline.crawl()
    assert offline.crawl(guard="100%").views_removed > 0
    assert offline.listed == SHOP_PAGES


def test_an_unknown_token_gives_way_to_a_base_that_nothing_links_to(offline):
    offline.routes = {"/": page(*(f"{item}?zz={words_for(item)}" for item in ITEMS)), "/item-*": article()}
    offline.crawl()
    assert offline.listed == {"/", *ITEMS}


@pytest.fixture
def few_samples(monkeypatch):
    """So that a site of a fifth the size counts as large."""
    monkeypatch.setattr(families, "PATIENCE", 10)
    monkeypatch.setattr(families, "_FREE_REQUESTS", 60)


@pytest.mark.parametrize(
    "answer", [article(), page(head=NOINDEX), Reply(body="{}", headers={"Content-Type": "text/plain"})]
)
def test_a_large_family_that_brings_nothing_is_only_sampled(offline, few_samples, answer):
    items = numbered(120, "/item-")
    offline.routes = {"/": page(*items), "/item-*": article("?tun=x"), **{f"{item}?tun=x": answer for item in items}}
    samples = []
    for _ in range(2):
        offline.crawl()
        assert offline.listed == {"/", *items}
        samples.append({path for path in offline.paths if "tun" in path})
    assert all(10 < len(sample) < 70 for sample in samples) and samples[0] != samples[1]


def test_translations_by_parameter_are_pages(offline):
    offline.routes = {"/": page(*ITEMS), "/item-*": article("?hl=fr")}
    offline.routes |= {f"{item}?hl=fr": page(text=prose((item, "fr"))) for item in ITEMS}
    offline.crawl()
    assert len(offline.listed) == 61


def test_an_outage_cannot_close_a_family_of_pages(offline):
    offline.routes = {"/": page("/i", *numbered(30, "/i?id=")), "/i": page(text="Pick one")}
    offline.routes["/i?id=*"] = lambda request: page(text=prose(request.path))
    offline.crawl()
    offline.routes |= {path: page(text="Pick one") for path in sorted(numbered(30, "/i?id="))[:7]}
    for _ in range(4):
        offline.crawl()
    assert len(offline.listed) == 25


@pytest.mark.parametrize("twin", ["/a/?x=1", "/a//", "/a/index.html", "/A/"])
def test_the_plainest_twin_is_listed_whatever_its_depth(offline, twin):
    offline.routes = {"/": page(twin, "/hub"), "/hub": page("/a/")}
    offline.routes |= {path: page(text=prose("a"), head=canonical(path)) for path in (twin, "/a/")}
    offline.crawl()
    assert offline.listed == {"/", "/hub", "/a/"}


def test_a_short_page_with_a_form_is_a_page_and_a_form_about_each_item_is_not(offline):
    form = "<form><label>Your name <input name=name></label></form>"
    offline.routes = {
        "/": page("/contact", *ITEMS),
        "/contact": page(text="Write", body=form),
        "/item-*": article("/report"),
    }
    offline.routes |= {
        f"{item}/report": page(text="Report this", title=f"Report {words_for(item)}", body=form) for item in ITEMS
    }
    offline.crawl()
    assert offline.listed == {"/", "/contact", *ITEMS}


SIGN_IN = "<form><input name=user><input type=password name=pass></form>"


@pytest.mark.parametrize("in_the_template", [True, False])
def test_a_login_page_has_only_a_form_that_is_not_the_templates(offline, in_the_template):
    dialog = SIGN_IN * in_the_template
    offline.routes = {"/": page(*numbered(3), "/in", body=dialog), "/p/*": page(body=dialog)}
    offline.routes["/in"] = page(text="Log in", body="<form><input name=mail><input type=password></form>")
    offline.crawl()
    assert offline.reasons == {"/in": "login"}
    offline.crawl(keep="/in")
    assert not offline.reasons


def test_posts_behind_a_password_are_login_pages_though_each_has_its_title(offline):
    offline.routes = {"/": page(*numbered(5))}
    offline.routes |= {
        path: page(text="Protected", title=words_for(path), body=f"<h1>{words_for(path)}</h1>{SIGN_IN}")
        for path in numbered(5)
    }
    offline.crawl()
    assert offline.listed == {"/"}


def test_keep_overrules_each_learnt_rule_and_why_names_it(offline, ask):
    offline.routes = SHOP | {"/": page("/laden", "/one", "/two"), "/one": page(text="Same"), "/two": page(text="Same")}
    offline.crawl()
    assert all("in keep" in ask("why", f"{ORIGIN}{path}") for path in ("/laden?ordnung=a", "/two"))
    offline.crawl(keep="/laden?ordnung=a$ /two")
    assert offline.listed >= SHOP_PAGES | {"/one", "/two", "/laden?ordnung=a"}


def test_posts_that_their_index_shows_whole(offline):
    posts = {f"/news?id={at}": prose(at) for at in range(4)}
    index = page(*posts, text="News", body="".join(f"<p>{text}" for text in posts.values()))
    offline.routes = {"/": page("/news"), "/news": index} | {path: page(text=text) for path, text in posts.items()}
    offline.crawl()
    assert offline.listed == offline.routes.keys()


def test_a_file_under_each_revision_is_listed_once(offline):
    copies = [f"/src/{hashlib.sha1(bytes(at)).hexdigest()}/notes.md" for at in range(4)]
    offline.routes = {"/": page("/log"), "/log": page(*copies, "/src/main/notes.md")}
    offline.routes["/src/*"] = lambda request: page(
        text=prose(1), title="Notes", body=f"<p>At {request.path.split('/')[2]}"
    )
    offline.crawl()
    assert "/src/main/notes.md" in offline.listed and len(offline.listed) == 3


@pytest.mark.parametrize("behind_a_redirect", [False, True])
def test_soft_404s_in_one_section_and_any_language(offline, behind_a_redirect):
    def missing(request):
        return redirect("/fehler", 302) if behind_a_redirect else page(text=f"Страница {request.path} не найдена")

    real = {path: page(text=prose(path) * 8) for path in numbered(6, "/news/n-")}
    offline.routes = {"/": page(*real, "/news/weg", "/news/fort"), "/news/*": missing, **real}
    offline.routes["/fehler"] = page(text="Leider nichts")
    offline.crawl()
    assert offline.listed == {"/", *real}


@pytest.mark.parametrize(
    ("head", "robots", "code"),
    [
        ('<meta name="robots" content="nofollow">', "", "nofollow"),
        ("", "User-agent: Googlebot\nDisallow: /a", "googlebot"),
    ],
)
def test_it_says_why_little_was_found(offline, head, robots, code):
    offline.routes = {"/": page("/a", "/b", head=head), "/*": page()}
    assert [problem.code for problem in offline.crawl(robots=robots).problems] == [code]


@pytest.mark.parametrize("seed", range(3))
def test_what_is_learnt_depends_on_neither_timing_nor_interruptions(tmp_path, seed):
    chance = random.Random(seed)
    suffixes = chance.sample(["?drucken=1", "?hl=fr", "?von=start", "?tun=x"], 3)
    routes = SHOP | {"/item-*": article(*suffixes)}
    routes |= {f"{item}?hl=fr": page(text=prose((item, "fr"))) for item in ITEMS}
    routes |= {f"{item}?tun=x": page(head=NOINDEX) for item in ITEMS}
    one, other = OfflineSite(tmp_path / "one"), OfflineSite(tmp_path / "other")
    one.routes = other.routes = routes
    one.crawl(seed)
    while other.crawl(chance.random(), stop_after=chance.randint(10, 40)) is None:
        pass
    assert one.verdicts == other.verdicts
    assert one.listed == SHOP_PAGES | {f"{item}?hl=fr" for item in ITEMS if "?hl=fr" in suffixes}


@pytest.mark.parametrize("head", ["", NOINDEX])
@pytest.mark.parametrize("day", [Reply(404), page(head=NOINDEX), page(text="Nothing today")])
def test_a_cursor_that_lists_new_urls_for_ever_is_cut(offline, head, day):
    def month(request):
        at = int(query(request)["m"])
        return page(f"/cal?m={at + 1}", f"/day/{at}", text="Calendar", body=TEMPLATE, head=head)

    offline.routes = {"/": page("/cal"), "/cal": page("/cal?m=1", text="Calendar", body=TEMPLATE), "/day/*": day}
    offline.routes["/cal?*"] = month
    assert offline.crawl(stop_after=120)


@pytest.mark.parametrize(
    "rare", [page(text=prose("fr")), page(text="Nothing", outside="<nav><a href=/behind>x</a></nav>")]
)
def test_a_page_that_a_later_sample_finds_stays_listed(offline, few_samples, rare):
    items = numbered(80, "/item-")
    offline.routes = {"/": page(*items), "/item-*": article("?hl=fr"), "/behind": page()}
    offline.crawl()
    unsampled = next(path for item in reversed(items) if (path := f"{item}?hl=fr") not in offline.paths)
    offline.routes[unsampled] = rare
    nights = [offline.crawl() and unsampled in offline.listed for _ in range(4)]
    assert nights == sorted(nights) and nights[-1]


def test_the_page_that_an_unknown_value_falls_back_to_is_no_soft_404(offline):
    offline.routes = {"/": page("/doc?hl=de", "/doc?hl=en", "/doc?hl=fr"), "/doc": Reply(404)}
    offline.routes |= {"/doc?hl=*": page(text=prose("en") * 8), "/doc?hl=fr": page(text=prose("fr") * 8)}
    offline.crawl()
    assert offline.listed == {"/", "/doc?hl=de", "/doc?hl=fr"}


def test_short_pages_with_a_form_are_pages(offline):
    form = "<form><input name={}></form>"
    rooms = {
        f"/room-{at}": page(title=f"Room {at}", text=f"Room {at}", body=form.format("nights")) for at in range(1, 5)
    }
    offline.routes = {
        "/": page("/loan", "/guanyu", *rooms),
        "/loan": page(text=prose(1) + prose(2), body=form.format("sum")),
        "/guanyu": page(text="我们是一家专门制作手工家具的小公司" * 5, body=form.format("name")),
        **rooms,
    }
    offline.crawl()
    assert offline.listed == offline.routes.keys()


@pytest.mark.parametrize("title", ["Part {}", "第{}号商品"])
def test_a_catalogue_whose_base_shows_its_first_record(offline, title):
    records = {f"/i?id={at}": page(title=title.format(at), text=f"{at} kg", body=TEMPLATE) for at in range(1, 31)}
    offline.routes = {"/": page("/i", *records), "/i": records["/i?id=1"], **records}
    offline.crawl()
    assert offline.listed == offline.routes.keys() - {"/i?id=1"}


@pytest.mark.parametrize("row", ["<p>Item {0}: {1} mm", '<p><a href="/item-{0}">{1}</a>'])
@pytest.mark.parametrize("pager", ["/list?p={}", "/list?after=k{}", "/list?{}"])
def test_pagination_in_a_large_template_that_leads_to_nothing_new(offline, pager, row):
    pages = ["/list", *map(pager.format, range(2, 7))]
    offline.routes = {"/": page("/list", *ITEMS), "/item-*": article()}
    for at, address in enumerate(pages):
        rows = "".join(row.format(item, 37 * item) for item in range(5 * at + 1, 5 * at + 6))
        offline.routes[address] = page(*pages[at + 1 : at + 2], text="List", body=TEMPLATE + rows)
    offline.crawl()
    assert offline.listed == {"/", *pages, *ITEMS}


def test_a_last_segment_that_only_one_page_has_is_its_name(offline):
    people = ["/about-us/team/anna", "/about-us/team/ben"]
    offline.routes = {"/": page("/about-us/team"), "/about-us/team": page(*people, text="Team", body=TEMPLATE)}
    offline.routes |= {person: page(*people, body=TEMPLATE) for person in people}
    offline.crawl()
    assert offline.listed == offline.routes.keys()


def test_a_last_segment_that_adds_a_table_is_a_page(offline):
    offline.routes = {"/": page(*ITEMS), "/item-*": article("/more")}
    for at, item in enumerate(ITEMS):
        own = "".join(f"<p>{at} {unit}" for unit in "gmVAW")
        offline.routes[f"{item}/more"] = page(text=prose(item), title=words_for(item), body=own)
    offline.crawl()
    assert len(offline.listed) == 61


def test_the_duplicate_of_a_view_is_not_listed_in_its_place(offline):
    def laden(request):
        request = replace(request, path=request.path.replace("&gruppe=x", ""))
        return shop(request)

    offline.routes = SHOP | {"/": page("/laden", "/item-1", "/laden?farbe=d&gruppe=x"), "/laden*": laden}
    offline.crawl()
    assert offline.listed == SHOP_PAGES


@pytest.mark.parametrize(("count", "long"), [(3, "/?p=2"), (30, None)])
def test_records_with_one_title_and_a_line_of_their_own(offline, count, long):
    records = numbered(count, "/?p=")
    offline.routes = {
        path: page(*records, text=prose(path) if path == long else None, body=TEMPLATE) for path in ("/", *records)
    }
    offline.crawl()
    assert offline.listed == offline.routes.keys()


@pytest.mark.parametrize(("index", "query"), [("/all", "?id="), ("/doc", "?lang=en&id=")])
def test_an_index_is_gone_through_once_for_all_its_records(offline, monkeypatch, index, query):
    looked_at, records = [], numbered(300, f"/doc{query}")
    monkeypatch.setattr(bases, "compare", lambda page, other: looked_at.extend(other) or compare(page, other))
    monkeypatch.setattr(variants, "path_of", lambda address: looked_at.append(address) or path_of(address))
    offline.routes = {"/": page(index), index: page(*records), f"/doc{query}*": page()}
    offline.crawl()
    assert offline.listed >= set(records) and len(looked_at) < 20 * len(records)
