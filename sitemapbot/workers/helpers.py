"""The further processes that `workers` asks for. They only fetch, and end with this one."""

import threading
from collections.abc import Callable
from dataclasses import replace

from scrapy.settings import BaseSettings

from sitemapbot.errors import Code, Problem, warning
from sitemapbot.launch.parent import PULSE_SECONDS, Child, Order
from sitemapbot.reports.result import Result
from sitemapbot.workers.worker import LEASE_SECONDS

# Items, limits and the log are the business of the process that the user started.
_NOT_PASSED_ON = tuple("FEED LOG_ CLOSESPIDER_ ITEM_PIPELINES SITEMAPBOT_RESULT_FILE TELNET REMOTE_CONTROL".split())


def _end_when_silent(child: Child, is_frozen: threading.Event) -> None:
    """A frozen helper may hold the lock on the queue's file, for which this process's own crawl then waits."""
    child.has_spoken.wait()  # it holds nothing while it starts, however long that takes
    # In short waits, so that a pause of this process too is not held against it.
    while any(child.has_spoken.wait(PULSE_SECONDS) for _ in range(round(LEASE_SECONDS / PULSE_SECONDS))):
        child.has_spoken.clear()
    is_frozen.set()
    child.stop()


class Helpers:
    def __init__(self, settings: BaseSettings, order: Order, warn: Callable[[Problem], None]) -> None:
        self._warn = warn
        self._settings = settings
        self._order = order
        self._children: list[Child] = []
        self._is_stopping = False

    def start(self) -> None:
        settings = BaseSettings()
        for name in map(str, self._settings):
            if (priority := self._settings.getpriority(name)) and not name.startswith(_NOT_PASSED_ON):
                settings.set(name, self._settings[name], priority)
        order = replace(self._order, settings=settings, only_helps=True)
        for _ in range(order.options.workers - 1):
            # Ctrl-C would break into one that is still starting.
            self._children.append(Child(order, is_apart=True))
            threading.Thread(target=self._watch, args=self._children[-1:], daemon=True).start()

    def _watch(self, child: Child) -> None:
        is_frozen = threading.Event()
        threading.Thread(target=_end_when_silent, args=[child, is_frozen], daemon=True).start()
        result = child.wait(lambda _: None) or Result.of(child.death())
        if not self._is_stopping and result.outcome not in ("published", "interrupted"):
            why = f"It was frozen for {LEASE_SECONDS:.0f} s, and was ended." if is_frozen.is_set() else result.error
            self._warn(warning(f"A worker has stopped, and the others go on. {why}", code=Code.WORKER))

    def stop(self) -> None:
        self._is_stopping = True
        for child in self._children:
            child.stop()
