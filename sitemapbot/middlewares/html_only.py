"""Drops answers that are not HTML, the large ones before their bodies are read."""

from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.responsetypes import responsetypes

from sitemapbot.page.decoding import decode

ANY_TYPE = "sitemapbot_any_type"
"""In a request's meta: the answer is wanted whatever its type, as robots.txt is."""
UNPACKED = "sitemapbot_unpacked"
"""In a request's meta: the answer's packed body, and what that holds."""

_HTML_TYPES = (b"text/html", b"application/xhtml+xml")
# Stopping a body closes its connection, which costs more than reading a small one.
_SMALL_BODY = 64 * 1024


class NotHtml(IgnoreRequest):
    def __init__(self, media_type: str, response: Response) -> None:
        super().__init__(media_type or "no Content-Type")
        self.media_type, self.response = media_type, response


def text_of(response: Response) -> tuple[str, str]:
    """The encoding and the text. Scrapy's own `text` guesses otherwise than a browser, and may panic."""
    return decode((response.headers.get(b"Content-Type") or b"").decode("latin-1"), response.body, response.url)


def copy_of(response: Response, kind: type[Response] = Response, **changes: Any) -> Response:
    """With headers of its own. On a text response, Scrapy's `replace` and `to_dict` would decode the body."""
    return kind(**{name: getattr(response, name) for name in Response.attributes} | changes)


def _media_type(headers: Headers) -> bytes:
    return (headers.get(b"Content-Type") or b"").replace(b",", b";").partition(b";")[0].strip().lower()


def may_be_html(headers: Headers) -> bool:
    return _media_type(headers) in (b"", *_HTML_TYPES)


class StillPackedMiddleware:
    """Keeps the middleware that unpacks a body from first decoding it as text, and from unpacking it a second time."""

    def process_response(self, request: Request, response: Response) -> Response:
        packed, body = request.meta.pop(UNPACKED, (None, b""))
        if b"Content-Encoding" not in response.headers:
            return response
        if response.body is not packed:
            return copy_of(response)
        headers = response.headers.copy()
        del headers[b"Content-Encoding"]
        return copy_of(response, responsetypes.from_args(headers, response.url, body=body), headers=headers, body=body)


class HtmlOnlyMiddleware:
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls()
        crawler.signals.connect(middleware.stop_large_body, signals.headers_received)
        return middleware

    def stop_large_body(self, headers: Headers, body_length: object, request: Request) -> None:
        is_small = isinstance(body_length, int) and 0 <= body_length <= _SMALL_BODY
        if not is_small and not request.meta.get(ANY_TYPE) and not may_be_html(headers):
            raise StopDownload(fail=False)

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status != 200 or request.meta.get(ANY_TYPE):
            return response
        media_type = _media_type(response.headers)
        if media_type in _HTML_TYPES:
            return response if isinstance(response, HtmlResponse) else copy_of(response, HtmlResponse)
        if not media_type and isinstance(response, HtmlResponse):
            return response
        raise NotHtml(media_type.decode("latin-1"), response)
