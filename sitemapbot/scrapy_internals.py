"""Uses of what Scrapy does not document. docs/architecture.md lists them, and each has a test."""

import asyncio
import logging
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.statscollectors import MemoryStatsCollector
from scrapy.utils.defer import maybe_deferred_to_future

_engine_log = logging.getLogger("scrapy.core.engine")


def is_closing(crawler: Crawler) -> bool:
    # The engine waits for every request before it closes, and sends no signal that it has begun to.
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None


def is_busy(crawler: Crawler) -> bool:
    """Whether anything is queued, on its way, or with a callback or a pipeline."""
    slot, scraping = crawler.engine._slot, crawler.engine.scraper.slot
    is_scraping = scraping and (scraping.active or scraping.itemproc_size)
    return slot is not None and bool(slot.inprogress or is_scraping or slot.scheduler.has_pending_requests())


def is_downloading(crawler: Crawler) -> bool:
    """Requests that wait in a downloader middleware count too."""
    return bool(crawler.engine.downloader.active)


async def download_past_the_engine(crawler: Crawler, request: Request) -> Response:
    """Through the middlewares, but with no `response_received`, and even while the spider is closing."""
    downloader = crawler.engine.downloader
    answer: Request | Response = request
    try:
        while isinstance(answer, Request):
            answer = await maybe_deferred_to_future(downloader.fetch(answer))
    finally:
        downloader.close()  # the engine had, and a request may start its timers again
    return answer


async def scrape(crawler: Crawler, response: Response) -> None:
    """Takes a response that was not scheduled through the spider middlewares, its callback and the pipelines."""
    assert response.request is not None
    scraping = maybe_deferred_to_future(crawler.engine.scraper.enqueue_scrape(response, response.request))
    await asyncio.shield(scraping)  # Ctrl-C cancels the spider's start, and Scrapy would log that as its own bug


async def pass_through_middlewares(crawler: Crawler, requests: list[Request], url: str) -> None:
    """Schedules them as if the callback of an empty page at `url` had yielded them."""

    def callback(_: Response) -> list[Request]:
        return requests

    await scrape(crawler, HtmlResponse(url, request=Request(url, callback)))


async def pipe(crawler: Crawler, item: object) -> None:
    """Takes an item that no callback has yielded through the pipelines."""
    scraper = crawler.engine.scraper
    await scraper.start_itemproc_async(item, response=None)
    scraper._check_if_closing()  # or a close that has begun meanwhile would wait for ever


class ExactRequest(Request):
    """Its URL is sent as it is spelt. Before 2.17, Scrapy escapes it in spite of `verbatim_url`."""

    __slots__ = ()

    def _set_url(self, url: str) -> None:
        self._url = url


def set_url(request: Request, url: str) -> None:
    """In place: a new request would go back through the scheduler and the log."""
    request._set_url(url)


def unpacks_too_large(error: BaseException) -> bool:
    return type(error.__cause__).__name__ == "_DecompressionMaxSizeExceeded"


class LeanStatsCollector(MemoryStatsCollector):
    # Scrapy intercepts every attribute access here, only to warn of a deprecated argument.
    __getattribute__ = object.__getattribute__


class LeanLogFormatter(LogFormatter):
    """Composes the two DEBUG lines for each page only when they can be shown."""

    def crawled(self, *args: Any, **kwargs: Any) -> LogFormatterResult | None:  # type: ignore[override]
        return super().crawled(*args, **kwargs) if _engine_log.isEnabledFor(logging.DEBUG) else None

    def scraped(self, *args: Any, **kwargs: Any) -> LogFormatterResult | None:  # type: ignore[override]
        return super().scraped(*args, **kwargs) if _engine_log.isEnabledFor(logging.DEBUG) else None
