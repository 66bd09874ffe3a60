"""What a Scrapy user would write first: follow every link, and collect the URLs."""

from collections.abc import Iterator

from scrapy import Request, Spider
from scrapy.http import Response, TextResponse
from scrapy.linkextractors import LinkExtractor


class PlainSpider(Spider):
    name = "plain"
    custom_settings = {"LOG_LEVEL": "INFO", "ROBOTSTXT_OBEY": True}  # noqa: RUF012
    links = LinkExtractor()

    def __init__(self, url: str) -> None:
        super().__init__(start_urls=[url])
        self.found: set[str] = set()

    def parse(self, response: Response) -> Iterator[Request]:
        assert isinstance(response, TextResponse)
        self.found.add(response.url)
        yield from response.follow_all(self.links.extract_links(response))

    def closed(self, reason: str) -> None:
        print(len(self.found))
