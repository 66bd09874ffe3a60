from urllib.parse import quote

import pytest

from sitemapbot.page.controls import controls_of
from tests.support.pages import Reply, numbered, page, redirect, reply_to

CHOICE = '<form method="post"><button>Sim</button></form>'
SCRIPT = """<button onclick="document.cookie='age=1';location.reload()">Ja</button>"""


@pytest.mark.parametrize(
    ("html", "is_a_choice"),
    [
        (CHOICE, True),
        (SCRIPT, True),
        (f"<main></main><dialog>{CHOICE}</dialog>", True),
        ("<form method=POST><input name=jahr><input type=submit></form>", True),
        ("<form><input name=q><button>Go</button></form>", False),
        ("<form method=post><input name=EMAIL><button>Join</button></form>", False),
        ("<form method=post><textarea></textarea><button>Send</button></form>", False),
        ("<form action=https://pay.example/><button>Buy</button></form>", False),
        ("""<button onclick="document.cookie='seen=1';this.remove()">OK</button>""", False),
        (f"<main>We bake bread every morning, and cakes on Sundays.</main>{CHOICE}", False),
    ],
)
def test_what_asks_for_a_choice(html, is_a_choice):
    assert controls_of(html, lambda action: "//" not in action).sends_a_choice is is_a_choice


def behind(wall):
    def route(request):
        if "age=1" not in request.headers.get("Cookie", ""):
            return wall
        return reply_to(request, {"/": page("/wine"), "/wine": page()})

    return route


def sent_to(wall):
    return lambda request: redirect(f"{wall}?back={quote(request.path, safe='')}", 302)


WALLS = {
    "by redirect": {"/*": behind(sent_to("/idade")), "/idade*": page(text="Tem 18 anos? " * 200)},
    "in place": {"/*": behind(page("/terms", text="年齢確認", body=CHOICE)), "/terms": page()},
    "with a link": {
        "/*": behind(page("/enter", text="Oletko 18?")),
        "/enter": redirect("/", 302, **{"Set-Cookie": "age=1"}),
    },
}


@pytest.mark.parametrize("kind", WALLS)
def test_a_wall_fails_the_run(site, crawl, kind):
    site.routes = WALLS[kind] | {"/robots.txt": Reply(404)}
    log = crawl(exits=1).log
    assert "[gate]" in log and "Cookie" in log and not crawl.output.exists()


def test_a_wall_on_another_host(site, serve, crawl):
    other = serve(host="127.0.0.2")
    site.routes = {"/": redirect(f"{other.origin}/?continue={quote(site.origin)}/", 302)}
    assert "[gate]" in crawl(exits=1).log and not other.requests


def test_its_cookie_or_keep_gets_past_it(site, crawl):
    site.routes = WALLS["in place"]
    assert "keep=/$" in crawl(force=True, exits=1).log
    crawl(keep="/$")
    assert crawl.listed == {"/", "/terms"}
    crawl(cookies="age=1")
    assert crawl.listed == {"/", "/wine"}


@pytest.mark.parametrize(
    ("routes", "listed"),
    [
        ({"/*": redirect("/en/", 302), "/en/": page(body="<form><textarea></textarea><button>Send</button>")}, 1),
        ({"/*": page(*numbered(4), text="Tea", body=CHOICE), "/p/*": page()}, 5),
        (
            {
                "/": redirect("/a/", 302),
                "/a/*": page(*numbered(9, "/a/?f="), *numbered(4), text="Tea", body=CHOICE),
                "/p/*": page(),
            },
            5,
        ),
    ],
    ids=["one page", "a brief home page", "a shop with filters behind a redirect"],
)
def test_a_small_site_that_answers_every_url_is_none(site, crawl, routes, listed):
    site.routes = routes
    crawl()
    assert len(crawl.listed) == listed
