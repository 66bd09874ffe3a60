"""Runs the product as its users do: in a process of its own."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass

from tests.support.forks import ROOT, Fork, child_command, fork_server
from tests.support.sitemaps import read_sitemap

ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not re.search("_proxy$|^SITEMAPBOT_|^AWS_", name, re.I)
}

_USUAL = ENVIRONMENT | {"PYTHONPATH": str(ROOT)}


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


def start(module, *arguments, cwd, env, forked=True, **for_popen):
    """Runs `python -m`, in a fork that has done its imports unless the test asks for what a fork cannot give.

    The crawls that a fork starts are forks too.
    Forks share one hash seed, so a test that compares the bytes of two runs gives one of them `forked=False`.
    """
    arguments, usual = list(map(str, arguments)), _USUAL | {"PYTHONPATH": env.get("PYTHONPATH", str(ROOT))}
    is_read_at_start = any(re.match("PYTHON(?!PATH)|SITEMAPBOT_INDEXNOW_ENDPOINT", name) for name in env)
    if forked and sys.platform == "linux" and for_popen.keys() <= {"stdin", "stderr"} and not is_read_at_start:
        return Fork(module, arguments, cwd, usual | env, imported_in=usual, **for_popen)
    for_popen = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | for_popen
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments], cwd=cwd, env=usual | env, text=True, **for_popen
    )


def command_of_a_forked_child():
    return child_command(fork_server(frozenset(_USUAL.items()))[1])


def start_command(*arguments, **keywords):
    return start("sitemapbot", *arguments, **keywords)


def wait_until(condition, process=None, every=0.02):
    deadline = time.monotonic() + 60
    while not condition() and (process is None or process.poll() is None):
        assert time.monotonic() < deadline
        time.sleep(every)


class Crawler:
    def __init__(self, site, folder):
        self.site = site
        self.output = folder / "www" / "sitemap.xml"
        self.output.parent.mkdir(parents=True)
        self.state = folder / "state"
        self.env = {}

    def start(self, *flags, preexec_fn=None, forked=True, keep_requests=False, **options):
        options = {"url": self.site.origin, "output": self.output, "state": self.state} | options
        arguments = [f"-a{name}={value}" for name, value in options.items() if value is not None]
        if not keep_requests:
            self.site.requests.clear()
        for_popen = {"preexec_fn": preexec_fn} if preexec_fn else {}
        return start(
            "scrapy", "crawl", "sitemap", *arguments, *flags, cwd=ROOT, env=self.env, forked=forked, **for_popen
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
