"""The leader's part in a shared run: it puts the frontier's URLs in the shared queue, and collects the answers."""

from collections.abc import Collection
from itertools import count

from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.page.facts import Page
from sitemapbot.run import Run
from sitemapbot.workers.worker import PAGE_REQUESTS, PAGES, Worker


class Leader:
    def __init__(self, run: Run, worker: Worker) -> None:
        self._run = run
        self._worker = worker
        self._offered: dict[str, PageRequest] = {}
        self._positions = count()
        run.commit()
        with worker.queue() as queue:
            queue.lock_team()
            queue.begin_run(run.id, resumed=run.resumed)
        worker.run_id = run.id

    def collect(self) -> list[tuple[PageRequest, Page[str]]]:
        """An answer that an earlier leader asked for stays in the shared queue until this one asks too."""
        with self._worker.queue() as queue:
            answers = queue.answers()
        offered = self._offered
        return [(offered.pop(address), PAGES.validate_json(page)) for address, page in answers if address in offered]

    def refill(self, recorded: Collection[str], wanted: int) -> None:
        """An answer leaves the queue only when the store has it, so no death loses one."""
        new = self._run.frontier.take(max(0, wanted - len(self._offered)))
        if not (new or recorded):
            return
        self._run.commit()
        self._offered.update((each.address, each) for each in new)
        tasks = ((each.address, next(self._positions), PAGE_REQUESTS.dump_json(each).decode()) for each in new)
        with self._worker.queue() as queue:
            queue.forget(recorded)
            queue.offer(tasks)
