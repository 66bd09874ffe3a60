"""What can be said of a URL without asking for it."""

from sitemapbot.options import Options
from sitemapbot.reasons import MAX_URL_LENGTH, Reason
from sitemapbot.urls.actions import action_in
from sitemapbot.urls.addresses import Site, is_on_site
from sitemapbot.urls.file_types import ASSET_EXTENSIONS, extension_of
from sitemapbot.urls.robots_txt import Patterns, Robots

Refusal = tuple[Reason, str]


def is_the_cdns(address: str) -> bool:
    """Cloudflare answers under this path itself. A page may still load its images and scripts from there."""
    return address.startswith("/cdn-cgi/")


class Scope:
    def __init__(self, site: Site, robots: Robots, options: Options) -> None:
        self.site = site
        self.robots = robots
        self.home = options.url.removeprefix(site.origin) if options.folder else "/"
        """The path under which the site is served."""
        self._include = Patterns(options.include)
        self._exclude = Patterns(options.exclude)
        self._unlisted = Patterns(options.unlisted)
        self._keep = Patterns(options.keep)
        self._vouched_for = Patterns(each for each in options.keep if each.endswith("$") and "*" not in each)
        self._has_login, self._sends_a_login = options.has_login, options.sends_a_login

    def keeps(self, address: str) -> bool:
        """Whether the user says that it is a page, whatever the crawl learns."""
        return self._keep.match(address) is not None

    def is_vouched_for(self, address: str) -> bool:
        """Only a whole address lets a link be followed that may act: `keep=/posts/` would take in /posts/1/delete."""
        return self._vouched_for.match(address) is not None

    def refusal(self, address: str, *, as_asset: bool = False) -> Refusal | None:
        """Why the address gets no request. `include` says which pages are wanted, and not which assets."""
        if not is_on_site(address):
            return Reason.OFFSITE, ""
        if not as_asset and is_the_cdns(address):
            return Reason.CDN, ""
        if len(self.site.public_origin) + len(address) > MAX_URL_LENGTH:
            return Reason.TOO_LONG, ""
        if (filtered := self._filtered(address)) and not (as_asset and filtered[0] is Reason.NOT_INCLUDED):
            return filtered
        if line := self.robots.forbids(address):
            return Reason.ROBOTS, line
        action = action_in(address) if self._has_login else None
        if action and (self._sends_a_login or action is Reason.LOGOUT) and not self.is_vouched_for(address):
            return action, ""
        if not as_asset and (extension := extension_of(address)) in ASSET_EXTENSIONS:
            return Reason.ASSET, f".{extension}"
        return None

    def allows_file(self, address: str) -> bool:
        """Whether a feed or a sitemap may be asked for. It may end in .gz."""
        refusal = self.refusal(address)
        return refusal is None or refusal[0] is Reason.ASSET

    def withheld(self, address: str) -> Refusal | None:
        """Why the user does not want the address listed."""
        if pattern := self._unlisted.match(address):
            return Reason.UNLISTED, pattern
        return self._filtered(address)

    def _filtered(self, address: str) -> Refusal | None:
        if pattern := self._exclude.match(address):
            return Reason.EXCLUDED, pattern
        if self._include and not self._include.match(self.home if f"{address}/" == self.home else address):
            return Reason.NOT_INCLUDED, ""
        return None
