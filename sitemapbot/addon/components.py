"""The add-on's places in a crawler. They tell the recorder what passes, and change nothing."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from sitemapbot.addon.recorder import Recorder
from sitemapbot.site.redirects import REDIRECT_STATUSES


class _Component:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        recorder = crawler.get_extension(Recorder)
        assert recorder is not None
        return cls(recorder)


class RedirectHopMiddleware(_Component):
    async def process_response(self, request: Request, response: Response) -> Response:
        if response.status in REDIRECT_STATUSES:
            await self._recorder.record(request, response)
        return response


class AnswerMiddleware(_Component):
    async def process_response(self, request: Request, response: Response) -> Response:
        if response.status not in REDIRECT_STATUSES:
            await self._recorder.record(request, response)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        if not isinstance(exception, IgnoreRequest):  # that one never went out
            await self._recorder.record(request, exception)


class RobotsPipeline(_Component):
    """Pipelines close once the spider has made its last request, while its middlewares are still open."""

    async def close_spider(self) -> None:
        await self._recorder.read_robots()
