"""Listed pages whose answers may be an outage. They wait until the queue is empty, and are then judged together."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Generic, TypeVar

from sitemapbot.crawl.needs import Asking, Steps
from sitemapbot.judge.outages import is_bare, is_dead_end, likeness, shown_by, suspicion_of
from sitemapbot.page.facts import Page
from sitemapbot.reasons import FAILURES, Reason
from sitemapbot.store.pages import Observation, Readers, Stored
from sitemapbot.store.store import Store
from sitemapbot.urls.addresses import is_on_site

_WITNESSES, _MOST_EXAMINED, _MOST_HOPS = 2, 100, 4

_Waiting = TypeVar("_Waiting")


def suspect_answer(stored: Stored) -> Observation | None:
    return stored.failure.answer if stored.failure else None


def suspicions_among(store: Store, observations: Sequence[Observation], readers: Readers) -> dict[str, str]:
    """The healthy answers that are not to replace their listed pages yet, with what is wrong with each."""
    answers = {address: page for address, page, _ in observations if page.reason not in FAILURES}
    suspicions = {}
    for stored, is_read_alike in store.pages.published_unlike(answers, readers):
        if stored.page and not stored.page.reason:
            now = store.pages.with_ids(answers[stored.address])
            if (suspicion := suspicion_of(stored.page, now, read_alike=is_read_alike)) is not None:
                suspicions[stored.address] = suspicion
    return suspicions


def _leads_nowhere(before: Page[int], target: str | None, asking: Asking) -> Steps[bool]:
    for _ in range(_MOST_HOPS):
        end = (yield from asking.stored_at([target])).get(target) if target else None
        # Status pages are on other hosts, and robots.txt often forbids the login page.
        if end is None or end.failure or end.page is None:
            return True
        if end.page.reason is not Reason.REDIRECT:
            return is_dead_end(before, end.page)
        target = end.target_address
    return True


class Suspects(Generic[_Waiting]):
    def __init__(
        self, store: Store, accept: Callable[[Stored, Observation], Stored], is_in_grace: Callable[[Stored], bool]
    ) -> None:
        """`accept` stores an answer in the place of its page."""
        self._load = store.pages.in_order
        self._accept = accept
        self._is_in_grace = is_in_grace
        self._first_to_show: dict[Hashable, int] = {}
        self._shown_by_several: set[Hashable] = set()
        self._examined: set[int] = set()
        self._dead_ends: set[int] = set()
        self.waiting: dict[int, _Waiting] = {}
        """By URL id. The pages stay in the store, since on a bad night they are all of the site."""

    def count(self, stored: Stored) -> None:
        """Pages that were the same before count once."""
        if (answer := suspect_answer(stored)) and stored.page:
            before = likeness(stored.page)
            for kind, key in shown_by(answer.page, stored.page).items():
                was = hash(before.get(kind, stored.id))
                if self._first_to_show.setdefault(key, was) != was:
                    self._shown_by_several.add(key)

    def examine(self, asking: Asking, behind: Callable[[Page[int]], Iterable[str]]) -> Steps[None]:
        """Looks where a lone one redirects to, and at some pages behind it."""
        for stored in self._load(self.waiting):
            if len(self._examined) == _MOST_EXAMINED:
                return
            answer = suspect_answer(stored)
            if stored.id in self._examined or not (answer and stored.page and self.is_alone(stored)):
                continue
            if answer.page.reason is Reason.REDIRECT and (
                yield from _leads_nowhere(stored.page, answer.page.target, asking)
            ):
                self._dead_ends.add(stored.id)
            witnesses = list(islice(filter(is_on_site, behind(stored.page)), _WITNESSES))
            for witness in (yield from asking.stored_at(witnesses)).values():
                self.count(witness)
            self._examined.add(stored.id)

    def is_alone(self, stored: Stored) -> bool:
        """Nothing shows yet that it is an outage."""
        answer = suspect_answer(stored)
        assert answer is not None and stored.failure is not None and stored.page is not None
        shown = shown_by(answer.page, stored.page).values()
        return not stored.failure.detail and self._shown_by_several.isdisjoint(shown)

    def plain_failure(self, stored: Stored) -> Stored | None:
        """One that the answer alone shows need not wait, so the pages behind it keep their turn under a limit."""
        return self._as_failure(stored) if stored.failure and stored.failure.detail else None

    def settle(self) -> Iterator[tuple[Stored, _Waiting]]:
        """Some as failures, or all with their answers accepted."""
        waiting, self.waiting = self.waiting, {}
        # The pages behind those that fail may yet show the same as the others.
        may_accept = not any(map(self._as_failure, self._load(waiting)))
        for stored in self._load(waiting):
            if may_accept and (answer := suspect_answer(stored)):
                yield self._accept(stored, answer), waiting[stored.id]
            elif failed := self._as_failure(stored):
                yield failed, waiting[stored.id]
            else:
                self.waiting[stored.id] = waiting[stored.id]

    def _as_failure(self, stored: Stored) -> Stored | None:
        answer, failure = suspect_answer(stored), stored.failure
        assert answer is not None and failure is not None
        is_redirect = answer.page.reason is Reason.REDIRECT
        is_outage = not self.is_alone(stored) or stored.id in self._dead_ends
        if not is_outage or not (self._is_in_grace(stored) or is_bare(answer.page)):
            return None
        detail = f"it redirects to {answer.page.target}" if is_redirect else "it shows the same as other pages"
        return replace(stored, failure=replace(failure, detail=failure.detail or detail))
