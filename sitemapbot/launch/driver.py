"""Drives one crawl inside Scrapy: finds the site, supplies the spider's URLs, and ends the run."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from functools import cached_property, partial
from typing import Any, Protocol

from scrapy.crawler import Crawler

from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.errors import Code, ExitCode, InterruptedRunError, SitemapError, warning
from sitemapbot.fetch.fetcher import Fetcher
from sitemapbot.fetch.landing import Landed, Landing
from sitemapbot.fetch.optional_files import fetch_evidence
from sitemapbot.fetch.seeds import SeedReader
from sitemapbot.items import AnswerItem
from sitemapbot.launch.job import Job, as_sitemap_error
from sitemapbot.middlewares.pacing import PacingMiddleware
from sitemapbot.options import Options
from sitemapbot.page.facts import Page
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reasons import Reason
from sitemapbot.reports.result import Result, Summary
from sitemapbot.run import Run, lost_answers
from sitemapbot.scrapy_internals import has_requests, is_closing
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.store import Store, open_store

logger = logging.getLogger(__name__)

_LOGS_PROGRESS_EVERY, _TELLS_PROGRESS_EVERY = 5, 0.2
_ROBOTS_SECONDS = 12 * 3600  # RFC 9309 allows a copy for a day
_SECONDS_TO_LOOK = 5.0  # at each file of the site's sitemap, while someone watches the page
_CHORE_SECONDS = 0.5
_IDLE_CHORES_OF_A_LOSS = 4


class Supply(Protocol):
    @property
    def outstanding(self) -> int: ...

    def take(self, count: int) -> list[PageRequest]: ...


class Driver(ABC):
    """One process's hold on the site: its fetcher and, while it leads, the store and the run."""

    fetcher: Fetcher
    """Once the site has been found."""

    def __init__(self, crawler: Crawler, job: Job, options: Options) -> None:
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
        self._idle_chores = 0

    @abstractmethod
    async def _begin(self) -> None: ...

    @abstractmethod
    def _is_over(self) -> bool: ...

    @abstractmethod
    async def _wind_up(self) -> None:
        """Once it is over, and before the spider closes."""

    async def _ask_for_dates(self) -> None:
        if self.run and not is_closing(self.crawler):
            await self.run.ask_for_dates(partial(fetch_evidence, self.fetcher))

    async def page_requests(self) -> AsyncIterator[PageRequest]:
        """Finds the site. Then, until the crawl is over, gives the URLs that no answer has taken along."""
        self.every(_LOGS_PROGRESS_EVERY, self._log_progress)
        if self.job.on_progress:
            self.every(_TELLS_PROGRESS_EVERY, self._tell_progress)
        self.every(_CHORE_SECONDS, self._notice_lost_requests)
        self._keep(self._announce_stopping())
        try:
            await self._begin()
            while not (self._failure or is_closing(self.crawler)):
                self._news.clear()
                for page_request in self.due():
                    yield page_request
                if self._is_over():
                    await self._wind_up()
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
            return supply.take(self._window - supply.outstanding)
        except SitemapError as error:
            self.fail(error)
            return []

    def item_for(self, page_request: PageRequest, page: Page[str]) -> AnswerItem | None:
        """None for a probe, or if another process is to make it."""
        if page_request.is_probe:
            self.record(page_request.address, page)
            return None
        return self.fetcher.item(page_request, page)

    def record(self, address: str, page: Page[str]) -> None:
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
        self.run = run = Run(store, destination, start, landed.options, taken_over)
        self.job.run = run.id
        url = start.scope.site.url(start.addresses[0])
        logger.info("%s %s", "Resuming the crawl of" if run.resumed else "Crawling", url)
        if previous := run.wanted_previous:
            await reader.read_previous(previous, destination.served_at(start.scope.site.public_origin))
        await run.ask_what_changed(partial(fetch_evidence, landed.fetcher))
        await self._emit(landed.items)
        if self._is_for_the_page:
            run.drop_guard()
        return run

    async def _emit(self, items: Iterable[AnswerItem]) -> None:
        """Sends items that no callback has yielded through the pipelines, and waits for them."""
        for item in items:
            await self.crawler.engine.scraper.start_itemproc_async(item, response=None)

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

    def _notice_lost_requests(self) -> None:
        """Scrapy tells nobody when a project's component drops a request or an item."""
        waiting = self._supply.outstanding if self._supply else 0
        is_stuck = waiting and not (is_closing(self.crawler) or has_requests(self.crawler))
        self._idle_chores = self._idle_chores + 1 if is_stuck else 0
        if self._idle_chores == _IDLE_CHORES_OF_A_LOSS:
            raise lost_answers(waiting)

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

    async def _wind_up(self) -> None:
        await self._ask_for_dates()
