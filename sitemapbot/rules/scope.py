"""What can be said of a URL without asking for it."""

import re

from sitemapbot.options import Options
from sitemapbot.rules.reasons import Reason
from sitemapbot.rules.robots import Patterns, Robots
from sitemapbot.rules.site import Site, is_on_site
from sitemapbot.rules.urls import MAX_URL_LENGTH, path_of

ASSET_EXTENSIONS = frozenset(
    """
    apng avif bmp gif heic ico jpeg jpg jxl png psd svg svgz tif tiff webp
    3gp aac avi flac flv m4a m4v mkv mov mp3 mp4 mpeg mpg oga ogg ogv opus wav webm wma wmv
    eot otf ttf woff woff2
    7z apk bz2 deb dmg gz iso jar msi rar rpm tar tgz whl xz zip zst
    """.split()
)
# A whole path segment, parameter name or value: /blog/how-to-logout is an ordinary page.
LOGOUT = re.compile(
    r"""(?:[/?&=:]|%2F|%3A) (?:(?:user|customer|account|member|admin|do)[-_.]?)?
        (?:(?:log|sign)[-_]?out|log[-_]?off|signoff)
        (?:[-_]?(?:user|all|servlet|action|handler))? (?:\.[a-z]{2,6})? (?:$|[/?&=;])""",
    re.I | re.X,
)

Refusal = tuple[Reason, str]


def extension_of(address: str) -> str:
    name = path_of(address).rpartition("/")[2]
    if "." not in name or ":" in name or "%3A" in name:  # a wiki's File:Map.png is a page
        return ""
    return name.rpartition(".")[2].lower()


class Scope:
    def __init__(self, site: Site, robots: Robots, options: Options) -> None:
        self.site = site
        self.robots = robots
        self._include = Patterns(options.include)
        self._exclude = Patterns(options.exclude)
        self._unlisted = Patterns(options.unlisted)

    def refusal(self, address: str) -> Refusal | None:
        """Why the address gets no request."""
        if not is_on_site(address):
            return Reason.OFFSITE, ""
        if len(self.site.public_origin) + len(address) > MAX_URL_LENGTH:
            return Reason.TOO_LONG, ""
        if filtered := self._filtered(address):
            return filtered
        if line := self.robots.forbids(address):
            return Reason.ROBOTS, line
        if LOGOUT.search(address):
            return Reason.LOGOUT, ""
        if (extension := extension_of(address)) in ASSET_EXTENSIONS:
            return Reason.ASSET, f".{extension}"
        return None

    def withheld(self, address: str) -> Refusal | None:
        """Why the user does not want the address listed."""
        if pattern := self._unlisted.match(address):
            return Reason.UNLISTED, pattern
        return self._filtered(address)

    def _filtered(self, address: str) -> Refusal | None:
        if pattern := self._exclude.match(address):
            return Reason.EXCLUDED, pattern
        if self._include and not self._include.match(address):
            return Reason.NOT_INCLUDED, ""
        return None
