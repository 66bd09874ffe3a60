"""`scrapy crawl`, with a quiet log and an exit code that tells the outcome."""

import argparse
import gc
import logging

from scrapy.commands import crawl
from scrapy.settings import SETTINGS_PRIORITIES

from sitemapbot.errors import ExitCode, OptionsError
from sitemapbot.options import Options
from sitemapbot.pipelines import EXIT_CODE_STAT
from sitemapbot.spiders.sitemap import SitemapSpider

logger = logging.getLogger(__name__)

# They warn of single pages, which the summary counts, and advise settings that would do harm here.
_PER_PAGE_WARNINGS = (
    "scrapy.core.downloader.handlers.http11",
    "scrapy.downloadermiddlewares.httpcompression",
)


def _tune_memory() -> None:
    """For a process that is ours alone."""
    gc.freeze()  # the collector need not scan every imported module again and again
    gc.set_threshold(10_000)
    # Once glibc has freed one large block, it stops handing each page's parse tree back to the kernel.
    bytes(16 * 2**20)


class Command(crawl.Command):
    _own_log_level: str | None = None

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        if args == [SitemapSpider.name] and self.settings.getpriority("LOG_LEVEL") != SETTINGS_PRIORITIES["cmdline"]:
            # Scrapy resets its loggers and prints its banner before `run`, so until then the handler keeps quiet.
            self._own_log_level = self.settings["LOG_LEVEL"]
            self.settings.set("LOG_LEVEL", "WARNING", priority="project")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != [SitemapSpider.name]:
            super().run(args, opts)
            return
        self._quieten_scrapy()
        try:
            Options.parse(opts.spargs)
            self.exitcode = self._crawl(opts.spargs)
        except OptionsError as error:
            logger.error("%s", error)
            self.exitcode = error.exit_code.value
        except KeyboardInterrupt:
            self.exitcode = ExitCode.INTERRUPTED.value

    def _quieten_scrapy(self) -> None:
        assert self.settings is not None
        if self._own_log_level:
            self.settings.set("LOG_LEVEL", self._own_log_level, priority="project")
            logging.getLogger("scrapy").setLevel(logging.WARNING)
            logging.getLogger("charset_normalizer").setLevel(logging.WARNING)  # it composes many lines a page
            for name in _PER_PAGE_WARNINGS:
                logging.getLogger(name).setLevel(logging.ERROR)

    def _crawl(self, arguments: dict[str, str]) -> int:
        process = self.crawler_process
        assert process is not None
        crawler = self._create_crawler(SitemapSpider.name)
        process.crawl(crawler, **arguments)
        _tune_memory()
        process.start()
        if process.bootstrap_failed:
            return ExitCode.FAILED.value
        # With no code, a second signal forced the crawl to stop before it could close.
        return int(crawler.stats.get_value(EXIT_CODE_STAT, ExitCode.INTERRUPTED))
