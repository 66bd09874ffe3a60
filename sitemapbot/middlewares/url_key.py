"""A login that is a parameter of the URL. It is added on the way out and removed from the answer, so nothing else
in the crawl, the log or the sitemap sees it.
"""

import re
from collections.abc import Sequence
from typing import Self
from urllib.parse import quote, unquote

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitemapbot.middlewares.html_only import copy_of
from sitemapbot.scrapy_internals import set_url
from sitemapbot.urls.addresses import origin_of

_PLAIN_URL = "sitemapbot_plain_url"
_AND = r"(?:&amp;|&\#(?:0?38|x26);|\\u0026|&|%26)"


def _in_any_spelling(character: str) -> str:
    code = ord(character)
    escaped = "|".join((re.escape(character), quote(character, safe=""), f"&#x0*{code:x};", f"&#0*{code};"))
    return re.escape(character) if character.isascii() and character.isalnum() else f"(?i:{escaped})"


class UrlKeyMiddleware:
    def __init__(self) -> None:
        self._origin = ""
        self._pairs: Sequence[str] = ()

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        middleware = crawler.get_downloader_middleware(cls)
        assert middleware is not None
        return middleware

    def carry(self, origin: str, pairs: Sequence[str]) -> None:
        self._origin, self._pairs = origin, pairs

    def process_request(self, request: Request) -> None:
        if self._pairs and origin_of(request.url) == self._origin:
            url = request.meta.setdefault(_PLAIN_URL, request.url)
            set_url(request, url + "?&"["?" in url] + "&".join(self._pairs))

    def process_exception(self, request: Request, exception: Exception) -> None:
        set_url(request, request.meta.pop(_PLAIN_URL, request.url))

    def process_response(self, request: Request, response: Response) -> Response:
        if (url := request.meta.pop(_PLAIN_URL, None)) is None:
            return response
        set_url(request, url)
        headers = {name: list(map(self._without_key, values)) for name, values in response.headers.items()}
        return copy_of(response, type(response), url=url, headers=headers, body=self._without_key(response.body))

    def _without_key(self, data: bytes) -> bytes:
        for pair in self._pairs:
            key = "".join(map(_in_any_spelling, unquote(pair)))
            before_another, last = rf"(\?|%3F|{_AND})(?:{key}){_AND}", rf"(?:\?|%3F|{_AND})(?:{key})(?![\w-])"
            data = re.sub(f"{before_another}|{last}".encode(), rb"\1", data)
        return data
