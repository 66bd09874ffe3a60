"""Runs each crawler on a site."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measuring import ROOT, BenchmarkError, Cost, measure
from benchmarks.site import Site, Traffic

CONCURRENCY = 8
SPIDER_RS = "@spider-rs/spider-rs@0.0.157"
_PEERS = ROOT / "benchmarks" / "peers"
_SCRAPY = [sys.executable, "-m", "scrapy"]


@dataclass
class Run:
    contestant: str
    pages: int
    found: int
    cost: Cost
    traffic: Traffic

    @property
    def after_first_request(self) -> float:
        assert self.traffic.first_request_at
        return self.cost.began_at + self.cost.wall - self.traffic.first_request_at

    @property
    def after_last_page(self) -> float:
        return self.cost.began_at + self.cost.wall - self.traffic.last_page_at


def sitemapbot(site: Site, folder: Path, *options: str, label: str = "", watch: bool = False) -> Run:
    """Keeps its state and sitemap in `folder`. With `watch`, learns to 0.1 s when the last page was fetched."""
    arguments = [f"url={site.url}", f"state={folder}/state", f"output={folder}/sitemap.xml", *options]
    command = [*_SCRAPY, "crawl", "sitemap", f"-aconcurrency={CONCURRENCY}", *(f"-a{each}" for each in arguments)]
    traffic = Traffic()
    with ThreadPoolExecutor(1) as thread:
        crawl = thread.submit(measure, command, SCRAPY_SETTINGS_MODULE="sitemapbot.settings")
        while wait([crawl], timeout=0.1 if watch else None).not_done:
            site.count(traffic)
    cost = crawl.result()
    site.count(traffic)
    if (found := sum(1 for _ in listed(folder))) != site.pages:
        raise BenchmarkError(f"sitemapbot listed {found:,} URLs, and the site should have {site.pages:,}.")
    return Run(" ".join(filter(None, ["sitemapbot", label, *options])), site.pages, found, cost, traffic)


def listed(folder: Path) -> Iterator[str]:
    """Reads a part at a time: on Linux a child's peak memory starts from its parent's."""
    for file in sorted(folder.glob("sitemap*.xml")):
        yield from (match[1] for match in re.finditer(r"<url>\s*<loc>(.*?)</loc>", file.read_text()))


def why(folder: Path, url: str) -> Cost:
    return measure([sys.executable, "-m", "sitemapbot", "why", url, "--state", f"{folder}/state"])


def plain_spider(site: Site) -> Run:
    command = [
        *_SCRAPY,
        "runspider",
        str(_PEERS / "plain_spider.py"),
        f"-sCONCURRENT_REQUESTS_PER_DOMAIN={CONCURRENCY}",
    ]
    return _peer("plain Scrapy spider", [*command, f"-aurl={site.url}"], site)


def empty_spider() -> Run:
    return Run(
        "empty Scrapy spider", 0, 0, measure([*_SCRAPY, "runspider", str(_PEERS / "empty_spider.py")]), Traffic()
    )


def spider_rs(site: Site) -> Run:
    return _peer("spider-rs", ["node", str(_PEERS / "spider_rs.cjs"), site.url], site)


def install_spider_rs() -> str:
    """Returns Node's version."""
    if not (shutil.which("node") and shutil.which("npm")):
        raise BenchmarkError("it needs node and npm on the PATH")
    stamp = _PEERS / "node_modules" / f".installed-{SPIDER_RS.rpartition('@')[2]}"
    if not stamp.exists():
        flags = "--no-save --no-package-lock --ignore-scripts --no-audit --no-fund".split()
        if subprocess.run(["npm", "install", f"--prefix={_PEERS}", *flags, SPIDER_RS], stdout=sys.stderr).returncode:
            raise BenchmarkError("npm could not install it")
        stamp.touch()
    return subprocess.check_output(["node", "--version"], text=True).strip()


def _peer(name: str, command: list[str], site: Site) -> Run:
    """A peer prints how many URLs it found."""
    cost, traffic = measure(command), Traffic()
    site.count(traffic)
    if traffic.requests < site.pages:
        raise BenchmarkError(f"{name} made {traffic.requests:,} requests, and the site has {site.pages:,} pages.")
    return Run(name, site.pages, int(cost.stdout), cost, traffic)
