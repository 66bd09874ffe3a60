"""The one way in which the walk asks for an answer: it yields a `Need`, and goes on when that has been met."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple, TypeVar

from sitemapbot.crawl.queue import Queue
from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason
from sitemapbot.store.pages import Stored
from sitemapbot.store.store import Store
from sitemapbot.urls.scope import Scope

_MAX_REDIRECTS = 3
_Result = TypeVar("_Result")


class Need(NamedTuple):
    ids: Sequence[int] = ()
    """URLs whose answers are stored. With none, it is met when nothing is on its way."""
    addresses: Sequence[str] = ()
    """URLs whose answers go only to `record`."""
    record: Callable[[str, Page[str]], None] | None = None
    is_for_assets: bool = False


Steps = Generator[Need, None, _Result]


class Asking:
    def __init__(self, store: Store, queue: Queue, scope: Scope) -> None:
        self.may_wait = True
        """Once the crawl is cut short, what has no answer gets none."""
        self._store = store
        self._queue = queue
        self._scope = scope

    def wait_for(self, ids: Sequence[int]) -> Steps[None]:
        if self.may_wait and (missing := [url_id for url_id in ids if not self._queue.has_answer(url_id)]):
            yield Need(missing)

    def stored_at(self, addresses: Sequence[str]) -> Steps[dict[str, Stored]]:
        """No link need lead to them. Those that may not be fetched are left out."""
        allowed = [address for address in addresses if not self._scope.refusal(address)]
        ids = list(map(self._store.urls.intern(allowed).__getitem__, allowed))
        self._queue.make_room(max(ids, default=0))
        yield from self.wait_for(ids)
        # Where nothing is waited for, only what has been visited is the same on every run.
        is_there = self._queue.has_answer if self.may_wait else self._queue.is_visited
        return {stored.address: stored for stored in self._store.pages.load(list(filter(is_there, ids))).values()}

    def pages_at(self, addresses: Sequence[str]) -> Steps[dict[str, Stored]]:
        """For each address, the page where it leads, if that could be listed."""
        found, leading = {}, {address: address for address in addresses}
        for _ in range(1 + _MAX_REDIRECTS):
            answers = yield from self.stored_at(list(dict.fromkeys(leading.values())))
            ends, leading = {address: answers[at] for address, at in leading.items() if at in answers}, {}
            for address, stored in ends.items():
                if stored.page and stored.page.reason is None:
                    found[address] = stored
                elif stored.page and stored.page.reason is Reason.REDIRECT and stored.target_address:
                    leading[address] = stored.target_address
            if not leading:
                break
        return found
