"""Fetches robots.txt as RFC 9309 asks."""

from scrapy.core.engine import ExecutionEngine
from w3lib.encoding import html_to_unicode

from sitemapbot.errors import SitemapError
from sitemapbot.fetching.files import FetchError, fetch_file
from sitemapbot.reports.failures import cannot_start
from sitemapbot.rules.pacing import MAX_CRAWL_DELAY
from sitemapbot.rules.robots import Robots

_WAY_OUT = "Try again later or, if the site's owner agrees, set robots=false."


async def fetch_robots(engine: ExecutionEngine, origin: str, headers: dict[str, str]) -> Robots:
    try:
        response = await fetch_file(engine, f"{origin}/robots.txt", origin, headers)
    except FetchError as error:
        raise SitemapError(cannot_start(error.url, error.reason, error.detail)) from error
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
