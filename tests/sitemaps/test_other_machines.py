"""Real file servers, and file systems that are not this one's."""

import errno
import nturl2path
import os
import stat
from contextlib import nullcontext
from pathlib import Path, PureWindowsPath

import paramiko
import pytest

from sitemapbot.errors import HeldBackError, SitemapError
from sitemapbot.options import Options
from sitemapbot.sitemaps import destination
from sitemapbot.sitemaps.destination import Destination
from tests.support.pages import page
from tests.support.proftpd import IS_INSTALLED, Proftpd
from tests.support.sitemaps import read_sitemap

LARGE = {"/": page(*(f"/p/{number}{'x' * 1900}" for number in range(40))), "/p/*": page()}


@pytest.fixture
def proftpd(tmp_path, monkeypatch):
    if not IS_INSTALLED and not os.environ.get("CI"):
        pytest.skip("ProFTPD is not installed")
    assert IS_INSTALLED, "CI must run the ProFTPD tests"
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "home/ca.pem"))
    servers = []

    def start(scheme, settings=""):
        servers.append(Proftpd(scheme, tmp_path / "home", settings))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


def check(output):
    Destination(Options.parse({"url": "example.com", "output": output})).check()


@pytest.mark.parametrize(("scheme", "overwrites"), [("ftp", "off"), ("ftps", "on"), ("sftp", "on"), ("sftp", "off")])
def test_a_large_sitemap_is_written_guarded_and_replaced(offline, proftpd, scheme, overwrites):
    server = proftpd(scheme, f"AllowOverwrite {overwrites}")
    check(server.uri)
    offline.routes = LARGE
    offline.crawl(output=server.uri)
    sitemap = server.www / "sitemap.xml"
    assert len(read_sitemap(sitemap)) == 41 and sitemap.stat().st_size > 2**16
    offline.routes = {"/": page()}
    with pytest.raises(HeldBackError, match="40 of the 41"):
        offline.crawl(output=server.uri)
    offline.crawl(output=server.uri, force=True)
    assert len(read_sitemap(sitemap)) == 1 and list(server.www.iterdir()) == [sitemap]


@pytest.mark.parametrize(("scheme", "says"), [("ftps", "certificate verify failed"), ("sftp", "not in ~/.ssh/known")])
def test_a_server_that_cannot_prove_who_it_is_gets_no_password(proftpd, tmp_path, scheme, says):
    server = proftpd(scheme)
    for trust in ("ca.pem", ".ssh/known_hosts"):
        (tmp_path / "home" / trust).unlink(missing_ok=True)
    with pytest.raises(SitemapError, match=says) as failure:
        check(server.uri)
    assert "s3cret" not in str(failure.value) and not server.www.exists()


def test_known_hosts_is_read_as_ssh_reads_it(proftpd, tmp_path):
    rsa = paramiko.RSAKey.generate(2048)  # a second key, of a type that the client would not ask for first
    rsa.write_private_key_file(tmp_path / "rsa")
    server, file = proftpd("sftp", f"SFTPHostKey {tmp_path / 'rsa'}"), tmp_path / "home/.ssh/known_hosts"
    host, key = file.read_text().strip().split(" ", 1)
    other = f"{key.split()[0]} {paramiko.ECDSAKey.generate().get_base64()}"
    strangers = f"@cert-authority *.example.com {other}\n@revoked * {other}\nh ssh-rsa A\n|1|x|y {other}\n@\n\n"
    for lines, refusal in [
        (f"{strangers}  {host}  \t{key} café\r\n", None),
        (f"\ufeff{paramiko.HostKeys.hash_host(host)} {key}", None),
        (f"{host} {other}\nname,[127.0.0.?]:* {key}", None),
        (f"{host} ssh-rsa {rsa.get_base64()}", None),
        (f"{host} {key}\n@revoked * {key}", "marks as revoked"),
        (f"{host} {other}", "has another key"),
        (f"@cert-authority * {key}", "certificates are not read. Add one: ssh-keyscan -p"),
        (f"*,!{host} {key}\n# {host} {key}\n127.0.0.1 {key}", "is not in"),
    ]:
        file.write_text(lines, encoding="utf-8")
        with pytest.raises(SitemapError, match=refusal) if refusal else nullcontext():
            check(server.uri)


@pytest.mark.parametrize("scheme", ["ftp", "sftp"])
def test_a_sitemap_that_may_not_be_read_is_not_taken_for_none(offline, proftpd, scheme):
    server = proftpd(scheme, "AllowOverwrite on")
    offline.routes = LARGE
    offline.crawl(output=server.uri)
    (server.www / "sitemap.xml").chmod(0)
    offline.routes = {"/": page()}
    with pytest.raises(SitemapError, match="Cannot read the old sitemap"):
        offline.crawl(output=server.uri)


def test_a_file_system_that_cannot_sync_a_folder(offline, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    offline.routes = {"/": page()}
    offline.crawl()
    assert offline.listed == {"/"}


@pytest.mark.parametrize("output", [r"C:\www\my map.xml", "C:/www/my map.xml", "file:///C:/www/my%20map.xml"])
def test_a_windows_path_is_served_under_its_last_name(monkeypatch, output):
    monkeypatch.setattr(destination, "PurePath", PureWindowsPath)
    monkeypatch.setattr(destination, "url2pathname", nturl2path.url2pathname)
    monkeypatch.setattr(destination, "Path", lambda path: Path(PureWindowsPath(path).as_posix()))
    where = Destination(Options.parse({"url": "example.com", "output": output}))
    assert where.served_at("https://example.com") == "https://example.com/my%20map.xml"
