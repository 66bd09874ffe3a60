"""Judges a sitemap's URLs by what they answer, with the crawl's own rules."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sitemapbot.check.findings import Notes, Place
from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason, rule_of
from sitemapbot.rules import listing
from sitemapbot.rules.soft404 import MissingPage
from sitemapbot.site.addresses import is_on_site, origin_of
from sitemapbot.site.scope import Refusal, Scope
from sitemapbot.site.urls import path_of

_MAX_HOPS = 10
_PERMANENT = (301, 308)
# Engines take documents and images too, though a crawl lists neither.
_NOT_A_PAGE = (Reason.NOT_HTML, Reason.ASSET)


class LiveCheck:
    """Hands out the addresses to fetch: the sitemap's, and the redirects and canonicals that they name."""

    def __init__(self, urls: Mapping[str, Place], scope: Scope, missing_page: MissingPage | None) -> None:
        self._scope = scope
        self._missing_page = missing_page
        # Only the sitemap's main host is asked; a URL on any other has been reported already.
        self._urls = {url: place for url, place in urls.items() if origin_of(url) == scope.site.public_origin}
        self._pages: dict[str, Page[str]] = {}
        self._hops: dict[str, int] = {}
        self.waiting: deque[str] = deque()
        for url in self._urls:
            self.want(self._address(url))

    def _address(self, url: str) -> str:
        return self._scope.site.address(url) or url

    def want(self, address: str, hops: int = 0) -> None:
        if address in self._hops:
            return
        self._hops[address] = hops
        refusal = (Reason.TRAP, f"over {_MAX_HOPS} redirects") if hops > _MAX_HOPS else self._scope.refusal(address)
        if refusal:
            self._pages[address] = Page(0, *refusal)
        else:
            self.waiting.append(address)

    def record(self, address: str, page: Page[str]) -> None:
        self._pages[address] = replace(page, links=(), nofollow_links=(), blocks=b"")
        if page.target:
            self.want(page.target, self._hops[address] + 1)

    def _refusal(self, address: str) -> Refusal | None:
        page = self._pages[address]
        return listing.own_refusal(address, page, page.target, self._missing_page)

    def report_unlistable(self, findings: Notes) -> None:
        addresses = sorted(self._pages)
        ids = {address: number for number, address in enumerate(addresses)}
        entries = {}
        for address, number in ids.items():
            page, refusal = self._pages[address], self._refusal(address)
            alternates = [ids[other] for other in page.alternates if other in ids]
            facts = (refusal[0] if refusal else None, ids.get(page.target or ""), page.fingerprint, alternates)
            entries[number] = listing.Entry(number, address, self._hops[address], number, *facts)
        paths = {path_of(entry.address) for entry in entries.values() if entry.reason is None}
        rulings = listing.decide(entries, [ids["/"]] if "/" in ids else [], paths.__len__, {})
        site = self._scope.site
        for url, place in self._urls.items():
            address = self._address(url)
            refusal, related = self._refusal(address), self._pages[address].target
            if (ruling := rulings.get(ids[address])) and ruling.reason:
                refusal, related = (ruling.reason, ""), addresses[ruling.related or 0]
            if refusal:
                value = f"{url} -> {site.public_url(related)}" if related and related != address else url
                message = f"should not be listed ({refusal[0]}): {rule_of(*refusal)}"
                findings.add("warning" if refusal[0] in _NOT_A_PAGE else "error", place, message, value)
            elif ruling:
                findings.warning(place, ruling.detail, f"{url} -> {site.public_url(addresses[ruling.related or 0])}")
            elif site.public_url(address) != url:
                findings.warning(place, "has a tracking or session parameter", url)

    def _chain(self, address: str) -> Iterator[str]:
        seen = set()
        following: str | None = address
        while following and following not in seen:
            seen.add(following)
            yield following
            page = self._pages[following]
            following = page.target if page.reason is Reason.REDIRECT else None

    def report_lost(self, findings: Notes) -> None:
        """For a launch: each old URL must still answer, or redirect permanently to a live page."""
        *_, home = self._chain("/")
        for url, place in self._urls.items():
            *hops, end = self._chain(self._address(url))
            value = " -> ".join([url, *map(self._scope.site.url, [*hops, end])])
            reason, detail = self._refusal(end) or (None, "")
            if reason is Reason.REDIRECT:
                findings.error(place, "redirects in a loop, or to nowhere", value)
            elif temporary := [self._pages[hop].detail for hop in hops if self._pages[hop].status not in _PERMANENT]:
                ending = f", and ends in {reason}" if reason else ""
                findings.error(place, f"a redirect that is not permanent ({temporary[0]}){ending}", value)
            elif not is_on_site(end) or reason is Reason.ASSET:
                findings.warning(place, f"not checked: {rule_of(reason or Reason.OFFSITE, detail)}", value)
            elif reason and reason not in (Reason.NOT_HTML, Reason.CANONICAL_OFFSITE):
                findings.error(place, f"lost ({reason}): {rule_of(reason, detail)}", value)
            elif hops and end == home and hops[0] != "/":
                findings.warning(place, "redirects to the home page, which engines take for a missing page", value)
