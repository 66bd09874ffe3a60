"""Makes a run of a recording: the walk asks for URLs as it always does, and the recording answers."""

from collections.abc import Callable
from dataclasses import replace

from sitemapbot.addon.recording import Recording
from sitemapbot.crawl.frontier import PageRequest, first_page_request
from sitemapbot.crawl.start import Hop, Start, land
from sitemapbot.errors import Code, SitemapError, Words
from sitemapbot.options import Options
from sitemapbot.page.facts import NOT_MODIFIED, Page
from sitemapbot.reasons import FAILURES, Reason
from sitemapbot.run import Run
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.store import Store
from sitemapbot.urls.addresses import Site, bare_host, origin_of
from sitemapbot.urls.scope import Scope

_REQUESTS_AT_ONCE = 256


async def land_in(recording: Recording, start_url: str, site_at: Callable[[str], Site]) -> tuple[str, list[str]]:
    """The site's origin, and the addresses of its start, as `Start` has them."""

    async def ask(url: str) -> Hop:
        site = site_at(origin_of(url))
        address = site.address(url) or "/"
        answer = recording.answer_at(site.origin, address)
        if answer is None:
            return Hop(site, address, Page(reason=Reason.NOT_FETCHED), None)
        return Hop(site, address, answer.page, answer.location)

    def way_out(url: str) -> Words:
        return (f"For a sitemap of that one, put url={origin_of(url)}/ in SITEMAPBOT_OPTIONS.",)

    last, addresses = await land(start_url, ask, way_out)
    # The spider may know the site by another scheme, or with www.
    other_names = recording.origins_of(last.site) if last.page.reason is Reason.NOT_FETCHED else []
    return next(iter(other_names), last.site.origin), addresses


def _missed_behind(
    failed: list[str], recorded: Callable[[str], Page[str] | None], store: Store
) -> dict[str, Page[str]]:
    """Pages that the spider could not reach because one that leads to them failed. They share its failure."""
    missed: dict[str, Page[str]] = {}
    for address, url_id in sorted(store.urls.find(failed).items()):
        failure = recorded(address)
        edge = [url_id] if failure and failure.reason in FAILURES - {Reason.FORBIDDEN} else []
        while edge and failure:
            linked = store.pages.load(list(store.pages.links_of(edge))).values()
            known = [stored for stored in linked if stored.page and stored.page.status]
            new = [stored for stored in known if stored.address not in missed and not recorded(stored.address)]
            missed |= {stored.address: Page(0, failure.reason, f"at {address}, which leads to it") for stored in new}
            edge = [stored.id for stored in new]
    return missed


def replay(
    recording: Recording, scope: Scope, start: list[str], store: Store, destination: Destination, options: Options
) -> Run:
    """The run is ready to publish."""
    site = scope.site
    origins = recording.origins_of(site)
    if not origins:
        what = f"The spider fetched nothing from {site.origin}, so there is no sitemap."
        raise SitemapError(what, code=Code.NOTHING_LISTED)

    def recorded(address: str) -> Page[str] | None:
        answers = filter(None, (recording.answer_at(origin, address) for origin in origins))
        # A redirect from http:// or www. to the site says nothing of the page.
        telling = [answer for answer in answers if answer.origin == site.origin or not answer.leads_back]
        best = max(
            telling, key=lambda answer: (answer.rank // 2, answer.origin == site.origin, answer.rank), default=None
        )
        return best.page if best else None

    missed = _missed_behind(recording.failed(site.origin), recorded, store)

    def answer(page_request: PageRequest) -> Page[str]:
        if page := recorded(page_request.address) or missed.get(page_request.address):
            if page.status == NOT_MODIFIED and page_request.known is None:
                return Page(NOT_MODIFIED, Reason.STATUS, "HTTP 304, and no earlier answer was recorded")
            return page
        # A canonical that was not fetched is believed: it has the content of the page that names it.
        copy = recorded(recording.named_by[bare_host(site.origin)].get(page_request.address, ""))
        if copy and copy.reason is None and copy.target == page_request.address:
            return replace(copy, etag=None, last_modified=None)
        return Page(reason=Reason.NOT_FETCHED)

    page_requests = [first_page_request(store, site, address, options) for address in start]
    run = Run(store, destination, Start(scope, start, None, fetched=recording.addresses(origins)), options)
    for page_request in page_requests:
        # The walk takes its start on trust, and this spider may not have obeyed robots.txt.
        line = scope.robots.forbids(page_request.address)
        page = Page(reason=Reason.ROBOTS, detail=line) if line else answer(page_request)
        run.frontier.record(page_request.address, page)
    while page_requests := run.frontier.take(_REQUESTS_AT_ONCE):
        for page_request in page_requests:
            run.frontier.record(page_request.address, answer(page_request))
    return run
