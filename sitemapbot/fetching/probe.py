"""Asks for a page that cannot exist, to learn what the site shows in its place."""

import logging

from sitemapbot.fetching.fetcher import Fetcher
from sitemapbot.rules.page import Mark, Page
from sitemapbot.rules.reasons import FAULTS, Reason
from sitemapbot.rules.soft404 import SAYS_NOT_FOUND, MissingPage, made_up_address
from sitemapbot.rules.urls import folder_of
from sitemapbot.run.frontier import Ticket

logger = logging.getLogger(__name__)

_MAX_REDIRECTS = 3


async def probe_missing_page(fetcher: Fetcher, start: str) -> MissingPage | None:
    made_up = made_up_address(fetcher.scope, start)
    if made_up is None or (found := await _follow(fetcher, made_up, start)) is None:
        return None
    address, page = found
    # A missing page may also be sent on to a real one, such as a search form.
    says_so = page.marks & Mark.SAYS_NOT_FOUND or SAYS_NOT_FOUND.search(f"{address} {page.title}")
    is_missing_page = address.startswith(made_up) or says_so
    if page.fingerprint is None or not is_missing_page:
        return None
    originals = {start, "/", folder_of(made_up)}
    if page.target and not SAYS_NOT_FOUND.search(f"{page.target} {page.title}"):
        originals.add(page.target)
    return MissingPage(page.fingerprint, frozenset(originals))


async def _follow(fetcher: Fetcher, address: str, start: str) -> tuple[str, Page[str]] | None:
    for _ in range(1 + _MAX_REDIRECTS):
        response, page = await fetcher.fetch(Ticket(address))
        if page.reason is not Reason.REDIRECT:
            if response is not None and response.status in (404, 410):
                page = await fetcher.read_as_page(response, address)
            if page.reason in FAULTS - {Reason.FORBIDDEN}:  # object stores answer 403 for what they do not have
                url, why = fetcher.scope.site.url(address), page.detail or page.reason
                logger.warning("Soft 404s may be listed: the made-up URL that finds them, %s, failed (%s).", url, why)
            return (address, page) if response is not None and page.status == 200 else None
        if page.target is None or page.target == start or fetcher.scope.refusal(page.target):
            return None
        address = page.target
    return None
