"""Runs the one crawl that its parent orders. `parent.py` is the other side."""

import logging
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from scrapy import signals
from scrapy.crawler import Crawler

from sitemapbot.errors import Code, ExitCode, InterruptedRunError, OptionsError
from sitemapbot.items import PageItem
from sitemapbot.launch.job import Job
from sitemapbot.launch.parent import PULSE_SECONDS, Ended, Found, Logged, Message, Order, Progressed, Said
from sitemapbot.launch.process import own_process, run_crawl
from sitemapbot.reasons import Reason
from sitemapbot.reports.result import Result
from sitemapbot.spiders.sitemap import SitemapSpider


class _ToParent(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO)
        # Whatever else is printed must not come between the messages.
        self._stream = os.fdopen(os.dup(1), "w", encoding="ascii", buffering=1)
        os.dup2(2, 1)
        self._sending = threading.RLock()

    def send(self, message: Said) -> None:
        try:
            with self._sending:
                self._stream.write(Message(message).encode())
        except BrokenPipeError:
            os._exit(ExitCode.INTERRUPTED)

    def emit(self, record: logging.LogRecord) -> None:
        self.send(Logged(name=record.name, level=record.levelno, message=self.format(record)))

    def send_page(self, item: object) -> None:
        if isinstance(item, PageItem) and item.reason is None:
            self.send(Found(loc=item.loc, title=item.title))

    def keep_pulse(self) -> NoReturn:
        while True:
            self.send(Logged(name=__name__, level=logging.NOTSET, message="alive"))
            time.sleep(PULSE_SECONDS)

    def end(self, result: Result, run: int | None) -> NoReturn:
        self.send(Ended(result=result, run=run))
        os._exit(result.exit_code)  # a request that hangs is not waited for


def _obey_parent(cut_short: Callable[[Reason], object]) -> None:
    for line in sys.stdin.buffer:
        cut_short(Reason(line.decode().strip()))
    os._exit(ExitCode.INTERRUPTED)


def _cut_short(crawler: Crawler, job: Job, why: Reason) -> Result:
    spider = crawler.spider
    if job.result is None and isinstance(spider, SitemapSpider) and spider.driver.run:
        spider.driver.cut_short(why)
    return job.result or job.leave(InterruptedRunError("Stopped before the crawl had begun to follow links."))


def main() -> None:
    parent = _ToParent()
    try:
        order: Order = pickle.load(sys.stdin.buffer)
    except (EOFError, KeyboardInterrupt):
        return
    except (AttributeError, ImportError) as error:
        what = f"A class must be in a module of its own to be used in another process: {error}."
        parent.end(Result.of(OptionsError(what, code=Code.BAD_SETTING)), None)
    if order.only_helps:
        threading.Thread(target=parent.keep_pulse, daemon=True).start()
    process = own_process(parent, order.settings)
    # A helper's own settings would bring back the pipelines, feeds and log that are the parent's.
    helper = order.spider and type(order.spider.__name__, (order.spider,), {"update_settings": lambda _: None})
    crawler = process.create_crawler(helper or SitemapSpider)
    job = Job(order.audience, only_helps=order.only_helps)
    if order.tells_progress:
        job.on_progress = lambda progress: parent.send(Progressed(progress=progress))
    if order.audience == "web":
        crawler.signals.connect(parent.send_page, signals.item_scraped)
    from twisted.internet import reactor

    def cut_short(why: Reason) -> None:
        reactor.callFromThread(lambda: parent.end(_cut_short(crawler, job, why), job.run))

    threading.Thread(target=_obey_parent, args=[cut_short], daemon=True).start()
    parent.end(run_crawl(process, crawler, job, order.options, **order.arguments), job.run)


if __name__ == "__main__":
    main()
