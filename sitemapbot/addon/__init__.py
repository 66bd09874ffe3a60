"""The add-on, which makes a sitemap of the pages that another spider fetches."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings

from sitemapbot.addon.components import AnswerMiddleware, RedirectHopMiddleware, RobotsPipeline
from sitemapbot.addon.recorder import Recorder
from sitemapbot.spiders.sitemap import SitemapSpider
from sitemapbot.spiders.trial import is_on_trial

__all__ = ["SitemapAddon"]


class SitemapAddon:
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if is_on_trial(crawler.spidercls) or issubclass(crawler.spidercls, SitemapSpider):
            raise NotConfigured
        return cls()

    def update_settings(self, settings: BaseSettings) -> None:
        add = settings.setdefault_in_component_priority_dict
        add("EXTENSIONS", Recorder, 0)
        add("ITEM_PIPELINES", RobotsPipeline, 1000)
        # An answer meets the higher number first: redirects are followed at 600, bodies are unpacked at 590,
        # and a meta refresh is followed at 580.
        add("DOWNLOADER_MIDDLEWARES", RedirectHopMiddleware, 605)
        add("DOWNLOADER_MIDDLEWARES", AnswerMiddleware, 585)
