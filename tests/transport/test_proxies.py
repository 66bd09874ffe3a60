from base64 import b64encode

import pytest

from tests.support.pages import Reply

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
