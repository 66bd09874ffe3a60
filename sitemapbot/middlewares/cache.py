"""Scrapy's HTTP cache, less what it must not keep for this spider."""

from typing import Any

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.httpcache import HttpCacheMiddleware
from scrapy.http import Response
from scrapy.settings import Settings
from scrapy.statscollectors import StatsCollector

from sitemapbot.middlewares.html_only import copy_of
from sitemapbot.middlewares.pacing import refuses
from sitemapbot.page.facts import NOT_MODIFIED
from sitemapbot.urls.redirects import REDIRECT_STATUSES, TEMPORARY_REDIRECTS

# Kept, these would be the answer to every retry, and to a later run with the right password or cookie.
_TEMPORARY = (NOT_MODIFIED, *TEMPORARY_REDIRECTS, 401, 403, 407, 408)


class _CarefulStorage:
    def __init__(self, storage: Any) -> None:
        self._storage = storage

    def __getattr__(self, name: str) -> Any:
        return getattr(self._storage, name)

    def store_response(self, spider: Spider, request: Request, response: Response) -> None:
        only_sets_a_cookie = response.status in REDIRECT_STATUSES and b"Set-Cookie" in response.headers
        if response.status in _TEMPORARY or response.status >= 500 or refuses(response) or only_sets_a_cookie:
            return
        # Scrapy would write credentials and cookies to disk.
        response = copy_of(response)
        response.headers.pop(b"Set-Cookie", None)
        self._storage.store_response(spider, request.replace(headers={}), response)


class CacheMiddleware(HttpCacheMiddleware):
    def __init__(self, settings: Settings, stats: StatsCollector) -> None:
        super().__init__(settings, stats)
        self.storage: Any = _CarefulStorage(self.storage)

    def process_request(self, request: Request, spider: Spider | None = None) -> Request | Response | None:
        # A 304 to the store's validators would leave the cache empty, or vouch for another copy than its own.
        for name in (b"If-None-Match", b"If-Modified-Since"):
            request.headers.pop(name, None)
        answer: Request | Response | None = super().process_request(request)
        return answer
