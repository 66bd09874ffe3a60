"""Pages with nothing on them: a bare form, an empty basket, a pager past its end, a page beneath itself."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from sitemapbot.page.digests import unpack
from sitemapbot.page.facts import Mark, Page
from sitemapbot.page.phrases import action_key
from sitemapbot.reasons import Reason
from sitemapbot.rules.listing import Ruling
from sitemapbot.rules.views import terms_of
from sitemapbot.site.families import without_numbers
from sitemapbot.site.urls import path_of

_MOST_REMEMBERED = 50_000
_PAST_THE_END = "a pager past its end"


@dataclass(frozen=True, slots=True)
class Trail:
    """What a page's links inherit from it."""

    url_id: int
    address: str
    title: str
    gist: int | None
    substance: int | None
    before: "int | None" = None
    """In a pager, the last page before it that showed something else."""


def is_beneath_itself(address: str, page: Page[int], trail: Trail | None) -> bool:
    """As when a server answers any path under a page with that page, and a relative link leads there."""
    if trail is None or page.substance is None or page.substance != trail.substance or "?" in address:
        return False
    rest = address.removeprefix(trail.address.rstrip("/") + "/")
    return rest != address and bool(rest.strip("/")) and trail.address != "/" and not any(map(str.isdigit, rest))


class EmptyPages:
    """It is shown the pages that could be listed, in the walk's order."""

    def __init__(self, lists_more: Callable[[int, int], bool]) -> None:
        """`lists_more` says whether the first page links to pages beside its pager that the second does not."""
        self._lists_more = lists_more
        self._rulings: dict[int, Ruling] = {}
        self._actions: set[int] = set()
        self._noted = 0
        self._bare: dict[int, int] = {}
        self._holders: Counter[int] = Counter()
        self._forms: defaultdict[tuple[int, int | None, frozenset[str]], list[tuple[int, int | None]]] = defaultdict(
            list
        )

    def visit(self, url_id: int, address: str, page: Page[int], trail: Trail | None, *, is_start: bool) -> Trail:
        before = self._follow_pager(url_id, address, page, trail) if trail else None
        if page.form is not None and (page.form in self._holders or len(self._holders) < _MOST_REMEMBERED):
            self._holders[page.form] += 1
        if page.marks & (Mark.BARE | Mark.LITTLE_BUT_A_FORM) and not is_start and self._noted < _MOST_REMEMBERED:
            self._note(url_id, address, page, trail)
        if page.actions and len(self._actions) < _MOST_REMEMBERED:
            self._actions.update(unpack(page.actions))
        return Trail(url_id, address, page.title, page.gist, page.substance, before)

    def _note(self, url_id: int, address: str, page: Page[int], trail: Trail | None) -> None:
        self._noted += 1
        if page.form is None:
            self._bare[url_id] = action_key(address)
        else:
            # "Review of X" names what it was reached from, and a short post has a title of its own.
            subject = frozenset(terms_of(page.title) - terms_of(trail.title if trail else ""))
            self._forms[page.form, page.gist, subject].append((url_id, trail.url_id if trail else None))

    def _follow_pager(self, url_id: int, address: str, page: Page[int], trail: Trail) -> int | None:
        here, there = without_numbers(address), without_numbers(trail.address)
        if "*" not in here or not (here == there or path_of(address) == trail.address):
            return None
        if page.gist is None or page.gist != trail.gist:
            return trail.url_id
        if trail.before is not None:
            self._rulings[url_id] = Ruling(Reason.VIEW, trail.before, _PAST_THE_END)
            if trail.url_id not in self._rulings and not self._lists_more(trail.url_id, trail.before):
                self._rulings[trail.url_id] = Ruling(Reason.VIEW, trail.before, _PAST_THE_END)
        return trail.before

    def rulings(self) -> dict[int, Ruling]:
        rulings = {
            url_id: Ruling(Reason.EMPTY, None, "forms on other pages lead here, and it has next to no text")
            for url_id, action in self._bare.items()
            if action in self._actions
        }
        for (form, _, _), pages in self._forms.items():
            if self._holders[form] == 1:
                rulings[pages[0][0]] = Ruling(Reason.EMPTY, None, "only a form")
            elif len(pages) > 1:
                rulings |= {url_id: Ruling(Reason.VIEW, base, "only a form") for url_id, base in pages}
        return rulings | self._rulings
