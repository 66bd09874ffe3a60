"""Runs the one crawl that its parent orders. `launching.py` is the parent's side.

Each line that it prints is a JSON object with an `event`: `page` (`loc`, `title`), `log` (`name`, `level`,
`message`), and at last `result` (the keys of `Result.as_json`).
"""

import json
import logging
import os
import pickle
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from scrapy import signals
from scrapy.crawler import Crawler

from sitemapbot.errors import ExitCode, InterruptedRunError
from sitemapbot.items import PageItem
from sitemapbot.jobs import Job
from sitemapbot.launching import Order
from sitemapbot.pipelines import SitemapPipeline
from sitemapbot.process import own_process, run_crawl
from sitemapbot.reports.result import Result
from sitemapbot.spiders.sitemap import SitemapSpider


class _Events(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO)
        # Whatever else is printed must not come between the events.
        self._stream = os.fdopen(os.dup(1), "w", encoding="ascii", buffering=1)
        os.dup2(2, 1)

    def send(self, event: str, **data: object) -> None:
        try:
            self._stream.write(json.dumps({"event": event, **data}) + "\n")
        except BrokenPipeError:
            os._exit(ExitCode.INTERRUPTED)

    def emit(self, record: logging.LogRecord) -> None:
        self.send("log", name=record.name, level=record.levelno, message=self.format(record))

    def send_page(self, item: object) -> None:
        if isinstance(item, PageItem) and item.reason is None:
            self.send("page", loc=item.loc, title=item.title)

    def end(self, result: Result) -> NoReturn:
        self.send("result", **result.as_json())
        os._exit(result.exit_code)  # a request that hangs is not waited for


def _obey_parent(cut_short: Callable[[], object]) -> None:
    while sys.stdin.buffer.read(1):
        cut_short()
    os._exit(ExitCode.INTERRUPTED)


def _cut_short(crawler: Crawler, job: Job) -> Result:
    spider = crawler.spider
    if job.result is None and isinstance(spider, SitemapSpider) and spider.run:
        spider.run.cut_short()
        SitemapPipeline(spider).spider_closed("finished")
    return job.result or Result.of(InterruptedRunError("Stopped before the crawl had begun to follow links."))


def main() -> None:
    events = _Events()
    try:
        order: Order = pickle.load(sys.stdin.buffer)
    except (EOFError, KeyboardInterrupt):
        return
    process, job = own_process(events, order.settings), Job(order.options)
    crawler = process.create_crawler(SitemapSpider)
    if order.with_pages:
        crawler.signals.connect(events.send_page, signals.item_scraped)
    from twisted.internet import reactor

    def cut_short() -> None:
        reactor.callFromThread(lambda: events.end(_cut_short(crawler, job)))

    threading.Thread(target=_obey_parent, args=[cut_short], daemon=True).start()
    events.end(run_crawl(process, crawler, job, only_helps=order.only_helps))


if __name__ == "__main__":
    main()
