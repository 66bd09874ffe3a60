"""The sitemap goes straight to where it is served."""

import logging
import re
import threading

import boto3
import pytest
from moto.server import ThreadedMotoServer
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from tests.support.pages import Reply, numbered, page
from tests.support.sitemaps import read_sitemap


@pytest.fixture(autouse=True)
def twenty_pages(site):
    site.routes = {"/": page(*numbered(19)), "/p/*": page()}


def test_s3(site, sitemapbot, caplog):
    caplog.set_level(logging.INFO, "werkzeug")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
        env = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            **keys,
        }
        s3 = boto3.client("s3", "us-east-1", endpoint_url=endpoint, **{name.lower(): key for name, key in keys.items()})
        command = ("crawl", site.origin, "-o", "s3://www/maps/sitemap.xml")
        assert "Cannot write the sitemap to s3://www" in sitemapbot(*command, env=env, exits=1).log
        assert site.paths == []

        def types():
            names = [entry["Key"] for entry in s3.list_objects_v2(Bucket="www")["Contents"]]
            return {name.removeprefix("maps/"): s3.head_object(Bucket="www", Key=name)["ContentType"] for name in names}

        s3.create_bucket(Bucket="www")
        sitemapbot(*command, "--urls-per-file", "10", "--gzip", "--formats", "xml,html", env=env)
        parts = dict.fromkeys(["sitemap-1.xml.gz", "sitemap-2.xml.gz"], "application/gzip")
        assert types() == {"sitemap.html": "text/html; charset=utf-8", **parts, "sitemap.xml": "application/xml"}
        assert re.findall(r"PUT /www/maps/(sitemap\S*)", caplog.text) == ["sitemap.html", *parts, "sitemap.xml"]
        site.routes["/p/*"] = Reply(404)
        assert "19 of the 20 URLs in s3://www/maps/sitemap.xml" in sitemapbot(*command, env=env, exits=3).log
        sitemapbot(*command, "--force", env=env)
        assert types().keys() == {"sitemap.html", "sitemap.xml"}
    finally:
        server.stop()


@pytest.fixture
def ftp(tmp_path):
    class Handler(FTPHandler):
        authorizer = DummyAuthorizer()
        auth_failed_timeout = 0
        refused = ()

        def ftp_STOR(self, file, mode="w"):
            if any(name in file for name in self.refused):
                return self.respond("552 Quota exceeded.")
            return super().ftp_STOR(file, mode)

    Handler.root = tmp_path / "ftp"
    Handler.root.mkdir()
    Handler.authorizer.add_user("user", "s3cret/@", str(Handler.root), perm="elrdfw")
    server, stop = FTPServer(("127.0.0.1", 0), Handler, IOLoop()), threading.Event()
    Handler.uri = f"ftp://user:s3cret%2F%40@127.0.0.1:{server.address[1]}/sitemap.xml"

    def serve():
        while not stop.is_set():
            server.serve_forever(timeout=0.01, blocking=False, handle_exit=False)
        server.close_all()

    thread = threading.Thread(target=serve)
    thread.start()
    yield Handler
    stop.set()
    thread.join()


def test_ftp(site, crawl, ftp):
    log = crawl(output=ftp.uri, urls_per_file=10).log
    assert len(read_sitemap(ftp.root / "sitemap.xml")) == 20
    site.routes["/"], ftp.refused = page(*numbered(25)), ["sitemap-3.xml"]
    log += crawl(output=ftp.uri, urls_per_file=10, exits=1).log
    assert "552 Quota exceeded" in log
    assert len(read_sitemap(ftp.root / "sitemap.xml")) == 20
    ftp.refused = ()
    log += crawl(output=ftp.uri, urls_per_file=10).log
    assert (len(read_sitemap(ftp.root / "sitemap.xml")), len(list(ftp.root.iterdir()))) == (26, 4)
    site.routes["/p/*"] = Reply(404)
    log += crawl(output=ftp.uri, exits=3).log
    assert b"s3cret" not in log.encode() + b"".join(path.read_bytes() for path in crawl.state.glob("*.sqlite"))


def test_a_storage_that_fsspec_lacks(crawl):
    assert "Cannot write to nosuch://" in crawl(output="nosuch://folder/sitemap.xml", exits=2).log
