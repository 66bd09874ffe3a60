"""Requests and items on their way through a project's own middlewares and pipelines, which may change or drop them."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from itemadapter import ItemAdapter

from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.hooks import hook_error
from sitemapbot.items import PageItem, first_loc_of
from sitemapbot.page.amendment import BY_PROJECT, Amendment, address_given, amendment_in, date_given
from sitemapbot.page.facts import NOT_MODIFIED, Page
from sitemapbot.reasons import Reason
from sitemapbot.urls.addresses import Site

Deliver = Callable[[str, Page[str]], None]


class _Offer(NamedTuple):
    site: Site
    page_request: PageRequest
    page: Page[str]
    lastmod: str | None
    deliver: Deliver


def _first_loc(item: object) -> str:
    """Empty for an item of another kind. A pipeline may have made a dict of ours."""
    if isinstance(item, PageItem):
        return first_loc_of(item)
    fields = ItemAdapter(item) if ItemAdapter.is_item(item) else {}
    return str(fields["loc"]) if "loc" in fields and "lastmod" in fields else ""


class Underway:
    def __init__(self) -> None:
        self.requests: dict[str, Deliver] = {}
        """By address."""
        self._offers: dict[str, _Offer] = {}
        self._again: list[tuple[PageRequest, Deliver]] = []

    def offer(self, item: PageItem, site: Site, page_request: PageRequest, page: Page[str], deliver: Deliver) -> None:
        """The page is delivered when its item has arrived, or never will."""
        self._offers[first_loc_of(item)] = _Offer(site, page_request, page, item.lastmod, deliver)

    def way_of(self, item: object) -> Deliver | None:
        """None if the item is not awaited."""
        offer = self._offers.get(_first_loc(item))
        return offer.deliver if offer else None

    def collect(self, item: object) -> None:
        if not (first_loc := _first_loc(item)):
            return
        fields = vars(item) if isinstance(item, PageItem) else ItemAdapter(item)
        loc, lastmod = fields["loc"], fields["lastmod"]
        if (offer := self._offers.get(first_loc)) is None:
            if "status" in fields:
                what = f"made an item of its own for {loc}. Change the one it is given, or use sitemap_filter"
                raise hook_error(BY_PROJECT, what)
            return
        amendment: Amendment = {}
        if loc != first_loc and (address := address_given(loc, offer.site, BY_PROJECT)) != offer.page_request.address:
            amendment["address"] = address
        if lastmod != offer.lastmod:
            amendment["lastmod"] = date_given(lastmod, first_loc, BY_PROJECT)
        self._end(self._offers.pop(first_loc), amendment)

    def drop(self, item: object, by: str) -> None:
        if offer := self._offers.pop(_first_loc(item), None):
            self._end(offer, {"dropped": by})

    def _end(self, offer: _Offer, amendment: Amendment) -> None:
        page_request, page, known = offer.page_request, offer.page, offer.page_request.known
        if known and page.status == NOT_MODIFIED:
            if not amendment.items() <= amendment_in(known.amendment).items():
                # It may be due to the status or the missing body, so the whole page decides.
                self._again.append((replace(page_request, known=None), offer.deliver))
                return
        elif amendment:
            page.amendment = json.dumps(amendment_in(page.amendment) | amendment)
        offer.deliver(page_request.address, page)

    def settle(self) -> list[PageRequest]:
        """For when Scrapy holds none of them. Returns those to send again, and drops the rest."""
        while self._offers:
            self._end(self._offers.popitem()[1], {"dropped": "its item was not passed on"})
        for address, deliver in self.requests.items():
            deliver(address, Page(reason=Reason.DROPPED, detail="its request was not passed on"))
        again, self._again = self._again, []
        self.requests = {page_request.address: deliver for page_request, deliver in again}
        return [page_request for page_request, _ in again]
