"""The walk's breadth-first order, kept in memory: a resumed run rebuilds it from the stored pages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from sitemapbot.crawl.discovery import Discovery
from sitemapbot.crawl.id_queue import IdQueue

UNSEEN, HELD, QUEUED, DONE, VISITED = range(5)

# A redirect's target takes its turn this many URLs on, so that it can be fetched meanwhile.
_ALIAS_DISTANCE = 32
_NEXT = 8
_MOST_AHEAD = 1000


class Queue:
    def __init__(self) -> None:
        self.stages = bytearray()
        """By URL id. A HELD URL has a verdict that a better link would overturn; a DONE one was not read."""
        self.waiting = 0
        self.answered: set[int] = set()
        """Those that have been fetched, and not yet visited."""
        self._discoveries: list[Discovery | None] = []
        self._levels: defaultdict[int, IdQueue] = defaultdict(IdQueue)
        self._sent = bytearray()
        self._unsent = IdQueue()

    def make_room(self, url_id: int) -> None:
        if (missing := url_id + 1 - len(self.stages)) > 0:
            self.stages += bytes(missing + 1024)
            self._sent += bytes(missing + 1024)
            self._discoveries += [None] * (missing + 1024)

    def discovery(self, url_id: int) -> Discovery | None:
        return self._discoveries[url_id]

    def is_visited(self, url_id: int) -> bool:
        return self.stages[url_id] == VISITED

    def has_answer(self, url_id: int) -> bool:
        return url_id in self.answered or self.is_visited(url_id)

    def is_coming(self, url_id: int) -> bool:
        """Its answer costs no further request."""
        return url_id < len(self.stages) and self.stages[url_id] in (QUEUED, VISITED)

    def add(self, url_id: int, discovery: Discovery) -> None:
        """Queues a URL, or moves a queued one to a shallower level."""
        self.waiting += self.stages[url_id] != QUEUED
        self.stages[url_id], self._discoveries[url_id] = QUEUED, discovery
        level = self._levels[discovery.depth]
        if discovery.hops:
            level.insert(_ALIAS_DISTANCE, url_id)
            self._unsent.insert(0, url_id)
        else:
            level.append(url_id)
            self._unsent.append(url_id)

    def take(self, url_id: int) -> Discovery:
        discovery = self._discoveries[url_id]
        assert discovery is not None
        self.waiting -= 1
        self.stages[url_id], self._discoveries[url_id] = VISITED, None
        self.answered.discard(url_id)
        self._sent[url_id] = False  # if it ends as DONE, the walk may want it again, and would wait for ever
        return discovery

    def _is_queued(self, url_id: int) -> bool:
        return self.stages[url_id] == QUEUED

    def _is_unsent(self, url_id: int) -> bool:
        return not self._sent[url_id] and self.stages[url_id] == QUEUED

    def head(self) -> int | None:
        while self._levels:
            depth = min(self._levels)
            if head := self._levels[depth].head(self._is_queued):
                return head
            del self._levels[depth]
        return None

    def upcoming(self, count: int) -> Iterator[int]:
        """The head and those after it on its level."""
        level: Iterable[int] = self._levels[min(self._levels)] if self.head() is not None else ()
        return islice(filter(self._is_queued, level), count)

    def mark_sent(self, url_id: int) -> None:
        self._sent[url_id] = True

    def send(self, count: int, wanted: Iterable[int], within: int | None) -> list[int]:
        """URLs that are not on their way yet: first what the walk waits for. `within` keeps to that many upcoming."""
        chosen = [url_id for url_id in wanted if not (self._sent[url_id] or self.has_answer(url_id))][:count]
        candidates = self.upcoming(within or _NEXT)
        if within is None and len(self.answered) < _MOST_AHEAD:
            candidates = chain(candidates, iter(lambda: self._unsent.head(self._is_unsent) or 0, 0))
        for url_id in chosen:
            self._sent[url_id] = True
        while len(chosen) < count and (url_id := next(candidates, 0)):
            if self._is_unsent(url_id):
                self._sent[url_id] = True
                chosen.append(url_id)
        return chosen
