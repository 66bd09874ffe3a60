"""Someone asks why a page is missing."""

import json
import ssl

import pytest
import trustme

from tests.support.pages import Reply, page


def reason_of(sitemapbot, crawl, url):
    return json.loads(sitemapbot("why", url, "--state", crawl.state, "--json").stdout)["reason"]


def test_reasons_that_come_from_the_download(site, crawl, sitemapbot):
    reasons = {"/slow": "timeout", "/cut": "connection", "/data": "not_html", "/typo": "soft_404"}
    site.routes = {
        "/": page(*reasons),
        "/slow": page(delay=3),
        "/cut": Reply(body="<p>", headers={"Content-Length": "9", "Connection": "close"}),
        "/data": Reply(body="{}", headers={"Content-Type": "application/json"}),
        "/*": page(text="Sorry"),
    }
    crawl(timeout=1)
    assert {path: reason_of(sitemapbot, crawl, site.origin + path) for path in reasons} == reasons


@pytest.mark.parametrize("reason", ["certificate", "unknown_host"])
def test_a_site_that_changes_under_the_crawl(serve, crawl, sitemapbot, tmp_path, reason):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("once.invalid").configure_cert(context)
    context.num_tickets = 0  # a resumed session shows no certificate
    secure = serve(tls=context)

    def home(request):
        trustme.CA().issue_cert("once.invalid").configure_cert(context)
        return page("/a", headers={"Connection": "close"})

    secure.routes = {"/": home}
    url = f"https://once.invalid:{secure.server_port}"
    resolver = "Loopback" if reason == "certificate" else "LoopbackOnce"
    flags = ("-s", f"TWISTED_DNS_RESOLVER=tests.support.no_dns.{resolver}")
    crawl(*flags, url=url, ca_file=tmp_path / "ca.pem", robots=False, cut_traps=False)
    assert reason_of(sitemapbot, crawl, f"{url}/a") == reason
