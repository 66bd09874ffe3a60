import gzip
import zlib

import brotli
import pytest
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.spiders import Spider

from sitemapbot.middlewares.cut_short import CutShortMiddleware, is_cut_short, zstd
from sitemapbot.middlewares.html_only import StillPackedMiddleware
from tests.support.extensions import fast_clock
from tests.support.pages import Reply, in_turn, page, words_for

TEXT = " ".join(map(words_for, range(200)))
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda data: zlib.compress(data, wbits=-15),
    "br": brotli.compress,
    "zstd": zstd.compress,
    "gzip, br": lambda data: brotli.compress(gzip.compress(data)),
}
HANGS_UP = {"Content-Length": [], "Connection": "close"}


def cut(body, coding="", flags=()):
    headers = {"Content-Encoding": coding} if coding else {}
    return is_cut_short(Response("http://a.test/", headers=headers, body=body, flags=list(flags)), 100_000)


@pytest.mark.parametrize("coding", PACKERS)
def test_a_packed_body_needs_its_end(coding):
    whole = PACKERS[coding](f"<div>{TEXT}".encode())
    assert not cut(whole, coding, ["partial"])
    assert all(cut(whole[:size], coding) for size in (1, 12, len(whole) // 2, len(whole) - 12))
    assert not cut(PACKERS[coding](b"x" * 200_000), coding)  # that one is too large


@pytest.mark.parametrize("coding", PACKERS)
def test_a_whole_body_is_unpacked_once_unless_it_is_too_large_or_has_been_replaced(coding):
    def passed_on(html, between=lambda response: response):
        request, headers = Request("http://a.test/"), {"Content-Encoding": coding, "Content-Type": "text/html"}
        response = Response(request.url, headers=headers, body=PACKERS[coding](html))
        response = CutShortMiddleware(Crawler(Spider, {"DOWNLOAD_MAXSIZE": 1000})).process_response(request, response)
        response = StillPackedMiddleware().process_response(request, between(response))
        return isinstance(response, HtmlResponse), "Content-Encoding" in response.headers, response.body

    assert passed_on(b"<p>Whole") == (True, False, b"<p>Whole")
    assert passed_on(b"<p>Whole", lambda response: response.replace(body=b"other")) == (False, True, b"other")
    assert passed_on(b"x" * 1001)[:2] == (False, True)


def test_what_browsers_forgive_is_whole():
    whole = gzip.compress(f"<html>{TEXT}</html>".encode())
    assert not any(cut(body, "gzip") for body in (whole[:-8], whole[:-8] + bytes(8), whole + b"junk"))


@pytest.mark.parametrize(
    ("html", "is_cut"),
    [
        ("<html><head></head><body><div>Sloppy</body></html><!-- cached -->", False),
        ("<!doctype html><title>Lean</title><main><p>1 < 2</main><p>Bye", False),
        ("<html><head></head><body><div>Sloppy, and lean", False),
        ("<title>Lean</title><p><img src='/a", True),
    ],
)
def test_a_body_that_ends_by_hanging_up(html, is_cut):
    assert (cut(html.encode(), flags=["partial"]), cut(html.encode())) == (is_cut, False)


def test_it_is_retried_and_its_validators_are_never_stored(site, crawl):
    def hub(name, etag, share=1.0):
        body = f"<html><body><main>{name} {TEXT}<a href='/behind/{name}'>on</a></main></body></html>".encode()
        body, headers = (gzip.compress(body), {"Content-Encoding": "gzip"}) if name == "packed" else (body, HANGS_UP)
        return Reply(200, body[: int(share * len(body))], {"Content-Type": "text/html", "ETag": etag} | headers)

    names = ("packed", "plain")
    site.routes = {"/": page("/packed", "/plain", "/lean"), "/behind/*": page()}
    site.routes["/lean"] = page(headers=HANGS_UP | {"ETag": '"1"'})
    site.routes |= {"/packed": in_turn(hub("packed", '"1"', 0.5), hub("packed", '"1"')), "/plain": hub("plain", '"1"')}
    crawl(*fast_clock(20))
    first = crawl.dates
    assert len(first) == 6
    site.routes |= {f"/{name}": hub(name, '"2"', 0.5) for name in names}
    assert "[kept_failing]" in crawl(*fast_clock(20)).log
    assert crawl.dates == first
    assert 304 not in {request.status for request in site.requests}
