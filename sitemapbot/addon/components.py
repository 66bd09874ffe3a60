"""The add-on's places in a crawler. They tell the recorder what passes, and change nothing."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, ResponseDataLossError
from scrapy.http import Response

from sitemapbot.addon.recorder import Recorder
from sitemapbot.middlewares.cut_short import is_cut_short
from sitemapbot.middlewares.html_only import may_be_html
from sitemapbot.reasons import MAX_PAGE_BYTES
from sitemapbot.urls.redirects import REDIRECT_STATUSES

_IS_CUT_SHORT = "sitemapbot_is_cut_short"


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
        # Only here is the body still packed.
        is_a_page = response.status == 200 and may_be_html(response.headers)
        request.meta[_IS_CUT_SHORT] = is_a_page and is_cut_short(response, MAX_PAGE_BYTES)
        return response


class AnswerMiddleware(_Component):
    async def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.pop(_IS_CUT_SHORT, False):
            await self._recorder.record(request, ResponseDataLossError())
        elif response.status not in REDIRECT_STATUSES:
            await self._recorder.record(request, response)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        if not isinstance(exception, IgnoreRequest):  # that one never went out
            await self._recorder.record(request, exception)


class RobotsPipeline(_Component):
    """Pipelines close once the spider has made its last request, while its middlewares are still open."""

    async def close_spider(self) -> None:
        await self._recorder.read_robots()
