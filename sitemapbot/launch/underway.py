"""Requests and items on their way through a project's own middlewares and pipelines, which may change or drop them."""

import json
from collections.abc import Callable
from typing import NamedTuple

from itemadapter import ItemAdapter

from sitemapbot.hooks import hook_error
from sitemapbot.items import PageItem, first_loc_of
from sitemapbot.page.amendment import BY_PROJECT, Amendment, address_given, amendment_in, date_given
from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason
from sitemapbot.urls.addresses import Site

Deliver = Callable[[str, Page[str]], None]

NOT_PASSED_ON = "its item was not passed on"


class _Offer(NamedTuple):
    site: Site
    address: str
    page: Page[str]
    lastmod: str | None
    deliver: Deliver

    def end(self, amendment: Amendment) -> None:
        if amendment:
            self.page.amendment = json.dumps(amendment_in(self.page.amendment) | amendment)
        self.deliver(self.address, self.page)


def _first_loc(item: object) -> str | None:
    """A pipeline may have made a dict of it."""
    if isinstance(item, PageItem):
        return first_loc_of(item)
    fields = ItemAdapter(item) if ItemAdapter.is_item(item) else {}
    return str(fields["loc"]) if "loc" in fields and "lastmod" in fields else None


class Underway:
    def __init__(self) -> None:
        self.requests: set[str] = set()
        """Addresses."""
        self._offers: dict[str, _Offer] = {}

    def __bool__(self) -> bool:
        return bool(self.requests or self._offers)

    def offer(self, item: PageItem, site: Site, address: str, page: Page[str], deliver: Deliver) -> None:
        """The page is delivered when its item has arrived, or never will."""
        self._offers[first_loc_of(item)] = _Offer(site, address, page, item.lastmod, deliver)

    def way_of(self, item: object) -> Deliver | None:
        """None if the item is not awaited."""
        offer = self._offers.get(_first_loc(item) or "")
        return offer.deliver if offer else None

    def collect(self, item: object) -> None:
        first_loc = _first_loc(item) or ""
        if (offer := self._offers.get(first_loc)) is None:
            if isinstance(item, PageItem):
                what = f"made an item of its own for {item.loc}. Change the one it is given, or use sitemap_filter"
                raise hook_error(BY_PROJECT, what)
            return
        fields = vars(item) if isinstance(item, PageItem) else ItemAdapter(item)
        amendment: Amendment = {}
        if (
            fields["loc"] != first_loc
            and (address := address_given(fields["loc"], offer.site, BY_PROJECT)) != offer.address
        ):
            amendment["address"] = address
        if fields["lastmod"] != offer.lastmod:
            amendment["lastmod"] = date_given(fields["lastmod"], first_loc, BY_PROJECT)
        self._offers.pop(first_loc).end(amendment)

    def drop(self, item: object, by: str) -> None:
        if offer := self._offers.pop(_first_loc(item) or "", None):
            offer.end({"dropped": by})

    def drop_items(self) -> None:
        """For when Scrapy holds none of them."""
        while self._offers:
            self._offers.popitem()[1].end({"dropped": NOT_PASSED_ON})

    def drop_requests(self, deliver: Deliver) -> None:
        while self.requests:
            deliver(self.requests.pop(), Page(reason=Reason.DROPPED, detail="its request was not passed on"))
