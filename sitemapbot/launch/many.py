"""Crawls several sites, each in a process of its own, a few at a time."""

import logging
import signal
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor

from sitemapbot.errors import Code, ExitCode, InterruptedRunError, OptionsError, SitemapError
from sitemapbot.launch.parent import Child, Logged, Order, Said
from sitemapbot.options import Options
from sitemapbot.options.sites import SiteOptions
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reports.result import Result
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.store import state_of
from sitemapbot.urls.addresses import bare_host, origin_of

logger = logging.getLogger(__name__)

_BEST_FIRST = (
    ExitCode.PUBLISHED,
    ExitCode.ALERT,
    ExitCode.HELD_BACK,
    ExitCode.FAILED,
    ExitCode.BAD_OPTIONS,
    ExitCode.INTERRUPTED,
)


def worst_exit_code(results: Sequence[Result]) -> int:
    return max((result.exit_code for result in results), key=_BEST_FIRST.index)


def _files_of(options: Options) -> Hashable:
    # Only XML, since a template that is missing is for its own site to report.
    return Destination(options.model_copy(update={"formats": ("xml",)})).files


def _store_of(options: Options) -> Hashable:
    host = bare_host(origin_of(options.site))
    is_a_copy = bool(options.folder) or host != bare_host(origin_of(options.url))
    return state_of(options).name, host, frozenset(options.include), is_a_copy


def _refuse_sharing(sites: Sequence[SiteOptions], key: Callable[[Options], Hashable], what: str, option: str) -> None:
    first: dict[Hashable, SiteOptions] = {}
    for site in sites:
        if (other := first.setdefault(key(site.options), site)) is not site:
            both = f"{other.name.partition(' of the config')[0]} and {site.name}"
            raise OptionsError(f"Both {both} {what}", code=Code.BAD_CONFIG, option=option)


def refuse_clashes(sites: Sequence[SiteOptions]) -> None:
    for site in sites:
        if site.options.output == "-":
            raise OptionsError(f"In {site.name}: output cannot be standard output. Name a file.", option="output")
        if "-" in site.options.url_sources:
            raise OptionsError(f"In {site.name}: standard input is for one site. Name a file.", option="from_sitemap")
    way_out = 'Give each its own, or put output = "%(host)s.xml" at the top.'
    _refuse_sharing(sites, _files_of, f"write to one output. {way_out}", "output")
    _refuse_sharing(sites, _store_of, "would share one history. Give each its own include or state.", "include")


class Many:
    """A signal goes on to the crawls that are running, and no other begins."""

    def __init__(self) -> None:
        self._running: set[Child] = set()
        self._is_stopping = False

    def crawl(self, sites: Sequence[SiteOptions], jobs: int) -> list[Result]:
        before = {number: signal.signal(number, self._stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            with ThreadPoolExecutor(jobs) as pool:
                return list(pool.map(self._crawl, sites))
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _stop(self, *_: object) -> None:
        self._is_stopping = True
        for child in list(self._running):
            child.interrupt()

    def _crawl(self, site: SiteOptions) -> Result:
        prefix = f"{site.options.site}: "
        result = self._end(site, site.fault, prefix) if site.fault else self._run(site, prefix)
        logger.info("%s%s", prefix, result.outcome.replace("_", " "))
        return result

    def _run(self, site: SiteOptions, prefix: str) -> Result:
        def listen(message: Said) -> None:
            if isinstance(message, Logged) and message.level >= logging.WARNING:
                message.log(prefix)

        if self._is_stopping:
            return Result.of(InterruptedRunError("Interrupted before its turn came."))
        try:
            child = Child(Order(site.options, audience="command"), is_apart=True)
        except OSError as error:
            return self._end(site, SitemapError(f"Cannot start a process: {error}.", code=Code.UNEXPECTED), prefix)
        self._running.add(child)
        if self._is_stopping:
            child.interrupt()
        result = child.wait(listen)
        self._running.discard(child)
        stopped = InterruptedRunError("Interrupted. Run the same command to go on from here.")
        return result or self._end(site, stopped if self._is_stopping else child.death(), prefix)

    def _end(self, site: SiteOptions, error: SitemapError, prefix: str) -> Result:
        """For a run that cannot record itself."""
        result = RunLog(site.options).end(Result.of(error), goes_on=not site.fault).to("command")
        for problem in result.problems:
            logger.log(logging.ERROR if problem.level == "error" else logging.WARNING, "%s%s", prefix, problem)
        return result
