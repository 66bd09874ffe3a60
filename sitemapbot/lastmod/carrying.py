"""Gives each listed page its digest, and dates the pages that the store has no record of."""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain

from sitemapbot.judge.id_set import IdSet
from sitemapbot.lastmod.choice import BY_CRAWL, BY_PREVIOUS, NEW_FILE, NEWLY_PUBLISHED
from sitemapbot.lastmod.page_digest import Changes, Compared, Finding, PageDigest, slots_of
from sitemapbot.options import Options
from sitemapbot.page.claims import FILE, HEADER, OWN_LABELS
from sitemapbot.page.content import Block
from sitemapbot.page.dates import w3c
from sitemapbot.page.digests import digest
from sitemapbot.store.carried import Carried, CarriedPage
from sitemapbot.store.records import Lastmod
from sitemapbot.store.store import Store

_SAMPLE = 2000
_CHOOSE_FILES = {"include", "exclude", "unlisted", "keep", "max_pages", "max_depth", "robots", "cut_traps", "documents"}


class Carrying:
    def __init__(self, store: Store, run: int, options: Options) -> None:
        self._carried = Carried(store.database, run)
        self._last_run = store.runs.last_published()
        self._scope = digest(options.model_dump_json(include=_CHOOSE_FILES).encode()) if options.folder else 0
        self._sees_every_file = bool(options.folder) and options.max_pages is None and options.max_depth is None
        self._is_a_folder = bool(options.folder)
        self._now = w3c(datetime.now(UTC))
        self._has_edits = False
        self._same = IdSet()
        """The pages whose digests are those of the previous sitemap."""

    @cached_property
    def _slots(self) -> set[int]:
        return slots_of(self._carried.sample(_SAMPLE))

    def _digest(self, page: CarriedPage, blocks: list[Block]) -> PageDigest:
        return PageDigest.of(blocks, page.reader, self._scope, self._slots)

    def _made_alike(self, page: CarriedPage) -> tuple[bool, bool]:
        """Whether its last digest was made by this reader, and whether for this scope."""
        if page.digest is None:
            return False, False
        last, now = PageDigest.parse(page.digest), PageDigest.of((), page.reader, self._scope, frozenset())
        return last.reader == now.reader, last.scope == now.scope

    def _with_a_digest(self) -> Iterator[CarriedPage]:
        return (page for page in self._carried.pages() if page.digest and page.has_no_record)

    def _compared(self) -> Iterator[tuple[CarriedPage, Compared]]:
        """Less those that have been found the same, so most pages' blocks are read once."""
        carried = (page for page in self._with_a_digest() if page.url_id not in self._same)
        for page, blocks in self._carried.with_blocks(carried):
            before, now = PageDigest.parse(page.digest or ""), self._digest(page, blocks)
            if before == now:
                self._same.add(page.url_id)
            yield page, Compared(before, now, {block.place for block in blocks})

    def _the_same(self) -> Iterator[tuple[CarriedPage, Compared]]:
        for page in self._with_a_digest():
            if page.url_id in self._same:
                yield page, Compared(before := PageDigest.parse(page.digest or ""), before, ())

    @cached_property
    def _changes(self) -> Changes:
        return Changes(compared for _, compared in self._compared())

    def seemingly_edited(self) -> list[int]:
        """Since the previous sitemap. A second fetch shows whether they change by themselves."""
        if self._last_run or self._is_a_folder:
            return []
        changes = self._changes
        return [page.url_id for page, compared in self._compared() if changes.finding(compared) is Finding.EDITED]

    def dates_from_previous(self, second: Mapping[int, list[Block]]) -> Iterator[tuple[int, Lastmod]]:
        """For a run with no state, whose pages have been dated as on first sight."""
        changes = self._changes
        for page, compared in chain(self._the_same(), self._compared()):
            old, finding = page.previous_lastmod or "", changes.finding(compared)
            if page.url_id in second:
                again = self._digest(page, second[page.url_id])
                finding = changes.finding(compared.less_what_differs_in(again))
                if finding is Finding.SAME and again.prose != compared.now.prose:  # it would hide an edit
                    finding = Finding.DOUBTFUL
            declared = (page.lastmod or "")[: len(old) or None]
            if finding is Finding.EDITED:
                # With no earlier date, nothing shows that the declared one has moved.
                if not (declared > old and (old or page.source in OWN_LABELS)):
                    yield page.url_id, Lastmod(self._now, BY_CRAWL)
            elif finding is Finding.DOUBTFUL or not old:
                if page.source in (FILE, HEADER):  # it may be the time of this build
                    yield page.url_id, Lastmod(None, "")
            elif declared != old:
                # New figures on most pages are counters, unless the site says that the page was edited.
                is_confirmed = compared.has_other_figures and page.source not in (FILE, HEADER)
                if not (declared > old and (is_confirmed or page.source in OWN_LABELS)):
                    yield page.url_id, Lastmod(old, BY_PREVIOUS)

    def dates_of_new_pages(self) -> Iterator[tuple[int, Lastmod]]:
        """For when the last sitemap's pages are all known."""
        since = self._carried.last_seen()
        new = [page for page in self._carried.pages() if page.has_no_record and not (page.digest or page.lastmod)]
        if not new:
            return
        known = (self._made_alike(page) for page in self._carried.pages() if page.digest)
        same_reader, same_scope = next(known, (False, False))
        # Another release may list other files, and only the store knows which were left out.
        may_be_files = self._sees_every_file and same_scope and (same_reader or self._last_run)
        moved = {PageDigest.parse(text).words for text in self._carried.digests_of_the_unlisted()}
        for page, blocks in self._carried.with_blocks(new):
            if since and page.published and page.published >= since[: len(page.published)]:
                yield page.url_id, Lastmod(page.published, NEWLY_PUBLISHED)
            elif may_be_files and not self._carried.was_left_out(self._last_run or 0, page.url_id):
                has_moved = self._digest(page, blocks).words in moved
                yield page.url_id, Lastmod(None if has_moved else self._now, NEW_FILE)

    def make_digests(self, edited: Collection[int], held: Collection[int]) -> None:
        """Noise must not alter the file, so a redesign or an upgrade reaches the digests only with the next edit."""
        self._has_edits = bool(edited)

        def must_change(page: CarriedPage) -> bool:
            same_reader, same_scope = self._made_alike(page)
            is_outdated = not same_scope or (self._has_edits and not same_reader)
            return page.has_no_record or page.url_id in edited or is_outdated

        def is_due(page: CarriedPage) -> bool:
            may_differ = self._has_edits and page.digested != page.content
            return page.url_id not in held and page.url_id not in self._same and (may_differ or must_change(page))

        def made() -> Iterator[tuple[str, int]]:
            for page, blocks in self._carried.with_blocks(filter(is_due, self._carried.pages())):
                now = self._digest(page, blocks)
                if must_change(page) or now.words != PageDigest.parse(page.digest or "").words:
                    yield str(now), page.url_id

        same = () if self._last_run else self._the_same()
        self._carried.save_digests(chain(((page.digest or "", page.url_id) for page, _ in same), made()))

    def publish(self) -> None:
        self._carried.publish(all_were_checked=self._has_edits)
