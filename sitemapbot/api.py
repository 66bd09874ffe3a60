"""The Python API: options in, result out."""

from collections.abc import Mapping

from sitemapbot import launching
from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from sitemapbot.reports.result import Result
from sitemapbot.reports.summary import Summary

__all__ = ["Options", "OptionsError", "Result", "Summary", "crawl"]


def crawl(options: Options | Mapping[str, object], *, settings: Mapping[str, object] | None = None) -> Result:
    """Crawls a site and writes its sitemap. `settings` are Scrapy's.

    The crawl has a process of its own, so this can be called again, from any thread. Its log goes to `logging`.
    Raises OptionsError for an unknown option or a bad value; any other ending is in the result.
    """
    given = options.model_dump(exclude_unset=True) if isinstance(options, Options) else options
    order = launching.Order(Options.parse(given), dict(settings or {}))
    if order.options.output == "-":
        raise OptionsError("From Python, output cannot be standard output. Name a file.")
    if settings:
        _check_settings(order)
    return launching.Child(order).wait()


def _check_settings(order: launching.Order) -> None:
    from scrapy.settings import Settings  # only a caller with settings pays for importing Scrapy

    from sitemapbot.crawling.configuration import configure

    configure(Settings(dict(order.settings), "cmdline"), order.options)
