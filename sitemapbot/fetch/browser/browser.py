"""Opens pages through scrapy-playwright, each in a context of its own, so that none can harm another."""

import asyncio
import logging
import os
from contextlib import suppress
from itertools import count
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import TextResponse
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from sitemapbot.fetch.browser.network import Network
from sitemapbot.fetch.browser.tab import LOOK_EVERY, RenderError, Tab
from sitemapbot.fetch.browser.traffic import Traffic
from sitemapbot.judge.rendering import Harm, Mishap, Shown
from sitemapbot.middlewares.cookies import jar_after
from sitemapbot.scrapy_internals import ExactRequest, is_closing

logger = logging.getLogger(__name__)

_MAX_TABS = 8
_LEAST_TIMEOUT = 5.0
_SECONDS_TO_OPEN = 60.0
_SECONDS_TO_CLOSE = 10.0


class _BrowserDownError(Exception):
    pass


class Browser:
    def __init__(self, crawler: Crawler, network: Network, launch_options: dict[str, Any]) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._network = network
        self._timeout = max(_LEAST_TIMEOUT, settings.getfloat("DOWNLOAD_TIMEOUT"))
        tabs = min(settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), 2 * (os.cpu_count() or 1), _MAX_TABS)
        self._tabs = asyncio.Semaphore(tabs)
        self._one_at_a_time = asyncio.Lock()
        self._numbers = count()
        self._context = {
            "user_agent": settings["USER_AGENT"],
            "viewport": {"width": 1280, "height": 5000},  # so that what waits to be scrolled to is loaded
            "service_workers": "block",
            "accept_downloads": False,
            # The same page must give the same text on any machine.
            "locale": "en-US",
            "timezone_id": "UTC",
        }
        logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)  # it warns of single pages
        logger.info("Starting Chromium to run the pages' scripts.")
        # It is not one of Scrapy's handlers: the page has been downloaded, and must not hold a turn while it waits.
        self._handler = ScrapyPlaywrightDownloadHandler.from_crawler(crawler)
        self._handler.config.launch_options = launch_options
        self._handler.config.target_closed_max_retries = 0
        self._launch = asyncio.create_task(self._handler._launch())
        crawler.signals.connect(self._close, signals.spider_closed, weak=False)

    async def show(self, document: TextResponse) -> Shown:
        with suppress(_BrowserDownError):
            return await self._show(document)
        async with self._one_at_a_time:  # or the page that brought it down would take the same ones along again
            with suppress(_BrowserDownError):
                return await self._show(document)
        return Shown(document.url, "", Mishap(Harm.ANY, "the browser went down"))

    async def _show(self, document: TextResponse) -> Shown:
        async with self._tabs:
            tab = Tab(document, Traffic(self._network, jar_after(document)))
            opening = asyncio.create_task(self._open(document.url, tab))
            try:
                return await self._wait_for(tab, opening)
            except (RenderError, TimeoutError) as error:
                return Shown(document.url, "", Mishap(Harm.ANY, str(error), isinstance(error, TimeoutError)))
            finally:
                opening.cancel()
                tab.shown.cancel()
                if tab.page:
                    with suppress(Exception):  # the browser may be gone
                        await asyncio.wait_for(tab.page.context.close(), _SECONDS_TO_CLOSE)

    async def _open(self, url: str, tab: Tab) -> Exception:
        """Returns what went wrong, which matters only if the tab has shown nothing."""
        meta = {
            "playwright": True,
            "playwright_context": f"sitemapbot-{next(self._numbers)}",
            "playwright_context_kwargs": self._context,
            "playwright_include_page": True,
            "playwright_page_init_callback": tab.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": 0},
            "playwright_page_methods": [PageMethod(tab.settle)],
        }
        try:
            await asyncio.shield(self._launch)
            if is_closing(self._crawler):
                return RenderError("the crawl was stopped")
            await self._handler.download_request(ExactRequest(url, meta=meta))
        except Exception as error:
            logger.debug("Chromium failed on %s: %s", url, error)
            if "launch" in (first_line := str(error).partition("\n")[0]):
                why = "it has no sandbox here" if "sandboxing" in str(error) else first_line
                return RenderError(f"Chromium did not start: {why}")
        return _BrowserDownError()

    async def _wait_for(self, tab: Tab, opening: asyncio.Task[Exception]) -> Shown:
        """A page hangs when it answers no look, although it waits for nothing of ours."""
        looks, silent = tab.looks, 0.0
        either: list[asyncio.Future[Any]] = [tab.shown, opening]
        while True:
            await asyncio.wait(either, timeout=LOOK_EVERY, return_when=asyncio.FIRST_COMPLETED)
            if tab.shown.done():
                return tab.shown.result()
            if opening.done():
                raise opening.result()
            if tab.page and is_closing(self._crawler):
                raise RenderError("the crawl was stopped")
            looks, silent = tab.looks, 0.0 if tab.traffic.waiting or tab.looks != looks else silent + LOOK_EVERY
            if silent > (limit := self._timeout if looks else _SECONDS_TO_OPEN):
                raise TimeoutError(f"it hung for {limit:g} s")

    async def _close(self) -> None:
        with suppress(Exception):  # whatever is left ends with this process, whose pipe it reads
            async with asyncio.timeout(_SECONDS_TO_CLOSE):
                await self._launch
                await self._handler.close()
