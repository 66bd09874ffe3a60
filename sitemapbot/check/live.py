"""Judges URLs by what they answer, with the crawl's own rules."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from sitemapbot.check.findings import Notes, Place
from sitemapbot.judge import listing
from sitemapbot.judge.difference import Shown
from sitemapbot.judge.login_pages import SignInForms
from sitemapbot.judge.soft404 import MOST_MADE_UP, MissingPage, made_up_beside, may_be_the_default
from sitemapbot.page.content import SHORT, blocks_of
from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason, rule_of
from sitemapbot.urls.addresses import origin_of
from sitemapbot.urls.redirects import MAX_REDIRECTS
from sitemapbot.urls.scope import Refusal, Scope

NOT_A_PAGE = (Reason.NOT_HTML, Reason.ASSET)
"""Engines take documents and images too, though a crawl lists neither."""


class Judgement(NamedTuple):
    reason: Reason | None
    detail: str = ""
    """With no reason, what is wrong with its canonical."""
    related: str | None = None


class LiveCheck:
    """Hands out the addresses to fetch: those that are wanted, and the redirects and canonicals that they name."""

    def __init__(self, scope: Scope, missing_page: MissingPage | None) -> None:
        self._scope = scope
        self._missing_page = missing_page
        self.pages: dict[str, Page[str]] = {}
        self._hops: dict[str, int] = {}
        self._probes: set[str] = set()
        self.waiting: deque[str] = deque()

    def want(self, address: str, hops: int = 0) -> None:
        """Of duplicates that are equally plain, the one with the fewest hops is the original."""
        if address in self._hops:
            return
        self._hops[address] = hops
        if hops > MAX_REDIRECTS:
            self.pages[address] = Page(0, Reason.TRAP, f"over {MAX_REDIRECTS} redirects")
        elif refusal := self._scope.refusal(address):
            self.pages[address] = Page(0, *refusal)
        else:
            self.waiting.append(address)

    def record(self, address: str, page: Page[str]) -> None:
        self.pages[address] = replace(page, links=(), nofollow_links=(), excerpts=())
        if page.target and address not in self._probes:
            self.want(page.target, self._hops[address] + 1)

    def want_probes(self) -> None:
        """A made-up URL beside each short page shows whether it is its section's soft 404."""
        short = (
            address for address, page in self.pages.items() if page.size < SHORT and page.shape and not page.reason
        )
        self._probes = set(sorted(set(map(made_up_beside, short)))[:MOST_MADE_UP])
        for address in sorted(self._probes):
            self.want(address)

    def _refusal(self, address: str) -> Refusal | None:
        page = self.pages[address]
        if self._probes and page.reason is None and (shown := self.pages.get(made_up := made_up_beside(address))):
            is_alike = page.shape is not None and shown.shape == page.shape and shown.target in (None, made_up)
            if is_alike and not may_be_the_default(made_up, shown, page.fingerprint, page.size):
                return Reason.SOFT_404, ""
        return listing.own_refusal(address, page, page.target, self._missing_page)

    def judgements(self, wanted: Iterable[str]) -> Iterator[Judgement]:
        addresses = sorted(self.pages.keys() - self._probes)
        ids = {address: number for number, address in enumerate(addresses)}
        entries = {}
        for address, number in ids.items():
            page, refusal = self.pages[address], self._refusal(address)
            alternates = [ids[other] for other in page.alternates if other in ids]
            facts = (refusal[0] if refusal else None, ids.get(page.target or ""), page.fingerprint, alternates)
            entries[number] = listing.Entry(number, address, self._hops[address], number, *facts)
        shown, forms = Shown(), SignInForms()
        for address, number in ids.items():
            if entries[number].reason is None:
                shown.add(self.pages[address], blocks := blocks_of(self.pages[address].content))
                forms.add(number, self.pages[address], blocks)

        def page_of(number: int) -> Page[int]:
            page = self.pages[addresses[number]]
            return Page(title=page.title, content=page.content)

        start = [ids["/"]] if "/" in ids else []
        site = listing.Site(start, (), self._scope.keeps, shown.template, page_of, ids.__contains__)
        logins = dict.fromkeys(forms.login_pages(), listing.Decision(Reason.LOGIN, None))
        decisions = listing.decide(entries, site, logins)
        for address in wanted:
            refusal, target = self._refusal(address), self.pages[address].target
            if (decision := decisions.get(ids.get(address, -1))) and (decision.reason or not refusal):
                related = None if decision.related is None else addresses[decision.related]
                yield Judgement(decision.reason, decision.detail, related)
            elif refusal:
                yield Judgement(*refusal, None if target == address else target)
            else:
                yield Judgement(None)

    def _addresses(self, urls: Iterable[str]) -> dict[str, str]:
        """Only the sitemap's main host is asked; a URL on any other has been reported already."""
        site = self._scope.site
        return {url: site.address(url) or url for url in urls if origin_of(url) == site.public_origin}

    def want_listed(self, urls: Iterable[str]) -> None:
        for address in self._addresses(urls).values():
            self.want(address)

    def report_unlistable(self, urls: Mapping[str, Place], findings: Notes) -> None:
        site, addresses = self._scope.site, self._addresses(urls)
        for url, (reason, detail, related) in zip(addresses, self.judgements(addresses.values()), strict=True):
            value = f"{url} -> {site.public_url(related)}" if related else url
            if reason:
                message = f"should not be listed ({reason}): {rule_of(reason, detail)}"
                findings.add("warning" if reason in NOT_A_PAGE else "error", urls[url], message, value)
            elif related:
                findings.warning(urls[url], detail, value)
            elif site.public_url(addresses[url]) != url:
                findings.warning(urls[url], "has a tracking or session parameter", url)
