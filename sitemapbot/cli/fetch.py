"""Starts Scrapy for the commands that make requests, from any folder."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from scrapy.crawler import AsyncCrawlerProcess

from sitemapbot.cli.console import ConsoleHandler
from sitemapbot.crawling.checking import CheckJob, CheckSpider
from sitemapbot.crawling.crawl import PROGRESS_SETTING
from sitemapbot.errors import SitemapError
from sitemapbot.jobs import Job
from sitemapbot.options import Options
from sitemapbot.process import own_process, run_crawl
from sitemapbot.reports.result import Result
from sitemapbot.spiders.sitemap import SitemapSpider

_LIVE_PROGRESS_SECONDS = 0.2


@contextmanager
def _process(quiet: bool) -> Iterator[AsyncCrawlerProcess]:
    with closing(ConsoleHandler(quiet=quiet)) as handler:
        yield own_process(handler, {PROGRESS_SETTING: _LIVE_PROGRESS_SECONDS} if handler.is_live else {})


def crawl(options: Options, *, quiet: bool) -> Result:
    with _process(quiet) as process:
        return run_crawl(process, process.create_crawler(SitemapSpider), Job(options))


def check(job: CheckJob, *, quiet: bool) -> SitemapError | None:
    with _process(quiet) as process:
        crawler = process.create_crawler(CheckSpider)
        process.crawl(crawler, job)
        process.start()
    spider = crawler.spider
    return spider.failure if isinstance(spider, CheckSpider) else SitemapError("Scrapy could not start the check.")
