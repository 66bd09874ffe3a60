"""What the guard lets through, and what it holds back, night after night."""

import random

import pytest

from sitemapbot.errors import HeldBackError
from sitemapbot.publish.losses import Leaver, unreplaced
from sitemapbot.reasons import Reason
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, Reply, canonical, numbered, page, redirect, words_for

HOUSES = numbered(30, "/house/")
OTHERS = numbered(8, "/about/")


def site_of(*paths):
    return {"/": page(*paths), **dict.fromkeys(paths, page())}


def publish(offline, *paths, **options):
    offline.routes = site_of(*paths)
    offline.crawl(**options)
    assert offline.listed == {"/", *paths}


def held_back(offline, **options):
    good = offline.output.read_bytes()
    with pytest.raises(HeldBackError) as held:
        offline.crawl(**options)
    assert offline.output.read_bytes() == good
    return held.value


@pytest.mark.parametrize(("size", "lost"), [(15, 9), (15, 5), (7, 4), (3, 2)])
def test_a_small_site_is_guarded(offline, size, lost):
    publish(offline, *numbered(size - 1))
    offline.routes |= dict.fromkeys(numbered(lost), Reply(404))
    assert f"{lost} of the {size} URLs" in str(held_back(offline))


@pytest.mark.parametrize("options", [{}, {"revisit": 5}, {"guard": "5%"}, {"sections": "houses=/house/"}])
def test_a_board_of_steady_size_publishes(offline, options):
    for first in (0, 12, 32):
        publish(offline, *OTHERS, *numbered(first + 30, "/house/")[first:], **options)


@pytest.mark.parametrize(
    ("offline", "count", "has_state"),
    [("postgres", 3, True), ("sqlite", 30, False), ("sqlite", 110, True)],
    indirect=["offline"],
)
def test_a_move_by_301_publishes_although_nothing_links_to_the_old_urls(offline, count, has_state):
    old, new = numbered(count, "/post/"), numbered(count, "/blog/")
    publish(offline, *old)
    if not has_state:
        offline.state = offline.output.with_name("new state")
    offline.routes = site_of(*new)
    assert "no longer linked" in str(held_back(offline))
    offline.routes |= {before: redirect(after) for before, after in zip(old, new, strict=True)}
    offline.crawl()
    assert offline.listed == {"/", *new}
    assert {*old} <= {*offline.date_requests}


def alias(to):
    """As Hugo writes them."""
    return page(text="", head=f'{canonical(to)}{NOINDEX}<meta http-equiv="refresh" content="0; url={to}">')


@pytest.mark.parametrize(
    "pointer", [alias, lambda to: page(head=canonical(to)), lambda to: redirect(f"/via{to}")], ids=range(3)
)
def test_a_move_by_alias_canonical_or_two_redirects_publishes_unless_all_lead_to_one_page(offline, pointer):
    new = numbered(30, "/homes/")
    publish(offline, *HOUSES)
    offline.routes = site_of(*new) | {f"/via{path}": redirect(path) for path in new}
    offline.routes |= dict.fromkeys(HOUSES, pointer(new[0]))
    assert "30 of the 31" in str(held_back(offline))
    offline.routes |= dict(zip(HOUSES, map(pointer, new), strict=True))
    offline.crawl()
    assert offline.listed == {"/", *new}


@pytest.mark.parametrize("spelling", ["{}/", "{}/index.html"])
def test_links_may_change_their_spelling_while_both_answer(offline, spelling):
    publish(offline, *HOUSES)
    offline.routes |= site_of(*map(spelling.format, HOUSES))
    offline.crawl()
    assert offline.listed == {"/", *map(spelling.format, HOUSES)}


def test_another_query_is_not_another_spelling():
    old = numbered(3, "/p?id=")
    assert unreplaced(dict.fromkeys(old, Leaver(None)), old, ["/p/?id=1", "/p/"], ()) == {*old[1:]}


def test_asking_ends_when_the_urls_have_not_moved(offline):
    old = numbered(110)
    publish(offline, *old)
    offline.routes = site_of()
    held_back(offline)
    assert len({*old} & {*offline.date_requests}) == 100


def test_a_board_with_a_folder_for_each_company_publishes(offline):
    for first in (0, 12):
        publish(offline, *(f"/jobs/{words_for(company)}/cook" for company in range(first, first + 30)))


def test_a_large_folder_does_not_hide_in_the_one_above():
    shop, blog = numbered(20, "/en/shop/"), numbered(30, "/en/blog/")
    listed = [*blog, *numbered(20, "/en/blog/new"), *numbered(20, "/en/junk/")]
    for leaver in (Leaver(None), Leaver(Reason.REDIRECT, blog[0])):
        assert unreplaced(dict.fromkeys(shop, leaver), {*shop, *blog}, listed, ()) == {*shop}


def test_old_urls_are_not_asked_for_on_a_quiet_night_against_robots_txt_or_after_a_refusal(offline):
    publish(offline, *HOUSES)
    publish(offline, *HOUSES[2:])
    assert not {*HOUSES} & {*offline.date_requests}
    offline.routes = site_of() | {"/house/*": Reply(429)}
    for robots, asked in (("User-agent: *\nDisallow: /house/", 0), ("", 1)):
        held_back(offline, robots=robots)
        assert len({*HOUSES} & {*offline.date_requests}) == asked


@pytest.mark.parametrize(
    ("answer", "is_linked", "nights", "options"),
    [
        (redirect("/", 302), True, 3, {}),
        (redirect("/?sold=1", 302), True, 3, {"sections": "auto"}),
        (redirect("/", 302), False, 0, {}),
        (redirect("/about/1"), True, 0, {"guard": "10%"}),
    ],
)
def test_sold_houses_that_redirect_publish_and_leave(offline, answer, is_linked, nights, options):
    publish(offline, *OTHERS, *HOUSES, **options)
    offline.routes = site_of(*OTHERS, *HOUSES[0 if is_linked else 12 :]) | {"/?sold=1": redirect("/")}
    offline.routes |= dict.fromkeys(HOUSES[:12], answer)
    for _ in range(nights):
        assert offline.crawl(**options).listed == 39
    offline.crawl(**options)
    assert offline.listed == {"/", *OTHERS, *HOUSES[12:]}


@pytest.mark.parametrize(("status", "nights"), [(301, 0), (302, 3)])
@pytest.mark.parametrize("count", [15, 22])
def test_half_a_folder_that_redirects_home_is_not_sold(offline, status, nights, count):
    publish(offline, *HOUSES)
    offline.routes |= dict.fromkeys(HOUSES[:count], redirect("/", status))
    assert [offline.crawl().listed for _ in range(nights)] == [31] * nights
    assert f"{count} of the 31" in str(held_back(offline))


NOTICE = {"/maintenance": page(text="Back soon")}


def outages(paths, others):
    def answer(reply):
        return NOTICE | dict.fromkeys(paths, reply)

    junk = [f"{path}-{words_for(path)}" for path in paths]
    return {
        "302 to a notice": answer(redirect("/maintenance", 302)),
        "301 to a notice": answer(redirect("/maintenance")),
        "302 to the home page": answer(redirect("/", 302)),
        "301 to the home page": answer(redirect("/")),
        "one notice at every URL": answer(page(title="Closed", text="Back soon")),
        "noindex": answer(page(head=NOINDEX)),
        "404 beside junk": site_of(*others, *paths, *junk) | answer(Reply(404)),
        "junk in their place": site_of(*others, *junk) | answer(Reply(404)),
        "parked": site_of() | answer(redirect("/", 302)),
    }


@pytest.mark.parametrize("kind", outages([], []))
@pytest.mark.parametrize(("paths", "others"), [(HOUSES, OTHERS), (numbered(6, "/"), [])], ids=["section", "small site"])
def test_an_outage_never_replaces_the_sitemap_however_long_it_lasts(offline, kind, paths, others):
    publish(offline, *paths, *others)
    healthy = offline.routes
    offline.routes = healthy | outages(paths, others)[kind]
    for _ in range(4):
        try:
            offline.crawl()
        except HeldBackError:
            break
        assert offline.listed == {"/", *paths, *others}
    held_back(offline)
    offline.routes = healthy
    assert offline.crawl().listed == 1 + len(paths) + len(others)


@pytest.mark.parametrize("kind", ["302 to a notice", "301 to a notice", "noindex", "404 beside junk"])
def test_an_outage_of_part_of_a_folder_is_held_back(offline, kind):
    publish(offline, *HOUSES)
    offline.routes |= outages(HOUSES[:12], HOUSES[12:])[kind]
    for _ in range(3 if "302" in kind else 0):
        offline.crawl()
        assert offline.listed == {"/", *HOUSES}
    assert "12 of" in str(held_back(offline))


def urlset(*urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


def test_fetched_duplicates_are_no_loss(offline):
    copies = {f"{folder}{path}": page(text=words_for(path)) for folder in ("/print", "/amp") for path in OTHERS}
    offline.output.write_text(urlset(*(ORIGIN + path for path in (*OTHERS, *copies))))
    offline.routes = site_of(*OTHERS, *copies) | copies
    offline.crawl()
    assert offline.listed == {"/", *OTHERS}


def test_a_placeholder_gives_way_but_a_small_sitemap_of_ours_does_not(offline):
    offline.output.write_text(urlset(*(f"{ORIGIN}/{name}.html" for name in "abcde")))
    publish(offline, *numbered(6))
    offline.state = offline.output.with_name("new state")
    offline.routes = site_of(*HOUSES)
    assert "6 of the 7" in str(held_back(offline))


def test_another_sites_sitemap_is_kept_but_https_and_www_are_the_same_site(offline):
    offline.routes = site_of("/a")
    offline.crawl(public_url="https://live.example")
    assert "public_url=https://live.example" in str(held_back(offline))
    assert held_back(offline, public_url="https://client.example", guard="100%").problem.code == "other_sitemap"
    assert offline.crawl(public_url="http://www.live.example").listed == 2
    publish(offline, "/a", force=True)


@pytest.mark.parametrize("seed", range(20))
def test_each_new_page_makes_up_for_one_and_never_for_a_linked_page_or_a_whole_folder(seed):
    chance = random.Random(seed)
    folders = {name: numbered(chance.randint(8, 60), f"/{name}/") for name in ("turns", "broken", "gone")}
    closed = chance.sample(folders["turns"], chance.randint(0, len(folders["turns"]) * 3 // 4))
    broken = chance.sample(folders["broken"], 4)
    leavers = dict.fromkeys(closed, Leaver(None)) | dict.fromkeys(broken, Leaver(Reason.NOT_FOUND))
    leavers |= dict.fromkeys(folders["gone"], chance.choice([Leaver(None), Leaver(Reason.REDIRECT, "/")]))
    old, new = {"/"}.union(*folders.values()), chance.randint(0, 60)
    listed = [*old - leavers.keys(), *(path for name in (*folders, "junk") for path in numbered(new, f"/{name}/new"))]
    lost = unreplaced(leavers, old, listed, linked=broken)
    assert lost - {*closed} == {*broken, *folders["gone"]}
    assert len(lost & {*closed}) == max(0, len(closed) - new)
