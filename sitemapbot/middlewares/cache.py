"""Scrapy's HTTP cache, less what it must not keep for this spider."""

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.httpcache import HttpCacheMiddleware
from scrapy.http import Response

from sitemapbot.rules.page import NOT_MODIFIED
from sitemapbot.rules.reader import REDIRECT_STATUSES

# Kept, these would be the answer to every retry, and to a later run with the right password.
_PASSING = (NOT_MODIFIED, 401, 403, 407, 408, 429)


class CacheMiddleware(HttpCacheMiddleware):
    def process_request(self, request: Request, spider: Spider | None = None) -> Request | Response | None:
        # A 304 to the store's validators would leave the cache empty, or vouch for another copy than its own.
        for name in (b"If-None-Match", b"If-Modified-Since"):
            request.headers.pop(name, None)
        answer: Request | Response | None = super().process_request(request)
        return answer

    def _cache_response(self, response: Response, request: Request) -> None:
        only_sets_a_cookie = response.status in REDIRECT_STATUSES and b"Set-Cookie" in response.headers
        if response.status in _PASSING or response.status >= 500 or only_sets_a_cookie:
            self.stats.inc_value("httpcache/uncacheable")
            return
        # Scrapy would write credentials and cookies to disk.
        response = response.replace(headers=response.headers.copy())
        response.headers.pop(b"Set-Cookie", None)
        super()._cache_response(response, request.replace(headers={}))
