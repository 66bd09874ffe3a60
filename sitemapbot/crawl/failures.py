"""Which failures are temporary, and what stands in for a page that fails."""

from collections import Counter

from sitemapbot.page.facts import Mark, Page
from sitemapbot.reasons import Reason
from sitemapbot.store.pages import Stored

GRACE_RUNS = 3  # an outage of a few nights must not cost a page its place
_FORBIDDEN_IN_A_ROW = 10  # so many are a firewall's block, not pages that were closed


class Failures:
    def __init__(self, published_before: int) -> None:
        self._published_before = published_before
        self._temporary: Counter[Reason] = Counter()
        self._forbidden_in_a_row = 0
        self._new_and_forbidden = 0

    def note(self, stored: Stored) -> bool:
        """Counts the row of 403s, in the walk's order. True when this URL is part of one."""
        if stored.failure and stored.failure.reason is Reason.FORBIDDEN:
            self._forbidden_in_a_row += 1
            return True
        return False

    def end_row(self) -> None:
        self._forbidden_in_a_row = self._new_and_forbidden = 0

    def is_in_grace(self, stored: Stored) -> bool:
        return stored.failure is not None and self._published_before - stored.failure.since < GRACE_RUNS

    def page_for(self, stored: Stored) -> tuple[Page[int], Reason | None]:
        """The page to judge, and the failure if it is a remembered page that stands in."""
        page, failure = stored.page, stored.failure
        if failure is None:
            assert page is not None
            return page, None
        temporary = failure.reason is not Reason.FORBIDDEN or self._forbidden_in_a_row >= _FORBIDDEN_IN_A_ROW
        in_grace = temporary and self.is_in_grace(stored)
        if page and in_grace and (page.status == 200 or page.reason is Reason.REDIRECT):
            # A redirect may be a sold house. The guard judges it as a loss, once it is believed.
            if not (failure.answer and failure.answer.page.reason is Reason.REDIRECT):
                self._temporary[failure.reason] += 1
            return page, failure.reason
        if failure.reason is not Reason.FORBIDDEN:
            self._temporary[failure.reason] += 1
        elif in_grace:
            self._new_and_forbidden += 1
        failed: Page[int] = Page(failure.status, failure.reason, failure.detail)
        if page and page.reason is None and self.is_in_grace(stored):  # a lone 403 leaves, and not what lies behind it
            failed.links, failed.marks = page.links, page.marks & Mark.NOFOLLOW
        return failed, None

    def temporary(self) -> Counter[Reason]:
        """403s on pages never read count only if the crawl ended on them: a ban, not a members' area."""
        return self._temporary + Counter({Reason.FORBIDDEN: self._new_and_forbidden})
