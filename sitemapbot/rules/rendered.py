"""When a page is rendered, and whether what its scripts made of it can be believed."""

from dataclasses import dataclass
from enum import IntEnum
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from sitemapbot.rules.page import Mark, Page
from sitemapbot.rules.reasons import Reason
from sitemapbot.rules.scope import LOGOUT, Scope


class Harm(IntEnum):
    """Which pages something that went wrong is taken to have spoilt. A dead tracker must not cost a page."""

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
    return bool(page.marks & (Mark.SCRIPT_SHELL | Mark.EMPTY))


def harm_of_failure(reason: Reason, *, on_site: bool, is_script: bool, is_get: bool) -> Harm:
    """For a script, or a call for data, that failed in a passing way."""
    if reason is Reason.FORBIDDEN or not (on_site or (is_get and not is_script)):
        return Harm.BLANK
    # A call that is never answered may be a long poll, and a POST may be only a report.
    return Harm.ANY if on_site and (is_script or (is_get and reason is not Reason.TIMEOUT)) else Harm.SHORT


def is_spoilt(rendered: Page[str], plain: Page[str], harm: Harm) -> bool:
    is_blank = (
        rendered.fingerprint is None
        or (rendered.marks & Mark.EMPTY and rendered.blocks == plain.blocks)
        or (rendered.marks & Mark.SAYS_UNFINISHED and not rendered.marks & Mark.SAYS_NOT_FOUND)
    )
    return bool(harm is Harm.ANY or is_blank or (harm is Harm.SHORT and rendered.marks & Mark.SHORT))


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
    if scope.robots.forbids(rest):
        return "is disallowed by robots.txt"
    if LOGOUT.search(rest):
        return "is a logout link"
    refusal = scope.refusal(rest)
    return "matches exclude" if refusal and refusal[0] is Reason.EXCLUDED else None
