"""Runs the product as its users do: in a process of its own."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.sitemaps import read_sitemap

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not re.search("_proxy$|^SITEMAPBOT_|^AWS_", name, re.I)
}


@dataclass
class Finished:
    code: int
    log: str
    stdout: str


def finish(process):
    try:
        stdout, log = process.communicate(timeout=120)
    finally:
        process.kill()
    assert "Traceback" not in log, log
    return Finished(process.returncode, log, stdout)


def start_command(*arguments, cwd, env, stderr=subprocess.PIPE):
    command = [sys.executable, "-m", "sitemapbot", *map(str, arguments)]
    environment = ENVIRONMENT | {"PYTHONPATH": str(ROOT)} | env
    return subprocess.Popen(command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True)


def wait_until(condition, process):
    deadline = time.monotonic() + 60
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.001)


class Crawler:
    def __init__(self, site, folder):
        self.site = site
        self.output = folder / "www" / "sitemap.xml"
        self.output.parent.mkdir(parents=True)
        self.state = folder / "state"

    def start(self, *flags, preexec_fn=None, keep_requests=False, **options):
        options = {"url": self.site.origin, "output": self.output, "state": self.state} | options
        arguments = [f"-a{name}={value}" for name, value in options.items() if value is not None]
        if not keep_requests:
            self.site.requests.clear()
        return subprocess.Popen(
            [sys.executable, "-m", "scrapy", "crawl", "sitemap", *arguments, *flags],
            cwd=ROOT,
            env=ENVIRONMENT | {"PYTHONPATH": str(ROOT)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=preexec_fn,
        )

    def __call__(self, *flags, exits=0, **options):
        finished = finish(self.start(*flags, **options))
        assert finished.code == exits, finished.log
        return finished

    @property
    def dates(self):
        return {loc.removeprefix(self.site.origin): date for loc, date in read_sitemap(self.output).items()}

    @property
    def listed(self):
        return set(self.dates)
