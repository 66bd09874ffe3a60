"""A crawl that several processes share.

All of them fetch what is in the shared queue. The one that holds the store's lock also leads: it walks, fills that
queue and publishes. When it dies, its lock goes to another, which resumes the run from the store.
"""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import starmap
from typing import Any, Self

from scrapy.crawler import Crawler

from sitemapbot.errors import Code, ExitCode, HeldBackError, SitemapError, warning
from sitemapbot.fetch.fetcher import Answered
from sitemapbot.launch.driver import Driver
from sitemapbot.launch.job import Job
from sitemapbot.launch.parent import Order
from sitemapbot.options import Options
from sitemapbot.page.facts import Page
from sitemapbot.publish.amending import Filter
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reasons import FAILURES
from sitemapbot.reports.result import Result, Summary
from sitemapbot.run import Run
from sitemapbot.scrapy_internals import is_closing, is_downloading
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.database import StoreLostError
from sitemapbot.store.store import Store, is_shared, open_store, state_of, store_key
from sitemapbot.workers.helpers import Helpers
from sitemapbot.workers.leader import Leader
from sitemapbot.workers.worker import Ending, Worker

logger = logging.getLogger(__name__)

_LAST = -sys.maxsize  # output meets the higher number first
_TICK_SECONDS = 0.05
_TRIES_THE_LOCK_EVERY = 1.0
_QUEUED_PER_WORKER = 128
_LANDINGS, _SECONDS_BETWEEN_LANDINGS = 12, 5


def needs_a_team(options: Options) -> bool:
    return options.workers > 1 or is_shared(options)


class ItemsToTheLeaderMiddleware:
    """Takes a worker's items once its spider middlewares have seen them, since pipelines and feeds are the leader's."""

    _driver: Driver

    @classmethod
    def from_crawler(cls, crawler: Any) -> Self:
        middleware = cls()
        middleware._driver = crawler.spider.driver
        return middleware

    async def process_spider_output(self, response: object, result: AsyncIterator[object]) -> AsyncIterator[object]:
        async for output in result:
            if not self._driver.takes_for_the_leader(output):
                yield output


class TeamDriver(Driver):
    def __init__(
        self, crawler: Crawler, job: Job, options: Options, last_filter: Filter | None, arguments: Mapping[str, object]
    ) -> None:
        """The helpers make the same spider, from the same `arguments`."""
        super().__init__(crawler, job, options, last_filter)
        crawler.settings["SPIDER_MIDDLEWARES"].set(ItemsToTheLeaderMiddleware, _LAST, "cmdline")
        self._destination: Destination | None = None
        """With none, this process never leads."""
        self._helpers = Helpers(
            crawler.settings, Order(options, spider=crawler.spidercls, arguments=arguments), job.warn
        )
        self._working: asyncio.Task[None] | None = None
        self._summary: Summary | None = None
        self._owns_queue = False
        self._failed_landings = self._collected = 0

    @cached_property
    def _worker(self) -> Worker:
        return Worker(self.options, self._pacing.pacer, self.job.warn)

    async def _begin(self) -> None:
        if not self.job.only_helps:
            self._destination = Destination(self.options)
            self._destination.check()
        self._working = self._keep(self._work(self._worker))

    def _is_over(self) -> bool:
        return self._working is None or self._working.done()

    def _deliver(self, address: str, page: Page[str]) -> None:
        # A failure may be due to the closing itself, so another worker tries again.
        if not (page.reason in FAILURES and is_closing(self.crawler)):
            self._worker.record(address, page)

    def takes_for_the_leader(self, item: object) -> bool:
        if is_the_leaders := self._underway.way_of(item) == self._deliver:
            self.collect(item)
        return is_the_leaders

    async def _work(self, worker: Worker) -> None:
        """Returns when the run has ended, here or elsewhere."""
        destination, store = self._destination, await self._join()
        self.every(_TICK_SECONDS, self._tick)
        if destination:
            self._helpers.start()
            if store is None:
                logger.info("Joining the crawl of %s", self.options.site)
        while not (worker.ending or is_closing(self.crawler)):
            with suppress(StoreLostError):  # the tick waits for the database, or gives up
                if (
                    destination
                    and (store := store or worker.take_over())
                    and await self._try_to_lead(store, destination)
                ):
                    return
            self._resign()
            store = None
            if self._supply is None and not worker.ending:
                await self._land(None)
                self._supply = worker
            else:
                await asyncio.sleep(_TRIES_THE_LOCK_EVERY)

    async def _join(self) -> Store | None:
        worker, may_lead = self._worker, self._destination is not None
        if may_lead and not is_shared(self.options):
            # A folder is for one command at a time, and its queue for this command's helpers.
            store, self._owns_queue = open_store(self.options), True
            self._discard_queue()
            return worker.join(may_lead=True, store=store)
        if may_lead:
            worker.can_tell_who_lives()  # a database that was never reached is not waited for
        while True:
            try:
                if not may_lead or worker.can_tell_who_lives():
                    return worker.join(may_lead=may_lead)
            except StoreLostError as error:
                worker.wait_for_database(error)
            await asyncio.sleep(_TICK_SECONDS)

    def _discard_queue(self) -> None:
        state = state_of(self.options)
        state.discard_queue(store_key(state, self.options))

    async def _try_to_lead(self, store: Store, destination: Destination) -> bool:
        worker = self._worker
        try:
            run = await self._lead(store, destination, worker.run_id)
        except StoreLostError:
            raise
        except SitemapError as error:
            # In the middle of a run, a start page that fails for a moment must not end it.
            self._failed_landings += 1
            if worker.run_id is None or self._failed_landings == _LANDINGS or is_closing(self.crawler):
                raise
            self.job.warn(error.problem.as_warning("Cannot take over yet. "))
            await asyncio.sleep(_SECONDS_BETWEEN_LANDINGS)
            return False
        self._supply, leader = worker, Leader(run, worker)
        while not is_closing(self.crawler):
            await self._exchange(run, leader)
            if run.frontier.is_done:
                await self._ask_for_dates()
            if run.frontier.is_done and not is_closing(self.crawler):
                self._publish_for_all(run, destination)
                break
            self._news.set()
            await asyncio.sleep(_TICK_SECONDS)
        return True

    async def _exchange(self, run: Run, leader: Leader) -> None:
        answers = leader.collect()
        await self._emit(run, starmap(Answered, answers))
        if is_closing(self.crawler):  # the answers stay in the queue, for the next leader
            return
        wanted = max(_QUEUED_PER_WORKER, 8 * self.options.concurrency) * self._worker.team_size
        leader.refill([page_request.address for page_request, _ in answers], wanted)
        self._collected += len(answers)
        if 0 < self.crawler.settings.getint("CLOSESPIDER_PAGECOUNT") <= self._collected:
            self._close("closespider_pagecount")  # Scrapy counts only this process's pages

    def _publish_for_all(self, run: Run, destination: Destination) -> None:
        """Here and not on closing, so that it can be tried again if the database goes away meanwhile."""
        try:
            self._summary = run.publish(self.crawler.settings["SITEMAPBOT_INDEXNOW_ENDPOINT"])
        except SitemapError as error:
            self._tell_the_others(run, destination, error)
            raise
        self._tell_the_others(run, destination, self._summary)

    def _tell_the_others(self, run: Run, destination: Destination, ending: Summary | SitemapError) -> None:
        if run.has_ended:
            with suppress(SitemapError):  # then the next to take the lock finds it in the store
                self._worker.end_run(Ending(Result.of(ending), destination.place))

    def _tick(self) -> None:
        try:
            self._worker.beat(busy=is_downloading(self.crawler))
            self._worker.deliver()
        except SitemapError:
            # No further tick would tell the waiting requests that the crawl is closing.
            self.every(_TICK_SECONDS, self._pacing.gate.admit)
            raise
        self._pacing.gate.admit()
        if self._worker.ending:
            self._close("finished")
        self._news.set()

    def _publish(self, reason: str) -> Summary:
        """What this worker or another has published. Raises how another has ended the run without."""
        if self._summary:
            return self._summary
        if self._working is None or self._worker.ending is None:
            return super()._publish(reason)
        result, place = self._worker.ending
        logger.info("Another worker has ended the run.")
        if result.summary is None:
            cause, kind = result.problems[0], HeldBackError if result.exit_code == ExitCode.HELD_BACK else SitemapError
            raise kind(*cause.words, code=cause.code, option=cause.option, url=cause.url)
        if place and self._destination and place != self._destination.place:
            what = f"Another worker wrote the sitemap, to {place}. This job's output is {self._destination.place}."
            return result.summary.warned_of(warning(what, code=Code.OTHER_OUTPUT, option="output"))
        return result.summary

    def _record(self, run_log: RunLog, result: Result) -> Result:
        if self._summary or self._working is None or self._worker.ending is None:
            return super()._record(run_log, result)
        # The worker that has ended the run has recorded it, and told of it.
        self.job.run = self._worker.run_id
        self._release()
        return run_log.judge(result)

    def _release(self) -> None:
        if self._working:
            self._worker.leave()
        self._helpers.stop()
        if self._owns_queue:
            self._discard_queue()
        super()._release()
