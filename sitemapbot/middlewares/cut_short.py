"""Asks again for a body that was cut short. Scrapy would unpack as much as has arrived, and call it whole."""

import re
import sys
import zlib
from gzip import BadGzipFile, GzipFile
from io import BufferedIOBase, BytesIO
from typing import Self

import brotli
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.exceptions import ResponseDataLossError
from scrapy.http import Response

from sitemapbot.middlewares.html_only import ANY_TYPE, UNPACKED, may_be_html
from sitemapbot.reasons import MAX_PAGE_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAY_BE_CUT = "may_be_cut"
"""Among a response's flags: nothing shows whether its body is whole."""

_CHUNK = 64 * 1024
_END = re.compile(rb"</(?:body|html)\s*>", re.I)
_END_WITHIN = 4096  # caches and trackers add their lines after it
_OPEN_TAG = re.compile(rb"<(?:[A-Za-z/!][^<>]*)?\Z")


def _read(file: BufferedIOBase, limit: int) -> tuple[bytes, bool]:
    body = bytearray()
    try:
        while len(body) <= limit and (chunk := file.read1(_CHUNK)):
            body += chunk
    except BadGzipFile:  # a wrong checksum, or junk after the end, which browsers forgive too
        return bytes(body), bool(body)
    except (EOFError, zlib.error, zstd.ZstdError):
        return bytes(body), False
    return bytes(body), True


def _inflate(data: bytes, limit: int) -> tuple[bytes, bool]:
    for window in (zlib.MAX_WBITS, -zlib.MAX_WBITS):  # some servers leave out the header
        stream = zlib.decompressobj(window)
        try:
            return stream.decompress(data, limit + 1), stream.eof
        except zlib.error:
            continue
    return b"", False


def _unbrotli(data: bytes, limit: int) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    try:
        return stream.process(data, output_buffer_limit=limit + 1), stream.is_finished()
    except brotli.error:
        return b"", False


def _unpack(data: bytes, coding: bytes, limit: int) -> tuple[bytes, bool] | None:
    """What it holds, and whether the stream has its end. None for a coding that Scrapy leaves alone."""
    match coding:
        case b"gzip" | b"x-gzip":
            return _read(GzipFile(fileobj=BytesIO(data)), limit)
        case b"zstd":
            return _read(zstd.ZstdFile(BytesIO(data)), limit)
        case b"deflate":
            return _inflate(data, limit)
        case b"br":
            return _unbrotli(data, limit)
    return None


def _has_its_end(html: bytes) -> bool:
    return _END.search(html[-_END_WITHIN:]) is not None


def _breaks_off(html: bytes) -> bool:
    """HTML may leave out its last end tags. Whether a page used to have them is for `judge/outages.py`."""
    return not _END.search(html) and _OPEN_TAG.match(html, html.rfind(b"<")) is not None


def is_cut_short(response: Response, limit: int) -> bool:
    return _examine(response, limit)[0]


def _examine(response: Response, limit: int) -> tuple[bool, bytes | None]:
    """Whether it is cut short, and its body if that was packed and has been unpacked whole."""
    if "dataloss" in response.flags:
        return True, None
    body, is_vouched_for = response.body, "partial" not in response.flags  # Scrapy's word for "ended by hanging up"
    for coding in reversed(b",".join(response.headers.getlist(b"Content-Encoding")).lower().split(b",")):
        if (unpacked := _unpack(body, coding.strip(), limit)) is None:
            return not is_vouched_for and may_be_html(response.headers) and _breaks_off(body), None
        body, is_vouched_for = unpacked
        if len(body) > limit:
            return False, None  # Scrapy refuses it as too large
        if not is_vouched_for:
            return not _has_its_end(body), None  # some servers never finish the stream
    return False, body


class CutShortMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._limit = crawler.settings.getint("DOWNLOAD_MAXSIZE") or MAX_PAGE_BYTES

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        is_read = request.meta.get(ANY_TYPE) or may_be_html(response.headers)
        if response.status != 200 or request.method == "HEAD" or not is_read:
            return response
        is_cut, unpacked = _examine(response, request.meta.get("download_maxsize") or self._limit)
        if is_cut:
            return self._retry(request)
        if unpacked is not None:  # for later: a cache and the stats are to see the body as it came
            request.meta[UNPACKED] = response.body, unpacked
        is_in_doubt = "partial" in response.flags and b"Content-Encoding" not in response.headers
        if is_in_doubt and not _has_its_end(response.body):
            response.flags.append(MAY_BE_CUT)
        return response

    def _retry(self, request: Request) -> Request:
        """Scrapy's own middleware never sees an error that is raised over a response."""
        spider, error = self._crawler.spider, ResponseDataLossError()
        may_retry = self._crawler.settings.getbool("RETRY_ENABLED") and not request.meta.get("dont_retry")
        if spider and may_retry and (retry := get_retry_request(request, spider=spider, reason=error)):
            return retry
        raise error
