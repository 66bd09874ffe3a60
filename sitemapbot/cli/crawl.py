"""`sitemapbot crawl`."""

import sys
from typing import Any

import click

from sitemapbot.cli.flags import GroupedCommand, flags_for, given, json_flag, print_json, quiet_flag
from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from sitemapbot.reports.result import Result

_SITEMAP_ENDINGS = (".xml", ".gz", ".txt")


@click.command(cls=GroupedCommand, params=flags_for(Options.model_fields))
@click.argument("start", metavar="[URL]", required=False)
@quiet_flag
@json_flag
def crawl(start: str | None, quiet: bool, as_json: bool, **flags: Any) -> None:
    """Crawl a site and write its sitemap.

    Exits 0 when it has published, 1 on a failure, 2 on bad options, 3 when the guard holds the sitemap
    back, and 130 when interrupted. Only 0 changes the sitemap.
    """
    named = flags["from_sitemap"] or ""
    if not (start or flags["url"] or flags["config"]) and named != "true" and not named.endswith(_SITEMAP_ENDINGS):
        # In `--from-sitemap URL`, with no other URL, the flag has taken the start URL for its own.
        start, flags["from_sitemap"] = named or None, "true"
    try:
        options = Options.parse(given(flags) | given({"url": start}))
        if as_json and options.output == "-":
            raise OptionsError(
                "--json and --output - both need standard output. Write the sitemap to a file.", option="output"
            )
    except OptionsError as error:
        if as_json:
            print_json(Result.of(error).to("command").as_json())
        raise
    from sitemapbot.cli import console

    result = console.crawl(options, quiet=quiet)
    if as_json:
        print_json(result.as_json())
    sys.exit(result.exit_code)
