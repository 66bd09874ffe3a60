"""The leader's part in a shared run: it puts the frontier's URLs on the board, and collects the answers."""

from collections.abc import Collection
from itertools import count

from sitemapbot.rules.page import Page
from sitemapbot.run.frontier import Ticket
from sitemapbot.run.messages import decode_page, encode_ticket
from sitemapbot.run.run import Run
from sitemapbot.run.worker import Worker


class Dealer:
    def __init__(self, run: Run, worker: Worker) -> None:
        self._run = run
        self._worker = worker
        self._offered: dict[str, Ticket] = {}
        self._positions = count()
        run.commit()
        with worker.board() as board:
            board.lock_crew()
            board.begin_run(run.id, resumed=run.resumed)
        worker.run_id = run.id

    def collect(self) -> list[tuple[Ticket, Page[str]]]:
        """An answer that an earlier leader asked for stays on the board until this one asks too."""
        with self._worker.board() as board:
            answers = board.answers()
        offered = self._offered
        return [(offered.pop(address), decode_page(answer)) for address, answer in answers if address in offered]

    def deal(self, recorded: Collection[str], stock: int) -> None:
        """An answer leaves the board only when the store has it, so no death loses one."""
        tickets = self._run.frontier.take(max(0, stock - len(self._offered)))
        if not (tickets or recorded):
            return
        self._run.commit()
        self._offered.update((ticket.address, ticket) for ticket in tickets)
        with self._worker.board() as board:
            board.forget(recorded)
            board.offer((ticket.address, next(self._positions), encode_ticket(ticket)) for ticket in tickets)

    @property
    def is_done(self) -> bool:
        return not self._offered
