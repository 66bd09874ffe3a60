"""Certificates are checked, secrets go only to the site, and nothing listens."""

import ssl
import threading
from pathlib import Path

import pytest
import trustme

from tests.support.crawls import finish, wait_until
from tests.support.pages import Reply, page, redirect, robots
from tests.support.server import held


@pytest.fixture
def https(serve, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def start(name="127.0.0.1"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name).configure_cert(context)
        secure = serve(tls=context)
        secure.routes = {"/": page("/a"), "/a": page()}
        return secure

    return start


def test_an_unknown_issuer_needs_ca_file_or_insecure(https, crawl, tmp_path):
    secure = https()
    assert "certificate cannot be trusted" in crawl(url=secure.origin, exits=1).log
    assert secure.requests == []
    for way_out in ({"ca_file": tmp_path / "ca.pem"}, {"insecure": True}):
        assert "Listed 2 pages" in crawl(url=secure.origin, **way_out).log


def test_a_certificate_for_another_name(https, crawl, tmp_path):
    assert "for another host name" in crawl(url=https("other.example").origin, ca_file=tmp_path / "ca.pem", exits=1).log


def test_credentials_do_not_follow_a_redirect_to_plain_http(https, site, crawl):
    secure = https()
    secure.routes = {"/*": lambda request: redirect(site.origin + request.path)}
    assert "unencrypted" in crawl(url=secure.origin, insecure=True, auth="user:s3cret", exits=1).log
    assert [(request.path, request.headers["Authorization"]) for request in site.requests] == [("/robots.txt", None)]


def test_secrets_reach_the_site_and_nothing_else(site, serve, crawl):
    other = serve(host="127.0.0.2")
    other.routes = {"/rules": robots("")}

    def guarded(request):
        allowed = request.headers["Authorization"] == "Basic dXNlcjpzM2NyZXQ=" and request.headers["X-Key"] == "s3cret"
        return page("/a", "/out", f"{other.origin}/page", "file:///etc/passwd") if allowed else Reply(401)

    site.routes = {
        "/robots.txt": redirect(f"{other.origin}/rules", **{"Set-Cookie": "a=s3cret"}),
        "/": guarded,
        "/a": guarded,
        "/out": redirect(f"{other.origin}/landing"),
    }
    url = site.origin.replace("//", "//user:s3cret@")
    log = crawl("-L", "DEBUG", url=url, headers='{"X-Key": "s3cret"}').log
    assert crawl.listed == {"/", "/a"}
    assert other.paths == ["/rules"]
    assert not {"Authorization", "X-Key", "Cookie"} & set(other.requests[0].headers)
    kept = log.encode() + b"".join(path.read_bytes() for path in (crawl.output, *crawl.state.iterdir()))
    assert b"s3cret" not in kept
    assert b"dXNlcjpzM2NyZXQ" not in kept


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads Linux's /proc")
def test_no_port_is_opened(site, crawl):
    looked = threading.Event()
    site.routes = {"/": held(page(), looked.is_set)}
    process = crawl.start(forked=False)
    wait_until(lambda: "/" in site.paths, process)
    open_files = {str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir()}
    tables = [table for table in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if table.exists()]
    sockets = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    states = {row[3] for row in sockets if f"socket:[{row[9]}]" in open_files}
    looked.set()
    assert finish(process).code == 0
    assert states == {"01"}  # established; a listening socket is 0A
