"""Runs the spider in a process that is ours alone."""

import gc
import logging

from scrapy.crawler import Crawler, CrawlerProcessBase

from sitemapbot.errors import InterruptedRunError, SitemapError
from sitemapbot.options import Options
from sitemapbot.reports.summary import Summary
from sitemapbot.spiders.sitemap import SitemapSpider

_LOG_LEVELS = {
    "scrapy": logging.WARNING,
    # These warn of single pages, which the summary counts, and advise settings that would do harm here.
    "scrapy.core.downloader.handlers.http11": logging.ERROR,
    "scrapy.downloadermiddlewares.httpcompression": logging.ERROR,
    "charset_normalizer": logging.WARNING,  # it composes many lines a page
}


def quieten_libraries() -> None:
    for name, level in _LOG_LEVELS.items():
        logging.getLogger(name).setLevel(level)


def _tune_memory() -> None:
    gc.freeze()  # the collector need not scan every imported module again and again
    gc.set_threshold(10_000)
    # Once glibc has freed one large block, it stops handing each page's parse tree back to the kernel.
    bytes(16 * 2**20)


def run_crawl(process: CrawlerProcessBase, crawler: Crawler, options: Options) -> Summary | SitemapError:
    """The outcome, which has been logged already."""
    process.crawl(crawler, options)
    _tune_memory()
    try:
        process.start()
    except KeyboardInterrupt:
        return InterruptedRunError("Interrupted before the crawl began.")
    spider = crawler.spider
    if process.bootstrap_failed or not isinstance(spider, SitemapSpider):
        return SitemapError("Scrapy could not start the crawl.")
    return spider.summary or spider.failure or InterruptedRunError("Stopped by a second signal.")
