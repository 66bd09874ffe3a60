"""When a page is rendered, and whether what its scripts made of it can be believed."""

import re
from dataclasses import dataclass
from enum import IntEnum
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from sitemapbot.judge.difference import compare
from sitemapbot.page.content import TITLE, blocks_of, size_of
from sitemapbot.page.digests import digest
from sitemapbot.page.facts import Mark, Page
from sitemapbot.reasons import Reason
from sitemapbot.urls.actions import command_at
from sitemapbot.urls.scope import Scope

_ABOUT_THE_VISITOR = re.compile(
    r"(?<![a-z])(?:me|whoami|viewer|(?:current[-_]?)?user(?:info)?|session|auth|login|token|refresh|account|profile"
    r"|cart|notifications)(?:\.\w+|/(?:current|status|check|info))?/?$",
    re.I,
)
_CACHE_BUSTER = re.compile(r"\b(?:(\d{10})(?:\d{3})?|0\.\d{8,})\b")
_RECENT_SECONDS = 60
_TAG = re.compile(r"<[a-z][\w-]*")


class Harm(IntEnum):
    """Which pages something that went wrong is taken to have spoilt. A dead tracker must not cost a page."""

    SLIGHT = 0
    BLANK = 1
    SHORT = 2
    ANY = 3


class Mishap(NamedTuple):
    harm: Harm
    what: str
    timed_out: bool = False


@dataclass(frozen=True, slots=True)
class Shown:
    """What the browser had when the page settled."""

    url: str
    html: str | None
    """None when a script left for `url`."""
    mishap: Mishap | None = None
    """The worst one."""


def looks_empty(page: Page[str]) -> bool:
    return bool(page.marks & (Mark.SCRIPT_SHELL | Mark.EMPTY | Mark.MAY_NAVIGATE))


def without_cache_busters(url: str, now: float) -> str:
    def unless_an_id(number: re.Match[str]) -> str:
        return number[0] if number[1] and abs(int(number[1]) - now) > _RECENT_SECONDS else ""

    path, _, query = url.partition("?")
    return f"{path}?{_CACHE_BUSTER.sub(unless_an_id, query)}"


def harm_of_denial(path: str, *, on_site: bool, is_get: bool) -> Harm:
    """For a call for data that the server, or robots.txt, does not allow."""
    if _ABOUT_THE_VISITOR.search(path):  # a crawler is never logged in
        return Harm.SLIGHT
    return Harm.SHORT if on_site and (is_get or "graphql" in path) else Harm.BLANK


def harm_of_failure(reason: Reason, *, on_site: bool, is_script: bool, is_get: bool) -> Harm:
    """For a script, or a call for data, that failed temporarily."""
    if not (on_site or (is_get and not is_script)):
        return Harm.BLANK
    # A call that is never answered may be a long poll, and a POST may be only a report.
    return Harm.ANY if on_site and (is_script or (is_get and reason is not Reason.TIMEOUT)) else Harm.SHORT


def is_unchanged_by_scripts(rendered: Page[str], plain: Page[str]) -> bool:
    own, theirs = (
        [block.checksum for block in blocks_of(page.content) if block.kind < TITLE] for page in (rendered, plain)
    )
    return own == theirs


def is_spoilt(rendered: Page[str], plain: Page[str], harm: Harm) -> bool:
    marks, is_unchanged = rendered.marks, is_unchanged_by_scripts(rendered, plain)
    says_unfinished = marks & Mark.SAYS_UNFINISHED and not marks & Mark.SAYS_NOT_FOUND
    if rendered.fingerprint is None or (says_unfinished and marks & Mark.SHORT):
        return True
    if (marks & Mark.PLACEHOLDER and is_unchanged) or (says_unfinished and not is_unchanged):
        return harm >= Harm.BLANK
    return harm >= (Harm.SHORT if says_unfinished or marks & Mark.SHORT else Harm.ANY)


def keeps_its_content(rendered: Page[str], plain: Page[str]) -> bool:
    """As an article does that gives the address bar to the next one below it."""
    difference = compare(blocks_of(rendered.content), blocks_of(plain.content))
    had_content = not plain.marks & (Mark.SHORT | Mark.SCRIPT_SHELL)
    return had_content and size_of(difference.kept) > size_of(difference.lost)


def blank_fingerprint(title: str, html: str) -> int | None:
    """For a page with no content, so that it can equal what a router with no "not found" view shows."""
    tags = _TAG.findall(html.partition("<body")[2])
    return None if "<canvas" in tags else digest(title.encode(), "".join(tags).encode())


def _is_private(origin: str) -> bool:
    host = (urlsplit(origin).hostname or "").rstrip(".")
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".internal", ".test"))


def why_not_requested(scope: Scope, origin: str, rest: str) -> str | None:
    """For a page's own request. `include` says which pages are wanted, so it does not bind what they need."""
    if origin != scope.site.origin:
        return "is on a private host" if _is_private(origin) and not _is_private(scope.site.origin) else None
    reason, _ = scope.refusal(rest, as_asset=True) or (None, "")
    # A script's own calls carry tokens as a matter of course, so only their words count.
    if reason in (Reason.LOGOUT, Reason.MAY_ACT) and command_at(rest):
        return "may act on the site"
    return "matches exclude" if reason is Reason.EXCLUDED else None
