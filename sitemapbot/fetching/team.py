"""A crawl that several processes share.

All of them fetch what is on the board. The one that holds the store's lock also leads: it walks, fills the
board and publishes. When it dies, its lock goes to another, which resumes the run from the store.
"""

import asyncio
import logging
from collections.abc import Callable

from sitemapbot.errors import ExitCode, HeldBackError, SitemapError
from sitemapbot.fetching.crawl import Crawl
from sitemapbot.fetching.helpers import Helpers
from sitemapbot.middlewares.gate import is_closing
from sitemapbot.output.destination import Destination
from sitemapbot.reports.result import Result
from sitemapbot.reports.summary import Summary
from sitemapbot.run.dealer import Dealer
from sitemapbot.run.worker import Worker
from sitemapbot.store.database import StoreLostError
from sitemapbot.store.state import is_shared, state_of, store_key
from sitemapbot.store.store import Store, open_store

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.05
_TRIES_THE_LOCK_EVERY = 1.0
_STOCK_PER_WORKER = 128


class Team:
    def __init__(self, crawl: Crawl, schedule_more: Callable[[], None]) -> None:
        self.worker = Worker(crawl.options, crawl.pacing.pacer)
        self._crawl = crawl
        self._schedule_more = schedule_more
        self._helpers = Helpers(crawl.crawler.settings, crawl.options)
        self._owns_board = False
        self._stopping: asyncio.Task[None] | None = None

    async def work(self, destination: Destination | None) -> None:
        """Returns when the walk is over, here or elsewhere. With no destination, this process never leads."""
        crawl, worker = self._crawl, self.worker
        store = self._join(may_lead=destination is not None)
        crawl.every(_TICK_SECONDS, self._tick)
        if destination:
            self._helpers.start()
            if store is None:
                logger.info("Joining the crawl of %s", crawl.options.url)
        while not (worker.result or is_closing(crawl.crawler)):
            try:
                if destination and (store := store or worker.take_over()):
                    await self._lead(store, destination)
                    return
            except StoreLostError:
                crawl.resign()
                store = None
            if crawl.fetcher is None:
                await crawl.follow()
            else:
                await asyncio.sleep(_TRIES_THE_LOCK_EVERY)

    def _join(self, *, may_lead: bool) -> Store | None:
        options = self._crawl.options
        if is_shared(options) or not may_lead:
            return self.worker.join(may_lead=may_lead)
        # A folder is for one command at a time, and its board for this command's helpers.
        store, self._owns_board = open_store(options), True
        self._discard_board()
        return self.worker.join(may_lead=True, store=store)

    def _discard_board(self) -> None:
        state = state_of(self._crawl.options)
        state.discard_board(store_key(state, self._crawl.options))

    async def _lead(self, store: Store, destination: Destination) -> None:
        crawl, worker = self._crawl, self.worker
        dealer = Dealer(await crawl.lead(store, destination, worker.run_id), worker)
        while not is_closing(crawl.crawler):
            assert crawl.fetcher is not None
            answers = dealer.collect()
            await crawl.emit(crawl.fetcher.item(ticket, page) for ticket, page in answers)
            stock = max(_STOCK_PER_WORKER, 8 * crawl.options.concurrency) * worker.crew_size
            dealer.deal([ticket.address for ticket, _ in answers], stock)
            if dealer.is_done:
                return
            self._schedule_more()
            await asyncio.sleep(_TICK_SECONDS)

    def _tick(self) -> None:
        crawl, engine = self._crawl, self._crawl.crawler.engine
        try:
            self.worker.beat(busy=bool(engine.downloader.active))
        except SitemapError:
            # No further tick would tell the waiting requests that the crawl is closing.
            crawl.every(_TICK_SECONDS, crawl.pacing.gate.admit)
            raise
        crawl.pacing.gate.admit()
        self.worker.deliver()
        if self.worker.result is None:
            self._schedule_more()
        elif self._stopping is None:
            self._stopping = asyncio.create_task(engine.close_spider_async(reason="finished"))

    def others_ending(self) -> Summary | None:
        """What another worker published, if one has ended the run."""
        result = self.worker.result
        if result is None:
            return None
        logger.info("Another worker has ended the run.")
        if result.summary is None:
            raise (HeldBackError if result.exit_code == ExitCode.HELD_BACK else SitemapError)(result.error)
        return result.summary

    def leave(self, result: Result | None) -> None:
        self.worker.leave(result)
        self._helpers.stop()
        if self._owns_board:
            self._discard_board()
