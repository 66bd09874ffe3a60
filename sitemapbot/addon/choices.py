"""The options of one recorded spider."""

import re
from collections.abc import Callable
from dataclasses import replace

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.spiderloader import get_spider_loader

from sitemapbot.errors import Code, OptionsError, Problem, SitemapError, warning
from sitemapbot.options import Options, options_with, switched_off, with_config_and_environment
from sitemapbot.options.traits import FETCHING, SECRET
from sitemapbot.reports.result import Summary
from sitemapbot.spiders.sitemap import SitemapSpider

_SETTING = "SITEMAPBOT_OPTIONS"
_NAME = "%(name)s"
_OUTPUT = f"sitemaps/{_NAME}/%(host)s/sitemap.xml"
_THE_SPIDERS_BUSINESS = frozenset(options_with(FETCHING))


def options_for(spider: str, first_url: str, settings: BaseSettings, warn: Callable[[Problem], None]) -> Options:
    try:
        given = settings.getdict(_SETTING)
    except (TypeError, ValueError):
        raise OptionsError(f"{_SETTING} must be a dict or, after -s, a JSON object.", code=Code.BAD_SETTING) from None
    if refused := sorted(_THE_SPIDERS_BUSINESS.intersection(given)):
        what = f"{_SETTING} cannot have {', '.join(refused)}: the spider decides what it fetches, and how."
        raise OptionsError(what, option=refused[0])
    # A config file may also serve a crawl of our own.
    configured = with_config_and_environment(given | switched_off(SECRET | FETCHING))
    wanted = {"url": first_url, "output": _OUTPUT} | configured
    kept = {name: value for name, value in wanted.items() if name not in _THE_SPIDERS_BUSINESS}
    options = Options.parse(kept | {"config": ""})
    if _NAME not in options.output and _is_shared(settings):
        what = "Every spider of this project writes its sitemap to the same output."
        way_out = f"Put {_NAME} in it, or move {_SETTING} into one spider's custom_settings."
        warn(warning(f"{what} {way_out}", code=Code.SHARED_OUTPUT, option="output"))
    output = options.output.replace(_NAME, re.sub(r"[^\w.-]", "_", spider))
    return options.model_copy(update={"output": output, "fresh": True})


def names_its_site(settings: BaseSettings) -> bool:
    return "url" in with_config_and_environment(settings.getdict(_SETTING) | switched_off(SECRET | FETCHING))


def without_refused_advice(publish: Callable[[], Summary]) -> Summary:
    try:
        summary = publish()
    except SitemapError as error:
        raise error.without(_THE_SPIDERS_BUSINESS) from None
    # `existing_sitemap` is there to advise `from_sitemap`.
    bare = replace(summary, warnings=[], problems=[], existing_sitemap=None)
    return bare.warned_of(*(problem.without(_THE_SPIDERS_BUSINESS) for problem in summary.problems))


def _is_shared(settings: BaseSettings) -> bool:
    if any((settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["project"] for name in (_SETTING, "ADDONS")):
        return False
    return len({*get_spider_loader(settings).list()} - {SitemapSpider.name}) > 1
