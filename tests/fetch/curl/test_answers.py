"""What goes over the wire, and what is made of what comes back."""

import pytest

from tests.support.pages import Reply, page, redirect

OK = b"HTTP/1.1 200 OK\r\n"
HELLO = b"X-Last: 1\r\nContent-Length: 5\r\n\r\nhello"
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n"
NO_COLON = OK + b"no colon\r\n"
CUT_SHORT = {"reason": "connection", "detail": "the answer was cut short"}


@pytest.fixture(params=["http", "https"])
def ask(request, wire, tls, download):
    def run(answers, meta=(), **settings):
        server = wire(answers, tls() if request.param == "https" else None)
        requests = [{"url": server.origin + path, "meta": meta} for path in answers]
        return dict(zip(answers, download(*requests, options={"insecure": True}, **settings), strict=True))

    return run


def test_what_browsers_accept(ask):
    answers = {
        "/long": OK + b"X-Long: " + b"a" * 30_000 + b"\r\n" + HELLO,
        "/longer": OK + b"X-Long: " + b"a" * 150_000 + b"\r\n" + HELLO,
        "/space": OK + HELLO.replace(b"X-Last:", b"X-Last :"),
        "/no-colon": NO_COLON + HELLO,
        "/no-colon-hangs": NO_COLON + HELLO,
        "/folded": OK + b"X-Folded: a\r\n b\r\n" + HELLO,
        "/bare-newlines": (OK + HELLO).replace(b"\r", b""),
        "/no-phrase": b"HTTP/1.1 200\r\n" + HELLO,
        "/hints": b"HTTP/1.1 103 Early Hints\r\nX-Last: 0\r\n\r\n" + OK + HELLO,
        "/trailer": OK + b"X-Last: 1\r\n" + CHUNKED + b"0\r\nX-Last: 2\r\n\r\n",
        "/twice": OK + b"Content-Length: 5\r\n" + HELLO,
        "/too-much": OK + HELLO + b" and more",
        "/identity": OK + b"Transfer-Encoding: identity\r\n" + HELLO,
        "/unknown-transfer": OK + b"Transfer-Encoding: none\r\n" + HELLO,
        "/unknown-coding": OK + b"Content-Encoding: utf-8\r\n" + HELLO,
    }
    for path, got in ask(answers).items():
        assert got.get("body") == "hello", (path, got)
        assert (got["headers"]["X-Last"], got["flags"], got["has_latency"]) == ("1", [], True), path


def test_answers_that_end_early(ask):
    short = b"Content-Length: 9\r\n\r\nhello"
    cut = {"/length": OK + short, "/chunks": OK + CHUNKED, "/raw": NO_COLON + short}
    others = {"/open": OK + b"\r\nhello", "/head": OK + b"X-A: 1\r\n", "/nothing": b"", "/no-http": b"hello\r\n"}
    got = ask(cut | others)
    assert [got[path] for path in cut] == [CUT_SHORT] * 3
    assert (got["/open"]["body"], got["/open"]["flags"]) == ("hello", ["partial", "may_be_cut"])
    assert [got[path]["reason"] for path in ("/head", "/nothing", "/no-http")] == ["connection"] * 3
    kept = ask({"/404": b"HTTP/1.1 404 No\r\n" + short}, DOWNLOAD_FAIL_ON_DATALOSS=False)["/404"]
    assert (kept["body"], kept["flags"]) == ("hello", ["dataloss"])


@pytest.mark.parametrize("start", [OK, NO_COLON], ids=["by libcurl", "raw"])
def test_limits_end_a_body_that_would_not_end(ask, start):
    endless = {"/hangs": start + b"\r\nhello"}
    announced = {"/announced-hangs": start + b"Content-Length: 5\r\n\r\n"}
    assert {got["reason"] for got in ask(endless | announced, {"download_maxsize": 4}).values()} == {"too_large"}
    assert ask(endless, {"download_timeout": 0.3})["/hangs"]["reason"] == "timeout"
    [got] = ask(announced, {"stop_at": "headers", "download_maxsize": 4}).values()
    assert (got["body"], got["flags"]) == ("", ["download_stopped"])
    assert ask(endless, {"stop_at": "bytes"})["/hangs"]["flags"] == ["download_stopped"]


def test_urls_go_out_as_they_are_spelt_and_no_redirect_is_followed(site, download):
    paths = ["/a/../b/./c", "//a", "/%7e%2f%zz", "/a?", "/a?b=[1]&c={x}|^", "/a;b?c=%E9"]
    site.routes = {"*": redirect("/elsewhere")}
    download(*(site.origin + path for path in paths), f"{site.origin}?a#b")
    assert site.paths == [*paths, "/?a"]


def test_only_the_requests_own_headers_and_body_are_sent(site, download):
    site.routes = {"/": page()}
    headers = {"Accept": None, "User-Agent": None, "X-Empty": "", "X-Lines": "a\r\nX-More: b"}
    download({"url": site.origin, "method": "POST", "body": "a\0b", "headers": headers})
    [request] = site.requests
    assert {"Accept", "User-Agent", "Content-Type", "X-More"} & set(request.headers) == set()
    assert (request.headers["X-Empty"], request.body) == ("", b"a\0b")


def test_answers_without_a_body(wire, download):
    length = b"Connection: close\r\nContent-Length: 5\r\n\r\n"
    server = wire({"/hangs": OK + length, "/304-hangs": b"HTTP/1.1 304 Not Modified\r\n\r\n"})
    got = download({"url": f"{server.origin}/hangs", "method": "HEAD"}, f"{server.origin}/304-hangs")
    assert [(each["status"], each["flags"]) for each in got] == [(200, []), (304, [])]


def test_failures_are_retried(wire, download):
    server = wire({"/nothing": b"", "/cut": OK + CHUNKED})
    download(f"{server.origin}/nothing", f"{server.origin}/cut", RETRY_TIMES=1)
    assert [head.split()[1] for head in server.heads] == ["/nothing"] * 2 + ["/cut"] * 2


def test_two_lengths_vouch_for_nothing(ask):
    got = ask({"/": OK + b"Content-Length: 5\r\nContent-Length: 2\r\n\r\nhello"})["/"]
    assert (got["body"], got["flags"][0]) == ("hello", "partial")


def test_a_name_that_cannot_be_looked_up(download):
    assert download(f"http://{'a' * 70}.invalid/")[0]["reason"] == "unknown_host"


def test_a_projects_own_handler_is_kept(wire, download):
    server = wire({"/": OK + b"X-Space : 1\r\n" + HELLO})
    twisted = {"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"}
    assert download(server.origin, DOWNLOAD_HANDLERS=twisted)[0]["reason"] == "connection"


def test_the_bind_address(site, download):
    site.routes, peers = {"/": Reply()}, []
    site.verify_request = lambda _, peer: not peers.append(peer[0])
    download(site.origin, DOWNLOAD_BIND_ADDRESS="127.0.0.3")
    assert peers == ["127.0.0.3"]


def test_any_name_under_localhost_is_this_machine(site, download):
    hosts = ("app.localhost", "a.b.localhost.", "localhost.invalid", "notlocalhost")
    urls = (f"http://{host}:{site.server_port}/" for host in hosts)
    got = download(*urls, TWISTED_DNS_RESOLVER="tests.support.no_dns.Resolver")
    assert [each.get("status") or each["reason"] for each in got] == [404, 404, "unknown_host", "unknown_host"]
    assert site.requests[0].headers["Host"] == f"app.localhost:{site.server_port}"
