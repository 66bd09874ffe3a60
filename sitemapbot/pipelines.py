"""Records each item, and publishes the sitemap when the spider closes."""

import logging
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from sitemapbot.errors import ExitCode, InterruptedRunError, SitemapError
from sitemapbot.items import PageItem
from sitemapbot.reports.summary import Summary
from sitemapbot.spiders.sitemap import SitemapSpider

logger = logging.getLogger(__name__)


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
            self._spider.run.frontier.record(*item._observation)
            self._spider.schedule_more()
        return item

    def spider_closed(self, reason: str) -> None:
        spider = self._spider
        try:
            spider.summary = summary = self._publish(reason)
        except SitemapError as error:
            spider.failure = error
            logger.error("%s", error)
            return
        except Exception as error:
            spider.failure = SitemapError(f"Stopped by an unexpected error: {error!r}")
            raise
        finally:
            spider.release()
        for line in summary.lines():
            logger.info("%s", line)
        for warning in summary.warnings:
            logger.warning("%s", warning)

    def _publish(self, reason: str) -> Summary:
        run, failure = self._spider.run, self._spider.failure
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
        if run.frontier.outstanding:
            raise SitemapError(
                f"{run.frontier.outstanding:,} answers never reached the sitemap's pipeline, so nothing was published. "
                "Check for a middleware or an earlier pipeline that drops requests or items."
            )
        return run.publish(self._spider.settings["SITEMAPBOT_INDEXNOW_ENDPOINT"])
