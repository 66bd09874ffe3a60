"""What a parent needs to run a crawl in a process of its own, which is `child.py`.

The child imports everything and then waits, so it can be started before its order is known. It reads one
`Order` from standard input, prints JSON lines, and ends at once when its standard input is closed.
"""

import os
import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field

from sitemapbot.errors import OptionsError
from sitemapbot.options import Options

COMMAND = (sys.executable, "-P", "-m", "sitemapbot.child")
CUT_SHORT = b"."
"""Sent after the order: publish the pages found so far, and end."""


def environment() -> dict[str, str]:
    """The parent's import path goes along, because Scrapyd's egg is on no other."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


@dataclass(frozen=True)
class Order:
    options: Options
    settings: Mapping[str, object] = field(default_factory=dict)
    """Scrapy settings, as `-s` would give them."""
    with_pages: bool = False
    """Print an event for each page that may be listed."""

    def encode(self) -> bytes:
        """It goes through a pipe, which keeps secrets out of the process list."""
        try:
            return pickle.dumps(self)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise OptionsError(f"A setting cannot be passed to another process: {error}.") from None
