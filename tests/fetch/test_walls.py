from secrets import randbits, token_hex
from urllib.parse import quote

import pytest

from sitemapbot.page.controls import controls_of
from tests.support.pages import NOINDEX, Reply, numbered, page, redirect, reply_to, robots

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


def notice_of(html):
    return controls_of(html, bool).notice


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


def everywhere(html, status=200):
    def route(request):
        body = html.format(number=randbits(64), token=token_hex(8), path=request.path)
        return Reply(status, body, {"Content-Type": "text/html"})

    return {"/*": route, "/robots.txt": Reply(404)}


F5 = (
    "<title>Request Rejected</title>The requested URL was rejected.<br>Your support ID is: {number}<br>"
    "<a href='javascript:history.back();'>[Go Back]</a>"
)
BOT_WALLS = {
    "F5": everywhere(F5),
    "a new reference": everywhere(NOINDEX + "<title>Sperre</title><h1>Gesperrt</h1><p>Vorgang #18.{token}.7 {path}"),
    "with links": everywhere("<title>Sperre</title>Nr. {number} <a href=/hilfe>Hilfe</a> <a href=/?neu>Neu</a>"),
    "by redirect": {"/*": redirect("/stop", 302), "/stop": page("/cdn-cgi/l/help", text="拒否されました")},
}


@pytest.mark.parametrize("kind", BOT_WALLS)
def test_a_bot_wall_fails_the_run(site, crawl, kind):
    site.routes = BOT_WALLS[kind]
    log = crawl(exits=1, force=True, cut_traps=kind != "a new reference").log
    assert "let sitemapbot in" in log and "[start_page]" in log and not crawl.output.exists()


def test_a_short_page_at_every_url_is_no_site_unless_keep_says_so(site, crawl):
    site.routes = everywhere(
        "<title>Bitte</title><script src=/{token}></script><h1>Wir untersuchen Ihren Browser gerade"
    )
    log = crawl(exits=1).log
    assert "bot wall" in log and "keep=/$" in log and "render=auto" in log
    crawl(keep="/$")
    assert crawl.listed == {"/"}


@pytest.mark.parametrize(
    "routes",
    [
        everywhere("<title>App</title><script src=/_Incapsula_Resource?a={token}></script><div id=app></div>"),
        {"/": page(text="Hello"), "/*": page(text="Sorry")},
    ],
    ids=["an app", "a short page at its own URL"],
)
def test_what_is_no_bot_wall(site, crawl, routes):
    site.routes = routes
    crawl()
    assert crawl.listed == {"/"}


def test_a_folder_has_no_bot_wall(sitemapbot):
    (sitemapbot.folder / "index.html").write_text("<p>Hello")
    (sitemapbot.folder / "_redirects").write_text("/* /index.html 200")
    assert "Listed 1 page" in sitemapbot("crawl", ".", "--public-url", "https://example.com").log


def test_a_block_that_begins_in_mid_crawl_costs_no_page_and_moves_no_date(offline):
    pages = {"/": page(*numbered(12)), "/p/*": page()}
    blocked = pages | dict.fromkeys(numbered(12)[-2:], everywhere(F5)["/*"])
    for routes, listed in (blocked, 11), (pages, 13), (blocked, 13), (pages, 13):
        offline.routes = routes
        warnings = " ".join(offline.crawl().warnings)
        assert (len(offline.listed), "challenge" in warnings) == (listed, routes is blocked)
        assert not any(offline.dates[path] for path in numbered(12) if path in offline.listed)


@pytest.mark.parametrize(
    "html",
    [
        "<app-root>Loading...</app-root><script src=/main.js></script>",
        "<noscript>You need to enable JavaScript to run this app.</noscript><p id=view><script>draw()</script>",
        "<div id=root></div><p>Copyright of the bakery on the corner</p><script src=/app.js></script>",
        "<p>Access denied" + ", and what to do about it" * 50,
        "<p>Opening soon<form><input type=email><button>Tell me</button></form>",
    ],
)
def test_a_shell_or_an_article_is_no_notice(html):
    assert notice_of(html) is None


def test_a_notice_is_the_same_at_every_visit():
    said = "<title>Stop</title>参照番号{}、{}です。"
    assert notice_of(said.format("18.8b24c", "/")) == notice_of(said.format("7-11999", "/a")) != notice_of("Stop 1")


def test_what_is_cloudflares_is_no_part_of_the_site(site, crawl):
    def home(request):
        mail = f"<a href=/cdn-cgi/l/email-protection#{token_hex(8)}>[email protected]</a>"
        return page("/docs/cdn-cgi/", body=f"{mail}<img src=/cdn-cgi/image/width=80/a.png>")

    image = Reply(headers={"Content-Type": "image/png"})
    site.routes = {"/": home, "/docs/cdn-cgi/": page(), "/cdn-cgi/image/*": image}
    crawl(fail_on="broken_links>0", check_assets=True, images=True)
    assert crawl.listed == {"/", "/docs/cdn-cgi/"} and "/cdn-cgi/image/" in crawl.output.read_text()
    assert [path for path in site.paths if path.startswith("/cdn-cgi/")] == ["/cdn-cgi/image/width=80/a.png"]


def test_what_only_googlebot_may_read_is_told_of(site, crawl):
    rules = "User-agent: Googlebot\nDisallow: /cart\n\nUser-agent: *\nDisallow: /cart\nDisallow: {}"
    site.routes = {"/": page("/cart", "/p/a.png", *numbered(3)), "/p/*": page()}
    site.routes["/robots.txt"] = robots(rules.format("/"))
    assert "though not to Googlebot" in crawl(exits=1).log
    site.routes["/robots.txt"] = robots(rules.format("/p/"))
    log = crawl().log
    assert "closes 3 URLs to sitemapbot" in log and '"User-agent: sitemapbot"' in log and "[googlebot]" in log
    site.routes["/robots.txt"] = robots("User-agent: sitemapbot\n" + rules.format("/p/"))
    assert "[googlebot]" not in crawl().log and crawl.listed == {"/", *numbered(3)}
