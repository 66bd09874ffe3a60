"""The last word on the list is the user's: first what pipelines and middlewares did to items, then `sitemap_filter`."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sitemapbot.errors import SitemapError
from sitemapbot.hooks import hook_error
from sitemapbot.items import PageItem, first_loc_of
from sitemapbot.lastmod.choice import as_written
from sitemapbot.page.amendment import BY_FILTER, BY_PROJECT, address_given, amendment_in, date_given
from sitemapbot.store.amendments import Amendments
from sitemapbot.store.store import Store
from sitemapbot.urls.addresses import Site

logger = logging.getLogger(__name__)

Filter = Callable[[Iterator[PageItem]], Iterable[object]]

_DATES_AT_ONCE = 5000


class _Entry(NamedTuple):
    page: int | None
    """The listed page that it comes from."""
    address: str
    lastmod: str | None
    dated_by: str | None = None
    """None for the crawl's own date."""
    named_by: str | None = None
    """None for the page's own address."""


class Amending:
    """Memory holds only what is dropped or given another URL."""

    def __init__(self, store: Store, run: int, site: Site, lastmod_form: str) -> None:
        self._urls = store.urls
        self._amendments = Amendments(store.database, run)
        self._site = site
        self._form = lastmod_form
        self._dropped: list[tuple[int, str]] = []

    def apply(self, last_filter: Filter | None) -> bool:
        """Whether it has changed which URLs are listed."""
        if not (last_filter or self._amendments.exist()):
            return False
        added, dates = list[_Entry](), list[tuple[int, str | None, str]]()
        for entry in self._filtered(last_filter) if last_filter else (entry for entry, _ in self._with_titles()):
            if entry.page is None or entry.named_by:
                added.append(entry)
            elif entry.dated_by:
                dates.append((entry.page, entry.lastmod, entry.dated_by))
            if len(dates) == _DATES_AT_ONCE:
                self._amendments.redate(dates)
                dates.clear()
        self._amendments.redate(dates)
        renamed = [(e.page, f"{e.named_by} lists it as {self._site.public_url(e.address)}") for e in added if e.page]
        self._amendments.drop(self._dropped + renamed)
        ids = self._urls.intern(entry.address for entry in added)
        self._amendments.add(
            (ids[e.address], e.page, e.lastmod, e.dated_by, f"it is {e.named_by} that names this URL") for e in added
        )
        return bool(self._dropped or added)

    def _with_titles(self) -> Iterator[tuple[_Entry, str]]:
        for url_id, address, lastmod, title, stored in self._amendments.listed():
            amendment, entry = amendment_in(stored), _Entry(url_id, address, lastmod)
            if "dropped" in amendment:
                self._dropped.append((url_id, amendment["dropped"]))
                continue
            if "lastmod" in amendment:
                entry = entry._replace(lastmod=amendment["lastmod"], dated_by=BY_PROJECT)
            if "address" in amendment:
                entry = entry._replace(address=amendment["address"], named_by=BY_PROJECT)
            yield entry, title

    def _filtered(self, last_filter: Filter) -> Iterator[_Entry]:
        given: dict[str, _Entry] = {}

        def items() -> Iterator[PageItem]:
            for entry, title in self._with_titles():
                loc = self._site.public_url(entry.address)
                key = f"{loc} {entry.page}" if entry.named_by else loc  # a pipeline may have given two pages one loc
                given[key] = entry
                yield PageItem(loc, as_written(entry.lastmod, self._form), title, first_loc=key)

        for item in _output_of(last_filter, remaining := items()):
            yield self._as_filtered(item, given.pop(first_loc_of(item), None))
        deque(remaining, 0)  # it may have stopped early
        self._dropped += [(entry.page, BY_FILTER) for entry in given.values() if entry.page]

    def _as_filtered(self, item: PageItem, entry: _Entry | None) -> _Entry:
        if entry is None or item.loc != self._site.public_url(entry.address):
            address = address_given(item.loc, self._site, BY_FILTER)
            if entry is None:
                return _Entry(None, address, date_given(item.lastmod, item.loc, BY_FILTER), BY_FILTER, BY_FILTER)
            if address != entry.address:
                entry = entry._replace(address=address, named_by=BY_FILTER)
        if item.lastmod != as_written(entry.lastmod, self._form):
            return entry._replace(lastmod=date_given(item.lastmod, item.loc, BY_FILTER), dated_by=BY_FILTER)
        return entry


def _output_of(last_filter: Filter, items: Iterator[PageItem]) -> Iterator[PageItem]:
    try:
        for item in last_filter(items):
            if not isinstance(item, PageItem):
                raise hook_error(BY_FILTER, f"must yield PageItems, and gave {item!r}")
            yield item
    except SitemapError:
        raise
    except Exception as error:
        logger.error("An error in sitemap_filter", exc_info=error)
        raise hook_error(BY_FILTER, error) from None
