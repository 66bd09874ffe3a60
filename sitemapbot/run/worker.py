"""One of the processes that share a run: its lease, its part of the pace, and the URLs that it holds."""

import json
import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from time import monotonic

from sitemapbot import __version__
from sitemapbot.errors import SitemapError
from sitemapbot.options import Options
from sitemapbot.reports.result import Result
from sitemapbot.rules.digests import digest
from sitemapbot.rules.pacing import Pace, Pacer
from sitemapbot.rules.page import Page
from sitemapbot.rules.sharing import share_of
from sitemapbot.rules.site import Site, origin_of
from sitemapbot.run.frontier import Ticket
from sitemapbot.run.messages import decode_ticket, encode_page
from sitemapbot.run.signatures import crawl_signature, readers_for
from sitemapbot.store.board import Board, CrewRow, WorkerRow
from sitemapbot.store.database import StoreBusyError, StoreLostError
from sitemapbot.store.state import state_of, store_key
from sitemapbot.store.store import Store, open_store

logger = logging.getLogger(__name__)

LEASE_SECONDS = 5.0
WAITS_FOR_THE_DATABASE = 300.0

_STOPS_BEFORE_THE_LEASE_ENDS = 1.0
_BUSY_FOR = 0.5
_RECONNECTS_EVERY = 0.5


def _job_signature(options: Options) -> int:
    crawled = crawl_signature(readers_for(Site(origin_of(options.url)), options), options)
    return digest(f"{__version__} {crawled} {options.concurrency}".encode())


class Worker:
    def __init__(self, options: Options, pacer: Pacer) -> None:
        self.result: Result | None = None
        """Set when another worker has ended the run."""
        self.run_id: int | None = None
        self.crew_size = 1
        self._id = uuid.uuid4().hex
        self._job = _job_signature(options)
        self._options = options
        self._pacer = pacer
        self._state = state_of(options)
        self._key = store_key(self._state, options)
        self._board: Board | None = None
        self._held: set[str] = set()
        self._undelivered: dict[str, str] = {}
        self._last_busy = self._last_reached = monotonic()
        self._next_try = 0.0
        pacer.share = 0

    @contextmanager
    def board(self) -> Iterator[Board]:
        """One transaction. After a StoreLostError, a later one connects again."""
        if self._board is None and monotonic() < self._next_try:
            raise StoreLostError(f"Cannot reach {self._state.name}.")
        try:
            if self._board is None:
                self._board = Board(self._state.connect_board(self._key))
                # A claim may have been committed without its answer getting here.
                self._board.release(self._id, but=self._held.union(self._undelivered))
                self._board.database.commit()
            yield self._board
            self._board.database.commit()
        except SitemapError as error:
            if self._board and isinstance(error, StoreLostError):
                logger.warning("%s. Waiting up to %d s for it.", str(error).rstrip("."), WAITS_FOR_THE_DATABASE)
            self._disconnect()
            raise

    def _disconnect(self) -> None:
        if self._board:
            self._board.database.close()
        self._board, self._next_try = None, monotonic() + _RECONNECTS_EVERY

    def join(self, *, may_lead: bool, store: Store | None = None) -> Store | None:
        """The store, if no run was going on and this worker is to lead a new one."""
        try:
            with self.board() as board:
                crew = board.lock_crew()
                if may_lead and (store := store or self._open_store()):
                    board.found(self._job, crew.now)
                    crew = CrewRow(self._job, None, None, crew.now)
                self._renew(board, crew)
        except SitemapError:
            if store:
                store.close()
            raise
        return store

    def take_over(self) -> Store | None:
        """The store, if the leader is gone and has left the run unfinished."""
        store = self._open_store()
        if store is None:
            return None
        try:
            with self.board() as board:
                self._renew(board, board.lock_crew())  # it may have let go because the run has ended
        except SitemapError:
            store.close()
            raise
        if self.result:
            store.close()
        return None if self.result else store

    def _open_store(self) -> Store | None:
        try:
            return open_store(self._options)
        except StoreBusyError:
            return None

    def beat(self, *, busy: bool) -> None:
        """Renews the lease, and agrees on the pace. It outlasts a restart of the database."""
        if busy or self._held:
            self._last_busy = monotonic()
        try:
            with self.board() as board:
                self._renew(board, board.lock_crew())
        except StoreLostError as error:
            if monotonic() - self._last_reached > WAITS_FOR_THE_DATABASE:
                raise SitemapError(f"{error} Nothing is lost: the same command resumes.") from error

    def _renew(self, board: Board, crew: CrewRow) -> None:
        pacer, began, rows = self._pacer, monotonic(), board.workers()
        if result := next((row.result for row in rows if row.id == self._id), None):
            self.result = Result.from_json(json.loads(result))
            return
        if crew.job != self._job:
            raise SitemapError(
                f"Another run is already crawling this site in {self._state.name}, with other options or another "
                "version. To join it, give the same ones. Otherwise wait for it to end, or stop it."
            )
        others = [row for row in rows if row.id != self._id and not row.result]
        living = [row for row in others if row.lease > crew.now]
        pace = pacer.pace().shifted(crew.now - began)
        if crew.pace:
            pace = pace.joined(Pace(**json.loads(crew.pace)))
        # A dead worker may have sent a request up to the end of its lease.
        ends = [row.lease for row in others if row.slots and row.lease <= crew.now]
        pace = replace(pace, last_start=max([pace.last_start, *ends]))
        is_busy = began - self._last_busy < _BUSY_FOR
        busy = {row.id for row in living if row.busy} | ({self._id} if is_busy else set())
        share = share_of(self._id, busy, {row.id: row.slots for row in living}, pace, crew.now)
        pacer.share = min(pacer.share, share)  # given up before the others are told, and taken only after
        own = WorkerRow(self._id, crew.now + LEASE_SECONDS, max(share, pacer.in_flight), int(is_busy))
        board.renew(own, json.dumps(asdict(pace)))
        board.database.commit()
        pacer.adopt(pace.shifted(began - crew.now), share, until=began + LEASE_SECONDS - _STOPS_BEFORE_THE_LEASE_ENDS)
        self.run_id, self.crew_size, self._last_reached = crew.run, len(living) + 1, began

    @property
    def outstanding(self) -> int:
        return len(self._held)

    def record(self, address: str, page: Page[str]) -> None:
        self._held.discard(address)
        self._undelivered[address] = encode_page(page)

    def take(self, count: int) -> list[Ticket]:
        """Delivers the answers so far, and claims up to `count` URLs."""
        try:
            with self.board() as board:
                board.database.begin_writing()
                board.deliver(self._id, self._undelivered)
                claimed = board.claim(self._id, count) if count > 0 else []
        except StoreLostError:
            return []
        self._undelivered.clear()
        tickets = [ticket for ticket in map(decode_ticket, claimed) if ticket.address not in self._held]
        self._held.update(ticket.address for ticket in tickets)
        return tickets

    def deliver(self) -> None:
        if self._undelivered:
            self.take(0)

    def leave(self, result: Result | None) -> None:
        """With a result, the run is over for all. Without, the others take its URLs at once."""
        self._next_try = 0
        with suppress(SitemapError):  # then its lease runs out instead
            self.deliver()
            with self.board() as board:
                crew = board.lock_crew()
                if result:
                    board.end_run(json.dumps(result.as_json()))
                elif self._pacer.share and crew.job == self._job:
                    self._renew(board, crew)  # the next worker must know when the last request went out
                board.remove(self._id)
        self._disconnect()
