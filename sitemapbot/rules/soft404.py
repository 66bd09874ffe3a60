"""Pages that answer 200 with what the site says of any URL that it does not have."""

from dataclasses import dataclass

from sitemapbot.site.scope import Scope
from sitemapbot.site.urls import folder_of

_MADE_UP_NAME = "sitemapbot-no-such-page-qzxv"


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
