"""What a parent needs to run a crawl in a process of its own, which is `child.py`.

The child imports everything and then waits, so it can be started before its order is known. It reads one
`Order` from standard input, prints one `Message` a line, and ends at once when its standard input is closed.
"""

import json
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, RootModel

from sitemapbot.errors import (
    Code,
    OptionsError,
    SitemapError,
)
from sitemapbot.options import Options
from sitemapbot.reasons import Reason
from sitemapbot.reports.result import Result

COMMAND = (sys.executable, "-P", "-m", "sitemapbot.launch.child")
PULSE_SECONDS = 0.5
"""A child that only helps sends a message this often, whatever else it is doing."""

_OWN_GROUP: dict[str, Any]
if sys.platform == "win32":
    _OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _OWN_GROUP = {"start_new_session": True}


class Logged(BaseModel):
    name: str
    level: int
    message: str


class Found(BaseModel):
    """A page that may be listed."""

    loc: str
    title: str


class Ended(BaseModel):
    result: Result


class Message(RootModel[Found | Logged | Ended]):
    # Through `json`, which can spell the half characters that stand for a file name's bad bytes.
    def encode(self) -> str:
        return json.dumps(self.model_dump()) + "\n"

    @classmethod
    def decode(cls, line: bytes) -> Found | Logged | Ended | None:
        """None for a line that a kill has cut short."""
        return cls.model_validate(json.loads(line)).root if line.endswith(b"\n") else None


def cut_short(why: Reason) -> bytes:
    """Sent after the order: publish the pages found so far, and end."""
    return f"{why}\n".encode()


def environment() -> dict[str, str]:
    """The parent's import path goes along, because Scrapyd's egg is on no other."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


@dataclass(frozen=True)
class Order:
    options: Options
    settings: Mapping[Any, object] = field(default_factory=dict)
    """Scrapy settings, as `-s` would give them."""
    for_the_web: bool = False
    """Tell of each page that may be listed, and word errors for the web page."""
    only_helps: bool = False
    """Fetch for the parent's own crawl."""

    def encode(self) -> bytes:
        """It goes through a pipe, which keeps secrets out of the process list."""
        try:
            return pickle.dumps(self)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise OptionsError(
                f"A setting cannot be passed to another process: {error}.", code=Code.BAD_SETTING
            ) from None


class Child:
    def __init__(self, order: Order) -> None:
        encoded = order.encode()
        self.has_spoken = threading.Event()
        """Set at each message."""
        # Ctrl-C is for the parent alone, which ends its helpers. It would break into one that is still starting.
        apart = _OWN_GROUP if order.only_helps else {}
        self._process = subprocess.Popen(
            COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment(), **apart
        )
        assert self._process.stdin is not None
        self._process.stdin.write(encoded)
        self._process.stdin.flush()

    def wait(self, logs_from: int = logging.INFO) -> Result:
        """Meanwhile its log goes to `logging`."""
        result = None
        with self._process as process:
            assert process.stdout is not None
            for message in map(Message.decode, process.stdout):
                self.has_spoken.set()
                if isinstance(message, Ended):
                    result = message.result
                elif isinstance(message, Logged) and message.level >= logs_from:
                    logging.getLogger(message.name).log(message.level, "%s", message.message)
        died = SitemapError(f"Its process ended with code {process.returncode}, and no result.", code=Code.UNEXPECTED)
        return result or Result.of(died)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
