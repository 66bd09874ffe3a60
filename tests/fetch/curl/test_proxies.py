from base64 import b64encode

import pytest

from tests.support.pages import Reply, page

HELLO = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello"
ANSWERS = {"/a": HELLO, "/raw": HELLO.replace(b"OK", b"OK\r\nno colon")}


def login(proxy, user="user"):
    return proxy.origin.replace("//", f"//{user}:s3cret@")


def credentials(head):
    return [line for line in head.splitlines() if line.lower().startswith("proxy-authorization")]


def basic(user="user"):
    return [f"Proxy-Authorization: Basic {b64encode(f'{user}:s3cret'.encode()).decode()}"]


@pytest.mark.parametrize("path", ANSWERS)
def test_plain_http_by_the_environment(wire, download, path):
    proxy, url = wire(ANSWERS), f"http://site.invalid/x/..{path}"
    assert download(url, env={"http_proxy": login(proxy)})[0]["body"] == "hello"
    assert {head.split()[1] for head in proxy.heads} == {url}
    assert all(credentials(head) == basic() for head in proxy.heads)


@pytest.mark.parametrize("is_encrypted", [False, True])
def test_a_tunnel_keeps_the_proxys_headers_and_credentials_apart(wire, tls, authority, download, is_encrypted):
    proxy, site = wire(tls=tls() if is_encrypted else None), wire(ANSWERS, tls())
    origin, meta = site.origin.replace("127.0.0.1", "site.invalid"), {"proxy": login(proxy)}
    requests = [{"url": origin + path, "meta": meta} for path in ANSWERS]
    got = download(*requests, options={"ca_file": authority.file}, env={"no_proxy": "*"})
    assert [(each["body"], set(each["headers"])) for each in got] == [("hello", {"Content-Length"})] * 2
    assert proxy.heads and all(credentials(head) == basic() for head in proxy.heads)
    assert not any(map(credentials, site.heads))


def test_a_tunnel_is_reused_only_with_the_same_credentials(wire, serve, tls, download):
    proxy, site = wire(), serve(tls=tls())
    site.routes = {"/": Reply()}
    download(
        *({"url": site.origin, "meta": {"proxy": login(proxy, user)}} for user in "aab"), options={"insecure": True}
    )
    assert list(map(credentials, proxy.heads)) == [basic("a"), basic("b")]


def test_libcurl_does_not_read_the_environment(wire, download):
    proxy, site = wire(ANSWERS), wire(ANSWERS)
    download({"url": f"{site.origin}/a", "meta": {"proxy": None}}, env={"http_proxy": proxy.origin})
    assert (len(site.heads), proxy.heads) == (1, [])


def test_socks_and_who_looks_the_name_up(proxies, serve, tls, authority, download):
    proxy, sites = proxies(), [serve(), serve(tls=tls())]
    for site in sites:
        site.routes = {"/": Reply(body="hello")}
    urls = [site.origin.replace("127.0.0.1", "site.invalid") for site in sites]
    requests = [{"url": url, "meta": {"proxy": proxy.url(kind)}} for kind in ("socks5h", "socks5") for url in urls]
    got = download(*requests, options={"ca_file": authority.file}, TWISTED_DNS_RESOLVER="tests.support.no_dns.Resolver")
    assert [each.get("body") or each["reason"] for each in got] == ["hello"] * 2 + ["unknown_host"] * 2
    assert proxy.asked == ["site.invalid"] * 2
    assert not any(request.headers["Proxy-Authorization"] for site in sites for request in site.requests)


def test_whose_fault_it_is(proxies, serve, tls, download):
    plain, untrusted, gone, good = serve(), serve(tls=tls()), proxies(), proxies()
    plain.routes = {"/slow": page(delay=5), "/members": Reply(401)}
    gone.stop()
    http, https, login = plain.origin, untrusted.origin, "it wants the right user name and password"
    cases = [
        ("http://proxy.invalid", http, "its host name is unknown"),
        (gone.url(), http, "it refused the connection"),
        (gone.url("socks5h"), https, "it refused the connection"),
        (good.url(login="me:wrong"), http, login),
        (good.url(login="me:wrong"), https, login),
        (good.url("socks5h", "me:wrong"), http, "User was rejected"),
        (proxies(401).url(), http, login),
        (proxies(403).url(), https, "it refused a tunnel to the site (HTTP 403)"),
        (proxies(502).url(), https, "it opened no tunnel (HTTP 502)"),
        (proxies("hangs").url(), http, "it did not answer in time"),
        (proxies("hangs").url(), https, "it did not answer in time"),
        (proxies("hangs up").url(), http, ""),
        (proxies("hangs up").url("https"), https, "no TLS handshake with it"),
        (proxies(tls=tls()).url("https"), https, "its certificate cannot be trusted"),
    ]
    sites_own = [
        (good.url(), f"{http}/slow", "timeout"),
        (good.url(), f"{http}/members", 401),
        (good.url(), https, "certificate"),
        (good.url("socks5h"), https, "certificate"),
    ]
    requests = [
        {"url": url, "meta": {"proxy": proxy, "download_timeout": 0.5 if "time" in str(says) else 30}}
        for proxy, url, says in cases + sites_own
    ]
    got = download(*requests, TWISTED_DNS_RESOLVER="tests.support.no_dns.Resolver")
    expected = [says for *_, says in cases]
    assert [each["proxy"][: len(says)] for each, says in zip(got, expected, strict=False)] == expected
    assert [each.get("reason") or each["status"] for each in got[len(cases) :]] == [says for *_, says in sites_own]
