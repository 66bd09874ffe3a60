"""Sets up one crawler for the spider, in any project. Other crawlers have their own copies of the settings."""

from typing import Any

from pydantic import ValidationError
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings
from scrapy.utils.python import global_object_name

from sitemapbot import settings as ours
from sitemapbot.errors import Code, OptionsError
from sitemapbot.fetch.curl.handler import CurlDownloadHandler
from sitemapbot.fetch.curl.private import ALLOWED_SETTING
from sitemapbot.fetch.curl.proxies import ProxyFaultMiddleware
from sitemapbot.fetch.curl.route import PROXY_SETTING
from sitemapbot.middlewares.headers_only import HeadersOnlyMiddleware
from sitemapbot.middlewares.static_host import FOLDER_SETTING, FolderMiddleware, folder_setting
from sitemapbot.options import Options, options_with
from sitemapbot.options.traits import CRAWL, about
from sitemapbot.reasons import RATE_LIMITS
from sitemapbot.trust import CA_FILE_SETTING

# Requests that wait for their turn or for a retry count against Scrapy's limit too.
_WAITING_PER_IN_FLIGHT = 4

_JOINED_WITH_THE_PROJECTS = ("ITEM_PIPELINES", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "DOWNLOAD_HANDLERS")
_OVER_THE_PROJECTS = """
    DEPTH_PRIORITY SCHEDULER_DISK_QUEUE SCHEDULER_MEMORY_QUEUE SCHEDULER_PRIORITY_QUEUE CONCURRENT_ITEMS
    RETRY_PRIORITY_ADJUST DOWNLOAD_MAXSIZE
""".split()
_UNDER_THE_PROJECTS = """
    RETRY_GIVE_UP_LOG_LEVEL DOWNLOAD_WARNSIZE DEFAULT_REQUEST_HEADERS TELNETCONSOLE_ENABLED REMOTE_CONTROL_ENABLED
    WARN_ON_GENERATOR_RETURN_VALUE SITEMAPBOT_INDEXNOW_ENDPOINT
""".split()
_ONLY_FOR_SCRAPYS_HANDLER = """
    DOWNLOADER_CLIENTCONTEXTFACTORY DOWNLOADER_CLIENT_TLS_CIPHERS DOWNLOADER_CLIENT_TLS_METHOD
    DOWNLOAD_TLS_MIN_VERSION DOWNLOAD_TLS_MAX_VERSION
""".split()
_SETTING_OF = {name: setting for name, field in Options.model_fields.items() if (setting := about(field).setting)}
_PROJECT, _SPIDER = SETTINGS_PRIORITIES["project"], SETTINGS_PRIORITIES["spider"]
_STOCK = "scrapy.downloadermiddlewares"


def configure(settings: BaseSettings, options: Options) -> Options:
    """Returns the options in force: `-s` outranks an option, which outranks the project's settings.

    Given its own results again, it changes nothing.
    """
    try:
        _bring_components(settings, options)
    except ValueError as error:
        raise OptionsError(f"A Scrapy setting has a bad value: {error}.", code=Code.BAD_SETTING) from None
    options = _options_in_force(settings, options)
    settings.setdict({name: getattr(options, option) for option, name in _SETTING_OF.items()}, "cmdline")
    settings.set("CONCURRENT_REQUESTS", _WAITING_PER_IN_FLIGHT * max(options.concurrency, 8), "cmdline")
    settings.set("DOWNLOAD_DELAY", 0, "cmdline")  # the pacing middleware keeps it, together with Crawl-delay
    settings.set("DEPTH_LIMIT", 0, "cmdline")
    settings.set("DOWNLOAD_VERIFY_CERTIFICATES", not options.insecure, "spider")
    if options.ca_file and not options.insecure:
        settings.set(CA_FILE_SETTING, str(options.ca_file), "spider")
    if options.proxy:
        settings.setdict({PROXY_SETTING: options.proxy, "HTTPPROXY_ENABLED": False}, "cmdline")
    for scheme in ("http", "https"):
        # No other handler knows of `proxy`, of `ca_file`, or of the rule on private addresses.
        is_needed = settings[ALLOWED_SETTING] is not None or (scheme == "https" and settings[CA_FILE_SETTING])
        if is_needed or options.proxy or not _has_own_transport(settings, scheme):
            settings["DOWNLOAD_HANDLERS"].set(scheme, CurlDownloadHandler, "cmdline")
        elif settings["DOWNLOAD_HANDLERS"].get(scheme) is not CurlDownloadHandler:
            settings["DOWNLOADER_MIDDLEWARES"].set(ProxyFaultMiddleware, 545, "cmdline")
    if options.check_assets:
        settings["DOWNLOADER_MIDDLEWARES"].set(HeadersOnlyMiddleware, 945, "cmdline")
    if options.folder:
        settings.set(FOLDER_SETTING, folder_setting(options), "cmdline")
        settings["DOWNLOADER_MIDDLEWARES"].set(FolderMiddleware, 1, "cmdline")
    if ProxyFaultMiddleware not in settings["DOWNLOADER_MIDDLEWARES"]:
        # Merely to know an error of its own handler, Scrapy would import that.
        retried = [kind for kind in default_settings.RETRY_EXCEPTIONS if "TunnelError" not in str(kind)]
        settings.set("RETRY_EXCEPTIONS", retried, "default")
    return options


def _has_own_transport(settings: BaseSettings, scheme: str) -> bool:
    return (
        scheme in settings["DOWNLOAD_HANDLERS"]
        or settings["DOWNLOAD_HANDLERS_BASE"][scheme] != default_settings.DOWNLOAD_HANDLERS_BASE[scheme]
        or (scheme == "https" and any(map(settings.getpriority, _ONLY_FOR_SCRAPYS_HANDLER)))
    )


def _bad_setting(name: str, fault: str) -> OptionsError:
    return OptionsError(f"Bad value for the setting {name}: {fault}.", code=Code.BAD_SETTING)


def _options_in_force(settings: BaseSettings, options: Options) -> Options:
    def checked(option: str, name: str) -> Any:
        try:
            return getattr(Options.model_validate({"url": options.url, option: settings[name]}), option)
        except ValidationError as error:
            raise _bad_setting(name, error.errors()[0]["msg"].lower()) from None

    def outranks(name: str, option: str) -> bool:
        # A project's values are meant for its own spiders, so they do not change what is listed.
        bar = _SPIDER if option in options.model_fields_set else _PROJECT if option in options_with(CRAWL) else 0
        priority = settings.getpriority(name) or 0
        # To Scrapy, 0 is no limit and no delay.
        says_something = settings[name] not in (None, "") and (option == "robots" or settings[name] not in (0, "0"))
        return says_something and priority > bar

    values = {option: checked(option, name) for option, name in _SETTING_OF.items() if outranks(name, option)}
    concurrency = values.get("concurrency", options.concurrency)
    if outranks("CONCURRENT_REQUESTS", "concurrency"):
        if not str(settings["CONCURRENT_REQUESTS"]).isdecimal():
            raise _bad_setting("CONCURRENT_REQUESTS", "it must be a whole number")
        concurrency = min(concurrency, settings.getint("CONCURRENT_REQUESTS"))
    return options.model_copy(update=values | {"concurrency": concurrency})


def _bring_components(settings: BaseSettings, options: Options) -> None:
    components = {name: dict(getattr(ours, name)) for name in _JOINED_WITH_THE_PROJECTS}
    middlewares = components["DOWNLOADER_MIDDLEWARES"]
    if not (settings.getbool("COOKIES_ENABLED") or options.cookies):
        middlewares["sitemapbot.middlewares.cookies.CookiesMiddleware"] = None
    if settings["HTTPAUTH_USER"] or settings["HTTPAUTH_PASS"]:
        middlewares[f"{_STOCK}.httpauth.HttpAuthMiddleware"] = 300
    stock_cache = f"{_STOCK}.httpcache.HttpCacheMiddleware"
    if settings.getbool("HTTPCACHE_ENABLED") and (place := settings.getwithbase("DOWNLOADER_MIDDLEWARES")[stock_cache]):
        middlewares |= {stock_cache: None, "sitemapbot.middlewares.cache.CacheMiddleware": place}
    # Unless the project gives it a place, first: its pipelines may drop, replace or choke on an item not theirs.
    theirs = {name: place for name, place in settings.getdict("ITEM_PIPELINES").items() if place is not None}
    (pipeline,) = ours.ITEM_PIPELINES
    is_placed = pipeline in (name if isinstance(name, str) else global_object_name(name) for name in theirs)
    components["ITEM_PIPELINES"] = {} if is_placed else {pipeline: min([0, *theirs.values()]) - 1}
    for name, added in components.items():
        settings.set(name, settings.getdict(name) | added, max(settings.getpriority(name) or 0, _SPIDER))
    # A project may retry a 403 through another proxy.
    retried = {*map(int, settings.getlist("RETRY_HTTP_CODES")), *ours.RETRY_HTTP_CODES} - {503, *RATE_LIMITS}
    settings.set("RETRY_HTTP_CODES", sorted(retried), "spider")
    settings.setdict({name: getattr(ours, name) for name in _OVER_THE_PROJECTS}, "spider")
    settings.setdict({name: getattr(ours, name) for name in _UNDER_THE_PROJECTS}, "addon")
    settings.set("JOBDIR", None, "cmdline")  # the store is the durable queue
    settings.set("SCHEDULER", default_settings.SCHEDULER, "cmdline")
    settings.set("TWISTED_REACTOR", default_settings.TWISTED_REACTOR, "cmdline")  # asyncio
    # For a project's own versions of the middlewares that are switched off.
    settings.setdict({"REDIRECT_ENABLED": False, "METAREFRESH_ENABLED": False, "HTTPERROR_ALLOW_ALL": True}, "cmdline")
