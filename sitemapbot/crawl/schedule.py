"""Under `revisit`, which pages a run fetches. Any other is walked as it was last seen."""

from collections import defaultdict
from collections.abc import Callable, Collection
from zlib import crc32

from sitemapbot.crawl.discovery import Discovery
from sitemapbot.options import Options
from sitemapbot.store.revisits import Revisits
from sitemapbot.store.store import Store

_LATELY = 3  # runs for which a new or edited page is fetched out of its turn
_LEAST_HUBS, _PAGES_FOR_A_HUB, _PAGES_FOR_A_LIST = 10, 50, 10
_LEAST_SAMPLE = 10
_MANY_UNLINKED = 10  # past this and a fifth of the site, all is fetched, so that the guard sees the loss


class Schedule:
    def __init__(self, store: Store, run: int, options: Options, section_of: Callable[[str], str]) -> None:
        self.due: set[int] = set()
        """Out of their turn."""
        self.saved = 0
        self._run, self._every = run, options.revisit
        self.before = before = store.runs.last_published() or 0
        self._stored = stored = Revisits(store.database, run, before)
        self._unlinked_before = stored.unlinked() if self._every > 1 else {}
        self._unlinked: dict[int, int] = {}
        self._listed = 0
        self._section_of, self._has_sections = section_of, bool(options.sections)
        self._whole_sections: set[str] = set()
        has_a_limit = options.max_pages is not None or options.max_depth is not None
        may_save = self._every > 1 and before and not (options.fresh or has_a_limit or options.folder)
        self.fetches_all = not (may_save and stored.is_the_same_crawl())
        if not self.fetches_all:
            self._listed = stored.count_listed_before()
            self.due.update(stored.watched(), stored.top_hubs(max(_LEAST_HUBS, self._listed // _PAGES_FOR_A_HUB)))
            if any(map(self._has_waited, self._unlinked_before.values())):  # a last look for it, at all lists at once
                self.due.update(stored.most_linking(max(_LEAST_HUBS, self._listed // _PAGES_FOR_A_LIST)))

    def _has_waited(self, since: int) -> bool:
        return self._run - since >= self._every

    def _has_its_turn(self, address: str) -> bool:
        return crc32(address.encode()) % self._every == self._run % self._every

    def skips(self, url_id: int, address: str, last_run: int) -> bool:
        is_skipped = not (
            self.fetches_all
            or url_id in self.due
            or self._has_waited(last_run)
            or self._has_its_turn(address)
            or (self._whole_sections and self._section_of(address) in self._whole_sections)
        )
        self.saved += is_skipped
        return is_skipped

    def unlinked(self, is_linked: Callable[[int], bool]) -> dict[int, Discovery]:
        """Listed pages that no link has led to. The link may have moved to a page that was not fetched."""
        discoveries = {}
        for url_id, depth, parent in self._stored.listed_before() if self.saved else ():
            if not is_linked(url_id) and not self._has_waited(since := self._unlinked_before.get(url_id, self._run)):
                discoveries[url_id], self._unlinked[url_id] = Discovery(depth, parent), since
        self.due.update(discoveries.keys() - self._unlinked_before.keys())
        return discoveries

    def widens(self, edited: Callable[[], Collection[int]]) -> bool:
        """If the pages that had their turn show a change to the whole site or a section, all of that is due."""
        if not self.saved:
            return False
        fates = list(self._stored.fates())
        in_turn = [fate for fate in fates if self._has_its_turn(fate[1])]
        sample = in_turn if len(in_turn) >= _LEAST_SAMPLE else fates
        lost, changed = sum(bool(is_lost) for *_, is_lost in sample), set(edited())
        rewritten = sum(url_id in changed for url_id, *_ in sample)
        self.fetches_all = (
            (lost > 2 and 10 * lost > len(sample))
            or (lost + rewritten > 1 and 2 * (lost + rewritten) > len(sample))
            or len(self._unlinked) > max(_MANY_UNLINKED, self._listed // 5)
        )
        shrinking = self._shrinking_sections(in_turn) - self._whole_sections
        if not (self.fetches_all or shrinking):
            return False
        self._whole_sections |= shrinking
        self.saved, self._unlinked = 0, {}
        return True

    def _shrinking_sections(self, fates: list[tuple[int, str, bool]]) -> set[str]:
        """A small section has few pages in turn, so one that is lost is enough."""
        losses = defaultdict[str, list[bool]](list)
        for _, address, is_lost in fates if self._has_sections else ():
            losses[self._section_of(address)].append(is_lost)
        return {name for name, lost in losses.items() if 10 * sum(lost) > len(lost)}

    def remember(self, edited: Collection[int]) -> None:
        """For a run that publishes."""
        if self._every > 1:
            self._stored.save_unlinked(self._unlinked)
            self._stored.watch(edited, self._run + _LATELY)
            if self.before:
                self._stored.watch_new_pages(self._run + _LATELY, self._run + self._every)
