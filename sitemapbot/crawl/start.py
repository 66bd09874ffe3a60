"""Where a walk begins: the site is wherever the start URL lands."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from sitemapbot.errors import Code, SitemapError, Words
from sitemapbot.judge.soft404 import MissingPage
from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason
from sitemapbot.urls.addresses import Site, is_on_site, may_become, origin_of
from sitemapbot.urls.redirects import MAX_REDIRECTS, follow
from sitemapbot.urls.scope import Scope


@dataclass(frozen=True)
class Start:
    """What is learnt of a site before its walk begins."""

    scope: Scope
    addresses: list[str]
    """The start page, then the redirects on the site that led to it."""
    missing_page: MissingPage | None
    seeds: Collection[str] = ()
    """In order, the addresses that the site's sitemap names or has named; with `from_sitemap`, those just read."""
    fetched: Collection[str] = ()
    """The addresses that a recorded spider has fetched, linked or not."""
    private: Collection[str] | None = None
    """If a part of the login is not sent, the addresses that the start page links to with it."""
    sitemaps: Collection[str] = ()
    """The addresses of the sitemaps that were asked for, whatever came of it."""


class Hop(NamedTuple):
    site: Site
    address: str
    page: Page[str]
    location: str | None
    """The whole URL that an HTTP redirect names. An address would hide a change of scheme or `www.`."""


async def land(
    start_url: str, ask: Callable[[str], Awaitable[Hop]], way_out: Callable[[str], Words]
) -> tuple[Hop, list[str]]:
    """The last hop, and `Start.addresses`. `way_out` says how to get a sitemap of another site."""

    def leads_to(hop: Hop) -> str | None:
        site, target = hop.site, hop.page.target
        if hop.page.reason is not Reason.REDIRECT or target is None:
            return None
        url = hop.location or site.url(target)
        if may_become(site.origin, origin_of(url)):
            return url
        if is_on_site(target) and target != hop.address:  # a local copy that names its public_url
            return site.url(target)
        raise SitemapError(f"{start_url} redirects to another site. ", *way_out(url), code=Code.OTHER_SITE, url=url)

    hops = (await follow(start_url, ask, leads_to, MAX_REDIRECTS))[::-1]
    on_the_site = takewhile(lambda hop: hop.site.origin == hops[0].site.origin, hops)
    return hops[0], list(dict.fromkeys(hop.address for hop in on_the_site))
