"""Sets up one crawler for the spider, in any project. Other crawlers have their own copies of the settings."""

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from sitemapbot import settings as ours
from sitemapbot.fetching.tls import CA_FILE_SETTING, CaFileDownloadHandler
from sitemapbot.options import Options

# Requests that wait for their turn or for a retry count against Scrapy's limit too.
_WAITING_PER_IN_FLIGHT = 4

_JOINED_WITH_THE_PROJECTS = ("ITEM_PIPELINES", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "DOWNLOAD_HANDLERS")
_OVER_THE_PROJECTS = """
    DEPTH_PRIORITY SCHEDULER_DISK_QUEUE SCHEDULER_MEMORY_QUEUE SCHEDULER_PRIORITY_QUEUE CONCURRENT_ITEMS
    RETRY_HTTP_CODES RETRY_PRIORITY_ADJUST DOWNLOAD_MAXSIZE
""".split()
_UNDER_THE_PROJECTS = """
    RETRY_GIVE_UP_LOG_LEVEL DOWNLOAD_WARNSIZE DEFAULT_REQUEST_HEADERS TELNETCONSOLE_ENABLED REMOTE_CONTROL_ENABLED
    WARN_ON_GENERATOR_RETURN_VALUE SITEMAPBOT_INDEXNOW_ENDPOINT
""".split()
_SETTING_OF = {
    "concurrency": "CONCURRENT_REQUESTS_PER_DOMAIN",
    "timeout": "DOWNLOAD_TIMEOUT",
    "user_agent": "USER_AGENT",
}


def configure(settings: BaseSettings, options: Options) -> Options:
    """Returns the options in force: `-s` outranks an option, which outranks the project's settings."""
    _bring_components(settings)
    for option, name in _SETTING_OF.items():
        settings.set(name, getattr(options, option), "spider" if option in options.model_fields_set else "addon")
    options = options.model_copy(
        update={
            "concurrency": settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"),
            "timeout": settings.getfloat("DOWNLOAD_TIMEOUT"),
            "user_agent": settings["USER_AGENT"] or options.user_agent,
        }
    )
    settings.set("CONCURRENT_REQUESTS", _WAITING_PER_IN_FLIGHT * max(options.concurrency, 8), "spider")
    settings.set("DOWNLOAD_VERIFY_CERTIFICATES", not options.insecure, "spider")
    if options.ca_file and not options.insecure:
        settings.set(CA_FILE_SETTING, str(options.ca_file), "spider")
        settings["DOWNLOAD_HANDLERS"].set("https", CaFileDownloadHandler, "cmdline")
    return options


def _bring_components(settings: BaseSettings) -> None:
    for name in _JOINED_WITH_THE_PROJECTS:
        priority = max(settings.getpriority(name) or 0, SETTINGS_PRIORITIES["spider"])
        settings.set(name, settings.getdict(name) | getattr(ours, name), priority)
    settings.setdict({name: getattr(ours, name) for name in _OVER_THE_PROJECTS}, "spider")
    settings.setdict({name: getattr(ours, name) for name in _UNDER_THE_PROJECTS}, "addon")
    settings.set("JOBDIR", None, "cmdline")  # the store is the durable queue
