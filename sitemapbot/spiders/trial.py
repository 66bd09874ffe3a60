"""The spider under `scrapy parse`, `fetch` or `shell`: it shows what one page says, and keeps and publishes nothing."""

from collections.abc import AsyncIterator, Mapping

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.errors import OptionsError
from sitemapbot.fetch.fetcher import Fetcher
from sitemapbot.fetch.landing import Landing
from sitemapbot.items import PageItem
from sitemapbot.launch.configuration import configure
from sitemapbot.launch.job import Job
from sitemapbot.options import Options
from sitemapbot.options.starts import names_a_start
from sitemapbot.page.facts import Mark
from sitemapbot.urls.addresses import may_become, origin_of

_ANY_URL = "https://example.com/"


def is_on_trial(kind: type[Spider]) -> bool:
    """`scrapy parse`, `fetch` and `check` give a spider a start of their own."""
    return kind.start.__module__.startswith("scrapy.commands")


class Trial:
    def __init__(self, crawler: Crawler, arguments: Mapping[str, object]) -> None:
        self._crawler = crawler
        self._has_a_site = names_a_start(arguments)
        self.options = Options.parse(arguments if self._has_a_site else {**arguments, "url": _ANY_URL})
        if not crawler.settings.frozen:
            self.options = configure(crawler.settings, self.options)
        self._fetcher: Fetcher | None = None

    async def parse(self, response: Response) -> AsyncIterator[PageItem | Request]:
        origin = origin_of(response.url)
        if self._has_a_site and not may_become(origin_of(self.options.url), origin):
            raise OptionsError(f"This spider is for {self.options.site}, and {origin} is another site.", option="url")
        if self._fetcher is None:
            options = self.options.model_copy(update={"url": response.url})
            self._fetcher = await Landing(self._crawler, options, Job().warn).fetcher_for(origin, options)
        fetcher, scope = self._fetcher, self._fetcher.scope
        page_request = PageRequest(scope.site.address(response.url) or "/")
        # The command's own request had none of the user's headers or cookies.
        is_bare = self.options.has_login or bool(self.options.headers)
        page, _ = await fetcher.visit(page_request, None if is_bare else response)
        yield fetcher.item(page_request, page)
        links = () if page.marks & Mark.NOFOLLOW and not self.options.follow_nofollow else page.links
        for address in dict.fromkeys(filter(None, (page.target, *links))):
            if address != page_request.address and not scope.refusal(address):
                yield fetcher.request(PageRequest(address))
