"""A crawl that is given a login changes nothing on the site, and publishes nothing private."""

import json

import pytest

from tests.support.pages import Reply, numbered, page, redirect, robots

LOGIN_FORM = page(text="Log in", body="<form method=post><input name=user><input type=password name=pass></form>")
AGE_WALL = page(text="Are you 18?", title="Age", body="<form method=post><button name=age>Yes</button></form>")


def needs(secret, route, otherwise):
    """The secret may be in any header, or in the URL."""
    return lambda request: route if secret in f"{request.path} {request.headers}" else otherwise


def behind(secret, routes, otherwise):
    return {path: needs(secret, route, otherwise) for path, route in routes.items()}


def shop():
    return {
        "/": needs("s3cret", page("/about", "/account", "/draft", "/vault"), page("/about", "/account", "/vault")),
        "/about": page(),
        "/login": LOGIN_FORM,
        "/account": needs("s3cret", page("/orders/jane"), redirect("/login", 302)),
        "/vault": needs("s3cret", page(), Reply(403)),
        "/orders/jane": needs("s3cret", page(), Reply(401)),
        "/draft": needs("s3cret", page(), Reply(404)),
    }


def sent(site, secret):
    return {request.path for request in site.requests if secret in f"{request.path} {request.headers}"}


@pytest.mark.parametrize("login", [{"cookies": "id=s3cret"}, {"headers": '{"X-Member": "s3cret", "Accept": "*/*"}'}])
def test_an_open_site_is_crawled_as_a_stranger(site, crawl, sitemapbot, login):
    site.routes = shop()
    log = crawl(**login).log
    assert crawl.listed == {"/", "/about"} and sent(site, "s3cret") == {"/robots.txt", "/"}
    assert "3 private" in log and "list_private=true. [login_not_sent]" in log
    for path in ("/account", "/vault", "/draft"):
        why = json.loads(sitemapbot("why", site.origin + path, "--state", crawl.state, "--json").stdout)
        assert why["reason"] == "private" and "--list-private" in why["advice"]


def test_list_private_lists_them_and_none_lingers_without_it(site, crawl):
    site.routes = shop()
    crawl(cookies="id=s3cret", list_private=True)
    assert crawl.listed == {"/", "/about", "/account", "/vault", "/orders/jane", "/draft"}
    crawl(cookies="id=s3cret", force=True)
    assert crawl.listed == {"/", "/about"}


@pytest.mark.parametrize("option", ["cookies", "file", "headers"])
def test_of_a_browsers_cookies_only_the_one_that_passes_the_wall_is_sent(site, crawl, tmp_path, option):
    # A member is not asked for their age, so either cookie would do.
    site.routes = {path: needs("s3cret", route, needs("age=ok", route, AGE_WALL)) for path, route in shop().items()}
    cookies = {"age": "ok", "theme": "dark", "session": "s3cret"}
    header, file = "; ".join(map("=".join, cookies.items())), tmp_path / "cookies.txt"
    file.write_text("".join(f"127.0.0.1\tFALSE\t/\tFALSE\t0\t{name}\t{value}\n" for name, value in cookies.items()))
    forms = {
        "cookies": {"cookies": header},
        "file": {"cookies": file},
        "headers": {"headers": f'{{"Cookie": "{header}"}}'},
    }
    site.routes["/*"] = AGE_WALL
    crawl(**forms[option])
    assert crawl.listed == {"/", "/about"}
    assert {request.headers["Cookie"] for request in site.requests if request.path == "/about"} == {"age=ok"}


@pytest.mark.parametrize(
    "to_a_stranger",
    [Reply(401), Reply(404), Reply(503), redirect("/login", 302), LOGIN_FORM, page(text="Coming soon. " * 99)],
    ids=["401", "404", "503", "redirect", "form", "notice"],
)
def test_a_copy_that_is_wholly_behind_a_login(site, crawl, to_a_stranger):
    routes = {"/": page(*numbered(3), "/blog/how-to-delete-a-file"), "/p/*": page(), "/blog/*": page()}
    site.routes = behind("s3cret", routes, to_a_stranger) | {"/login": LOGIN_FORM}
    assert "login_not_sent" not in crawl(cookies="id=s3cret").log
    assert crawl.listed == {"/", *numbered(3), "/blog/how-to-delete-a-file"}


ACTING = {
    "/a?id=1": '<a href="{}" onclick="return confirm(\'Sure?\')">Go</a>',
    "/b": '<a href="{}" data-turbo-confirm="Sure?">Go</a>',
    "/c": '<a href="{}" data-method="post">Go</a>',
    "/d?_wpnonce=1f2e": '<a href="{}">Go</a>',
    "/e": '<a href="{}">Beitrag löschen</a>',
    "/f": '<a href="{}"><i class="fa fa-trash"></i></a>',
    "/g": '<a href="{}"><img src="/x.png" alt="Se déconnecter"></a>',
    "/posts/1/delete": '<a href="{}">Go</a>',
    "/deletePost.php?id=1": '<a href="{}">Go</a>',
    "/h?id=1": '<a href="{}">Move to Trash</a>',
    "/i/1": '<a href="{}">Delete <span class="sr-only">My first blog post</span></a>',
    "/approve_comment.php?id=1": '<a href="{}">Go</a>',
    "/dologout": '<a href="{}">Go</a>',
    "/abmelden": '<a href="{}">Go</a>',
}


def test_with_a_login_no_link_that_may_act_is_followed(site, crawl):
    links = "".join(link.format(address) for address, link in ACTING.items())
    also_plain = '<a href="/posts/1" data-method="delete" data-confirm="Sure?">Delete</a><a href="/b"><img></a>'
    routes = {"/": page("/posts/1", "/hop", "/tag/spam", body=also_plain + links), "/*": page()}
    site.routes = behind("s3cret", routes | {"/hop": redirect("/users/sign_out", 302)}, Reply(401))
    log = crawl(cookies="id=s3cret", keep="/posts/").log
    assert crawl.listed == {"/", "/posts/1", "/tag/spam"} and not {*ACTING, "/users/sign_out"} & set(site.paths)
    assert "12 may_act" in log and "3 logout" in log
    crawl(cookies="id=s3cret", keep="/e$ /abmelden$")
    assert crawl.listed == {"/", "/posts/1", "/tag/spam", "/e", "/abmelden"}


def test_with_no_login_only_markup_keeps_a_link_from_being_followed(offline):
    offline.routes = {"/": page("/docs/logout", body="".join(map(str.format, ACTING.values(), ACTING))), "/*": page()}
    offline.crawl(cut_traps=False)
    assert offline.listed == {"/", "/docs/logout", *ACTING} - {"/a?id=1", "/b", "/c"}


def with_key(key, refusal):
    """A site that repeats the key in all that it writes."""

    def route(request):
        path = request.path.replace(f"&{key}", "").removesuffix(f"?{key}")
        if refusal and key not in request.path:
            return refusal
        tail = key * (key in request.path)
        images, draft = f'<img src="/i.png?{tail}">', [f"/draft?{key}"] * bool(tail)
        routes = {
            "/": page(f"/about?{tail}", f"/list?{tail}&n=2".replace("?&", "?"), f"/old?{tail}", *draft, text="Home"),
            "/about": page(text="About us", body=images),
            "/list?n=2": page(text="A list of things", title="List"),
            "/old": redirect(f"/about?{tail}"),
            "/draft": page(text="A draft") if tail else Reply(404),
        }
        return routes.get(path, Reply(404))

    return {"/*": route}


@pytest.mark.parametrize(
    ("key", "refusal"),
    [
        ("k=s3cret", Reply(403)),
        ("share=s3cret9x8y7z", Reply(404)),
        ("preview_token=s3cret", Reply(404)),
        ("z=s3cret9x8y7z", None),
        ("preview=s3cret", None),
    ],
)
def test_a_key_in_the_start_url_is_a_login(site, crawl, key, refusal):
    site.routes = with_key(key, refusal)
    log = crawl("-LDEBUG", url=f"{site.origin}/?{key}", images=True).log
    assert crawl.listed == {"/", "/about", "/list?n=2", *["/draft"] * bool(refusal)}
    stored = b"".join(path.read_bytes() for path in crawl.state.glob("*.sqlite*"))
    assert "s3cret" not in log + crawl.output.read_text() and b"s3cret" not in stored


def test_a_key_that_a_redirect_trades_for_a_cookie(site, crawl):
    site.routes = behind("pass=1", {"/": page("/a", "/logout"), "/a": page()}, Reply(401))
    site.routes["/?token=s3cret"] = redirect("/", 302, **{"Set-Cookie": "pass=1"})
    crawl(url=f"{site.origin}/?token=s3cret")
    assert crawl.listed == {"/", "/a"} and "/logout" not in site.paths
    assert not any(b"s3cret" in path.read_bytes() for path in crawl.state.glob("*.sqlite*"))


def test_a_key_that_fails_is_not_repeated(site, crawl):
    site.routes = {"/*": Reply(401)}
    log = crawl(url=f"{site.origin}/?preview_token=s3cret", exits=1).log
    assert "/?preview_token=...: needs a password" in log and "s3cret" not in log


def test_an_ordinary_parameter_of_the_start_url_stays(site, crawl):
    site.routes = {"/view?id=5": page("/view?id=6", title="Five"), "/view?id=6": page(title="Six")}
    crawl(url=f"{site.origin}/view?id=5")
    assert crawl.listed == {"/view?id=5", "/view?id=6"}


def test_a_key_is_known_in_any_spelling_and_opens_robots_txt(site, crawl):
    links = (
        '<a href="/a?preview=s3cret%3D%3D">A</a><a href="/b?x=1&#x26;preview&#x3D;s3cret==">B</a><a href="/admin">C</a>'
    )
    routes = {"/*": page(), "/?*": page(body=links), "/robots.txt*": robots("User-agent: *\nDisallow: /admin")}
    site.routes = behind("s3cret==", routes, Reply(401))
    crawl(url=f"{site.origin}/?preview=s3cret==")
    assert crawl.listed == {"/", "/a", "/b?x=1"}


def test_a_site_that_fails_for_strangers_is_not_taken_to_need_the_login(site, crawl):
    site.routes = shop() | {"/": needs("s3cret", shop()["/"], Reply(502))}
    assert "list_private=true" in crawl("-sRETRY_TIMES=0", cookies="id=s3cret", exits=1).log
    assert not crawl.output.exists()


def test_where_no_login_is_sent_a_page_about_deleting_is_a_page(site, crawl):
    site.routes = {"/": page("/help/cancel-your-order", "/logout"), "/help/*": page()}
    crawl(cookies="consent=yes")
    assert crawl.listed == {"/", "/help/cancel-your-order"} and "/logout" not in site.paths


def test_a_shop_that_is_locked_fails_even_with_force(site, crawl):
    locked = page(text="Opening soon", outside="<header><form><input type=password name=p></form></header>")
    site.routes = {"/*": redirect("/password", 302), "/password": locked, "/robots.txt": Reply(404)}
    assert "a login page" in crawl(force=True, exits=1).log
    crawl(keep="/password$")
    assert crawl.listed == {"/password"}
