"""Scrapy's own bookkeeping, less the work that it would do for nothing on every page."""

import logging
from typing import Any

from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.statscollectors import MemoryStatsCollector

_engine_log = logging.getLogger("scrapy.core.engine")


class LeanStatsCollector(MemoryStatsCollector):
    # Scrapy intercepts every attribute access here, only to warn of a deprecated argument.
    __getattribute__ = object.__getattribute__


class LeanLogFormatter(LogFormatter):
    """Composes the two DEBUG lines for each page only when they can be shown."""

    def crawled(self, *args: Any, **kwargs: Any) -> LogFormatterResult | None:  # type: ignore[override]
        return super().crawled(*args, **kwargs) if _engine_log.isEnabledFor(logging.DEBUG) else None

    def scraped(self, *args: Any, **kwargs: Any) -> LogFormatterResult | None:  # type: ignore[override]
        return super().scraped(*args, **kwargs) if _engine_log.isEnabledFor(logging.DEBUG) else None
