"""Scrapy settings. `launch/configuration.py` brings them into other projects, and adds those of a run's options."""

import os
import sys

from scrapy.settings import default_settings

from sitemapbot.publish import indexnow
from sitemapbot.reasons import MAX_PAGE_BYTES

BOT_NAME = "sitemapbot"
SPIDER_MODULES = ["sitemapbot.spiders"]
COMMANDS_MODULE = "sitemapbot.commands"

# Breadth-first order.
DEPTH_PRIORITY = 1
SCHEDULER_DISK_QUEUE = "scrapy.squeues.PickleFifoDiskQueue"
SCHEDULER_MEMORY_QUEUE = "scrapy.squeues.FifoMemoryQueue"
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"

ITEM_PIPELINES = {"sitemapbot.pipelines.SitemapPipeline": 0}
CONCURRENT_ITEMS = 1  # Scrapy starts this many tasks for every response

DOWNLOADER_MIDDLEWARES = {
    # Scope, robots.txt and redirects are the walk's business: each hop is a URL with its own verdict.
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": None,
    "sitemapbot.middlewares.html_only.HtmlOnlyMiddleware": 585,
    "sitemapbot.middlewares.url_key.UrlKeyMiddleware": 587,  # it needs the body unpacked
    "sitemapbot.middlewares.html_only.StillPackedMiddleware": 595,
    "sitemapbot.middlewares.cut_short.CutShortMiddleware": 940,  # before a cache can keep the damage
    "sitemapbot.middlewares.pacing.PacingMiddleware": 950,
    # It sees an answer before pacing does, so that a retry carries the cookies that the refusal has set.
    "sitemapbot.middlewares.cookies.CookiesMiddleware": 960,
}
# Scrapy's own would filter by status, length or depth, send a Referer, or put start requests last.
SPIDER_MIDDLEWARES = dict.fromkeys(default_settings.SPIDER_MIDDLEWARES_BASE)

# Refusals, such as 429 and 503, are retried by the pacing middleware, with more patience.
RETRY_HTTP_CODES = [408, 500, 502, 504, 520, 521, 522, 523, 524]
RETRY_GIVE_UP_LOG_LEVEL = "DEBUG"
RETRY_PRIORITY_ADJUST = 0

DOWNLOAD_HANDLERS = dict.fromkeys(["data", "file", "ftp", "s3"])
DOWNLOAD_MAXSIZE = MAX_PAGE_BYTES
DOWNLOAD_WARNSIZE = 0
# With no Accept-Language, a multilingual site shows what it shows a search engine.
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
TWISTED_DNS_RESOLVER = "scrapy.resolver.CachingHostnameResolver"  # the default one knows no IPv6

# Each of these opens a port that runs Python.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
# Merely to find them switched off, Scrapy would import a web server.
EXTENSIONS_BASE = {
    path: order
    for path, order in default_settings.EXTENSIONS_BASE.items()
    if not path.endswith(("TelnetConsole", "RemoteControl"))
}

ASYNCIO_EVENT_LOOP = None if sys.platform == "win32" else "uvloop.Loop"
STATS_CLASS = "sitemapbot.scrapy_internals.LeanStatsCollector"
LOG_FORMATTER = "sitemapbot.scrapy_internals.LeanLogFormatter"
WARN_ON_GENERATOR_RETURN_VALUE = False

SITEMAPBOT_INDEXNOW_ENDPOINT = os.environ.get("SITEMAPBOT_INDEXNOW_ENDPOINT", indexnow.ENDPOINT)
# Internal. The web page's crawl replaces no file, so nothing holds it back; and it looks for /sitemap.xml.
SITEMAPBOT_FOR_THE_PAGE = False

LOG_LEVEL = "INFO"
LOG_FORMAT = "%(asctime)s %(levelname)s: %(message)s"
LOGSTATS_INTERVAL = 0
FEED_EXPORT_ENCODING = "utf-8"
