"""Runs Scrapy for the commands that make requests. A terminal gets live progress, and a pipe plain lines."""

import logging
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from time import monotonic

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text
from scrapy.crawler import AsyncCrawlerProcess

from sitemapbot.errors import Code, Problem, SitemapError
from sitemapbot.launch.job import Job
from sitemapbot.launch.process import own_process, run_crawl
from sitemapbot.options import Options
from sitemapbot.reports.result import Result
from sitemapbot.reports.summary import Progress
from sitemapbot.spiders.check import CheckSpider, Work
from sitemapbot.spiders.sitemap import SitemapSpider

_PREFIXES = {logging.WARNING: ("Warning: ", "yellow"), logging.ERROR: ("Error: ", "red")}


class ConsoleHandler(logging.Handler):
    """Everything is printed as `Text`, so nothing from a site is read as markup."""

    def __init__(self, *, quiet: bool) -> None:
        super().__init__(logging.WARNING if quiet else logging.INFO)
        self._console = Console(stderr=True, soft_wrap=True)
        self.is_live = sys.stderr.isatty() and not quiet
        self._live = Live(console=self._console, transient=True, redirect_stdout=False, redirect_stderr=False)
        self._spinner = Spinner("dots")
        self._began = monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        first = record.args[0] if isinstance(record.args, tuple) and record.args else None
        if self.is_live and isinstance(first, Progress):
            return
        self._live.stop()
        prefix, style = _PREFIXES.get(record.levelno, ("", ""))
        self._console.print(Text.assemble((prefix, style), self.format(record)))

    def show(self, progress: Progress) -> None:
        speed = progress.fetched / (monotonic() - self._began)
        self._spinner.text = Text(
            f"{progress.listable:,} listed · {progress.queued:,} queued · depth {progress.depth} · "
            f"{speed:,.0f} pages/s · {progress.failed:,} errors"
        )
        self._live.update(self._spinner)
        self._live.start()

    def close(self) -> None:
        self._live.stop()
        super().close()


@contextmanager
def _process(quiet: bool, job: Job | None = None) -> Iterator[AsyncCrawlerProcess]:
    with closing(ConsoleHandler(quiet=quiet)) as handler:
        if job and handler.is_live:
            job.on_progress = handler.show
        yield own_process(handler, {})


def crawl(options: Options, *, quiet: bool) -> Result:
    with _process(quiet, job := Job("command")) as process:
        return run_crawl(process, process.create_crawler(SitemapSpider), job, options)


def check(
    work: Work, options: Options, secrets_for: str | None, *, quiet: bool
) -> tuple[SitemapError | None, list[Problem]]:
    """What kept the work from its end, and its warnings."""
    with _process(quiet) as process:
        crawler = process.create_crawler(CheckSpider)
        process.crawl(crawler, work, options, secrets_for)
        process.start()
    if isinstance(spider := crawler.spider, CheckSpider):
        return spider.failure, spider.job.problems
    return SitemapError("Scrapy could not start the check.", code=Code.UNEXPECTED), []
