"""Makes a run of a recording: the walk asks for URLs as it always does, and the recording answers."""

from collections.abc import Callable
from dataclasses import replace

from sitemapbot.errors import SitemapError
from sitemapbot.options import Options
from sitemapbot.output.destination import Destination
from sitemapbot.rules.page import NOT_MODIFIED, Page
from sitemapbot.rules.reasons import FAULTS, Reason
from sitemapbot.rules.scope import Scope
from sitemapbot.rules.site import Site, is_on_site, may_become, origin_of
from sitemapbot.run.frontier import Ticket
from sitemapbot.run.recording import Recording
from sitemapbot.run.run import Run, first_ticket
from sitemapbot.run.walk import MAX_HOPS, Start
from sitemapbot.store.store import Store

_TICKETS_AT_ONCE = 256


def land(recording: Recording, start_url: str, site_at: Callable[[str], Site]) -> tuple[str, list[str]]:
    """The site's origin, and the addresses of its start, as `Start` has them."""
    url, site, addresses = start_url, site_at(origin_of(start_url)), list[str]()
    for _ in range(MAX_HOPS):
        if origin_of(url) != site.origin:
            site, addresses = site_at(origin_of(url)), []
        addresses.insert(0, site.address(url) or "/")
        take = recording.take_at(site.origin, addresses[0])
        if take is None:  # the spider may know the site by another scheme, or with www.
            return next(iter(recording.origins_of(site)), site.origin), list(dict.fromkeys(addresses))
        if take.page.reason is not Reason.REDIRECT or take.page.target is None:
            break
        url = take.location or site.url(take.page.target)
        if not may_become(site.origin, origin_of(url)):
            if not is_on_site(take.page.target):
                raise SitemapError(
                    f"{start_url} redirects to another site. For a sitemap of that one, "
                    f"put url={origin_of(url)}/ in SITEMAPBOT_OPTIONS."
                )
            url = site.url(take.page.target)  # a local copy that names its public_url
    return site.origin, list(dict.fromkeys(addresses))


def _missed_behind(
    failed: list[str], recorded: Callable[[str], Page[str] | None], store: Store
) -> dict[str, Page[str]]:
    """Pages that the spider could not reach because one that leads to them failed. They share its fault."""
    missed: dict[str, Page[str]] = {}
    for address, url_id in sorted(store.urls.find(failed).items()):
        fault = recorded(address)
        edge = [url_id] if fault and fault.reason in FAULTS - {Reason.FORBIDDEN} else []
        while edge and fault:
            linked = store.pages.load(list(store.pages.links_of(edge))).values()
            known = [stored for stored in linked if stored.page and stored.page.status]
            new = [stored for stored in known if stored.address not in missed and not recorded(stored.address)]
            missed |= {stored.address: Page(0, fault.reason, f"at {address}, which leads to it") for stored in new}
            edge = [stored.id for stored in new]
    return missed


def replay(
    recording: Recording, scope: Scope, start: list[str], store: Store, destination: Destination, options: Options
) -> Run:
    """The run is ready to publish."""
    site = scope.site
    origins = recording.origins_of(site)
    if not origins:
        raise SitemapError(f"The spider fetched nothing from {site.origin}, so there is no sitemap.")

    def recorded(address: str) -> Page[str] | None:
        takes = filter(None, (recording.take_at(origin, address) for origin in origins))
        # A redirect from http:// or www. to the site says nothing of the page.
        telling = [take for take in takes if take.origin == site.origin or not take.leads_back]
        best = max(telling, key=lambda take: (take.rank // 2, take.origin == site.origin, take.rank), default=None)
        return best.page if best else None

    missed = _missed_behind(recording.failed(site.origin), recorded, store)

    def answer(ticket: Ticket) -> Page[str]:
        if page := recorded(ticket.address) or missed.get(ticket.address):
            if page.status == NOT_MODIFIED and ticket.known is None:
                return Page(NOT_MODIFIED, Reason.STATUS, "HTTP 304, and no earlier answer was recorded")
            return page
        # A canonical that was not fetched is believed: it has the content of the page that names it.
        copy = recorded(recording.named_by.get(ticket.address, ""))
        if copy and copy.reason is None and copy.target == ticket.address:
            return replace(copy, etag=None, last_modified=None)
        return Page(reason=Reason.NOT_FETCHED)

    tickets = [first_ticket(store, site, address, options) for address in start]
    run = Run(store, destination, Start(scope, start, None, fetched=recording.addresses(origins)), options)
    for ticket in tickets:
        # The walk takes its start on trust, and this spider may not have obeyed robots.txt.
        line = scope.robots.forbids(ticket.address)
        run.frontier.record(ticket.address, Page(reason=Reason.ROBOTS, detail=line) if line else answer(ticket))
    while tickets := run.frontier.take(_TICKETS_AT_ONCE):
        for ticket in tickets:
            run.frontier.record(ticket.address, answer(ticket))
    return run
