"""One of the processes that share a run: its lease, its part of the pace, and the URLs that it holds."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import NamedTuple

from pydantic import TypeAdapter

from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.crawl.pace import Pace, Pacer, share_of
from sitemapbot.crawl.signatures import job_signature
from sitemapbot.errors import Code, HeldBackError, Problem, SitemapError, warning
from sitemapbot.options import Options
from sitemapbot.page.facts import Page
from sitemapbot.reports.result import Result, Summary
from sitemapbot.store.database import StoreBusyError, StoreLostError
from sitemapbot.store.runs import Outcome
from sitemapbot.store.shared_queue import SharedQueue, TeamRow, WorkerRow
from sitemapbot.store.store import Store, open_store, state_of, store_key

LEASE_SECONDS = 5.0
WAITS_FOR_THE_DATABASE = 300.0

_STOPS_BEFORE_THE_LEASE_ENDS = 1.0
_BUSY_FOR = 0.5
_RECONNECTS_EVERY = 0.5


class Ending(NamedTuple):
    result: Result
    place: str | None = None
    """Where the sitemap was written, if that is known."""


# What workers tell one another is JSON, so that a database's content is never code.
PAGE_REQUESTS = TypeAdapter(PageRequest)
PAGES = TypeAdapter(Page[str])
_ENDINGS = TypeAdapter(Ending)
_PACES = TypeAdapter(Pace)
_SUMMARIES = TypeAdapter(Summary)


def _ending_in(store: Store, run: int | None) -> Ending | None:
    """For a run whose leader has ended it, and then died before it could tell the others."""
    stored = store.runs.ending(run) if run else None
    if stored is None:
        return None
    outcome, summary = stored
    if outcome is Outcome.PUBLISHED:
        return Ending(Result.of(_SUMMARIES.validate_python(summary)))
    kind = HeldBackError if outcome is Outcome.HELD_BACK else SitemapError
    what = f"The run has ended as {outcome}, and nothing was published. The report says why."
    return Ending(Result.of(kind(what, code=Code.WORKER)))


class Worker:
    def __init__(self, options: Options, pacer: Pacer, warn: Callable[[Problem], None]) -> None:
        self._warn = warn
        self.ending: Ending | None = None
        """Set when another worker has ended the run."""
        self.run_id: int | None = None
        self.team_size = 1
        self._id = uuid.uuid4().hex
        self._job = job_signature(options)
        self._options = options
        self._pacer = pacer
        self._state = state_of(options)
        self._key = store_key(self._state, options)
        self._queue: SharedQueue | None = None
        self._held: set[str] = set()
        self._undelivered: dict[str, str] = {}
        self._last_busy = self._last_reached = monotonic()
        self._next_try = 0.0
        self._has_left = False
        self._leases_at_first: dict[str, float] | None = None
        pacer.share = 0

    @contextmanager
    def queue(self) -> Iterator[SharedQueue]:
        """One transaction. After a StoreLostError, a later one connects again."""
        if self._queue is None and monotonic() < self._next_try:
            raise StoreLostError(f"Cannot reach {self._state.name}.")
        try:
            if self._queue is None:
                self._queue = SharedQueue(self._state.connect_queue(self._key))
                # A claim may have been committed without its answer getting here.
                self._queue.release(self._id, but=self._held.union(self._undelivered))
                self._queue.database.commit()
            yield self._queue
            self._queue.database.commit()
        except SitemapError as error:
            if self._queue and isinstance(error, StoreLostError):
                what = f"{str(error).rstrip('.')}. Waiting up to {WAITS_FOR_THE_DATABASE:.0f} s for it."
                self._warn(warning(what, code=Code.STORE_UNREACHABLE))
            self._disconnect()
            raise

    def _disconnect(self) -> None:
        if self._queue:
            self._queue.database.close()
        self._queue, self._next_try = None, monotonic() + _RECONNECTS_EVERY

    def can_tell_who_lives(self) -> bool:
        """Call it until it is true. The lease of a worker that has just been killed looks like any other."""
        with self.queue() as queue:
            now = queue.lock_team().now
            leases = {row.id: row.lease for row in self._living_others(queue.workers(), now)}
        if self._leases_at_first is None:
            self._leases_at_first = leases
        return not leases or any(lease != self._leases_at_first.get(other) for other, lease in leases.items())

    def _living_others(self, rows: list[WorkerRow], now: float) -> list[WorkerRow]:
        return [row for row in rows if row.id != self._id and row.lease > now and not row.result]

    def join(self, *, may_lead: bool, store: Store | None = None) -> Store | None:
        """The store, if no run was going on and this worker is to lead a new one."""
        try:
            with self.queue() as queue:
                team = queue.lock_team()
                is_first = may_lead and not self._living_others(queue.workers(), team.now)
                if is_first and (store := store or self._open_store()):
                    queue.begin_job(self._job, team.now)
                    team = TeamRow(self._job, None, None, team.now)
                self._renew(queue, team)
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
        with store.database.closed_on_error():
            with self.queue() as queue:
                self._renew(queue, queue.lock_team())  # it may have let go because the run has ended
            if self.ending is None and (ending := _ending_in(store, self.run_id)):
                self.end_run(ending)
                self.ending = ending
        if self.ending:
            store.close()
        return None if self.ending else store

    def end_run(self, ending: Ending) -> None:
        """Call it with the store's lock held, or another worker would take over."""
        with self.queue() as queue:
            queue.lock_team()
            queue.end_run(_ENDINGS.dump_json(ending).decode())
            queue.remove(self._id)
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
            with self.queue() as queue:
                self._renew(queue, queue.lock_team())
        except StoreLostError as error:
            self.wait_for_database(error)

    def wait_for_database(self, error: StoreLostError) -> None:
        """Raises once it has been gone for too long."""
        if monotonic() - self._last_reached > WAITS_FOR_THE_DATABASE:
            what = f"{str(error).rstrip('.')}. Nothing is lost: the same command resumes."
            raise SitemapError(what, code=Code.STORE_UNREACHABLE) from error

    def _renew(self, queue: SharedQueue, team: TeamRow) -> None:
        pacer, began, rows = self._pacer, monotonic(), queue.workers()
        if result := next((row.result for row in rows if row.id == self._id), None):
            self.ending = _ENDINGS.validate_json(result)
            return
        if team.job != self._job:
            raise SitemapError(
                f"Another run is already crawling this site in {self._state.name}, with other options or another "
                "version. To join it, give the same ones. Otherwise wait for it to end, or stop it.",
                code=Code.STORE_BUSY,
            )
        others = [row for row in rows if row.id != self._id and not row.result]
        living = self._living_others(rows, team.now)
        pace = pacer.pace().shifted(team.now - began)
        if team.pace:
            pace = pace.joined(_PACES.validate_json(team.pace))
        # A dead worker may have sent a request up to the end of its lease.
        ends = [row.lease for row in others if row.slots and row.lease <= team.now]
        pace = replace(pace, last_start=max([pace.last_start, *ends]))
        is_busy = began - self._last_busy < _BUSY_FOR
        busy = {row.id for row in living if row.busy} | ({self._id} if is_busy else set())
        share = share_of(self._id, busy, {row.id: row.slots for row in living}, pace, team.now)
        pacer.share = min(pacer.share, share)  # given up before the others are told, and taken only after
        own = WorkerRow(self._id, team.now + LEASE_SECONDS, max(share, pacer.in_flight), int(is_busy))
        queue.renew(own, _PACES.dump_json(pace).decode())
        queue.database.commit()
        pacer.adopt(pace.shifted(began - team.now), share, until=began + LEASE_SECONDS - _STOPS_BEFORE_THE_LEASE_ENDS)
        self.run_id, self.team_size, self._last_reached = team.run, len(living) + 1, began

    @property
    def outstanding(self) -> int:
        return len(self._held)

    def record(self, address: str, page: Page[str]) -> None:
        self._held.discard(address)
        self._undelivered[address] = PAGES.dump_json(page).decode()

    def take(self, count: int) -> list[PageRequest]:
        """Delivers the answers so far, and claims up to `count` URLs."""
        try:
            with self.queue() as queue:
                queue.database.begin_writing()
                queue.deliver(self._id, self._undelivered)
                claimed = queue.claim(self._id, count) if count > 0 and self.run_id else []
        except StoreLostError:
            return []
        self._undelivered.clear()
        new = [each for each in map(PAGE_REQUESTS.validate_json, claimed) if each.address not in self._held]
        self._held.update(each.address for each in new)
        return new

    def deliver(self) -> None:
        if self._undelivered:
            self.take(0)

    def leave(self) -> None:
        """The others take its URLs at once."""
        self._next_try = 0
        with suppress(SitemapError):  # then its lease runs out instead
            self.deliver()
            with self.queue() as queue:
                team = queue.lock_team()
                if self._pacer.share and team.job == self._job and not self._has_left:
                    self._renew(queue, team)  # the next worker must know when the last request went out
                queue.remove(self._id)
        self._disconnect()
