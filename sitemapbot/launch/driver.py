"""Drives one crawl inside Scrapy: finds the site, supplies the spider's URLs, and ends the run."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from functools import cached_property, partial
from typing import Any, Protocol

from scrapy import signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.errors import Code, ExitCode, InterruptedRunError, SitemapError, warning
from sitemapbot.fetch.fetcher import Answered, Fetcher
from sitemapbot.fetch.landing import Landed, Landing
from sitemapbot.fetch.optional_files import fetch_evidence
from sitemapbot.fetch.seeds import SeedReader
from sitemapbot.hooks import dropped_by, hook_behind, hook_error
from sitemapbot.items import PageItem
from sitemapbot.launch.job import Job, as_sitemap_error, unexpected
from sitemapbot.launch.underway import Deliver, Underway
from sitemapbot.middlewares.pacing import PacingMiddleware
from sitemapbot.options import Options
from sitemapbot.page.amendment import is_dropped
from sitemapbot.page.facts import Page
from sitemapbot.publish.amending import Filter
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reasons import Reason
from sitemapbot.reports.result import Result, Summary
from sitemapbot.run import Run
from sitemapbot.scrapy_internals import is_busy, is_closing, pipe, scrape
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.store import Store, open_store

logger = logging.getLogger(__name__)

_LOGS_PROGRESS_EVERY, _TELLS_PROGRESS_EVERY = 5, 0.2
_ROBOTS_SECONDS = 12 * 3600  # RFC 9309 allows a copy for a day
_SECONDS_TO_LOOK = 5.0  # at each file of the site's sitemap, while someone watches the page
_CHORE_SECONDS = 0.5

START_ITEM = "sitemapbot_start_item"
"""In a request's meta: the item of a page that was read while the site was being found."""


class Supply(Protocol):
    @property
    def outstanding(self) -> int: ...

    def take(self, count: int) -> list[PageRequest]: ...


class Driver(ABC):
    """One process's hold on the site: its fetcher and, while it leads, the store and the run."""

    fetcher: Fetcher
    """Once the site has been found."""

    def __init__(self, crawler: Crawler, job: Job, options: Options, last_filter: Filter | None) -> None:
        self._last_filter = last_filter
        self.crawler = crawler
        self.job = job
        self.options = options
        self.run: Run | None = None
        self._run_log = job.begin(options)
        self._supply: Supply | None = None
        self._window = crawler.settings.getint("CONCURRENT_REQUESTS") or 32
        self._is_for_the_page = crawler.settings.getbool("SITEMAPBOT_FOR_THE_PAGE")
        self._news = asyncio.Event()
        self._failure: SitemapError | None = None
        self._store: Store | None = None
        self._chores: list[asyncio.Task[None]] = []
        self._closing: asyncio.Task[None] | None = None
        self._underway = Underway()
        crawler.signals.connect(self._notice_idleness, signals.scheduler_empty)
        crawler.signals.connect(self._on_dropped_item, signals.item_dropped)
        crawler.signals.connect(self._on_item_error, signals.item_error)
        crawler.signals.connect(self._on_error, signals.spider_error)

    @abstractmethod
    async def _begin(self) -> None: ...

    @abstractmethod
    def _is_over(self) -> bool: ...

    async def _ask_for_dates(self) -> None:
        if self.run and not (self.run.has_ended or is_closing(self.crawler)):
            await self.run.ask_for_dates(partial(fetch_evidence, self.fetcher))

    async def drive(self, send: Callable[[list[PageRequest]], Awaitable[None]]) -> None:
        """Finds the site. Then, until the crawl is over, sends the URLs that no answer has taken along."""
        self.every(_LOGS_PROGRESS_EVERY, self._log_progress)
        if self.job.on_progress:
            self.every(_TELLS_PROGRESS_EVERY, self._tell_progress)
        self._keep(self._announce_stopping())
        try:
            await self._begin()
            while not (self._failure or is_closing(self.crawler)):
                self._news.clear()
                # Scrapy tells nobody when a spider middleware drops a request or an item.
                again = [] if is_busy(self.crawler) else self._underway.settle()
                await send(again + self.due())
                if self._is_over():
                    await self._ask_for_dates()
                    return
                await self._news.wait()
        except SitemapError as error:
            self.fail(error)

    def due(self) -> list[PageRequest]:
        """Tops up Scrapy's queue once half of it has been answered, so that the store works in batches."""
        supply = self._supply
        if supply is None or supply.outstanding > self._window // 2 or is_closing(self.crawler):
            return []
        try:
            page_requests = supply.take(self._window - supply.outstanding)
        except SitemapError as error:
            self.fail(error)
            return []
        self._underway.requests.update((page_request.address, self._deliver) for page_request in page_requests)
        return page_requests

    def item_for(self, page_request: PageRequest, page: Page[str]) -> PageItem | None:
        """None for most probes, and for a second answer to one request."""
        deliver = self._underway.requests.pop(page_request.address, None)
        return self._offer(page_request, page, deliver) if deliver else None

    def _offer(self, page_request: PageRequest, page: Page[str], deliver: Deliver) -> PageItem | None:
        if (page_request.is_probe and (page.reason or not page_request.may_be_linked)) or is_dropped(page.amendment):
            deliver(page_request.address, page)
            return None
        item = self.fetcher.item(page_request, page)
        self._underway.offer(item, self.fetcher.scope.site, page_request, page, deliver)
        return item

    def takes_for_the_leader(self, item: object) -> bool:
        """Then it is not for this process's pipelines."""
        return False

    def collect(self, item: object) -> None:
        try:
            self._underway.collect(item)
        except SitemapError as error:
            self.fail(error)

    def _deliver(self, address: str, page: Page[str]) -> None:
        """For an answer to one of this process's `due` requests."""
        if self.run:
            self.run.frontier.record(address, page)
            if self.run.frontier.outstanding < self._window // 4:  # few answers are left to ask for more
                self._news.set()

    def finish(self, reason: str) -> None:
        """`reason` is Scrapy's, for closing the spider."""
        self._tell_progress()
        self.job.conclude(self.crawler, partial(self._publish, reason), self._record)

    def cut_short(self, why: Reason) -> None:
        """Publishes the pages so far."""
        assert self.run is not None
        if self._pacing.pacer.pauses_in_a_row:
            what = "When the crawl stopped, the site was answering 429, 503 or the like, so pages may be missing."
            self.job.warn(warning(what, code=Code.SITE_REFUSES, option="delay"))
        self.run.cut_short(why)
        self.finish("finished")

    def _record(self, run_log: RunLog, result: Result) -> Result:
        """While the store is still held, so that no other run comes between."""
        try:
            return run_log.end(result, self._store)
        finally:
            self._release()

    def _publish(self, reason: str) -> Summary:
        run, failure = self.run, self._failure
        if run and failure and failure.exit_code is ExitCode.HELD_BACK and self._is_for_the_page:
            self.job.warn(failure.problem.as_warning())
            run.cut_short(Reason.STOPPED)
            reason, failure = "finished", None
        if run and reason == "finished" and not failure:
            return run.publish(self.crawler.settings["SITEMAPBOT_INDEXNOW_ENDPOINT"])
        if run and (failure is None or failure.exit_code is ExitCode.HELD_BACK):
            run.commit()
        what = f"Interrupted ({reason}). Nothing was published; run the same command to go on from here."
        raise failure or InterruptedRunError(what)

    def fail(self, error: BaseException) -> None:
        if self._failure is None:
            self._failure = as_sitemap_error(error)
            self._close("failed")

    def _close(self, reason: str) -> None:
        if self._closing is None and not is_closing(self.crawler):
            self._closing = asyncio.create_task(self.crawler.engine.close_spider_async(reason=reason))

    @cached_property
    def _pacing(self) -> PacingMiddleware:
        return PacingMiddleware.of(self.crawler)

    async def _land(self, store: Store | None) -> Landed:
        landing = Landing(self.crawler, self.options, self.job.warn)
        landed = await landing.land(store)
        self.fetcher = landed.fetcher
        self._pacing.start_page = partial(landed.fetcher.request, PageRequest(landed.start.addresses[0]))
        self._keep(self._keep_robots_fresh(landing, landed.fetcher))
        return landed

    async def _lead(self, store: Store, destination: Destination, taken_over: int | None = None) -> Run:
        self._store = store
        self._run_log.begin(store, goes_on=taken_over is not None)
        landed = await self._land(store)
        reader = SeedReader(landed.fetcher, landed.options, store.database, self.job.warn)
        start = await reader.add_to(landed.start, _SECONDS_TO_LOOK if self._is_for_the_page else None)
        self.run = run = Run(store, destination, start, landed.options, taken_over, self._last_filter)
        self.job.run = run.id
        url = start.scope.site.url(start.addresses[0])
        logger.info("%s %s", "Resuming the crawl of" if run.resumed else "Crawling", url)
        if previous := run.wanted_previous:
            await reader.read_previous(previous, destination.served_at(start.scope.site.public_origin))
        await run.ask_what_changed(partial(fetch_evidence, landed.fetcher))
        await self._emit(run, landed.answers)
        if self._is_for_the_page:
            run.is_guarded = False
        return run

    async def _emit(self, run: Run, answers: Iterable[Answered]) -> None:
        """Sends the items of answers that no callback has had through the project's code, and waits for them."""
        for page_request, page, response in answers:
            if is_closing(self.crawler):  # and so are the pipelines
                return
            item = self._offer(page_request, page, run.frontier.record)
            if item and response:
                response.meta[START_ITEM] = item
                await scrape(self.crawler, response)
            elif item:
                await pipe(self.crawler, item)

    def _resign(self) -> None:
        if self._store:
            self._store.close()
        self._store = self.run = None

    def _release(self) -> None:
        for chore in self._chores:
            chore.cancel()
        self._resign()

    def every(self, seconds: float, chore: Callable[[], None]) -> None:
        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                chore()

        self._keep(repeat())

    def _keep(self, chore: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def report(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()):
                self.fail(error)
            self._news.set()

        self._chores.append(task := asyncio.create_task(chore))
        task.add_done_callback(report)
        return task

    def _log_progress(self) -> None:
        if self.run:
            logger.info("%s", self.run.progress())

    def _tell_progress(self) -> None:
        if self.run and self.job.on_progress:
            self.job.on_progress(self.run.progress())

    def _notice_idleness(self) -> None:
        if not is_busy(self.crawler):
            self._news.set()

    def _on_dropped_item(self, item: object, exception: Exception) -> None:
        self._underway.drop(item, dropped_by(exception))

    def _on_item_error(self, item: object, failure: Failure) -> None:
        """A pipeline after ours costs the sitemap nothing."""
        if self._underway.way_of(item):
            self._on_error(failure)

    def _on_error(self, failure: Failure) -> None:
        error = failure.value
        assert error is not None
        if not isinstance(error, SitemapError):
            error = hook_error(hook, error) if (hook := hook_behind(error)) else unexpected(error)
        self.fail(error)

    async def _announce_stopping(self) -> None:
        while self.crawler.engine.running:
            await asyncio.sleep(_CHORE_SECONDS)
        logger.info(
            "Stopping when the requests in flight have ended. A second signal stops at once, and loses nothing."
        )

    async def _keep_robots_fresh(self, landing: Landing, fetcher: Fetcher) -> None:
        await asyncio.sleep(_ROBOTS_SECONDS)
        while fetcher is self.fetcher:
            try:
                fetcher.scope.robots = await landing.read_robots(fetcher.scope.site.origin)
            except SitemapError:
                what = "robots.txt cannot be read now, so its earlier rules stay."
                self.job.warn(warning(what, code=Code.ROBOTS_TXT))
            await asyncio.sleep(_ROBOTS_SECONDS)


class SoloDriver(Driver):
    """For a process that has the crawl to itself."""

    async def _begin(self) -> None:
        destination = Destination(self.options)
        destination.check()
        run = await self._lead(open_store(self.options), destination)
        self._supply = run.frontier
        self.every(_CHORE_SECONDS, run.commit)

    def _is_over(self) -> bool:
        return self.run is None or self.run.frontier.is_done
