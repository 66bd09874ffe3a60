"""One crawl as Scrapy and Scrapyd see it: its arguments come in, and its result goes out."""

import json
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from sitemapbot import signals
from sitemapbot.errors import OptionsError, SitemapError
from sitemapbot.options import Options
from sitemapbot.reports.result import Result
from sitemapbot.reports.summary import Summary

logger = logging.getLogger(__name__)

_OUTPUT_ON_SCRAPYD = "%(host)s/sitemap.xml"  # all jobs share the daemon's folder


class ResultFile:
    """Where a job leaves its result, if anywhere."""

    def __init__(self, job_id: object, settings: BaseSettings) -> None:
        self._path: Path | None = None
        if named := settings["SITEMAPBOT_RESULT_FILE"]:
            self._path = Path(named)
        elif job_id is not None:
            # Beside the log, Scrapyd serves it.
            log = settings["LOG_FILE"] or Path("results", f"{Path(str(job_id)).name}.log")
            self._path = Path(log).with_suffix(".json")

    def begin(self) -> None:
        """Writes what a job that is killed leaves behind."""
        self._write({"outcome": "unfinished", "exit_code": None})

    def leave(self, result: Result) -> None:
        self._write(result.as_json())

    def _write(self, data: Mapping[str, object]) -> None:
        if (path := self._path) is None:
            return
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            staged = path.parent / f".{path.name}.new"
            staged.write_text(json.dumps(data, indent=2) + "\n", encoding="utf-8")
            staged.replace(path)
        except OSError as error:
            logger.warning("Cannot write the result to %s: %s.", path, error.strerror)


def unexpected(error: BaseException | None) -> SitemapError:
    return SitemapError(f"Stopped by an unexpected error, logged above: {error!r}")


def as_sitemap_error(error: BaseException) -> SitemapError:
    if isinstance(error, SitemapError):
        return error
    logger.error("An unexpected error", exc_info=error)
    return unexpected(error)


def ending_of(publish: Callable[[], Summary]) -> Summary | SitemapError:
    try:
        return publish()
    except Exception as error:
        return as_sitemap_error(error)


def _stats(result: Result) -> dict[str, object]:
    stats: dict[str, object] = {"outcome": result.outcome, "exit_code": result.exit_code}
    if summary := result.summary:
        stats |= {"listed": summary.listed, "dated": summary.dated, "stop": summary.stop}
        stats |= {"warnings": len(summary.warnings), "left_out": sum(summary.left_out.values())}
        stats |= {f"left_out/{reason}": count for reason, count in summary.left_out.items()}
    return stats


def _log(result: Result) -> None:
    if result.summary is None:
        logger.error("%s", result.error)
        return
    for line in result.summary.lines():
        logger.info("%s", line)
    for warning in result.summary.warnings:
        logger.warning("%s", warning)


def announce(crawler: Crawler, result: Result) -> None:
    """Tells the log, the stats and the signal."""
    _log(result)
    for name, value in _stats(result).items():
        crawler.stats.set_value(f"sitemap/{name}", value)
    crawler.signals.send_catch_log(signals.sitemap_finished, result=result, spider=crawler.spider)


class Job:
    def __init__(self, options: Options, result_file: ResultFile | None = None) -> None:
        self.options = options
        self.result: Result | None = None
        self._result_file = result_file

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, object], settings: BaseSettings) -> Self:
        job_id = arguments.get("_job")
        result_file = ResultFile(job_id, settings)
        result_file.begin()
        try:
            options = Options.parse(arguments)
        except OptionsError as error:
            result_file.leave(Result.of(error))
            raise
        if job_id is not None and "output" not in options.model_fields_set:
            options = options.model_copy(update={"output": _OUTPUT_ON_SCRAPYD})
        return cls(options, result_file)

    def leave(self, ending: Summary | SitemapError) -> Result:
        self.result = Result.of(ending)
        if self._result_file:
            self._result_file.leave(self.result)
        return self.result

    def conclude(self, crawler: Crawler, publish: Callable[[], Summary]) -> None:
        """Tells the log, the result file, the stats and the signal how `publish` went."""
        announce(crawler, self.leave(ending_of(publish)))
