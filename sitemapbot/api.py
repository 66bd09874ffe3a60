"""The Python API: options in, result out."""

from collections.abc import Callable, Mapping

from sitemapbot.errors import OptionsError, Problem
from sitemapbot.launch import parent
from sitemapbot.options import Options
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reports.result import Result, Summary
from sitemapbot.reports.summary import Progress
from sitemapbot.reports.verdicts import Verdict

__all__ = ["Options", "OptionsError", "Problem", "Progress", "Result", "Summary", "Verdict", "crawl"]


def crawl(
    options: Options | Mapping[str, object],
    *,
    settings: Mapping[str, object] | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Result:
    """Crawls a site and writes its sitemap. `settings` are Scrapy's. `progress` is called in this thread.

    The crawl has a process of its own, so this can be called again, from any thread. Its log goes to `logging`.
    Raises OptionsError for an unknown option or a bad value; any other ending is in the result.
    """

    def listen(message: parent.Said) -> None:
        if isinstance(message, parent.Logged):
            message.log()
        elif progress and isinstance(message, parent.Progressed):
            progress(message.progress)

    given = options.model_dump(exclude_unset=True) if isinstance(options, Options) else options
    order = parent.Order(Options.parse(given), dict(settings or {}), tells_progress=progress is not None)
    if order.options.output == "-":
        raise OptionsError("From Python, output cannot be standard output. Name a file.", option="output")
    if "-" in order.options.url_sources:
        raise OptionsError("From Python, from_sitemap cannot be standard input. Name a file.", option="from_sitemap")
    if settings:
        _check_settings(order)
    child = parent.Child(order)
    return child.wait(listen) or RunLog(order.options).end(Result.of(child.death()), goes_on=True)


def _check_settings(order: parent.Order) -> None:
    from scrapy.settings import Settings  # only a caller with settings pays for importing Scrapy

    from sitemapbot.launch.configuration import configure

    configure(Settings(dict(order.settings), "cmdline"), order.options)
