"""Records each item, and publishes the sitemap when the spider closes."""

from functools import partial
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from sitemapbot.errors import ExitCode, InterruptedRunError
from sitemapbot.items import PageItem
from sitemapbot.reports.summary import Summary
from sitemapbot.spiders.sitemap import SitemapSpider


class SitemapPipeline:
    def __init__(self, spider: SitemapSpider) -> None:
        self._spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, SitemapSpider):
            raise NotConfigured
        pipeline = cls(crawler.spider)
        # Unlike a pipeline's own close_spider, the signal says why the spider closed.
        crawler.signals.connect(pipeline.spider_closed, signals.spider_closed)
        return pipeline

    def process_item(self, item: object) -> object:
        if isinstance(item, PageItem) and self._spider.run:
            try:
                self._spider.run.frontier.record(*item._observation)
                if self._spider.team is None:
                    self._spider.schedule_more()
            except Exception as error:  # the item_error signal would also tell of other pipelines' errors
                self._spider.fail(error)
        return item

    def spider_closed(self, reason: str) -> None:
        spider = self._spider
        spider.job.conclude(spider.crawler, partial(self._publish_and_release, reason))

    def _publish_and_release(self, reason: str) -> Summary:
        try:
            return self._publish(reason)
        finally:
            self._spider.release()

    def _publish(self, reason: str) -> Summary:
        run, failure, team = self._spider.run, self._spider.failure, self._spider.team
        if team and (summary := team.published()):
            return summary
        if failure:
            if run and failure.exit_code is ExitCode.HELD_BACK:
                run.commit()
            raise failure
        if run is None or reason != "finished":
            if run:
                run.commit()
            raise InterruptedRunError(
                f"Interrupted ({reason}). Nothing was published; run the same command to go on from here."
            )
        return run.publish(self._spider.settings["SITEMAPBOT_INDEXNOW_ENDPOINT"])
