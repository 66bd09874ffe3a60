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
        if (driver := Driver.of(crawler)) is None:
            raise NotConfigured
        pipeline = cls(driver)
        # Unlike a pipeline's own close_spider, the signal says why the spider closed.
        crawler.signals.connect(pipeline.spider_closed, signals.spider_closed)
        return pipeline

    def process_item(self, item: object) -> object:
        self._driver.collect(item)
        return item

    def spider_closed(self, reason: str) -> None:
        self._driver.finish(reason)
