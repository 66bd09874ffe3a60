"""The work to measure, and its targets. A scenario is one round: it runs each contestant once, in turn."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from benchmarks import contestants
from benchmarks.contestants import CONCURRENCY, Run
from benchmarks.measuring import BenchmarkError
from benchmarks.site import OWN_SERVER, Site, serving

_LATENCY = 0.05
_ABOUT_TEN = 12
_NIGHTS = 3


@dataclass
class Figure:
    name: str
    value: float
    bound: Literal["at most", "at least"]
    target: float

    @property
    def met(self) -> bool:
        return self.value <= self.target if self.bound == "at most" else self.value >= self.target


@dataclass
class Setup:
    scale: float
    shop_command: list[str]
    has_spider_rs: bool

    def scaled(self, size: int, least: int = 2) -> int:
        return max(least, round(size * self.scale))

    def shop(self, pages: int, *flags: str) -> AbstractContextManager[Site]:
        return serving(self.shop_command, self.scaled(pages), *flags)


Round = Iterator[Run | Figure]


def cpu(setup: Setup) -> Round:
    """One worker and no latency, beside spider-rs and a plain Scrapy spider."""
    with setup.shop(20_000) as site:
        yield (ours := _first_crawl(site))
        if setup.has_spider_rs:
            yield (rust := contestants.spider_rs(site))
            yield Figure("CPU, sitemapbot / spider-rs", ours.cost.cpu / rust.cost.cpu, "at most", 2.8)
    with setup.shop(2_000) as site:
        yield (plain := contestants.plain_spider(site))
    ratio = (plain.cost.cpu / plain.pages) / (ours.cost.cpu / ours.pages)
    yield Figure("CPU a page, plain spider / sitemapbot", ratio, "at least", 9)


def dynamic(setup: Setup) -> Round:
    """A shop with gzip, queries and figures, beside the plain one."""
    with setup.shop(5_000) as site:
        yield (plain := _first_crawl(site))
    with serving(OWN_SERVER, site.pages, "--shape", "dynamic") as site, TemporaryDirectory() as folder:
        yield (run := contestants.sitemapbot(site, Path(folder), label="dynamic"))
    yield Figure("CPU, dynamic shop / plain one", run.cost.cpu / plain.cost.cpu, "at most", 2)


def workers(setup: Setup) -> Round:
    """Two workers beside one."""
    with setup.shop(20_000) as site:
        yield (one := _first_crawl(site))
        yield (two := _first_crawl(site, "workers=2"))
    yield Figure("Wall, one worker / two", one.cost.wall / two.cost.wall, "at least", 1.5)


def latency(setup: Setup) -> Round:
    """Every answer takes 50 ms."""
    with setup.shop(5_000, "--latency", str(_LATENCY)) as site:
        yield (run := _first_crawl(site))
    ideal = run.pages * _LATENCY / CONCURRENCY
    yield Figure("Wall / (pages x latency / concurrency)", run.cost.wall / ideal, "at most", 1.15)


def recrawl(setup: Setup) -> Round:
    """A second crawl, answered with 304s."""
    with setup.shop(20_000, "--validators") as site, TemporaryDirectory() as folder:
        yield (first := contestants.sitemapbot(site, Path(folder)))
        yield (again := contestants.sitemapbot(site, Path(folder), label="again"))
    if again.traffic.not_modified < site.pages:
        raise BenchmarkError(f"Only {again.traffic.not_modified:,} of {site.pages:,} pages were answered with 304.")
    yield Figure("CPU, recrawl / first crawl", again.cost.cpu / first.cost.cpu, "at most", 0.5)


def revisit(setup: Setup) -> Round:
    """The nights after the first with revisit=14, on a site that sends no validators and does not change."""
    with setup.shop(2_000) as site, TemporaryDirectory() as folder:
        runs = [contestants.sitemapbot(site, Path(folder), "revisit=14", label=str(night)) for night in range(_NIGHTS)]
    yield from runs
    requests = sum(run.traffic.requests for run in runs[1:]) / (_NIGHTS - 1)
    yield Figure("Requests a page and night, with revisit=14", requests / site.pages, "at most", 0.2)


def startup(setup: Setup) -> Round:
    """Five pages from start to exit, beside an empty spider."""
    with serving(setup.shop_command, 5) as site:
        yield (ours := _first_crawl(site))
    yield (empty := contestants.empty_spider())
    yield Figure("Wall, sitemapbot / empty spider", ours.cost.wall / empty.cost.wall, "at most", 1.3)


def wide(setup: Setup) -> Round:
    """A page of 100 bytes a link and the small pages behind it, beside a tenth of that."""
    return _tenfold("wide", setup.scaled(5_000, least=100))


def chain(setup: Setup) -> Round:
    """A chain of pages, beside a tenth of it."""
    return _tenfold("chain", setup.scaled(200, least=50))


def million(setup: Setup) -> Round:
    """A very large site, beside a tenth of it. Runs only when named, and once."""
    with setup.shop(100_000) as site:
        yield (small := _first_crawl(site))
    with setup.shop(1_000_000) as site, TemporaryDirectory() as name:
        folder = Path(name)
        yield (large := contestants.sitemapbot(site, folder, watch=True))
        stored = sum(file.stat().st_size for file in (folder / "state").rglob("*") if file.is_file())
        why = contestants.why(folder, max(contestants.listed(folder), key=len))  # a long URL is a deep one
    slowdown = (large.cost.wall / large.pages) / (small.cost.wall / small.pages)
    yield Figure("Peak memory, MB", large.cost.megabytes, "at most", 300)
    yield Figure("Wall a page, large site / small", slowdown, "at most", 1.2)
    yield Figure("Store, bytes a page", stored / large.pages, "at most", 2000)
    yield Figure("Publishing (last page to exit), s", large.after_last_page, "at most", 30)
    yield Figure("sitemapbot why, s", why.wall, "at most", 1)


def _first_crawl(site: Site, *options: str) -> Run:
    with TemporaryDirectory() as folder:
        return contestants.sitemapbot(site, Path(folder), *options)


def _tenfold(shape: str, links: int) -> Round:
    """Start-up varies by more than the small site costs, so the clock starts at the first request."""
    times = []
    for size in (0, links, 10 * links):
        with serving(OWN_SERVER, 1 + size, "--shape", shape) as site:
            yield (run := _first_crawl(site))
        times.append(run.after_first_request)
    fixed, small, large = times
    if min(small, large) <= fixed:
        raise BenchmarkError("A site took no longer than one page did. Raise --scale, or use a quieter machine.")
    ratio = (large - fixed) / (small - fixed)
    yield Figure("Wall from the first request, less one page's, large / small", ratio, "at most", _ABOUT_TEN)


SCENARIOS: dict[str, Callable[[Setup], Round]] = {
    scenario.__name__: scenario
    for scenario in (cpu, dynamic, workers, latency, recrawl, revisit, startup, wide, chain, million)
}
