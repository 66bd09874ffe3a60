"""What one command costs."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not re.search("_proxy$|^SITEMAPBOT_|^SCRAPY_", name, re.I)
} | {"PYTHONPATH": str(ROOT)}


class BenchmarkError(Exception):
    """The work was not done, so its figures would mean nothing."""


@dataclass
class Cost:
    began_at: float
    wall: float
    cpu: float  # with the children that it waited for
    megabytes: float  # of its largest process
    stdout: str


def measure(command: list[str], **variables: str) -> Cost:
    """Runs it in an empty folder, where Scrapy finds no project."""
    with tempfile.TemporaryDirectory() as folder:
        stdout, log = Path(folder, "stdout"), Path(folder, "log")
        with stdout.open("wb") as out, log.open("wb") as err:
            began_at, began = time.time(), time.perf_counter()
            with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT | variables, stdout=out, stderr=err) as process:
                _, status, usage = os.wait4(process.pid, 0)
                wall = time.perf_counter() - began
        if code := os.waitstatus_to_exitcode(status):
            raise BenchmarkError(f"{shlex.join(command)} exited {code}:\n{log.read_text()[-2000:].rstrip()}")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Cost(began_at, wall, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6, stdout.read_text())
