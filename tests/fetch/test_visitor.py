import secrets

import pytest

from tests.support.pages import Reply, numbered, page, redirect, robots

HTML = {"Content-Type": "text/html"}


def sets(cookie):
    return {"Set-Cookie": f"{cookie}; Path=/"}


def needs(cookie, route, otherwise):
    return lambda request: route if cookie in (request.headers["Cookie"] or "") else otherwise


def cookies_at(site, path):
    return [request.headers["Cookie"] for request in site.requests if request.path == path]


def test_a_page_gets_the_cookies_of_the_start_redirects_and_of_its_own_but_no_other_pages(site, crawl):
    site.routes = {
        "/": redirect("/home", 302, **sets("way=in")),
        "/home": page("/language", "/gate", "/slow", headers=sets("home=1")),
        "/language": redirect("/home", 302, **sets("lang=de")),
        "/gate": needs("seen=1", page(), redirect("/gate", 302, **sets("seen=1"))),
        "/slow": page("/last", headers=sets("viewed=slow"), delay=0.2),
        "/last": page(),
    }
    crawl(headers='{"Cookie": "own=2"}', list_private=True)
    assert crawl.listed == {"/home", "/gate", "/slow", "/last"}
    assert cookies_at(site, "/last") == ["way=in; own=2"]
    assert cookies_at(site, "/gate") == ["way=in; own=2", "way=in; seen=1; own=2"]


@pytest.mark.parametrize("workers", [1, 2])
def test_pages_that_are_refused_without_a_cookie(site, crawl, workers):
    refused = {
        "/forbidden": needs("visit=hunter2", page(), Reply(403, headers=sets("visit=other"))),
        "/sent-away": needs("visit=hunter2", page(), redirect("/sorry", 302)),
        "/notice": needs("visit=hunter2", page(), page(text="Bitte Cookies erlauben")),
        "/two-hops": needs("ok=1", page(), redirect("/set-cookie", 302)),
        "/own": needs("own=1", page(), Reply(403, headers=sets("own=1"))),
        "/tested": needs("probe=1", page(), redirect("/tested?probe=1", 302, **sets("probe=1"))),
    }
    site.routes = refused | {
        "/": page(*refused, "/closed", headers=sets("visit=hunter2") | {"ETag": '"1"'}),
        "/set-cookie": redirect("/two-hops", 302, **sets("ok=1")),
        "/tested?probe=1": page(),
        "/sorry": page(),
        "/closed": Reply(403),
    }
    for _night in range(2):
        log = crawl("-LDEBUG", workers=workers).log
        assert crawl.listed == {"/", *refused}
        assert site.paths.count("/closed") == 2
        # Tomorrow the start page answers 304, which sets no cookie.
        site.routes["/"] = needs_no_body(site.routes["/"])
    assert "hunter2" not in log
    assert not any(b"hunter2" in path.read_bytes() for path in crawl.state.rglob("*") if path.is_file())


def needs_no_body(route):
    return lambda request: Reply(304) if request.headers["If-None-Match"] else route


@pytest.mark.parametrize(
    "shape", ["{path}?zk={token}", "/{token}{path}", "{path};s={token}", "/(X(1)S({token})){path}"]
)
def test_a_fresh_token_never_reaches_the_sitemap_or_moves_a_date(site, crawl, shape):
    issued = {}

    def route(request):
        if request.path not in issued:
            token = f"7{secrets.token_hex(8)}"
            issued.update({shape.format(path=path, token=token): (path, token) for path in ("/", "/a", "/b")})
            return redirect(shape.format(path=request.path, token=token), 302)
        path, token = issued[request.path]
        return page(*(shape.format(path=link, token=token) for link in ("/a", "/b")), text=f"Page {path}")

    site.routes = {"/robots.txt": Reply(404), "/sitemapbot*": Reply(404), "*": route}
    for _night in range(2):
        crawl()
        assert crawl.dates == {"/": None, "/a": None, "/b": None}


def test_a_start_page_that_leads_to_another_with_a_token(site, crawl):
    def with_token(_):
        return redirect(f"/index.php?s=7{secrets.token_hex(8)}", 302)

    site.routes = {"/": with_token, "/index.php": with_token, "/index.php?s=*": page(text="Home")}
    crawl()
    assert crawl.listed == {"/index.php"}


def test_redirects_that_are_only_redirects(site, crawl):
    site.routes = {
        "/robots.txt": robots("User-agent: *\nDisallow: /private"),
        "/": page("/shop", "/old", "/hidden", "/leave", "/loop", "/caf%c3%a9", *numbered(60)),
        "/shop": redirect("/shop?page=1", 302),
        "/shop?page=1": page(),
        "/old": redirect("/new", **sets("a=1")),
        "/new": page(),
        "/hidden": redirect("/private", 302),
        "/leave": redirect("/logout", 302),
        "/loop": lambda _: redirect("/loop", 302, **sets(f"n={secrets.token_hex(4)}")),
        "/caf%C3%A9": redirect("/caf%c3%a9"),
        "/caf%c3%a9": page(),
        "/p/*": redirect("/members", 302),
        "/members": page(),
    }
    crawl(concurrency=1, cookies="id=1")
    assert crawl.listed == {"/", "/shop?page=1", "/new", "/caf%C3%A9", "/members"}
    assert site.paths.count("/new") == 1
    assert site.paths.count("/members") < 40
    assert not {"/private", "/logout"} & set(site.paths)


def test_a_body_that_makes_the_decoder_panic_costs_only_its_page(site, crawl, tmp_path):
    cut = "<html><title>A</title><meta"
    broken = {
        "/plain": Reply(body=cut, headers=HTML),
        "/untyped": Reply(body=cut),
        "/identity": Reply(body=cut, headers=HTML | {"Content-Encoding": "identity"}),
        "/gone": Reply(404, cut, HTML),
    }
    site.routes = broken | {"/": page(*broken, *numbered(80)), "/p/*": page(), "*": Reply(404, cut, HTML)}
    site.routes |= {"/robots.txt": Reply(body=cut, headers=HTML), "/sitemap.xml": Reply(body=cut)}
    crawl("-sHTTPCACHE_ENABLED=1", f"-sHTTPCACHE_DIR={tmp_path}/cache", from_sitemap=True)
    assert crawl.listed - set(broken) == {"/", *numbered(80)}
