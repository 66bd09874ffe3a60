"""The options of one recorded spider."""

import logging
import re

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.spiderloader import get_spider_loader

from sitemapbot.config import with_config_and_environment
from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from sitemapbot.spiders.sitemap import SitemapSpider

logger = logging.getLogger(__name__)

_SETTING = "SITEMAPBOT_OPTIONS"
_NAME = "%(name)s"
_OUTPUT = f"sitemaps/{_NAME}/%(host)s/sitemap.xml"
_THE_SPIDERS_BUSINESS = frozenset(
    """
    from_sitemap max_depth follow_nofollow render concurrency workers delay timeout user_agent headers auth
    ca_file insecure fresh
    """.split()
)


def options_for(spider: str, first_url: str, settings: BaseSettings) -> Options:
    try:
        given = settings.getdict(_SETTING)
    except (TypeError, ValueError):
        raise OptionsError(f"{_SETTING} must be a dict or, after -s, a JSON object.") from None
    if refused := sorted(_THE_SPIDERS_BUSINESS.intersection(given)):
        raise OptionsError(f"{_SETTING} cannot have {', '.join(refused)}: the spider decides what it fetches, and how.")
    # A config file may also serve a crawl of our own.
    named = {"url": first_url, "output": _OUTPUT} | with_config_and_environment(given)
    kept = {name: value for name, value in named.items() if name not in _THE_SPIDERS_BUSINESS}
    options = Options.parse(kept | {"config": ""})
    if _NAME not in options.output and _is_shared(settings):
        logger.warning(
            "Every spider of this project writes its sitemap to the same output. Put %s in it, or move %s into "
            "one spider's custom_settings.",
            *(_NAME, _SETTING),
        )
    output = options.output.replace(_NAME, re.sub(r"[^\w.-]", "_", spider))
    return options.model_copy(update={"output": output, "fresh": True})


def _is_shared(settings: BaseSettings) -> bool:
    if any((settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["project"] for name in (_SETTING, "ADDONS")):
        return False
    return len({*get_spider_loader(settings).list()} - {SitemapSpider.name}) > 1
