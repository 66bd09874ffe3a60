"""Every address here is one of the test's own servers. 127.0.0.2 is allowed, and plays the public one."""

import json
import socket
from ipaddress import ip_network

import pytest

from sitemapbot.fetch.curl.private import may_connect
from tests.support.pages import Reply, page, redirect
from tests.support.server import LoopbackSite
from tests.web.serving import Server

TOKEN = "a-token-for-these-tests"
REFUSED = "it is a private address"


@pytest.fixture(scope="module")
def proxy():
    site = LoopbackSite(host="127.0.0.2")
    yield site
    site.stop()


@pytest.fixture(scope="module")
def server(proxy):
    proxies = {"http_proxy": proxy.origin, "https_proxy": proxy.origin}
    with Server("--allow-private=127.0.0.2", token=TOKEN, env=proxies) as started:
        yield started


@pytest.fixture
def public(serve):
    site = serve(host="127.0.0.2")
    site.named = f"http://public.test:{site.server_port}"
    return site


def test_which_addresses_are_public():
    """No connection is made."""
    private = """
        127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.9 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
        :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1:: a.test
    """.split()
    assert [host for host in private if may_connect(host)] == []
    assert all(map(may_connect, ["93.0.0.1", "::ffff:93.0.0.1", "64:ff9b::93.0.0.1", "2a00::1"]))
    allowed = [ip_network("10.1.0.0/16")]
    assert [host for host in private if may_connect(host, allowed)] == ["10.1.2.3"]


@pytest.mark.parametrize("path", ["/api/crawl", "/api/rastrear", "/api/crawls"])
@pytest.mark.parametrize("given", ["", "Bearer wrong", f"Basic {TOKEN}", "Bearer é"])
def test_the_token_is_needed(server, public, path, given):
    response = server.ask(path, {"url": public.named}, Authorization=given)
    assert (response.status, json.load(response)["field"], public.requests) == (401, "token", [])


@pytest.mark.parametrize("host", ["127.0.0.1", "[::ffff:127.0.0.1]", "inside.test"])
def test_a_private_site_is_refused_however_it_is_named(server, site, proxy, host):
    site.routes = {"/": page()}
    [failure] = server.crawl(url=f"http://{host}:{site.server_port}/")
    assert REFUSED in failure["message"]
    assert site.requests == proxy.requests == []


def test_so_is_one_on_ipv6(server):
    try:
        listener = socket.create_server(("::1", 0), family=socket.AF_INET6)
    except OSError:
        pytest.skip("needs IPv6 on loopback")
    with listener:
        [failure] = server.crawl(url=f"http://[::1]:{listener.getsockname()[1]}/", timeout=2)
    assert REFUSED in failure["message"]


def test_a_public_site_cannot_lead_inside(server, site, public):
    public.routes = {"/": page(), "/robots.txt": redirect(f"http://inside.test:{site.server_port}/robots.txt")}
    [failure] = server.crawl(url=public.named)
    assert REFUSED in failure["message"]

    # The name has both addresses, and only the private one answers on the port that the redirect names.
    public.routes = {"/": redirect(f"http://turncoat.test:{site.server_port}/")}
    with socket.socket() as closed:
        closed.bind(("127.0.0.2", site.server_port))
        [failure] = server.crawl(url=f"http://turncoat.test:{public.server_port}/")
    assert REFUSED in failure["message"]
    assert site.requests == []


@pytest.mark.usefixtures("chromium")
def test_nor_can_a_rendered_page(server, site, public):
    """The script requests whatever path it is answered, and `/found` shows that it ran."""
    inside = f"inside.test:{site.server_port}"
    data = Reply(body="/found", headers={"Access-Control-Allow-Origin": "*"})
    # One by one, and `/bounce` last: it fails the page, and a page that has failed is not waited for.
    script = f"""<script>
        new WebSocket("ws://127.0.0.1:{site.server_port}/");
        (async () => {{
            for (const url of ["/data", "{site.origin}/data", "http://{inside}/data", "/bounce"])
                await fetch(url).then(answer => answer.text()).then(path => fetch(path), () => {{}});
        }})();
    </script><script src="{site.origin}/script.js"></script><iframe src="{site.origin}/frame"></iframe>"""
    site.routes = {"/*": Reply(body="/secret", headers=data.headers)}
    public.routes = {"/": page(body=script), "/data": data, "/bounce": redirect(f"http://{inside}/data")}
    server.crawl(url=public.named, render="always", max_pages=1, cut_traps=False)
    assert {"/bounce", "/found"} <= set(public.paths)
    assert site.requests == []
