"""A site behind a login, and a crawler behind a proxy."""

import json

from tests.support.extensions import fast_clock
from tests.support.pages import Reply, numbered, page, redirect, robots
from tests.support.sitemaps import sitemap_of

DATED = {"ETag": '"1"', "Last-Modified": "Thu, 04 Mar 2021 10:00:00 GMT"}


def members_only(routes, session):
    def guarded(route):
        return lambda request: route if session() in (request.headers["Cookie"] or "").split("; ") else Reply(401)

    return {path: guarded(route) for path, route in routes.items()}


def test_a_session_from_a_file_over_three_nights(site, serve, crawl, tmp_path):
    other, file, session = serve(), tmp_path / "cookies.txt", "sid=s3cret1"
    routes = {"/robots.txt": redirect("/rules"), "/rules": robots("User-agent: *\nDisallow: /private")}
    routes |= {"/": page("/a", "/away", "/private"), "/a": page(headers=DATED), "/away": redirect(other.origin, 302)}
    site.routes = members_only(routes, lambda: session)
    file.write_text("#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\ts3cret1\nother.invalid\tFALSE\t/\tFALSE\t0\to\t1\n")
    log = crawl("-LDEBUG", cookies=file).log
    assert crawl.dates == {"/": None, "/a": "2021-03-04"} and not other.requests
    assert {request.headers["Cookie"] for request in site.requests if request.status != 401} == {session}

    # The user has logged in again, and the start page renews that session.
    session = "sid=s3cret3"
    home = page("/a", "/away", "/private", headers={"Set-Cookie": [session, "seen=1"]})
    sessions = iter(["sid=s3cret2", *[session] * 9])  # the old one opens it only once
    site.routes["/"] = lambda request: (
        home if "sid" in (sent := request.headers["Cookie"] or "") and next(sessions) in sent else Reply(401)
    )
    log += crawl(cookies="Cookie: sid=s3cret2; lang=de", robots=False).log
    asked = [(request.headers["Cookie"], request.status) for request in site.requests if request.path == "/a"]
    assert asked == [(session, 304)] and crawl.dates["/a"] == "2021-03-04"
    assert "s3cret" not in log and not any(b"s3cret" in path.read_bytes() for path in crawl.state.glob("*.sqlite*"))

    site.routes["/"] = Reply(401)
    file.write_text("127.0.0.1\tFALSE\t/\tFALSE\t1000\tsid\ts3cret3\n")
    log = crawl(cookies=file, exits=1).log
    assert "or have expired. Log in there, and export them again. [cookies]" in log and "cookies='name=value" in log


def test_workers_and_check_have_the_cookies_and_the_proxy(site, proxies, sitemapbot):
    proxy, origin = proxies(), site.origin.replace("127.0.0.1", "site.invalid")
    routes = {"/": page(*numbered(20)), "/p/*": page(), "/map.xml": Reply(body=sitemap_of(origin, "/", "/p/1"))}
    site.routes = members_only(routes, lambda: "sid=s3cret")
    env = {"SITEMAPBOT_COOKIES": "sid=s3cret", "SITEMAPBOT_PROXY": proxy.url(), "no_proxy": "*"}
    assert json.loads(sitemapbot("crawl", origin, "--workers=2", "--json", env=env).stdout)["listed"] == 21
    assert json.loads(sitemapbot("check", f"{origin}/map.xml", "--live", "--json", env=env).stdout)["errors"] == 0
    assert sorted(proxy.asked) == sorted(origin + path for path in site.paths) and "/robots.txt" in site.paths

    proxy.fault = 407
    result = json.loads(sitemapbot("check", f"{origin}/map.xml", "--json", env=env, exits=1).stdout)
    assert [problem["code"] for problem in result["problems"]] == ["proxy"]


def test_a_proxy_that_fails_in_mid_crawl_costs_no_page(site, proxies, crawl):
    def breaks_the_proxy(request):
        proxy.fault = 407
        return page(*numbered(3, "/deep/"))

    proxy = proxies()
    site.routes = {"/": page("/a"), "/a": breaks_the_proxy, "/deep/*": page()}
    log = crawl(*fast_clock(6), proxy=proxy.url(), exits=1).log
    assert f"ERROR: The proxy {proxy.url().replace('me:s3cret%40%2F@', '')} failed: it wants" in log
    assert log.endswith("[proxy]\n") and "s3cret" not in log and not crawl.output.exists()
    proxy.fault, site.routes["/a"] = None, page(*numbered(3, "/deep/"))
    assert "WARNING" not in crawl(proxy=proxy.url()).log
    assert crawl.listed == {"/", "/a", *numbered(3, "/deep/")} and "/a" not in site.paths


def test_a_projects_own_handler_blames_the_environments_proxy_too(site, proxies, crawl):
    handler = "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"
    flag = "-sDOWNLOAD_HANDLERS=" + json.dumps({"http": handler, "https": handler})
    crawl.env = dict.fromkeys(["http_proxy", "https_proxy"], proxies(407).url())
    for url in (site.origin, site.origin.replace("http", "https")):
        assert crawl(flag, "-sRETRY_TIMES=0", url=url, exits=1).log.endswith("[proxy]\n")
