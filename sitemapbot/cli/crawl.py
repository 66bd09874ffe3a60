"""`sitemapbot crawl`."""

import logging
import sys
from contextlib import closing
from itertools import starmap
from typing import Any

import click

from sitemapbot.cli.flags import GroupedCommand, flags_for, given, json_flag, print_json, print_result, quiet_flag
from sitemapbot.cli.table import Row, pages, table
from sitemapbot.errors import OptionsError
from sitemapbot.launch.many import Many, refuse_clashes, worst_exit_code
from sitemapbot.options import Options
from sitemapbot.options.config import read_config
from sitemapbot.options.sites import SiteOptions, sites_of
from sitemapbot.reports.result import Result
from sitemapbot.reports.status import gravity, site_name

_SITEMAP_ENDINGS = (".xml", ".gz", ".txt")


@click.command(cls=GroupedCommand, params=flags_for(Options.model_fields))
@click.argument("starts", metavar="[URL]...", nargs=-1)
@click.option(
    "--jobs",
    default=4,
    type=click.IntRange(1, 256),
    metavar="N",
    help="How many of a config's sites to crawl at once.  [default: 4]",
)
@quiet_flag
@json_flag
def crawl(starts: tuple[str, ...], jobs: int, quiet: bool, as_json: bool, **flags: Any) -> None:
    """Write the sitemap of a site, a folder or a config's sites.

    Exits 0 when it has published, 4 when it has published and --fail-on holds, 1 on a failure, 2 on bad options,
    3 when the guard holds the sitemap back, and 130 when interrupted. Only 0 and 4 change the sitemap.
    """
    start, flags["start_urls"] = next(iter(starts), None), (*starts[1:], *flags["start_urls"])
    named = flags["from_sitemap"] or ""
    if not (start or flags["url"] or flags["config"]) and named != "true" and not named.endswith(_SITEMAP_ENDINGS):
        # In `--from-sitemap URL`, with no other URL, the flag has taken the start URL for its own.
        start, flags["from_sitemap"] = named or None, "true"
    arguments = given(flags) | given({"url": start})
    try:
        sites = _sites(arguments)
        options = None if sites else Options.parse(arguments)
        if options and as_json and options.output == "-":
            what = "--json and --output - both need standard output. Write the sitemap to a file."
            raise OptionsError(what, option="output")
    except OptionsError as error:
        if as_json:
            print_json(Result.of(error).to("command").as_json())
        raise
    if options is None:
        sys.exit(_crawl_all(sites, jobs, quiet=quiet, as_json=as_json))
    from sitemapbot.cli import console

    result = console.crawl(options, quiet=quiet)
    if as_json:
        print_json(result.as_json())
    sys.exit(result.exit_code)


def _sites(arguments: dict[str, object]) -> list[SiteOptions]:
    """None, unless all the sites of a config are meant."""
    if not arguments.get("config") or "url" in arguments:
        return []
    config = read_config(str(arguments["config"]), Options.model_fields)
    sites = sites_of(config, arguments) if config.sites else []
    refuse_clashes(sites)
    return sites


def _row(site: SiteOptions, result: Result) -> Row:
    summary = result.summary
    counts = pages(summary.listed, summary.added - summary.removed) if summary else pages(None, None)
    problems = sorted((problem.as_json() for problem in result.problems), key=gravity)
    name = site_name(site.options.site, " ".join(site.options.include))
    return Row((name, result.outcome.replace("_", " "), *counts), problems, bool(result.exit_code))


def _crawl_all(sites: list[SiteOptions], jobs: int, *, quiet: bool, as_json: bool) -> int:
    from sitemapbot.cli.console import ConsoleHandler

    with closing(ConsoleHandler(quiet=quiet)) as handler:
        logging.basicConfig(level=logging.INFO, handlers=[handler], format="%(message)s")
        results = Many().crawl(sites, jobs)
    exit_code, ended = worst_exit_code(results), list(zip(sites, results, strict=True))
    if as_json:
        print_json({"exit_code": exit_code, "sites": [{"url": s.options.site, **r.as_json()} for s, r in ended]})
    elif exit_code or not quiet:
        print_result(None, table(("Site", "Outcome", "Pages", "Change"), list(starmap(_row, ended))))
    return exit_code
