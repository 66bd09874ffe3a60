"""Listed pages whose answers may be an outage. They wait until the queue is empty, and are then judged together."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import Generic, TypeVar

from sitemapbot.reasons import Reason
from sitemapbot.rules.outages import is_bare, likeness
from sitemapbot.store.pages import Observation, Stored

_Waiting = TypeVar("_Waiting")


def answer_in_doubt(stored: Stored) -> Observation | None:
    return stored.failure.answer if stored.failure else None


class Doubts(Generic[_Waiting]):
    def __init__(self, accept: Callable[[Observation], Stored], is_in_grace: Callable[[Stored], bool]) -> None:
        """`accept` stores an answer in the place of its page."""
        self._accept = accept
        self._is_in_grace = is_in_grace
        self._shown: Counter[Hashable] = Counter()
        self._before: set[tuple[Hashable, int | None]] = set()
        self.waiting: list[tuple[Stored, _Waiting]] = []

    def count(self, stored: Stored) -> None:
        """Pages that were the same before count once."""
        if (answer := answer_in_doubt(stored)) and stored.page:
            new = {(key, stored.page.fingerprint) for key in likeness(answer.page)} - self._before
            self._before |= new
            self._shown.update(key for key, _ in new)

    def is_alone(self, stored: Stored) -> bool:
        """Nothing shows yet that it is an outage."""
        answer = answer_in_doubt(stored)
        assert answer is not None and stored.failure is not None
        return not stored.failure.detail and all(self._shown[key] < 2 for key in likeness(answer.page))

    def settle(self, dead_ends: set[str]) -> Iterator[tuple[Stored, _Waiting]]:
        """Some as failures, or all with their answers accepted. `dead_ends` are targets that are no pages."""
        failures = [self._as_failure(stored, dead_ends) for stored, _ in self.waiting]
        # The pages behind those that fail may yet show the same as the others.
        may_accept, waiting, self.waiting = not any(failures), self.waiting, []
        for (stored, rest), failed in zip(waiting, failures, strict=True):
            if failed:
                yield failed, rest
            elif may_accept and (answer := answer_in_doubt(stored)):
                yield self._accept(answer), rest
            else:
                self.waiting.append((stored, rest))

    def _as_failure(self, stored: Stored, dead_ends: set[str]) -> Stored | None:
        answer, failure = answer_in_doubt(stored), stored.failure
        assert answer is not None and failure is not None
        is_redirect = answer.page.reason is Reason.REDIRECT
        is_outage = not self.is_alone(stored) or (is_redirect and answer.page.target in dead_ends)
        if not is_outage or not (self._is_in_grace(stored) or is_bare(answer.page)):
            return None
        detail = f"it redirects to {answer.page.target}" if is_redirect else "it shows the same as other pages"
        return replace(stored, failure=replace(failure, detail=failure.detail or detail))
