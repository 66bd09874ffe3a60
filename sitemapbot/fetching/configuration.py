"""The Scrapy settings that follow from a run's options."""

from scrapy.settings import BaseSettings

from sitemapbot.fetching.tls import CA_FILE_SETTING, CaFileDownloadHandler
from sitemapbot.options import Options

# Requests that wait for their turn or for a retry count against Scrapy's limit too.
_WAITING_PER_IN_FLIGHT = 4


def apply_options(settings: BaseSettings, options: Options) -> None:
    """A setting given with `-s` outranks these."""
    settings.setdict(
        {
            "CONCURRENT_REQUESTS_PER_DOMAIN": options.concurrency,
            "CONCURRENT_REQUESTS": _WAITING_PER_IN_FLIGHT * max(options.concurrency, 8),
            "DOWNLOAD_TIMEOUT": options.timeout,
            "DOWNLOAD_VERIFY_CERTIFICATES": not options.insecure,
            "USER_AGENT": options.user_agent,
        },
        priority="spider",
    )
    if options.ca_file and not options.insecure:
        settings.set(CA_FILE_SETTING, str(options.ca_file), priority="spider")
        settings["DOWNLOAD_HANDLERS"].set("https", CaFileDownloadHandler, priority="spider")
