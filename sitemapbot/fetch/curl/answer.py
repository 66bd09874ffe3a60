"""Collects one answer as it arrives, tells Scrapy's signals, and makes the response."""

import logging
import re
from ipaddress import IPv4Address, IPv6Address
from time import monotonic

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, ResponseDataLossError, StopDownload
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

logger = logging.getLogger(__name__)

_STATUS_LINE = re.compile(rb"(HTTP/[\d.]+)\s+(\d{3})", re.I)
_ABORT = -1  # to libcurl, any count but that of the bytes it gave
_WITHOUT_A_BODY = (204, 304)


class Limits:
    """The settings that a request's meta may override."""

    def __init__(self, crawler: Crawler) -> None:
        self.most_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self.warning_bytes = crawler.settings.getint("DOWNLOAD_WARNSIZE")
        self.fails_on_loss = crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")


def _parse_headers(lines: list[bytes]) -> Headers:
    """As browsers do, it forgives a space before the colon, and skips a line that has none."""
    found: dict[bytes, list[bytes]] = {}
    values: list[bytes] = []
    for line in lines:
        name, colon, value = line.partition(b":")
        if line[:1] in b" \t":
            if values:
                values[-1] += b" " + line.strip()
        elif colon:
            values = found.setdefault(name.rstrip().title(), [])
            values.append(value.strip())
    headers = Headers()
    dict.update(headers, found)  # they are in the form that `Headers` would take several calls each to give them
    return headers


def _announced_length(headers: Headers) -> int | None:
    length, *others = {value.strip() for value in b",".join(headers.getlist(b"Content-Length")).split(b",")}
    return int(length) if length.isdigit() and len(length) < 20 and not others else None


class Answer:
    def __init__(self, crawler: Crawler, request: Request, limits: Limits) -> None:
        self._crawler = crawler
        self._request = request
        self._limits = limits
        self._most_bytes: int = request.meta.get("download_maxsize", limits.most_bytes)
        self._asked_at = monotonic()
        self._lines: list[bytes] = []
        self._chunks: list[bytes] = []
        self._protocol, self._status = "", 0
        self.headers: Headers | None = None
        """Once all have come."""
        self.length: int | None = None
        """As announced."""
        self.received = 0
        self.is_chunked = False
        self.stop: StopDownload | DownloadCancelledError | None = None
        self.awaits_proxy = False

    def on_connected(self, *_: object) -> int:
        """What came before was the proxy's own answer."""
        self.awaits_proxy, self.headers, self._lines = False, None, []
        return 0

    def on_header(self, line: bytes) -> int | None:
        if line not in (b"\r\n", b"\n"):
            self._lines.append(line)
        elif self.headers is None and not self.awaits_proxy:  # or they are trailers
            self._on_headers()
        return _ABORT if self.stop else None

    def _on_headers(self) -> None:
        lines, self._lines = self._lines, []
        status = _STATUS_LINE.match(lines[0]) if lines else None
        if status is None or int(status[2]) < 200:  # such as 103 Early Hints
            return
        self._protocol, self._status = status[1].decode().upper(), int(status[2])
        self._request.meta["download_latency"] = monotonic() - self._asked_at
        self.headers = headers = _parse_headers(lines[1:])
        self.is_chunked = b"chunked" in (headers.get(b"Transfer-Encoding") or b"").lower()
        if self._status in _WITHOUT_A_BODY or self._request.method == "HEAD":
            self.length = 0
        elif not self.is_chunked:
            self.length = _announced_length(headers)
        self._tell(signals.headers_received, headers=headers, body_length=self.length)
        self._check_size(self.length or 0)

    def on_body(self, chunk: bytes) -> int | None:
        self._chunks.append(chunk)
        self.received += len(chunk)
        self._tell(signals.bytes_received, data=chunk)
        self._check_size(self.received)
        return _ABORT if self.stop else None

    def _tell(self, signal: object, **arguments: object) -> None:
        send = self._crawler.signals.send_catch_log
        for _, result in send(signal, request=self._request, spider=self._crawler.spider, **arguments):
            if isinstance(error := getattr(result, "value", None), StopDownload):
                self.stop = error

    def _check_size(self, size: int) -> None:
        if 0 < self._most_bytes < size and not self.stop:
            self.stop = DownloadCancelledError(f"The answer is larger than {self._most_bytes} bytes.")
            self._chunks.clear()

    @property
    def ends_by_hanging_up(self) -> bool:
        return self.length is None and not self.is_chunked and self._protocol.startswith("HTTP/1")

    def response(self, address: IPv4Address | IPv6Address | None, *, broke_off: bool) -> Response:
        request, stop = self._request, self.stop
        if isinstance(stop, DownloadCancelledError):
            raise stop
        flags = []
        if stop:
            flags = ["download_stopped"]
        elif self.ends_by_hanging_up:
            flags = ["partial"]
        elif broke_off and self.received != self.length:
            if request.meta.get("download_fail_on_dataloss", self._limits.fails_on_loss):
                raise ResponseDataLossError
            flags = ["dataloss"]
        url, body = request.url.partition("#")[0], b"".join(self._chunks)
        if 0 < request.meta.get("download_warnsize", self._limits.warning_bytes) < len(body):
            logger.warning("%s has %d bytes, which is more than DOWNLOAD_WARNSIZE.", request, len(body))
        kind = responsetypes.from_args(headers=self.headers, url=url, body=body)
        response = kind(url, self._status, None, body, flags, ip_address=address, protocol=self._protocol)
        dict.update(response.headers, self.headers or {})
        if stop and stop.fail:
            stop.response = response
            raise stop
        return response
