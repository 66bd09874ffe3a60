"""Answers that the walk needs out of their turn: a view's base, or a made-up URL. No link need lead to them."""

from collections.abc import Iterator

from sitemapbot.reasons import Reason
from sitemapbot.rules.soft404 import MADE_UP_NAME, MissingPage, Sections, may_be_the_default, shown_in_section
from sitemapbot.site.scope import Scope
from sitemapbot.store.pages import Stored
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdicts
from sitemapbot.walk.family import Seen
from sitemapbot.walk.queue import VISITED, Queue

_MAX_REDIRECTS = 3


class UnansweredError(Exception):
    """The walk has changed nothing, and tries the same step again once this URL has been fetched."""

    def __init__(self, url_id: int) -> None:
        self.url_id = url_id


class Probes:
    def __init__(self, store: Store, queue: Queue, scope: Scope) -> None:
        self.may_ask = True
        self._store = store
        self._queue = queue
        self._scope = scope
        self._sections_done: set[str] = set()
        self.soft_404s: set[int] = set()

    def page_at(self, address: str, *, may_ask: bool = True) -> Seen | None:
        """The page where the address leads, if it could be listed. Without `may_ask`, only one that was visited."""
        for _ in range(1 + _MAX_REDIRECTS):
            if (url_id := self._answered(address, may_ask and self.may_ask)) is None:
                return None
            stored = self._store.pages.load([url_id])[url_id]
            if stored.page and stored.page.reason is None:
                return Seen(url_id, address, stored.page)
            if not (stored.page and stored.page.reason is Reason.REDIRECT and stored.target_address):
                return None
            address = stored.target_address
        return None

    def stored_at(self, address: str) -> Stored | None:
        url_id = self._answered(address, self.may_ask)
        return None if url_id is None else self._store.pages.load([url_id])[url_id]

    def _answered(self, address: str, may_ask: bool) -> int | None:
        urls, queue = self._store.urls, self._queue
        if may_ask and self._scope.refusal(address):
            return None
        url_id = urls.intern([address])[address] if may_ask else urls.find([address]).get(address, 0)
        queue.make_room(url_id)
        if queue.stages[url_id] == VISITED or (may_ask and url_id in queue.answered):
            return url_id
        if may_ask:
            raise UnansweredError(url_id)
        return None

    def find_soft_404s(self, sections: Sections, missing_page: MissingPage | None, verdicts: Verdicts) -> None:
        for made_up in sections.suspects():
            if made_up not in self._sections_done:
                self.soft_404s.update(self._in_section(made_up, sections, verdicts))
                self._sections_done.add(made_up)
        if missing_page and missing_page.sent_to:
            ids = self._store.urls.find([missing_page.sent_to]).values()
            self.soft_404s |= sections.only_redirected_to.intersection(ids)

    def _in_section(self, made_up: str, sections: Sections, verdicts: Verdicts) -> Iterator[int]:
        shown = self.page_at(made_up)
        if shown is None or shown.page.gist is None:
            return
        if MADE_UP_NAME not in shown.address:
            yield from sections.only_redirected_to.intersection([shown.id])
        elif shown.page.target is None or shown.page.target == shown.id:  # or it names the real page that it shows
            alike = list(shown_in_section(made_up, verdicts.listed_with_gist(shown.page.gist)))
            first = self._store.pages.load(alike[:1]).values()
            if not any(stored.page and may_be_the_default(shown.page, stored.page) for stored in first):
                yield from alike
