"""Hands out the URLs to fetch, and feeds their answers through the store to the walk."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from sitemapbot.crawl.needs import Need, Steps
from sitemapbot.crawl.signatures import readers_for
from sitemapbot.crawl.suspects import suspicions_among
from sitemapbot.crawl.walk import Walk
from sitemapbot.judge.soft404 import MADE_UP_NAME
from sitemapbot.options import Options
from sitemapbot.page.dates import w3c
from sitemapbot.page.digests import NOT_KNOWN
from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason
from sitemapbot.store.pages import Known, Observation, Readers
from sitemapbot.store.runs import RunRow
from sitemapbot.store.store import Store
from sitemapbot.urls.addresses import Site
from sitemapbot.urls.scope import Scope

# How far fetching may run ahead of the walk under `max_pages`.
_LEAST_AHEAD, _MOST_AHEAD = 8, 2000


@dataclass(slots=True)
class PageRequest:
    address: str
    depth: int = 0
    known: Known | None = None
    cookies_from: str | None = None
    """A page to get cookies from, if this one refuses without them."""
    is_probe: bool = False
    """Only the walk wants the answer, so it makes an item only if it could be listed."""
    published: int | None = NOT_KNOWN
    """The digest of its content as that was published, if it was."""
    is_asset: bool = False
    """The only question is whether it is there."""
    may_be_linked: bool = False
    """Then a probe's answer stands for the page if a link leads there later."""


class Frontier:
    def __init__(
        self, store: Store, run: RunRow, readers: Readers, scope: Scope, new_walk: Callable[[], Walk], *, fresh: bool
    ) -> None:
        self._fresh = fresh
        self._store = store
        self._run = run
        self._readers = readers
        self._scope = scope
        self._new_walk = new_walk
        self.walk = walk = new_walk()
        self._steps = self._all_steps()
        self._need: Need | None = Need(walk.start_ids)
        self._unsent: list[str] = []
        self._robots_at_start = scope.robots
        self._unsaved: list[Observation] = []
        self.fetched = 0
        # The start page and its redirects were fetched to find the site; their answers are on the way.
        self.outstanding = len(walk.start_ids)
        for url_id in walk.start_ids:
            walk.queue.mark_sent(url_id)

    @property
    def _answered(self) -> set[int]:
        return self.walk.queue.answered

    def record(self, address: str, page: Page[str]) -> None:
        self.outstanding -= 1
        self.fetched += 1
        if self._need and self._need.record:
            self._need.record(address, page)
        else:
            self._unsaved.append(Observation(address, page, w3c(datetime.now(UTC))))

    def save(self) -> None:
        if self._unsaved:
            suspicions = suspicions_among(self._store, self._unsaved, self._readers)
            self._answered.update(self._store.pages.save(self._unsaved, self._run, self._readers, suspicions))
            self._unsaved.clear()

    def _all_steps(self) -> Steps[None]:
        while True:
            yield from self.walk.steps()
            yield Need()
            # After a surprise the site is walked again, as in a resumed run, and more pages are fetched.
            if not self.walk.schedule.widens(lambda: self.walk.conclude().rewritten()):
                break
            self._store.runs.forget_verdicts(self._run.id)
            self.walk = self._new_walk()
        edits = self.walk.conclude()
        yield Need(addresses=edits.wanted, record=edits.record)
        yield from self.walk.assets.check()

    def _is_met(self, need: Need) -> bool:
        return all(map(self.walk.queue.has_answer, need.ids)) if need.ids else not (self.outstanding or self._unsent)

    def take(self, count: int) -> list[PageRequest]:
        """Up to `count` URLs to fetch."""
        page_requests: list[PageRequest] = []
        while True:
            self.save()
            while self._need and self._is_met(self._need):
                self._need = next(self._steps, None)
                self._unsent = list(reversed(self._need.addresses)) if self._need else []
            if (need := self._need) is None:
                return page_requests
            while self._unsent and len(page_requests) < count:
                self.outstanding += 1
                page_requests.append(
                    PageRequest(self._unsent.pop(), is_probe=True, published=None, is_asset=need.is_for_assets)
                )
            wanted = self.walk.pages_wanted
            within = None if wanted is None else min(max(wanted, _LEAST_AHEAD), _MOST_AHEAD)
            if not (ids := self.walk.queue.send(count - len(page_requests), need.ids, within)):
                return page_requests
            rows = {row[0]: row for row in self._store.pages.known(ids, self._readers)}
            page_requests += filter(None, (self._page_request(*rows[url_id]) for url_id in ids))

    @property
    def is_done(self) -> bool:
        return self._need is None

    def cut_short(self, why: Reason) -> None:
        """Ends the walk with the answers so far, even those that wait behind a slow page."""
        self.save()
        self.walk.stop(why)
        if self._need and self._need.ids:
            next(self._steps)

    def _page_request(
        self,
        url_id: int,
        address: str,
        last_run: int | None,
        is_current: bool,
        published: int | None,
        known: Known | None,
    ) -> PageRequest | None:
        discovery = self.walk.queue.discovery(url_id)
        if last_run == self._run.id or (  # fetched before this run was interrupted, or not due
            discovery and last_run and is_current and self.walk.schedule.skips(url_id, address, last_run)
        ):
            self._answered.add(url_id)
            return None
        self.outstanding += 1
        robots = self._scope.robots
        if robots is not self._robots_at_start and (line := robots.forbids(address)):
            self.record(address, Page(reason=Reason.ROBOTS, detail=line))
            return None
        known = None if self._fresh else known
        depth, cookies_from = (discovery.depth, discovery.cookies_from) if discovery else (0, None)
        is_probe, is_real = discovery is None, MADE_UP_NAME not in address
        return PageRequest(address, depth, known, cookies_from, is_probe, published, may_be_linked=is_real)


def first_page_request(store: Store, site: Site, address: str, options: Options) -> PageRequest:
    """For a request made while the site is still being found."""
    ids = list(store.urls.find([address]).values())
    known = (known for *_, known in store.pages.known(ids, readers_for(site, options)))
    return PageRequest(address, known=None if options.fresh else next(known, None))
