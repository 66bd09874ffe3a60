"""Fetches a file that is not a page, such as robots.txt or a sitemap."""

from collections.abc import Callable

from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

from sitemapbot.fetching.failures import page_for_failure
from sitemapbot.fetching.fetcher import exact_request, redirect_target
from sitemapbot.middlewares.html_only import ANY_TYPE
from sitemapbot.output.reading import MAX_READ_BYTES, UnreadableSitemapError, unpacked
from sitemapbot.reports.reasons import rule_of
from sitemapbot.rules.reasons import Reason, reason_for_status
from sitemapbot.rules.site import may_become, origin_of

_MAX_REDIRECTS = 5


class FetchError(UnreadableSitemapError):
    def __init__(self, url: str, reason: Reason, detail: str) -> None:
        super().__init__(rule_of(reason, detail))
        self.url, self.reason, self.detail = url, reason, detail


async def fetch_file(
    engine: ExecutionEngine,
    url: str,
    origin: str,
    headers: dict[str, str],
    may_follow: Callable[[str], bool] = lambda url: True,
) -> Response:
    """Follows redirects. `headers` go only to the site at `origin`."""
    for _ in range(1 + _MAX_REDIRECTS):
        # Whatever a start redirect may change, this may too, but only to https.
        is_site = url.startswith((f"{origin}/", "https:")) and may_become(origin, origin_of(url))
        request = exact_request(url, headers if is_site else {})
        request.meta.update({ANY_TYPE: True, "dont_merge_cookies": not is_site, "download_maxsize": MAX_READ_BYTES})
        try:
            response = await engine.download_async(request)
        except Exception as error:
            page = page_for_failure(error)
            raise FetchError(url, page.reason or Reason.CONNECTION, page.detail) from error
        target = redirect_target(response)
        if target is None or not may_follow(url := "".join(target)):
            break
    return response


async def fetch_sitemap(engine: ExecutionEngine, url: str, origin: str, headers: dict[str, str]) -> tuple[str, bytes]:
    """Where it was found in the end, and its content."""
    response = await fetch_file(engine, url, origin, headers, lambda to: may_become(origin_of(url), origin_of(to)))
    if target := redirect_target(response):
        raise FetchError(url, Reason.REDIRECT, f"to {''.join(target)}")
    if response.status != 200:
        raise FetchError(url, reason_for_status(response.status), f"HTTP {response.status}")
    return response.url, unpacked(response.body)
