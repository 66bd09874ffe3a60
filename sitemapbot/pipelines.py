"""Collects each item's `loc` and `lastmod`, and publishes the sitemap when the spider closes."""

from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from sitemapbot.launch.driver import Driver


class SitemapPipeline:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(driver := getattr(crawler.spider, "driver", None), Driver):
            raise NotConfigured  # it is another spider, or ours on trial
        # Unlike a pipeline's own close_spider, the signal says why the spider closed.
        crawler.signals.connect(driver.finish, signals.spider_closed)
        return cls(driver)

    def process_item(self, item: object) -> object:
        self._driver.collect(item)
        return item
