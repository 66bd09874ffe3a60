"""Pages that answer 200 with what the site says of any URL that it does not have."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from sitemapbot.rules.scope import Scope
from sitemapbot.rules.urls import folder_of, path_of

SAYS_NOT_FOUND = re.compile(
    r"\b404\b|\bnot[ _-]?found\b|\b(?:could ?n.t|can.t|not) (?:be )?f(?:ou|i)nd"
    r"|\bdoes(?:n.t| not) exist|\bno such page",
    re.I,
)

_MADE_UP_NAME = "sitemapbot-no-such-page-qzxv"


def without_echo(text: str, address: str) -> str:
    """So that "Nothing at /a" and "Nothing at /b" are the same page."""
    forms = {form for whole in (address, path_of(address)) for form in (whole, unquote(whole))}
    for form in sorted(forms, key=len, reverse=True):
        text = re.sub(rf"{re.escape(form)}(?![\w/])", "", text)
    name = re.escape(unquote(path_of(address)).strip("/"))
    return re.sub(rf"(?<=[\"'\u201c\u2018\u00ab]){name}(?=[\"'\u201d\u2019\u00bb])", "", text)


def made_up_address(scope: Scope, start: str) -> str | None:
    """One that may be fetched: at the root, or else beside the start page."""
    folders = ("/", folder_of(start))
    return next((address for folder in folders if not scope.refusal(address := folder + _MADE_UP_NAME)), None)


@dataclass(frozen=True)
class MissingPage:
    """The site's answer to the made-up address."""

    fingerprint: int
    originals: frozenset[str]
    """Real pages that a site may show in place of a missing one."""

    def is_shown_at(self, address: str, fingerprint: int | None) -> bool:
        return fingerprint == self.fingerprint and address not in self.originals
