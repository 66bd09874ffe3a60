"""Fetches robots.txt as RFC 9309 asks."""

from scrapy.core.engine import ExecutionEngine
from w3lib.encoding import html_to_unicode

from sitemapbot.errors import SitemapError
from sitemapbot.fetching.failures import page_for_failure
from sitemapbot.fetching.fetcher import exact_request, redirect_target
from sitemapbot.middlewares.html_only import ANY_TYPE
from sitemapbot.reports.failures import cannot_start
from sitemapbot.rules.pacing import MAX_CRAWL_DELAY
from sitemapbot.rules.reasons import Reason
from sitemapbot.rules.robots import Robots
from sitemapbot.rules.site import may_become, origin_of

_MAX_REDIRECTS = 5
_WAY_OUT = "Try again later or, if the site's owner agrees, set robots=false."


async def fetch_robots(engine: ExecutionEngine, origin: str, headers: dict[str, str]) -> Robots:
    url = f"{origin}/robots.txt"
    for _ in range(1 + _MAX_REDIRECTS):
        # The same site under https or www. is trusted; any other host, port or downgrade is not.
        is_site = url.startswith((f"{origin}/", "https:")) and may_become(origin, origin_of(url))
        request = exact_request(url, headers if is_site else {})
        request.meta.update({ANY_TYPE: True, "dont_merge_cookies": not is_site})
        try:
            response = await engine.download_async(request)
        except Exception as error:
            page = page_for_failure(error)
            raise SitemapError(cannot_start(url, page.reason or Reason.CONNECTION, page.detail)) from error
        if (target := redirect_target(response)) is None:
            break
        url = "".join(target)
    if response.status >= 500 or response.status == 429:
        raise SitemapError(
            f"Cannot crawl {origin}: its robots.txt answers HTTP {response.status}, which means that nothing "
            f"may be fetched. {_WAY_OUT}"
        )
    robots = Robots(html_to_unicode("charset=utf-8", response.body)[1] if response.status < 300 else "")
    if robots.crawl_delay > MAX_CRAWL_DELAY:
        raise SitemapError(
            f"Cannot crawl {origin}: its robots.txt has a Crawl-delay of {robots.crawl_delay:g} s, and the limit "
            f"is {MAX_CRAWL_DELAY:g}. If the site's owner agrees, set robots=false and a delay of your own."
        )
    return robots
