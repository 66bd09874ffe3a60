"""What one answer said about one URL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from pydantic import ConfigDict, with_config

from sitemapbot.page.claims import Claim, DateLink
from sitemapbot.reasons import Reason

# Other URLs are addresses when a page has just been read, and ids once it is stored.
Ref = TypeVar("Ref", str, int)

NOT_MODIFIED = 304


class Mark:
    """The bits of a page's `marks`. Plain numbers, since an enum's flags are slow."""

    NOFOLLOW = 1
    SCRIPT_SHELL = 2
    SELECTOR_MISSED = 4
    CANONICALS_DISAGREE = 8
    SAYS_NOT_FOUND = 16
    # These are set only on a page with scripts.
    SHORT = 32
    EMPTY = 64
    SAYS_UNFINISHED = 128
    HASH_ROUTES = 256
    HAS_SCRIPTS = 512
    PLACEHOLDER = 1024
    MAY_NAVIGATE = 2048
    # On any short page: it may stand in for one that is refused without cookies.
    MENTIONS_COOKIES = 4096
    SETS_COOKIES = 8192
    # Its main content has a password field, and the means to send it.
    SIGN_IN = 2**18
    # It has a style sheet or a landmark; its last tag closes it.
    FRAMED = 65536
    CLOSED = 131072
    # A canonical that counts for nothing: it is no http(s) URL, or it stands outside the head.
    CANONICAL_INVALID = 2**24
    CANONICAL_IN_BODY = 2**25
    # A redirect with status 200 that is no outage: it is a built file, or names its target as its canonical.
    MOVED = 2**26
    # Its canonical names the site with another scheme, or with the other `www.`.
    CANONICAL_SCHEME = 2**29
    CANONICAL_WWW = 2**30


@with_config(ConfigDict(ser_json_bytes="hex", val_json_bytes="hex"))
@dataclass(slots=True)
class Page(Generic[Ref]):
    status: int = 0
    reason: Reason | None = None
    """Why the answer alone rules the URL out."""
    detail: str = ""
    target: Ref | None = None
    """Where it redirects to, or else its canonical."""
    marks: int = 0
    title: str = ""
    fingerprint: int | None = None
    """Equal for duplicates; None without main content."""
    shape: int | None = None
    """Equal for pages that differ only in clocks, tokens and what they repeat of their addresses."""
    size: int = 0
    """The characters of its main content."""
    content: bytes = b""
    """Its blocks, packed."""
    declared: str | None = None
    """The modified date that the page or its headers give, in W3C form."""
    declared_by: str = ""
    etag: str | None = None
    last_modified: str | None = None
    extras: str | None = None
    """As JSON."""
    links: Sequence[Ref] = ()
    nofollow_links: Sequence[Ref] = ()
    acting_links: Sequence[Ref] = ()
    """Those that may act on the site."""
    alternates: Sequence[Ref] = ()
    excerpts: Sequence[tuple[str, str]] = ()
    """Of a page that was published before, for each of its blocks. The store keeps those that are new."""
    served: str | None = None
    """The time by the server's clock, if that differs from ours."""
    claims: Sequence[Claim] = ()
    """Every modified date in the answer. Like `date_links`, they are stored apart, and not loaded with the page."""
    date_links: Sequence[DateLink] = ()
    assets: Sequence[Ref] = ()
    """Under `check_assets`, the site's files that it loads."""
    misaddressed: str | None = None
    """Its first links that name the site with another scheme or the other `www.`, with spaces between them."""
    amendment: str | None = None
    """As JSON, what the user's code has done to its item."""


def revalidated(stored: Page[int], headers: Page[int], own_id: int) -> Page[int]:
    """The stored page under the headers of a 304, for when those forbid or name something."""
    # A later 304 could not show that these headers are gone, so the next request is a full one.
    page = replace(stored, etag=None, last_modified=None, marks=stored.marks | headers.marks)
    if headers.reason is Reason.REDIRECT:
        return replace(page, reason=headers.reason, detail=headers.detail, target=headers.target)
    if stored.reason is Reason.REDIRECT:
        return page
    if headers.reason:
        page.reason, page.detail = headers.reason, headers.detail
    if headers.target not in (None, own_id, stored.target):
        if stored.target is None:
            page.target = headers.target
        else:
            page.target, page.marks = None, page.marks | Mark.CANONICALS_DISAGREE
    return page
