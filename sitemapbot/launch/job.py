"""How one crawl reports: its problems on the way, and its result to the log, a file, the stats and the signal."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from sitemapbot import signals
from sitemapbot.errors import Audience, Code, Problem, SitemapError, warning
from sitemapbot.launch.many import worst_exit_code
from sitemapbot.options import Options
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reports.result import Result, Summary
from sitemapbot.reports.summary import Progress

logger = logging.getLogger(__name__)

_OUTPUT_ON_SCRAPYD = "%(host)s/sitemap.xml"  # all jobs share the daemon's folder
_AFTER_THE_END = (Code.ALERT, Code.NOTIFY)

Record = Callable[[RunLog, Result], Result]


def unexpected(error: BaseException | None) -> SitemapError:
    return SitemapError(f"Stopped by an unexpected error, logged above: {error!r}", code=Code.UNEXPECTED)


def as_sitemap_error(error: BaseException) -> SitemapError:
    if isinstance(error, SitemapError):
        return error
    logger.error("An unexpected error", exc_info=error)
    return unexpected(error)


def read_options(arguments: Mapping[str, object]) -> Options:
    options = Options.parse(arguments)
    if arguments.get("_job") is not None and "output" not in options.model_fields_set:
        return options.model_copy(update={"output": _OUTPUT_ON_SCRAPYD})
    return options


def _stats(result: Result) -> dict[str, object]:
    stats: dict[str, object] = {"outcome": result.outcome, "exit_code": result.exit_code}
    if summary := result.summary:
        stats |= {"listed": summary.listed, "dated": summary.dated, "stop": summary.stop}
        stats |= {**summary.changes, "broken_links": summary.broken_links}
        stats |= {"warnings": len(summary.warnings), "left_out": sum(summary.left_out.values())}
        stats |= {f"left_out/{reason}": count for reason, count in summary.left_out.items()}
    return stats


class Job:
    def __init__(self, audience: Audience = "log", *, only_helps: bool = False) -> None:
        self.only_helps = only_helps
        """It fetches for its parent's crawl, and never leads."""
        self.problems: list[Problem] = []
        self.result: Result | None = None
        self.run_log: RunLog | None = None
        """Once its options are known."""
        self.run: int | None = None
        """Its number in the store."""
        self.on_progress: Callable[[Progress], object] | None = None
        self._audience = audience
        self._result_file: Path | None = None

    @classmethod
    def in_scrapy(cls, scrapyd_id: object, settings: BaseSettings) -> Self:
        """Under `scrapy crawl`, where a file may be wanted for the result."""
        job = cls()
        if named := settings["SITEMAPBOT_RESULT_FILE"]:
            job._result_file = Path(named)
        elif scrapyd_id is not None:
            # Beside the log, Scrapyd serves it.
            log = settings["LOG_FILE"] or Path("results", f"{Path(str(scrapyd_id)).name}.log")
            job._result_file = Path(log).with_suffix(".json")
        job._write({"outcome": "unfinished", "exit_code": None})  # what a job that is killed leaves behind
        return job

    def begin(self, options: Options) -> RunLog:
        self.run_log = RunLog(options, "web" if self._audience == "web" else "command")
        return self.run_log

    def log(self, *problems: Problem) -> None:
        for problem in problems:
            logger.log(logging.ERROR if problem.level == "error" else logging.WARNING, "%s", problem.to(self._audience))

    def warn(self, problem: Problem) -> None:
        self.problems.append(problem)
        self.log(problem)

    def leave(self, ending: Summary | SitemapError, record: Record = RunLog.end) -> Result:
        result = Result.of(ending, self.problems)
        if self.run_log and not self.only_helps:
            result = record(self.run_log, result).to(self._audience).reading_from(self.run_log.options, self.run)
        else:
            result = result.to(self._audience)
        self.result = result
        self._write(result.as_json())
        return result

    def conclude(self, crawler: Crawler, publish: Callable[[], Summary], record: Record = RunLog.end) -> Result:
        """Tells everyone how `publish` went."""
        ending: Summary | SitemapError
        try:
            ending = publish()
        except Exception as error:
            ending = as_sitemap_error(error)
        result = self.leave(ending, record)
        for line in result.summary.lines(self._audience) if result.summary else ():
            logger.info("%s", line)
        self.log(*ending.problems, *(problem for problem in result.problems if problem.code in _AFTER_THE_END))
        for name, value in _stats(result).items():
            crawler.stats.set_value(f"sitemap/{name}", value)
        crawler.signals.send_catch_log(signals.sitemap_finished, result=result, spider=crawler.spider)
        return result

    def sum_up(self, crawler: Crawler, results: Mapping[str, Result]) -> None:
        """For a spider with a job for each site. The worst result speaks for all, and counts are added up."""
        code = worst_exit_code(list(results.values()))
        worst = next(result for result in results.values() if result.exit_code == code)
        counts: Counter[str] = Counter()
        for result in results.values():
            counts.update({name: value for name, value in _stats(result).items() if isinstance(value, int)})
        for name, value in {**_stats(worst), **counts, "exit_code": code}.items():
            crawler.stats.set_value(f"sitemap/{name}", value)
        sites = [{"url": site, **result.as_json()} for site, result in results.items()]
        self._write(worst.as_json() | ({"sites": sites} if len(sites) > 1 else {}))

    def _write(self, data: Mapping[str, object]) -> None:
        if (path := self._result_file) is None:
            return
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            staged = path.parent / f".{path.name}.new"
            staged.write_text(json.dumps(data, indent=2) + "\n", encoding="utf-8")
            staged.replace(path)
        except OSError as error:
            self.warn(warning(f"Cannot write the result to {path}: {error.strerror}.", code=Code.RESULT_FILE))
