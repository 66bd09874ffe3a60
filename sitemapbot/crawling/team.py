"""A crawl that several processes share.

All of them fetch what is on the board. The one that holds the store's lock also leads: it walks, fills the
board and publishes. When it dies, its lock goes to another, which resumes the run from the store.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from sitemapbot.crawling.crawl import Crawl
from sitemapbot.crawling.local_workers import LocalWorkers
from sitemapbot.errors import ExitCode, HeldBackError, SitemapError
from sitemapbot.middlewares.gate import is_closing
from sitemapbot.output.destination import Destination
from sitemapbot.reports.result import Result
from sitemapbot.reports.summary import Summary
from sitemapbot.run.dealer import Dealer
from sitemapbot.run.messages import Ending
from sitemapbot.run.run import Run, lost_answers
from sitemapbot.run.worker import Worker
from sitemapbot.store.database import StoreLostError
from sitemapbot.store.state import is_shared, state_of, store_key
from sitemapbot.store.store import Store, open_store

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.05
_TRIES_THE_LOCK_EVERY = 1.0
_STOCK_PER_WORKER = 128
_IDLE_TICKS_OF_A_LOSS = 40
_LANDINGS, _SECONDS_BETWEEN_LANDINGS = 12, 5


class Team:
    def __init__(self, crawl: Crawl, destination: Destination | None, schedule_more: Callable[[], None]) -> None:
        """With no destination, this process never leads."""
        self.worker = Worker(crawl.options, crawl.pacing.pacer)
        self._crawl = crawl
        self._destination = destination
        self._schedule_more = schedule_more
        self._local_workers = LocalWorkers(crawl.crawler.settings, crawl.options)
        self._summary: Summary | None = None
        self._owns_board = False
        self._idle_ticks = self._failed_landings = self._collected = 0
        self._closing: asyncio.Task[None] | None = None

    async def work(self) -> None:
        """Returns when the run has ended, here or elsewhere."""
        crawl, worker, destination = self._crawl, self.worker, self._destination
        store = await self._join()
        crawl.every(_TICK_SECONDS, self._tick)
        if destination:
            self._local_workers.start()
            if store is None:
                logger.info("Joining the crawl of %s", crawl.options.url)
        while not (worker.ending or is_closing(crawl.crawler)):
            with suppress(StoreLostError):  # the tick waits for the database, or gives up
                if destination and (store := store or worker.take_over()) and await self._lead(store, destination):
                    return
            crawl.resign()
            store = None
            if crawl.fetcher is None and not worker.ending:
                await crawl.follow()
            else:
                await asyncio.sleep(_TRIES_THE_LOCK_EVERY)

    async def _join(self) -> Store | None:
        options, may_lead = self._crawl.options, self._destination is not None
        if may_lead and not is_shared(options):
            # A folder is for one command at a time, and its board for this command's helpers.
            store, self._owns_board = open_store(options), True
            self._discard_board()
            return self.worker.join(may_lead=True, store=store)
        if may_lead:
            self.worker.can_tell_who_lives()  # a database that was never reached is not waited for
        while True:
            try:
                if not may_lead or self.worker.can_tell_who_lives():
                    return self.worker.join(may_lead=may_lead)
            except StoreLostError as error:
                self.worker.wait_for_database(error)
            await asyncio.sleep(_TICK_SECONDS)

    def _discard_board(self) -> None:
        state = state_of(self._crawl.options)
        state.discard_board(store_key(state, self._crawl.options))

    async def _lead(self, store: Store, destination: Destination) -> bool:
        """False if it could not take the lead this time."""
        crawl, worker = self._crawl, self.worker
        try:
            run = await crawl.lead(store, destination, worker.run_id)
        except StoreLostError:
            raise
        except SitemapError as error:
            # In the middle of a run, a start page that fails for a moment must not end it.
            self._failed_landings += 1
            if worker.run_id is None or self._failed_landings == _LANDINGS or is_closing(crawl.crawler):
                raise
            logger.warning("Cannot take over yet. %s", error)
            await asyncio.sleep(_SECONDS_BETWEEN_LANDINGS)
            return False
        dealer = Dealer(run, worker)
        while not is_closing(crawl.crawler):
            await self._deal(dealer)
            if dealer.is_done and not is_closing(crawl.crawler):
                self._publish(run, destination)
                break
            self._schedule_more()
            await asyncio.sleep(_TICK_SECONDS)
        return True

    async def _deal(self, dealer: Dealer) -> None:
        crawl, answers = self._crawl, dealer.collect()
        assert crawl.fetcher is not None
        await crawl.emit(crawl.fetcher.item(ticket, page) for ticket, page in answers)
        stock = max(_STOCK_PER_WORKER, 8 * crawl.options.concurrency) * self.worker.crew_size
        dealer.deal([ticket.address for ticket, _ in answers], stock)
        self._collected += len(answers)
        if 0 < crawl.crawler.settings.getint("CLOSESPIDER_PAGECOUNT") <= self._collected:
            self._close("closespider_pagecount")  # Scrapy counts only this process's pages

    def _publish(self, run: Run, destination: Destination) -> None:
        """Here and not on closing, so that it can be tried again if the database goes away meanwhile."""
        try:
            self._summary = run.publish(self._crawl.crawler.settings["SITEMAPBOT_INDEXNOW_ENDPOINT"])
        except SitemapError as error:
            self._tell_the_others(run, destination, error)
            raise
        self._tell_the_others(run, destination, self._summary)

    def _tell_the_others(self, run: Run, destination: Destination, ending: Summary | SitemapError) -> None:
        if run.has_ended:
            with suppress(SitemapError):  # then the next to take the lock finds it in the store
                self.worker.end_run(Ending(Result.of(ending), destination.place))

    def _tick(self) -> None:
        crawl, engine = self._crawl, self._crawl.crawler.engine
        try:
            self.worker.beat(busy=bool(engine.downloader.active))
            self.worker.deliver()
            self._notice_lost_requests()
        except SitemapError:
            # No further tick would tell the waiting requests that the crawl is closing.
            crawl.every(_TICK_SECONDS, crawl.pacing.gate.admit)
            raise
        crawl.pacing.gate.admit()
        if self.worker.ending:
            self._close("finished")
        else:
            self._schedule_more()

    def _notice_lost_requests(self) -> None:
        """Under a living lease, no other worker would ever get them."""
        engine = self._crawl.crawler.engine
        assert engine.scheduler is not None and engine.scraper.slot is not None
        has_work = engine.downloader.active or engine.scraper.slot.active or engine.scheduler.has_pending_requests()
        is_stuck = self.worker.outstanding and not (has_work or is_closing(self._crawl.crawler))
        self._idle_ticks = self._idle_ticks + 1 if is_stuck else 0
        if self._idle_ticks == _IDLE_TICKS_OF_A_LOSS:
            raise lost_answers(self.worker.outstanding)

    def _close(self, reason: str) -> None:
        if self._closing is None:
            self._closing = asyncio.create_task(self._crawl.crawler.engine.close_spider_async(reason=reason))

    def published(self) -> Summary | None:
        """What this worker or another has published. Raises how another has ended the run without."""
        if self._summary or self.worker.ending is None:
            return self._summary
        result, place = self.worker.ending
        logger.info("Another worker has ended the run.")
        if result.summary is None:
            raise (HeldBackError if result.exit_code == ExitCode.HELD_BACK else SitemapError)(result.error)
        if place and self._destination and place != self._destination.place:
            elsewhere = f"Another worker wrote the sitemap, to {place}. This job's output is {self._destination.place}."
            return replace(result.summary, warnings=[*result.summary.warnings, elsewhere])
        return result.summary

    def leave(self) -> None:
        self.worker.leave()
        self._local_workers.stop()
        if self._owns_board:
            self._discard_board()
