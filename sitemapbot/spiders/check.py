"""The requests of `check` and `compare`. With no name of its class's own, this spider is not in the project's list."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler

from sitemapbot.check.audit import Audit
from sitemapbot.check.compare import Comparer
from sitemapbot.check.findings import Notes
from sitemapbot.check.live import LiveCheck
from sitemapbot.check.outcomes import Outcomes
from sitemapbot.check.plan import Move, Plan
from sitemapbot.check.redirects import RedirectCheck
from sitemapbot.check.theirs import TheirSitemap
from sitemapbot.errors import Code, InterruptedRunError, OptionsError, SitemapError
from sitemapbot.fetch.client import Client
from sitemapbot.launch.configuration import configure
from sitemapbot.launch.job import Job, unexpected
from sitemapbot.options import Options
from sitemapbot.sitemaps.reading import UnreadableSitemapError, file_bytes
from sitemapbot.text import plural
from sitemapbot.urls.addresses import Site, origin_of

logger = logging.getLogger(__name__)

_ROWS_A_LOG_LINE = 1000

Work = Callable[[Client], Awaitable[None]]


class CheckSpider(Spider):
    def __init__(self, work: Work, options: Options, secrets_for: str | None) -> None:
        super().__init__("sitemap-check")
        self._work, self._options, self._secrets_for = work, options, secrets_for
        self.job = Job("command")
        self.failure: SitemapError | None = InterruptedRunError("Interrupted.")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        configure(crawler.settings, spider._options)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        try:
            await self._work(Client(self.crawler, self._options, self._secrets_for, self.job.warn))
            self.failure = None
        except SitemapError as error:
            self.failure = error
        except Exception as error:
            self.failure = unexpected(error)
            raise
        return
        yield  # Scrapy asks for a generator


async def check_sitemap(
    audit: Audit, url: str | None, live: bool, against: str | None, outcomes: Outcomes, client: Client
) -> None:
    """With no `url`, it was a file and has been read."""
    if url:
        for source in audit.tree:
            try:
                audit.add_fetched(source, *await client.sitemap(str(source.location)))
            except UnreadableSitemapError as error:
                audit.add_unreadable(source, error)
        if audit.lists_outside_its_folder():
            try:
                audit.named_in_robots = await client.sitemaps_in_robots(origin_of(url))
            except SitemapError as error:
                client.warn(error.problem.as_warning())
    audit.finish()
    if not (live and (origin := audit.main_origin())):
        return
    host = await client.host(against or origin, origin)
    logger.info("Fetching %s from %s", plural(len(audit.urls), "URL"), against or origin)
    if against:
        redirects = RedirectCheck(client.step, host.fetcher.scope.site.noise, against, [origin])
        await _follow(redirects, (Move(place, old) for old, place in audit.urls.items()), outcomes, client)
        return
    check = LiveCheck(host.fetcher.scope, host.missing_page)
    check.want_listed(audit.urls)
    await client.fetch_waiting(host, check)
    check.report_unlistable(audit.urls, Notes(audit.findings, Code.NOT_LISTABLE))


async def check_plan(plan: Plan, against: str | None, outcomes: Outcomes, client: Client) -> None:
    """Unless it is sure, the site is asked whether the columns are the right way round."""
    old, *new = plan.letters
    logger.info("The old URLs are in column %s%s.", old, f", and the new ones in column {new[0]}" if new else "")
    host = await client.host(against or plan.origin, plan.origin)
    replaced = filter(None, [plan.origin, plan.new_origin])
    redirects = RedirectCheck(client.step, host.fetcher.scope.site.noise, against, replaced)
    if new and not plan.is_sure and await redirects.runs_backwards(plan.moves(), plan.origin):
        raise OptionsError(
            f"The columns are ambiguous: the site redirects the URLs of column {new[0]} to those of column {old}. "
            f"If {new[0]} holds the old URLs, give --columns {new[0]},{old}; if not, give --columns {old},{new[0]}",
            code=Code.BAD_PLAN,
        )
    await _follow(redirects, plan.moves(), outcomes, client)


async def _follow(redirects: RedirectCheck, moves: Iterable[Move], outcomes: Outcomes, client: Client) -> None:
    async for checked in redirects.all_of(moves, client.at_once):
        outcomes.add(checked)
        if outcomes.count % _ROWS_A_LOG_LINE == 0:
            logger.info("Checked %s.", plural(outcomes.count, "URL"))


async def compare_sitemap(site: Site, named: str | Path | None, comparer: Comparer, client: Client) -> None:
    theirs = TheirSitemap(site, named, client.warn)
    try:
        in_robots = [] if named else await client.sitemaps_in_robots(site.origin)
    except SitemapError as error:
        way_out = " Without robots.txt, name the sitemap, as a URL or a file."
        raise SitemapError(*error.problem.words, way_out, code=error.problem.code, url=error.problem.url) from error
    for source in theirs.sources(in_robots, comparer.home):
        try:
            url = source.url_for(site, named, "name it and give --site")
            theirs.add(source, *(await client.sitemap(url) if url else ("", file_bytes(Path(source.location)))))
        except UnreadableSitemapError as error:
            theirs.add_unreadable(source, error)
    if unknown := comparer.take(theirs):
        host = await client.host(site.origin, site.public_origin)
        logger.info("Fetching %s that the crawl did not read.", plural(len(unknown), "URL"))
        check = LiveCheck(host.fetcher.scope, host.missing_page)
        for address in unknown:
            check.want(address, hops=1)
        await client.fetch_waiting(host, check)
        check.want_probes()
        for address in comparer.possible_originals(check):
            check.want(address)
        await client.fetch_waiting(host, check)
        comparer.take_fetched(check)
