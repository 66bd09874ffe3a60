"""`scrapy crawl`, with a quiet log and an exit code that tells the outcome."""

import argparse
import logging

from scrapy.commands import crawl
from scrapy.settings import SETTINGS_PRIORITIES

from sitemapbot.errors import OptionsError
from sitemapbot.jobs import Job
from sitemapbot.process import quieten_libraries, run_crawl
from sitemapbot.spiders.sitemap import SitemapSpider

logger = logging.getLogger(__name__)


class Command(crawl.Command):
    _own_log_level: str | None = None

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        asked_for = self.settings.getpriority("LOG_LEVEL") == SETTINGS_PRIORITIES["cmdline"]
        if args == [SitemapSpider.name] and not (asked_for and self.settings["LOG_LEVEL"] in ("DEBUG", "INFO")):
            # Scrapy resets its loggers and prints its banner before `run`, so until then the handler keeps quiet.
            self._own_log_level = self.settings["LOG_LEVEL"]
            self.settings.set("LOG_LEVEL", "WARNING", priority="cmdline")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != [SitemapSpider.name]:
            super().run(args, opts)
            return
        assert self.settings is not None and self.crawler_process is not None
        if self._own_log_level:
            self.settings.set("LOG_LEVEL", self._own_log_level, priority="cmdline")
            quieten_libraries()
        try:
            job = Job.from_arguments(opts.spargs, self.settings)
        except OptionsError as error:
            logger.error("%s", error)
            self.exitcode = error.exit_code.value
            return
        self.exitcode = run_crawl(self.crawler_process, self._create_crawler(SitemapSpider.name), job).exit_code
