"""Adds to the queue, once links lead no further, the URLs that are known in other ways."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from sitemapbot.crawl.built_files import Folder
from sitemapbot.crawl.discovery import Discovery
from sitemapbot.crawl.families import Family
from sitemapbot.crawl.file_spellings import Habit, own_addresses
from sitemapbot.crawl.links import Links
from sitemapbot.crawl.queue import HELD, QUEUED
from sitemapbot.reasons import Reason
from sitemapbot.store.database import batched
from sitemapbot.store.records import Records
from sitemapbot.store.runs import RunRow
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdicts

_AT_ONCE = 5000


@lru_cache(maxsize=256)  # so that a sitemap's million URLs share a few
def _as_member(discovery: Discovery, family: Family | None) -> Discovery:
    return replace(discovery, member_of=family)


class Unlinked:
    def __init__(self, store: Store, verdicts: Verdicts, links: Links, run: RunRow) -> None:
        self._store = store
        self._verdicts = verdicts
        self._links = links
        self._queue = links.queue
        self._run = run

    def _add(self, url_id: int, address: str, discovery: Discovery) -> None:
        families = self._links.families
        self._links.enqueue(url_id, families.recall(url_id) or _as_member(discovery, families.of(address)))

    def add(self, discoveries: Mapping[int, Discovery]) -> None:
        for url_id, discovery in discoveries.items():
            self._queue.make_room(url_id)
            for address, _ in self._links.in_scope([url_id], discovery):
                self._add(url_id, address, discovery)

    def add_named(self, addresses: Collection[str], discovery: Discovery) -> None:
        for some in batched(addresses, _AT_ONCE):
            ids = list(map(self._store.urls.intern(some).__getitem__, some))
            self._queue.make_room(max(ids))
            for address, url_id in self._links.in_scope([i for i in ids if self._queue.stages[i] < QUEUED], discovery):
                self._add(url_id, address, discovery)
            self._links.save()

    def add_files(self, folder: Folder, discovery: Discovery) -> None:
        self._links.save()
        beyond = (Reason.MAX_DEPTH, "") if self._verdicts.has_any([Reason.MAX_DEPTH]) else None
        files = sorted(folder.pages_but(set(folder.files_shown_at(self._verdicts.on_the_site()))))
        habit = Habit(folder, own_addresses(self._verdicts) if files else ())
        for own, refusal in files:
            address = own if refusal else habit.ranked(own)[0]
            url_id = self._store.urls.intern([address])[address]
            self._queue.make_room(url_id)
            if self._queue.stages[url_id] >= QUEUED or not self._links.in_scope([url_id], discovery):
                continue
            if refusal := refusal or beyond:
                self._links.rule_out(url_id, discovery, refusal, HELD)
            else:
                self._queue.add(url_id, self._links.families.recall(url_id) or discovery)

    def add_the_likely_of_the_held(self, pages: int) -> None:
        """Of what families hold back: those that were listed, and those on a page that has changed."""
        families, database = self._links.families, self._store.database
        if not families.held:
            return
        self._links.save()
        before = Verdicts(database, self._store.runs.last_published() or 0)
        listed: list[int] = []
        for some in batched(families.held_ids(), _AT_ONCE):
            reasons = before.reasons_of(some)
            listed += (url_id for url_id in some if url_id in reasons and reasons[url_id] is None)
        changed = set(Records(database, self._run.id).differing())
        on_a_changed_page = (
            url_id for url_id in families.held_ids() if (held := families.discovery(url_id)) and held.parent in changed
        )
        self._links.release([*listed, *islice(on_a_changed_page, pages)])

    def add_share_of_the_held(self, pages: int) -> bool:
        """Whether that leaves some out, so that it is a draw."""
        families = self._links.families
        held = self._store.urls.in_order(families.held_ids())
        self._links.release(families.share(held, pages, self._run.published_before))
        return bool(families.held)
