"""Which URLs are the site's.

Everything past this module works on *addresses*: path and query for a URL on the site, the whole
URL for any other. So a site keeps its history when it moves to https or to www.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Self

from sitemapbot.options import Options
from sitemapbot.reasons import MAX_URL_LENGTH
from sitemapbot.urls.spelling import NoiseFilter, folder_of, resolve

_CACHED_LINKS = 10_000


def is_on_site(address: str) -> bool:
    return address.startswith("/")


def origin_of(url: str) -> str:
    """For a URL that has been through the URL parser."""
    return "/".join(url.split("/", 3)[:3])


def without_origin(url: str) -> str:
    return url.removeprefix(origin_of(url))


def bare_host(origin: str) -> str:
    """Host and port, less what a link to the same site may differ in."""
    return origin.partition("://")[2].removeprefix("www.")


def host_name(origin: str) -> str:
    """With no port and no `www.`."""
    host = bare_host(origin)
    return host if host.endswith("]") else host.rsplit(":", 1)[0]


def may_become(origin: str, landing: str) -> bool:
    """Whether a start redirect changes no more than the scheme, the port or `www.`."""
    return host_name(origin) == host_name(landing)


class Site:
    def __init__(
        self,
        origin: str,
        public_origin: str | None = None,
        drop_params: Iterable[str] = (),
        keep_params: Iterable[str] = (),
    ) -> None:
        self.origin = origin
        self.public_origin = public_origin or origin
        self._hosts = {bare_host(origin), bare_host(self.public_origin)}
        self.noise = NoiseFilter(drop_params, keep_params)
        self._links: defaultdict[str, dict[str, str | None]] = defaultdict(dict)
        self._cached = 0

    @classmethod
    def of(cls, origin: str, options: Options) -> Self:
        return cls(origin, options.public_url, options.drop_params, options.keep_params)

    def url(self, address: str) -> str:
        """Where to fetch it."""
        return self.origin + address if is_on_site(address) else address

    def public_url(self, address: str) -> str:
        """What the sitemap calls it."""
        return self.public_origin + address if is_on_site(address) else address

    def owns(self, origin: str) -> bool:
        return bare_host(origin) in self._hosts

    def address(self, href: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
        resolved = resolve(href, base or self.origin, encoding)
        if resolved is None:
            return None
        origin, path_and_query = resolved
        address = ("" if self.owns(origin) else origin) + self.noise.clean(path_and_query)
        return address[: MAX_URL_LENGTH + 1]  # enough to know that it is too long

    def resolver(self, base: str, encoding: str) -> Callable[[str], str | None]:
        """`address` for one page's links. A link that recurs across pages is resolved once."""
        if self._cached > _CACHED_LINKS:
            self._links.clear()
            self._cached = 0
        # Three caches, by how much of the base a link depends on.
        from_root = self._links[origin_of(base)]
        folder = folder_of(base)
        from_page: dict[str, str | None] = {}

        def address(href: str) -> str | None:
            if href in from_root:
                return from_root[href]
            href = "".join(href.partition("#")[:2])  # the mark stays: a space before it is part of the URL
            if not href.isascii() or len(href) > MAX_URL_LENGTH:
                known = from_page
            elif href.startswith(("/", "http://", "https://")):
                known = from_root
            elif (href[:1].isalnum() and ":" not in href) or href.startswith("."):
                known = self._links[folder]
            else:
                known = from_page
            if href not in known:
                known[href] = self.address(href, base, encoding)
                self._cached += 1
            return known[href]

        return address
