"""Finds the soft 404s of single folders and parameters, by asking for a made-up URL where short pages suggest one."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sitemapbot.crawl.needs import Asking, Steps
from sitemapbot.judge.soft404 import MADE_UP_NAME, MOST_MADE_UP, MissingPage, made_up_beside, may_be_the_default
from sitemapbot.page.content import SHORT
from sitemapbot.page.facts import Mark, Page
from sitemapbot.reasons import Reason
from sitemapbot.store.pages import Stored
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdicts
from sitemapbot.urls.redirects import PERMANENT_REDIRECTS

_MOST_SECTIONS, _MOST_SHAPES = 20_000, 200
_LONG_FOR_EACH_SHORT = 3


@dataclass(slots=True)
class _Section:
    short: int = 0
    long: int = 0
    sizes: dict[int | None, int] = field(default_factory=dict)
    """By each short page's shape, or a temporary redirect's target."""
    repeats_itself: bool = False

    @property
    def is_suspect(self) -> bool:
        """A folder with one answer alone may be a single page that ignores the rest of its path."""
        stands_out = 0 < _LONG_FOR_EACH_SHORT * self.short <= self.long
        return (self.repeats_itself or stands_out) and len(self.sizes) + self.long > 1


class Sections:
    def __init__(self, store: Store, verdicts: Verdicts, asking: Asking) -> None:
        self.soft_404s: set[int] = set()
        self._store = store
        self._verdicts = verdicts
        self._asking = asking
        self._sections: dict[str, _Section] = {}
        self._only_redirected_to: set[int] = set()

    def visit(self, url_id: int, address: str, page: Page[int], *, by_redirect: bool) -> None:
        if self._only_redirected_to:
            self._only_redirected_to.difference_update(page.links)
        is_short = page.shape is not None and (page.size < SHORT or "?" in address)
        if by_redirect and is_short:
            self._only_redirected_to.add(url_id)
        is_sent_away = page.reason is Reason.REDIRECT and page.status not in PERMANENT_REDIRECTS
        made_up = made_up_beside(address)
        is_at_the_top = made_up.startswith(f"/{MADE_UP_NAME}")  # which has been asked
        has_room = made_up in self._sections or len(self._sections) < _MOST_SECTIONS
        if is_at_the_top or not (has_room and (page.reason is None or is_sent_away)):
            return
        section = self._sections.setdefault(made_up, _Section())
        if not (is_short or is_sent_away):
            section.long += 1
            return
        answer = page.target if is_sent_away else page.shape
        section.short += not is_sent_away
        section.repeats_itself |= answer in section.sizes or bool(page.marks & Mark.SAYS_NOT_FOUND)
        if len(section.sizes) < _MOST_SHAPES:
            section.sizes[answer] = SHORT if is_sent_away else page.size

    def find_soft_404s(self, missing_page: MissingPage | None) -> Steps[None]:
        suspects = [made_up for made_up, section in self._sections.items() if section.is_suspect][:MOST_MADE_UP]
        for made_up, shown in (yield from self._asking.pages_at(suspects)).items():
            self.soft_404s.update(self._like(made_up, shown))
        if missing_page and missing_page.sent_to:
            self.soft_404s |= self._only_redirected_to.intersection(
                self._store.urls.find([missing_page.sent_to]).values()
            )

    def _like(self, made_up: str, shown: Stored) -> Iterator[int]:
        if (page := shown.page) is None or page.shape is None:
            return
        if MADE_UP_NAME not in shown.address:
            yield from self._only_redirected_to.intersection([shown.id])
        elif page.target in (None, shown.id):  # or it names the real page that it shows
            others = (size for shape, size in self._sections[made_up].sizes.items() if shape != page.shape)
            smallest = min(others, default=SHORT)
            for url_id, address, fingerprint in self._verdicts.listed_with_shape(page.shape):
                if made_up_beside(address) == made_up and not may_be_the_default(made_up, page, fingerprint, smallest):
                    yield url_id
