"""A login page has a form to sign in with, and nothing else of its own. That form may be the template's, though."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from sitemapbot.judge.soft404 import MissingPage
from sitemapbot.page.content import FIELD, IMAGE, NOTICE, TEXT, TITLE, Block
from sitemapbot.page.facts import Mark, Page, Ref

PAGES_OF_A_SITE = 4  # fewer are only the imprint, the terms, "forgot password" and the like


def form_of(blocks: Sequence[Block]) -> int:
    """The same wherever one form appears."""
    return next((block.checksum for block in blocks if block.kind == FIELD), 0)


def paragraphs_of(blocks: Sequence[Block]) -> set[int]:
    return {block.shape for block in blocks if block.is_prose}


def may_be_a_login_page(page: Page[Ref]) -> bool:
    return bool(page.marks & Mark.SIGN_IN) and page.size < NOTICE


def is_a_login_page(page: Page[Ref], missing_page: MissingPage | None) -> bool:
    """For a single answer. The site's page for a missing one shows whether its template has such a form."""
    return may_be_a_login_page(page) and not (missing_page and missing_page.marks & Mark.SIGN_IN)


class SignInForms:
    def __init__(self) -> None:
        self._of_the_template: set[int] = set()
        self._holders: defaultdict[int, dict[int, frozenset[int]]] = defaultdict(dict)
        self._paragraphs: defaultdict[int, list[int]] = defaultdict(list)

    def add(self, url_id: int, page: Page[Ref], blocks: Sequence[Block]) -> None:
        if not page.marks & Mark.SIGN_IN or (form := form_of(blocks)) in self._of_the_template:
            return
        if may_be_a_login_page(page):
            headings = {block.checksum for block in blocks if block.kind == TITLE}
            own = (block for block in blocks if block.kind in (TEXT, IMAGE) and block.checksum not in headings)
            self._holders[form][url_id] = frozenset(
                block.checksum if block.kind == IMAGE else block.shape for block in own
            )
            for shape in paragraphs_of(blocks):
                self._paragraphs[shape].append(url_id)
        else:
            self._of_the_template.add(form)
            self._holders.pop(form, None)

    def login_pages(self) -> Iterator[int]:
        """A form is the template's if a long page has it, or if most that have it, and three, show something else."""
        with_a_paragraph = {pages[0] for pages in self._paragraphs.values() if len(pages) == 1}
        for holders in self._holders.values():
            counts = Counter(block for blocks in set(holders.values()) for block in blocks)
            distinct = sum(any(counts[block] == 1 for block in blocks) for blocks in set(holders.values()))
            if distinct < 3 or 2 * distinct <= len(holders):
                yield from holders.keys() - with_a_paragraph
