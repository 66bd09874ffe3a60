"""Which failures are passing ones, and what stands in for a page that fails."""

from collections import Counter

from sitemapbot.rules.page import Page
from sitemapbot.rules.reasons import Reason
from sitemapbot.store.pages import Stored

GRACE_RUNS = 3
_FORBIDDEN_IN_A_ROW = 10


class Faults:
    def __init__(self, published_before: int) -> None:
        self._published_before = published_before
        self._passing: Counter[Reason] = Counter()
        self._forbidden_in_a_row = 0
        self._new_and_forbidden = 0

    def note(self, stored: Stored) -> bool:
        """Counts the row of 403s, in the walk's order. True when this URL is part of one."""
        if stored.fault and stored.fault.reason is Reason.FORBIDDEN:
            self._forbidden_in_a_row += 1
            return True
        return False

    def end_row(self) -> None:
        self._forbidden_in_a_row = self._new_and_forbidden = 0

    def page_for(self, stored: Stored) -> tuple[Page[int], Reason | None]:
        """The page to judge, and the fault if it is a remembered page that stands in."""
        page, fault = stored.page, stored.fault
        if fault is None:
            assert page is not None
            return page, None
        passing = fault.reason is not Reason.FORBIDDEN or self._forbidden_in_a_row >= _FORBIDDEN_IN_A_ROW
        in_grace = passing and self._published_before - fault.since < GRACE_RUNS
        if page and in_grace and (page.status == 200 or page.reason is Reason.REDIRECT):
            self._passing[fault.reason] += 1
            return page, fault.reason
        if fault.reason is not Reason.FORBIDDEN:
            self._passing[fault.reason] += 1
        elif in_grace:
            self._new_and_forbidden += 1
        return Page(fault.status, fault.reason, fault.detail), None

    def passing(self) -> Counter[Reason]:
        """403s on pages never read count only if the crawl ended on them: a ban, not a members' area."""
        return self._passing + Counter({Reason.FORBIDDEN: self._new_and_forbidden})
