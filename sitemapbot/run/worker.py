"""One of the processes that share a run: its lease, its part of the pace, and the URLs that it holds."""

import json
import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from time import monotonic

from sitemapbot.errors import ExitCode, HeldBackError, SitemapError
from sitemapbot.options import Options
from sitemapbot.reports.result import Result
from sitemapbot.rules.pacing import Pace, Pacer
from sitemapbot.rules.page import Page
from sitemapbot.rules.sharing import share_of
from sitemapbot.run.frontier import Ticket
from sitemapbot.run.messages import Ending, decode_ending, decode_ticket, encode_ending, encode_page
from sitemapbot.run.signatures import job_signature
from sitemapbot.store.board import Board, CrewRow, WorkerRow
from sitemapbot.store.database import StoreBusyError, StoreLostError
from sitemapbot.store.runs import Outcome
from sitemapbot.store.state import state_of, store_key
from sitemapbot.store.store import Store, open_store

logger = logging.getLogger(__name__)

LEASE_SECONDS = 5.0
WAITS_FOR_THE_DATABASE = 300.0

_STOPS_BEFORE_THE_LEASE_ENDS = 1.0
_BUSY_FOR = 0.5
_RECONNECTS_EVERY = 0.5


def _ending_in(store: Store, run: int | None) -> Ending | None:
    """For a run whose leader has ended it, and then died before it could tell the others."""
    stored = store.runs.ending(run) if run else None
    if stored is None:
        return None
    outcome, summary = stored
    if outcome is Outcome.PUBLISHED:
        return Ending(Result.from_json({"exit_code": ExitCode.PUBLISHED.value, **summary}))
    kind = HeldBackError if outcome is Outcome.HELD_BACK else SitemapError
    return Ending(Result.of(kind(f"The run has ended as {outcome}, and nothing was published. The report says why.")))


class Worker:
    def __init__(self, options: Options, pacer: Pacer) -> None:
        self.ending: Ending | None = None
        """Set when another worker has ended the run."""
        self.run_id: int | None = None
        self.crew_size = 1
        self._id = uuid.uuid4().hex
        self._job = job_signature(options)
        self._options = options
        self._pacer = pacer
        self._state = state_of(options)
        self._key = store_key(self._state, options)
        self._board: Board | None = None
        self._held: set[str] = set()
        self._undelivered: dict[str, str] = {}
        self._last_busy = self._last_reached = monotonic()
        self._next_try = 0.0
        self._has_left = False
        self._leases_at_first: dict[str, float] | None = None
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

    def can_tell_who_lives(self) -> bool:
        """Call it until it is true. The lease of a worker that has just been killed looks like any other."""
        with self.board() as board:
            now = board.lock_crew().now
            leases = {row.id: row.lease for row in self._living_others(board.workers(), now)}
        if self._leases_at_first is None:
            self._leases_at_first = leases
        return not leases or any(lease != self._leases_at_first.get(other) for other, lease in leases.items())

    def _living_others(self, rows: list[WorkerRow], now: float) -> list[WorkerRow]:
        return [row for row in rows if row.id != self._id and row.lease > now and not row.result]

    def join(self, *, may_lead: bool, store: Store | None = None) -> Store | None:
        """The store, if no run was going on and this worker is to lead a new one."""
        try:
            with self.board() as board:
                crew = board.lock_crew()
                is_first = may_lead and not self._living_others(board.workers(), crew.now)
                if is_first and (store := store or self._open_store()):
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
            if self.ending is None and (ending := _ending_in(store, self.run_id)):
                self.end_run(ending)
                self.ending = ending
        except SitemapError:
            store.close()
            raise
        if self.ending:
            store.close()
        return None if self.ending else store

    def end_run(self, ending: Ending) -> None:
        """Call it with the store's lock held, or another worker would take over."""
        with self.board() as board:
            board.lock_crew()
            board.end_run(encode_ending(ending))
            board.remove(self._id)
        self._has_left = True

    def _open_store(self) -> Store | None:
        try:
            return open_store(self._options)
        except StoreBusyError:
            return None

    def beat(self, *, busy: bool) -> None:
        """Renews the lease, and agrees on the pace. It outlasts a restart of the database."""
        if self._has_left:
            return
        if busy or self._held:
            self._last_busy = monotonic()
        try:
            with self.board() as board:
                self._renew(board, board.lock_crew())
        except StoreLostError as error:
            self.wait_for_database(error)

    def wait_for_database(self, error: StoreLostError) -> None:
        """Raises once it has been gone for too long."""
        if monotonic() - self._last_reached > WAITS_FOR_THE_DATABASE:
            raise SitemapError(f"{str(error).rstrip('.')}. Nothing is lost: the same command resumes.") from error

    def _renew(self, board: Board, crew: CrewRow) -> None:
        pacer, began, rows = self._pacer, monotonic(), board.workers()
        if result := next((row.result for row in rows if row.id == self._id), None):
            self.ending = decode_ending(result)
            return
        if crew.job != self._job:
            raise SitemapError(
                f"Another run is already crawling this site in {self._state.name}, with other options or another "
                "version. To join it, give the same ones. Otherwise wait for it to end, or stop it."
            )
        others = [row for row in rows if row.id != self._id and not row.result]
        living = self._living_others(rows, crew.now)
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
                claimed = board.claim(self._id, count) if count > 0 and self.run_id else []
        except StoreLostError:
            return []
        self._undelivered.clear()
        tickets = [ticket for ticket in map(decode_ticket, claimed) if ticket.address not in self._held]
        self._held.update(ticket.address for ticket in tickets)
        return tickets

    def deliver(self) -> None:
        if self._undelivered:
            self.take(0)

    def leave(self) -> None:
        """The others take its URLs at once."""
        self._next_try = 0
        with suppress(SitemapError):  # then its lease runs out instead
            self.deliver()
            with self.board() as board:
                crew = board.lock_crew()
                if self._pacer.share and crew.job == self._job and not self._has_left:
                    self._renew(board, crew)  # the next worker must know when the last request went out
                board.remove(self._id)
        self._disconnect()
