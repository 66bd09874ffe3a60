"""A site's server as a child process, and what it counted."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

from benchmarks.measuring import ENVIRONMENT, BenchmarkError

OWN_SERVER = [sys.executable, "-m", "benchmarks.server"]


@dataclass
class Traffic:
    requests: int = 0
    not_modified: int = 0
    peak_in_flight: int = 0
    first_request_at: float | None = None  # only our own server tells
    last_page_at: float = 0  # known only as finely as the counters are read


@dataclass
class Site:
    port: int
    pages: int
    _read_at: float = 0

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/"

    def count(self, traffic: Traffic) -> None:
        """Adds what the server has seen since the last call."""
        since, self._read_at = self._read_at, time.time()
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", "/_stats")
            counters = json.load(connection.getresponse())
        traffic.requests += sum(count for status, count in counters.items() if status.isdigit())
        traffic.not_modified += counters.get("304", 0)
        traffic.peak_in_flight = max(traffic.peak_in_flight, counters.get("peak_in_flight", 0))
        traffic.first_request_at = traffic.first_request_at or counters.get("first_request_at")
        if "200" in counters:
            traffic.last_page_at = since


@contextmanager
def serving(command: list[str], pages: int, *flags: str) -> Iterator[Site]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        site = Site(free.getsockname()[1], pages)
    command = [*command, "--port", str(site.port), "--pages", str(pages), *flags]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=sys.stderr) as server:
        try:
            _wait_for(site, server)
            yield site
        finally:
            server.kill()


def _wait_for(site: Site, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 30
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return site.count(Traffic())
        except ConnectionRefusedError:
            time.sleep(0.02)
    raise BenchmarkError(f"The site's server did not come up at {site.url}.")
