import ssl
import sys
from datetime import UTC, datetime

import certifi
import pycurl
import pytest
import trustme

from sitemapbot import trust
from tests.support.nginx import running_nginx
from tests.support.pages import Reply

NGINX = """
listen 127.0.0.1:PORT ssl http2; ssl_certificate site.pem; ssl_certificate_key site.pem;
location / { return 200 "$connection $request_uri"; }
location /wire/ { proxy_pass WIRE; proxy_buffering off; }
"""


def test_what_is_wrong_with_a_certificate_is_named(serve, site, tls, authority, download):
    whole, leaf_only = (authority.create_child_ca().issue_cert("127.0.0.1") for _ in range(2))
    del leaf_only.cert_chain_pems[1:]
    leaf_only.private_key_and_cert_chain_pem = trustme.Blob(
        leaf_only.private_key_pem.bytes() + leaf_only.cert_chain_pems[0].bytes()
    )
    long_ago = {"not_before": datetime(2001, 1, 1, tzinfo=UTC), "not_after": datetime(2002, 1, 1, tzinfo=UTC)}
    faulty = {
        "no intermediate certificate": leaf_only,
        "its issuer is unknown": trustme.CA().create_child_ca().issue_cert("127.0.0.1"),
        "it has expired": authority.issue_cert("127.0.0.1", **long_ago),
        "for another host name": authority.issue_cert("other.invalid"),
    }
    sites = [serve(tls=tls(certificate)) for certificate in (whole, *faulty.values())]
    urls = [*(each.origin for each in sites), site.origin.replace("http", "https")]
    good, *bad, plain = download(*urls, options={"ca_file": authority.file})
    assert "status" in good
    for words, got in zip(faulty, bad, strict=True):
        assert got["reason"] == "certificate" and words in got["detail"]
    assert not any(each.requests for each in sites[1:])
    assert "may be plain http://" in plain["detail"]


def test_ssl_cert_file_is_trusted_unless_ca_file_takes_its_place(serve, tls, authority, download):
    site, env = serve(tls=tls()), {"SSL_CERT_FILE": authority.file}
    site.routes = {"/": Reply()}
    assert download(site.origin, env=env)[0]["status"] == 200
    assert download(site.origin, env=env, options={"ca_file": certifi.where()})[0]["reason"] == "certificate"


@pytest.mark.parametrize("platform", ["linux", "win32", "darwin"])
def test_a_system_without_a_bundle_gets_certifis(monkeypatch, platform):
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: ssl.DefaultVerifyPaths(None, None, "", "", "", ""))
    monkeypatch.setattr(trust, "_BUNDLES", ())
    monkeypatch.setattr(sys, "platform", platform)
    assert trust.find_roots(None) == trust.Roots(certifi.where(), None, platform != "linux")


class LikeSchannel(pycurl.Curl):
    """On Windows, libcurl refuses a folder of certificates, and with a file it does not look in the system's store."""

    hides_the_store = False

    def setopt(self, option, value):
        if option in (pycurl.CAPATH, pycurl.PROXY_CAPATH):
            raise pycurl.error(pycurl.E_NOT_BUILT_IN, "")
        self.hides_the_store |= option in (pycurl.CAINFO, pycurl.PROXY_CAINFO)
        super().setopt(option, value)


def test_on_windows_the_systems_store_is_trusted_unless_a_file_is_named(serve, tls, authority, monkeypatch):
    monkeypatch.setattr(pycurl, "version", "PycURL/7.49.1 libcurl/8.24.0 (OpenSSL/3.5.10) Schannel zlib/1.4")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    site, curl = serve(tls=tls()), LikeSchannel()
    for option, value in {pycurl.URL: site.origin, pycurl.PROXY: ""}.items():
        curl.setopt(option, value)
    trust.trust(curl, trust.find_roots(None))
    trust.trust_for_proxy(curl, trust.find_roots(None))
    with pytest.raises(pycurl.error, match="certificate"):
        curl.perform_rb()
    assert not curl.hides_the_store
    trust.trust(curl, trust.find_roots(authority.file))
    curl.perform_rb()
    assert site.paths == ["/"]
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    assert trust.find_roots(None) == trust.find_roots(authority.file)


@pytest.fixture
def nginx(tmp_path, authority, wire):
    start = b"HTTP/1.1 200 OK\r\n"
    behind = wire({"/open": start + b"\r\nhello", "/cut": start + b"Content-Length: 9\r\n\r\nhello"})
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "site.pem")
    with running_nginx(tmp_path, NGINX.replace("WIRE", behind.origin)) as port:
        yield f"https://127.0.0.1:{port}"


def test_http2(nginx, authority, download):
    stopped = {"url": nginx, "meta": {"stop_at": "headers"}}
    urls = [f"{nginx}//a/../b?%7e", stopped, f"{nginx}/c", f"{nginx}/wire/open", f"{nginx}/wire/cut"]
    first, stopped, second, unannounced, cut = download(*urls, options={"ca_file": authority.file})
    connection, target = first["body"].split()
    assert (first["protocol"], target) == ("HTTP/2", "//a/../b?%7e")
    assert stopped["flags"] == ["download_stopped"]
    assert second["body"] == f"{connection} /c"
    assert (unannounced["body"], unannounced["flags"]) == ("hello", [])
    assert cut["reason"] == "connection"


def test_a_setting_that_only_scrapys_handler_knows_keeps_that_handler(nginx, authority, download):
    setting = {"DOWNLOAD_TLS_MIN_VERSION": "TLSv1.2"}
    assert download(nginx, options={"insecure": True}, **setting)[0]["protocol"] == "HTTP/1.1"
    assert download(nginx, options={"ca_file": authority.file}, **setting)[0]["protocol"] == "HTTP/2"


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion:DeprecationWarning")
def test_why_a_handshake_failed_is_named(serve, tls, authority, download):
    def server(**attributes):
        context = tls()
        context.set_ciphers(attributes.pop("ciphers", "ALL") + ":@SECLEVEL=0")
        for name, value in attributes.items():
            setattr(context, name, value)
        return serve(tls=context).origin

    version, required = ssl.TLSVersion, ssl.CERT_REQUIRED
    causes = {
        server(verify_mode=required): "client certificate",
        server(verify_mode=required, maximum_version=version.TLSv1_2): "client certificate",
        server(minimum_version=version.TLSv1, maximum_version=version.TLSv1_1): "old protocol",
        server(ciphers="aNULL", maximum_version=version.TLSv1_2): "the server refused it",
        server(sni_callback=lambda *_: ssl.ALERT_DESCRIPTION_UNRECOGNIZED_NAME): "does not know this host name",
    }
    urls = [*causes] * 5  # a refusal after a TLS 1.3 handshake races with the request
    *refused, optional = download(*urls, server(verify_mode=ssl.CERT_OPTIONAL), options={"ca_file": authority.file})
    assert optional["status"] == 404
    for url, got in zip(urls, refused, strict=True):
        assert causes[url] in got["detail"] and "plain" not in got["detail"]
    by_twisted = download(urls[2], options={"insecure": True}, DOWNLOAD_TLS_MIN_VERSION="TLSv1.2")
    assert "old protocol" in by_twisted[0]["detail"]


def test_what_nginx_tells_in_a_400_is_named(tmp_path, authority, crawl):
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "site.pem")
    server = NGINX.replace("WIRE", "http://127.0.0.1:PORT") + "ssl_verify_client on; ssl_client_certificate ca.pem;"
    with running_nginx(tmp_path, server) as port:
        log = crawl(url=f"https://127.0.0.1:{port}", ca_file=authority.file, exits=1).log
        assert "client certificate). sitemapbot sends none" in log
        assert "that port wants https://" in crawl(url=f"http://127.0.0.1:{port}", exits=1).log
