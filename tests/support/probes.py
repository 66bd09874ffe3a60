"""Tries private parts of dependencies in a plain Scrapy crawl, for `test_private_parts.py`.

Its arguments are a probe's name, Scrapy settings as JSON, and the probe's own arguments. It prints what the probe saw.
"""

import asyncio
import json
import logging
import sys
from logging.handlers import BufferingHandler
from pathlib import Path

from scrapy import Request, Spider, signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response

from sitemapbot import scrapy_internals as internals

seen = {}


async def outcome(crawler, url, **meta):
    """The status, or the error."""
    try:
        return (await crawler.engine.download_async(Request(url, meta=meta | {"dont_retry": True}))).status
    except Exception as error:
        return error


async def slot(crawler, url):
    def look(moment):
        seen[moment] = {"closing": internals.is_closing(crawler), "requests": internals.is_busy(crawler)}

    async def parse(response):
        look("in a callback")
        closing.append(asyncio.create_task(crawler.engine.close_spider_async(reason="probed")))
        for _ in range(10):
            await asyncio.sleep(0)
        look("waited for")

    closing = []
    look("at first")
    crawler.engine.crawl(Request(url, parse))
    look("queued")
    crawler.signals.connect(lambda: look("closed"), signals.spider_closed, weak=False)


class Watcher:
    """A downloader middleware, and a pipeline."""

    def __init__(self, crawler):
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def process_request(self, request):
        seen.setdefault("downloading in a middleware", []).append(internals.is_downloading(self.crawler))

    async def process_item(self, item):
        await asyncio.sleep(0.01)
        return item | {"piped": True}


async def downloader(crawler, url):
    async def closed():
        tasks = asyncio.all_tasks()
        seen["status"] = (await internals.download_past_the_engine(crawler, Request(url))).status
        seen["downloading afterwards"] = internals.is_downloading(crawler)
        await asyncio.sleep(0.01)
        seen["timers left"] = len(asyncio.all_tasks() - tasks)

    crawler.signals.connect(lambda: seen.update(announced=True), signals.response_received, weak=False)
    crawler.signals.connect(closed, signals.spider_closed, weak=False)


async def too_large(crawler, *urls):
    errors = [await outcome(crawler, url, download_maxsize=1000) for url in urls]
    seen["by unpacking"] = [internals.unpacks_too_large(error) for error in errors]


async def engine_log(crawler, url):
    logging.root.addHandler(handler := BufferingHandler(1000))
    for level in ("INFO", "DEBUG"):
        handler.flush()
        logging.getLogger("scrapy").setLevel(level)
        await outcome(crawler, url)
        seen[level] = [record.name for record in handler.buffer if record.getMessage().startswith("Crawled (200)")]


async def item(crawler):
    scraped = []
    crawler.signals.connect(lambda item: scraped.append(item), signals.item_scraped, weak=False)
    await internals.pipe(crawler, {"name": "mine"})
    seen["scraped on return"] = list(scraped)


async def scraping(crawler):
    scraped = []
    crawler.signals.connect(lambda item: scraped.append(item), signals.item_scraped, weak=False)
    request = Request("http://site.invalid/", lambda response: {"url": response.url})
    await internals.scrape(crawler, Response(request.url, request=request))
    seen["scraped on return"] = list(scraped)


async def browser(crawler, url, program):
    """`program` stands for Chromium, and only notes that it ran."""
    from playwright._impl._errors import TargetClosedError
    from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

    ran, tries = Path(f"{program}.ran"), []
    handler = ScrapyPlaywrightDownloadHandler.from_crawler(crawler)
    handler.config.launch_options = {"executable_path": program}
    handler.config.target_closed_max_retries = 0
    await handler._launch()
    seen["ran before a page"] = ran.exists()
    try:
        await handler.download_request(Request(url, meta={"playwright": True}))
    except Exception as error:
        seen["runs"] = len(ran.read_text().split())
        seen["error names the launch"] = "launch" in str(error).partition("\n")[0]

    async def closes(**_):
        tries.append(1)
        raise TargetClosedError

    handler._download_request_with_retry = closes
    await asyncio.gather(handler.download_request(Request(url, meta={"playwright": True})), return_exceptions=True)
    seen["tries of a page that closes"] = len(tries)
    await handler.close()


class Probe(Spider):
    name = "probe"

    async def start(self):
        await globals()[sys.argv[1]](self.crawler, *sys.argv[3:])
        return
        yield


if __name__ == "__main__":
    settings = {"LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
    process = AsyncCrawlerProcess(settings | json.loads(sys.argv[2]))
    process.crawl(Probe)
    process.start()
    print(json.dumps(seen))
