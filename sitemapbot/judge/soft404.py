"""Pages that answer 200 with what the site, or one section of it, says of any URL that it does not have."""

from dataclasses import dataclass

from sitemapbot.page.content import PROSE
from sitemapbot.page.facts import Mark, Page, Ref
from sitemapbot.urls.scope import Scope
from sitemapbot.urls.spelling import folder_of

MADE_UP_NAME = "sitemapbot-no-such-page-qzxv"

MOST_MADE_UP = 100
_MORE_THAN_AN_APOLOGY = 3 * PROSE


def made_up_address(scope: Scope, start: str) -> str | None:
    """One that may be fetched: at the root, or else beside the start page."""
    folders = ("/", folder_of(start))
    return next((address for folder in folders if not scope.refusal(address := folder + MADE_UP_NAME)), None)


def made_up_beside(address: str) -> str:
    """With another last value, or else another last segment. It also names the URL's section."""
    if "?" in address and "=" in address.rpartition("?")[2]:
        return f"{address.rpartition('=')[0]}={MADE_UP_NAME}"
    path = address.partition("?")[0]
    name = path.rpartition("/")[2]
    ending = name[name.rindex(".") :] if "." in name else "/" * path.endswith("/")
    return folder_of(path.rstrip("/")) + MADE_UP_NAME + ending


@dataclass(frozen=True)
class MissingPage:
    """The site's answer to the made-up address."""

    fingerprint: int | None = None
    shape: int | None = None
    originals: frozenset[str] = frozenset()
    """Real pages that a site may show in place of a missing one."""
    marks: int = 0
    sent_to: str | None = None
    """Where it redirects, if that may also be a real page. It is one if anything links to it."""

    def is_shown_at(self, address: str, page: Page[Ref]) -> bool:
        is_same = page.fingerprint == self.fingerprint or (page.shape is not None and page.shape == self.shape)
        return is_same and self.fingerprint is not None and address not in self.originals


def may_be_the_default(made_up: str, shown: Page[Ref], fingerprint: int | None, smallest: int) -> bool:
    """Many sites answer an unknown language or record with their first one. Its copies are merged as duplicates.

    An apology is brief, and briefer than the `smallest` other page of its parameter.
    """
    is_a_page = shown.size >= _MORE_THAN_AN_APOLOGY or ("?" in made_up and 2 * shown.size >= smallest)
    return is_a_page and shown.fingerprint == fingerprint and not shown.marks & Mark.SAYS_NOT_FOUND
