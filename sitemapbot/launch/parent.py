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
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from subprocess import PIPE, Popen
from typing import Any

from pydantic import BaseModel, RootModel

from sitemapbot.errors import Audience, Code, OptionsError, SitemapError
from sitemapbot.options import Options
from sitemapbot.reasons import Reason
from sitemapbot.reports.result import Result
from sitemapbot.reports.summary import Progress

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

    def log(self, prefix: str = "") -> None:
        logging.getLogger(self.name).log(self.level, "%s%s", prefix, self.message)


class Found(BaseModel):
    """A page that may be listed."""

    loc: str
    title: str


class Progressed(BaseModel):
    progress: Progress


class Ended(BaseModel):
    result: Result
    run: int | None


Said = Found | Logged | Progressed | Ended


class Message(RootModel[Said]):
    # Through `json`, which can spell the half characters that stand for a file name's bad bytes.
    def encode(self) -> str:
        return json.dumps(self.model_dump()) + "\n"

    @classmethod
    def decode(cls, line: bytes) -> Said | None:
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
    audience: Audience = "log"
    """Whom errors are worded for. The web is also told of each page that may be listed."""
    tells_progress: bool = False
    only_helps: bool = False
    """Fetch for the parent's own crawl."""
    spider: type | None = None
    """For a helper, its parent's class."""
    arguments: Mapping[str, object] = field(default_factory=dict)

    def encode(self) -> bytes:
        """It goes through a pipe, which keeps secrets out of the process list."""
        try:
            return pickle.dumps(self)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            what = f"A setting or a spider cannot be passed to another process: {error}."
            raise OptionsError(what, code=Code.BAD_SETTING) from None


class Child:
    def __init__(self, order: Order, *, is_apart: bool = False) -> None:
        """Ctrl-C does not reach one that `is_apart`, so its parent must end it."""
        encoded, self._options = order.encode(), order.options
        self.has_spoken = threading.Event()
        """Set at each message."""
        group = _OWN_GROUP if is_apart else {}
        self._process = Popen(COMMAND, stdin=PIPE, stdout=PIPE, env=environment(), **group)
        assert self._process.stdin is not None
        self._process.stdin.write(encoded)
        self._process.stdin.flush()

    def wait(self, listen: Callable[[Said], object]) -> Result | None:
        """None if it has died with no result."""
        result = None
        with self._process as process:
            assert process.stdout is not None
            for message in filter(None, map(Message.decode, process.stdout)):
                self.has_spoken.set()
                listen(message)
                if isinstance(message, Ended):
                    result = message.result.reading_from(self._options, message.run)
        return result

    def death(self) -> SitemapError:
        code = self._process.returncode
        return SitemapError(f"Its process ended with code {code}, and no result.", code=Code.UNEXPECTED)

    def interrupt(self) -> None:
        self._process.terminate()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
