"""Starts Scrapy for the commands that make requests, from any folder."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from sitemapbot.cli.console import ConsoleHandler
from sitemapbot.errors import SitemapError
from sitemapbot.fetching.checking import CheckJob, CheckSpider
from sitemapbot.options import Options
from sitemapbot.process import quieten_libraries, run_crawl
from sitemapbot.reports.summary import Summary
from sitemapbot.spiders.sitemap import PROGRESS_SETTING, SitemapSpider

_LIVE_PROGRESS_SECONDS = 0.2


@contextmanager
def _process(quiet: bool) -> Iterator[AsyncCrawlerProcess]:
    with closing(ConsoleHandler(quiet=quiet)) as handler:
        settings = Settings({"LOG_INSTALL_ROOT_HANDLER": False})
        settings.setmodule("sitemapbot.settings")
        if handler.is_live:
            settings.set(PROGRESS_SETTING, _LIVE_PROGRESS_SECONDS)
        process = AsyncCrawlerProcess(settings)
        quieten_libraries()
        logging.getLogger("sitemapbot").setLevel(logging.INFO)
        logging.root.addHandler(handler)
        yield process


def crawl(options: Options, *, quiet: bool) -> Summary | SitemapError:
    with _process(quiet) as process:
        return run_crawl(process, process.create_crawler(SitemapSpider), options)


def check(job: CheckJob, *, quiet: bool) -> SitemapError | None:
    with _process(quiet) as process:
        crawler = process.create_crawler(CheckSpider)
        process.crawl(crawler, job)
        process.start()
    spider = crawler.spider
    return spider.failure if isinstance(spider, CheckSpider) else SitemapError("Scrapy could not start the check.")
