"""Scrapy extensions that a test puts into a crawl's process."""

import json
import time

from scrapy import signals
from scrapy.exceptions import IgnoreRequest

from sitemapbot.middlewares import pacing


def _flag(extension):
    return "-sEXTENSIONS=" + json.dumps({f"{__name__}.{extension.__name__}": 0})


def _forget_latency(request):
    request.meta["download_latency"] = 0


class _FastClock:
    @classmethod
    def from_crawler(cls, crawler):
        speed = crawler.settings.getfloat("CLOCK_SPEED")
        pacing.monotonic = lambda: time.monotonic() * speed
        pacing._NOTICE_CLOSING_WITHIN /= speed  # the longest sleep between two looks at the clock
        crawler.signals.connect(_forget_latency, signals.response_downloaded)
        return cls()


def fast_clock(speed):
    """Flags that make every pause of a lone process so many times shorter. Timeouts stay as they are.

    Only refusals slow it down, so a busy machine is not taken for a slow site.
    """
    return _flag(_FastClock), f"-sCLOCK_SPEED={speed}"


class _SmallDisk:
    @classmethod
    def from_crawler(cls, crawler):
        import resource  # not on Windows

        room = crawler.settings.getint("ROOM")
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        return cls()


def small_disk(room):
    """Flags under which no file can grow past that many bytes."""
    return _flag(_SmallDisk), f"-sROOM={room}"


class _DropsOneRequest:
    @classmethod
    def from_crawler(cls, crawler):
        def drop(request):
            if request.url.endswith("/p/3"):
                raise IgnoreRequest

        crawler.signals.connect(drop, signals.request_scheduled, weak=False)
        return cls()


DROP_PAGE_3 = _flag(_DropsOneRequest)
