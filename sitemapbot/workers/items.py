"""Takes a worker's items once its spider middlewares have seen them, since pipelines and feeds are the leader's."""

from collections.abc import AsyncIterator
from typing import Self

from scrapy.crawler import Crawler
from scrapy.http import Response

from sitemapbot.launch.driver import Driver


class ItemsToTheLeaderMiddleware:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        driver = Driver.of(crawler)
        assert driver is not None
        return cls(driver)

    async def process_spider_output(self, response: Response, result: AsyncIterator[object]) -> AsyncIterator[object]:
        async for output in result:
            if self._driver.is_for_the_leader(output):
                self._driver.collect(output)
            else:
                yield output
