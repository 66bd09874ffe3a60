"""Shows the log: live progress on a terminal, plain lines elsewhere."""

import logging
import sys
from time import monotonic

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from sitemapbot.cli.flags import in_flags
from sitemapbot.reports.summary import Progress

_PREFIXES = {logging.WARNING: ("Warning: ", "yellow"), logging.ERROR: ("Error: ", "red")}


class ConsoleHandler(logging.Handler):
    """Everything is printed as `Text`, so nothing from a site is read as markup."""

    def __init__(self, *, quiet: bool) -> None:
        super().__init__(logging.WARNING if quiet else logging.INFO)
        self._console = Console(stderr=True, soft_wrap=True)
        self.is_live = sys.stderr.isatty() and not quiet
        self._live = Live(console=self._console, transient=True, redirect_stdout=False, redirect_stderr=False)
        self._spinner = Spinner("dots")
        self._began = monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        first = record.args[0] if isinstance(record.args, tuple) and record.args else None
        if self.is_live and isinstance(first, Progress):
            self._show(first)
            return
        self._live.stop()
        prefix, style = _PREFIXES.get(record.levelno, ("", ""))
        self._console.print(Text.assemble((prefix, style), in_flags(self.format(record))))

    def _show(self, progress: Progress) -> None:
        speed = progress.visited / (monotonic() - self._began)
        self._spinner.text = Text(
            f"{progress.listable:,} listed · {progress.queued:,} queued · depth {progress.depth} · "
            f"{speed:,.0f} pages/s · {progress.failed:,} errors"
        )
        self._live.update(self._spinner)
        self._live.start()

    def close(self) -> None:
        self._live.stop()
        super().close()
