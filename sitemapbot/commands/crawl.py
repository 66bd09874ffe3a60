"""`scrapy crawl`, with a quiet log and an exit code that tells the outcome."""

import argparse
import logging

from scrapy.commands import crawl
from scrapy.settings import SETTINGS_PRIORITIES, Settings, default_settings
from scrapy.spiderloader import get_spider_loader

from sitemapbot import settings as ours
from sitemapbot.launch.job import Job
from sitemapbot.launch.process import quieten_libraries, run_crawl
from sitemapbot.memory import claim_process
from sitemapbot.spiders.sitemap import SitemapSpider


def _log_as_scrapy_does(settings: Settings) -> None:
    """Tools that watch Scrapyd read the log's format, its line a minute, and the stats at its end."""
    for name in ("LOG_FORMAT", "LOGSTATS_INTERVAL"):
        if settings[name] == getattr(ours, name):
            settings.set(name, getattr(default_settings, name), "project")


def _is_ours(args: list[str], settings: Settings) -> bool:
    loader = get_spider_loader(settings)
    return len(args) == 1 and args[0] in loader.list() and issubclass(loader.load(args[0]), SitemapSpider)


class Command(crawl.Command):
    _job: Job | None = None
    _own_log_level: str | None = None

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        if not _is_ours(args, self.settings):
            return
        # Here, because a bad setting can end the process before `run`.
        self._job = Job.in_scrapy(opts.spargs.get("_job"), self.settings)
        asked_for = self.settings.getpriority("LOG_LEVEL") == SETTINGS_PRIORITIES["cmdline"]
        if "_job" in opts.spargs:
            _log_as_scrapy_does(self.settings)
        elif not (asked_for and self.settings["LOG_LEVEL"] in ("DEBUG", "INFO")):
            # Scrapy resets its loggers and prints its banner before `run`, so until then the handler keeps quiet.
            self._own_log_level = self.settings["LOG_LEVEL"]
            self.settings.set("LOG_LEVEL", "WARNING", priority="cmdline")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if self._job is None:
            super().run(args, opts)
            return
        assert self.settings is not None and self.crawler_process is not None
        if self._own_log_level:
            self.settings.set("LOG_LEVEL", self._own_log_level, priority="cmdline")
            quieten_libraries()
        elif "_job" in opts.spargs and self.settings["LOG_LEVEL"] != "DEBUG":
            quieten_libraries()
            logging.getLogger("scrapy").setLevel(logging.INFO)
        if self.settings["BOT_NAME"] == ours.BOT_NAME:  # another project may borrow this command
            claim_process()
        crawler = self.crawler_process.create_crawler(args[0])
        self.exitcode = run_crawl(self.crawler_process, crawler, self._job, None, **opts.spargs).exit_code
