"""The command line."""

import json
import os
import platform
import re
import shlex
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any, TextIO

import click

from benchmarks import results
from benchmarks.contestants import CONCURRENCY, SPIDER_RS, install_spider_rs
from benchmarks.measuring import BenchmarkError
from benchmarks.scenarios import SCENARIOS, Setup
from benchmarks.site import OWN_SERVER
from sitemapbot import __version__


@click.command(
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="\b\nScenarios:\n" + "\n".join(f"  {name:9}{scenario.__doc__}" for name, scenario in SCENARIOS.items()),
)
@click.argument("names", nargs=-1, type=click.Choice(list(SCENARIOS)), metavar="[SCENARIO]...")
@click.option("--repeats", type=click.IntRange(1), help="Rounds to take the median of.  [default: 3]")
@click.option("--scale", type=click.FloatRange(0, 100, min_open=True), default=1, help="Multiply the sites' sizes.")
@click.option("--json", "json_file", type=click.File("w", lazy=False), help="Also write every round's figures here.")
@click.option(
    "--site-command",
    metavar="COMMAND",
    help="Another server for the shop, with the --port, --pages, --latency, --validators and /_stats of server.py.",
)
def main(
    names: tuple[str, ...], repeats: int | None, scale: float, json_file: TextIO | None, site_command: str | None
) -> None:
    """Measure sitemapbot beside its peers, on generated sites on loopback.

    Exits 1 if a crawl fails or lists the wrong number of pages, but not for a missed target.
    """
    names = names or tuple(name for name in SCENARIOS if name != "million")
    header = _machine() | {"site": site_command or "benchmarks/server.py", "scale": f"{scale:g}"}
    header["method"] = f"medians; concurrency {CONCURRENCY}; CPU includes children; memory is the largest process's"
    setup = Setup(scale, shlex.split(site_command) if site_command else OWN_SERVER, has_spider_rs=False)
    if "cpu" in names:
        try:
            header["spider-rs"] = f"{SPIDER_RS} on Node {install_spider_rs()}, at its own fixed concurrency"
            setup.has_spider_rs = True
        except BenchmarkError as error:
            header["spider-rs"] = f"skipped: {error}"
    click.echo("\n".join(f"{key:11}{value}" for key, value in header.items()))
    scenarios = {name: _play(name, setup, repeats or (1 if name == "million" else 3)) for name in names}
    click.echo("\n".join(["", *results.table(scenarios)]))
    if json_file:
        json.dump(header | {"scenarios": scenarios}, json_file, indent=2)
    sys.exit(any("error" in result for result in scenarios.values()))


def _play(name: str, setup: Setup, repeats: int) -> dict[str, Any]:
    click.echo(f"\n{name}: {SCENARIOS[name].__doc__}")
    try:
        result = results.summary([list(SCENARIOS[name](setup)) for _ in range(repeats)])
    except (BenchmarkError, OSError) as error:
        click.echo(f"  FAILED: {error}")
        return {"error": str(error)}
    click.echo("\n".join(f"  {line}" for line in results.lines(result)))
    return result


def _machine() -> dict[str, str]:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    hardware = f"{os.cpu_count()} x {model[1] if model else platform.machine()}, {gibibytes:.0f} GiB"
    return {
        "machine": f"{hardware}, {platform.platform()}, load {os.getloadavg()[0]:.1f}",
        "versions": f"sitemapbot {__version__}, Scrapy {version('scrapy')}, Python {platform.python_version()}",
    }


if __name__ == "__main__":
    main(prog_name="scripts/benchmark.py")
