"""Makes requests through the download handlers of a configured crawler, and prints what came of each.

Its arguments are options, Scrapy settings, and a list of `Request` arguments, each as JSON.
"""

import json
import sys

from scrapy import Spider, signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import StopDownload

from sitemapbot.fetch.curl.proxies import ProxyError
from sitemapbot.fetch.failures import page_for_failure
from sitemapbot.launch.configuration import configure
from sitemapbot.middlewares.html_only import ANY_TYPE
from sitemapbot.middlewares.pacing import UNPACED
from sitemapbot.options import Options
from sitemapbot.scrapy_internals import ExactRequest


def stop_if_asked(request, signal):
    if request.meta.get("stop_at") == ("headers" if signal is signals.headers_received else "bytes"):
        raise StopDownload(fail=False)


class Downloads(Spider):
    name = "downloads"

    @classmethod
    def from_crawler(cls, crawler):
        configure(crawler.settings, Options(url="http://site.invalid", **json.loads(sys.argv[1])))
        crawler.settings.set("ITEM_PIPELINES", {}, 100)
        crawler.settings["ITEM_PIPELINES"].clear()
        for signal in (signals.headers_received, signals.bytes_received):
            crawler.signals.connect(stop_if_asked, signal)
        return super().from_crawler(crawler)

    async def start(self):
        print(json.dumps([await self.download(**arguments) for arguments in json.loads(sys.argv[3])]))
        return
        yield

    async def download(self, meta=(), **arguments):
        meta = {"verbatim_url": True, ANY_TYPE: True, UNPACED: True, **dict(meta)}
        try:
            response = await self.crawler.engine.download_async(ExactRequest(meta=meta, **arguments))
        except ProxyError as error:
            return {"proxy": error.what.partition(" failed: ")[2]}
        except Exception as error:
            page = page_for_failure(error)
            return {"reason": page.reason, "detail": page.detail}
        return {
            "status": response.status,
            "body": response.body.decode("latin-1"),
            "headers": dict(response.headers.to_unicode_dict()),
            "flags": response.flags,
            "protocol": response.protocol,
            "has_latency": "download_latency" in response.meta,
        }


if __name__ == "__main__":
    process = AsyncCrawlerProcess({"LOG_LEVEL": "DEBUG", **json.loads(sys.argv[2])})
    process.crawl(Downloads)
    process.start()
