"""Runs the spider in a process that is ours alone."""

import gc
import logging
from collections.abc import Mapping
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler, CrawlerProcessBase
from scrapy.settings import Settings
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from sitemapbot.errors import Code, InterruptedRunError, OptionsError, SitemapError
from sitemapbot.launch.job import Job
from sitemapbot.memory import claim_process
from sitemapbot.options import Options
from sitemapbot.reports.result import Result

_LOG_LEVELS = {
    "scrapy": logging.WARNING,
    # These warn of single pages, which the summary counts, and advise settings that would do harm here.
    "scrapy.core.downloader.handlers.http11": logging.ERROR,
    "scrapy.downloadermiddlewares.httpcompression": logging.ERROR,
    "psycopg": logging.ERROR,  # it repeats a lost connection in its own words
    "paramiko": logging.CRITICAL,  # it logs a traceback for each error that it raises
    "charset_normalizer": logging.WARNING,  # it composes many lines a page
}


def quieten_libraries() -> None:
    for name, level in _LOG_LEVELS.items():
        logging.getLogger(name).setLevel(level)


def own_process(handler: logging.Handler, settings: Mapping[Any, object]) -> AsyncCrawlerProcess:
    """With our settings from any folder, and the log going to `handler`."""
    claim_process()
    merged = Settings({"LOG_INSTALL_ROOT_HANDLER": False})
    merged.setmodule("sitemapbot.settings")
    merged.update(settings, "cmdline")  # Scrapy's own kind of mapping keeps its priorities
    process = AsyncCrawlerProcess(merged)
    quieten_libraries()
    logging.getLogger("sitemapbot").setLevel(logging.INFO)
    logging.root.addHandler(handler)
    return process


def _tune_memory() -> None:
    gc.freeze()  # the collector need not scan every imported module again and again
    gc.set_threshold(10_000)
    # Once glibc has freed one large block, it stops handing each page's parse tree back to the kernel.
    bytes(16 * 2**20)


def _log_unless_told(failure: Failure) -> None:
    """Bad options have been told in plain words."""
    if not isinstance(failure.value, OptionsError):
        logging.getLogger(__name__).error("An error in Scrapy's start", exc_info=failure.value)


def run_crawl(
    process: CrawlerProcessBase, crawler: Crawler, job: Job, options: Options | None, /, **arguments: object
) -> Result:
    """With no `options`, the spider reads them from `arguments`. The result has been logged already."""
    crawling: Any = process.crawl(crawler, job, options, **arguments)
    (crawling if isinstance(crawling, Deferred) else Deferred.fromFuture(crawling)).addErrback(_log_unless_told)
    _tune_memory()
    try:
        process.start()
    except KeyboardInterrupt:
        return job.result or job.leave(InterruptedRunError("Interrupted before the crawl began."))
    if process.bootstrap_failed and not job.result:
        return job.leave(SitemapError("Scrapy could not start the crawl.", code=Code.UNEXPECTED))
    return job.result or job.leave(InterruptedRunError("Stopped by a second signal."))
