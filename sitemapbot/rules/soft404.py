"""Pages that answer 200 with what the site says of any URL that it does not have."""

import re
from dataclasses import dataclass

from sitemapbot.rules.scope import Scope
from sitemapbot.rules.urls import path_of

SAYS_NOT_FOUND = re.compile(
    r"\b404\b|\bnot[ _-]?found\b|\b(?:could ?n.t|can.t|not) (?:be )?f(?:ou|i)nd|\bdoes(?:n.t| not) exist",
    re.I,
)

_MADE_UP_NAME = "sitemapbot-no-such-page-qzxv"


def made_up_address(scope: Scope, start: str) -> str | None:
    """One that may be fetched: at the root, or else beside the start page."""
    folders = ("/", path_of(start).rpartition("/")[0] + "/")
    return next((address for folder in folders if not scope.refusal(address := folder + _MADE_UP_NAME)), None)


@dataclass(frozen=True)
class MissingPage:
    """The site's answer to the made-up address."""

    fingerprint: int
    originals: frozenset[str]
    """Real pages that a site may show in place of a missing one."""

    def is_shown_at(self, address: str, fingerprint: int | None) -> bool:
        return fingerprint == self.fingerprint and address not in self.originals
