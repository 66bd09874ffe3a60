"""What a parent needs to run a crawl in a process of its own, which is `child.py`.

The child imports everything and then waits, so it can be started before its order is known. It reads one
`Order` from standard input, prints JSON lines, and ends at once when its standard input is closed.
"""

import json
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sitemapbot.errors import OptionsError, SitemapError
from sitemapbot.options import Options
from sitemapbot.reports.result import Result

COMMAND = (sys.executable, "-P", "-m", "sitemapbot.child")
CUT_SHORT = b"."
"""Sent after the order: publish the pages found so far, and end."""


def environment() -> dict[str, str]:
    """The parent's import path goes along, because Scrapyd's egg is on no other."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


@dataclass(frozen=True)
class Order:
    options: Options
    settings: Mapping[Any, object] = field(default_factory=dict)
    """Scrapy settings, as `-s` would give them."""
    with_pages: bool = False
    """Print an event for each page that may be listed."""
    only_helps: bool = False
    """Fetch for the parent's own crawl."""

    def encode(self) -> bytes:
        """It goes through a pipe, which keeps secrets out of the process list."""
        try:
            return pickle.dumps(self)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise OptionsError(f"A setting cannot be passed to another process: {error}.") from None


class Child:
    def __init__(self, order: Order) -> None:
        encoded = order.encode()
        self._process = subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment())
        assert self._process.stdin is not None
        self._process.stdin.write(encoded)
        self._process.stdin.flush()

    def wait(self, logs_from: int = logging.INFO) -> Result:
        """Meanwhile its log goes to `logging`."""
        result = None
        with self._process as process:
            assert process.stdout is not None
            # A kill may cut the last line short.
            for event in (json.loads(line) for line in process.stdout if line.endswith(b"\n")):
                if event["event"] == "result":
                    result = Result.from_json(event)
                elif event["level"] >= logs_from:
                    logging.getLogger(event["name"]).log(event["level"], "%s", event["message"])
        return result or Result.of(SitemapError(f"Its process ended with code {process.returncode}, and no result."))

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
