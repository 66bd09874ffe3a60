"""`scrapy crawl`, with a quiet log and an exit code that tells the outcome."""

import argparse
import logging

from scrapy.commands import crawl
from scrapy.settings import SETTINGS_PRIORITIES, Settings, default_settings

from sitemapbot import settings as ours
from sitemapbot.errors import OptionsError
from sitemapbot.launch.configuration import configure
from sitemapbot.launch.job import Job
from sitemapbot.launch.process import quieten_libraries, run_crawl
from sitemapbot.memory import claim_process
from sitemapbot.spiders.sitemap import SitemapSpider


def _log_as_scrapy_does(settings: Settings) -> None:
    """Tools that watch Scrapyd read the log's format, its line a minute, and the stats at its end."""
    for name in ("LOG_FORMAT", "LOGSTATS_INTERVAL"):
        if settings[name] == getattr(ours, name):
            settings.set(name, getattr(default_settings, name), "project")


class Command(crawl.Command):
    _own_log_level: str | None = None

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        if args != [SitemapSpider.name]:
            return
        assert self.settings is not None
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
        if args != [SitemapSpider.name]:
            super().run(args, opts)
            return
        assert self.settings is not None and self.crawler_process is not None
        if self._own_log_level:
            self.settings.set("LOG_LEVEL", self._own_log_level, priority="cmdline")
            quieten_libraries()
        elif "_job" in opts.spargs and self.settings["LOG_LEVEL"] != "DEBUG":
            quieten_libraries()
            logging.getLogger("scrapy").setLevel(logging.INFO)
        try:
            options = self._job.read_options(opts.spargs)
            configure(self.settings.copy(), options)  # from within Scrapy, a bad setting would be a traceback
        except OptionsError as error:
            self._job.log(*error.problems)
            self.exitcode = self._job.leave(error).exit_code
            return
        if self.settings["BOT_NAME"] == ours.BOT_NAME:  # another project may borrow this command
            claim_process()
        crawler = self.crawler_process.create_crawler(SitemapSpider.name)
        self.exitcode = run_crawl(self.crawler_process, crawler, self._job, options).exit_code
