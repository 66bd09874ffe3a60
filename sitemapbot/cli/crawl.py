"""`sitemapbot crawl`."""

import sys
from dataclasses import asdict
from typing import Any

import click

from sitemapbot.cli.flags import GroupedCommand, flags_for, given, in_flags
from sitemapbot.cli.printing import json_flag, print_json, quiet_flag
from sitemapbot.errors import ExitCode, OptionsError, SitemapError
from sitemapbot.options import Options

_SITEMAP_ENDINGS = (".xml", ".gz", ".txt")


def _result(code: ExitCode, **details: object) -> dict[str, object]:
    return {"outcome": code.name.lower(), "exit_code": code.value, **details}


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
            raise OptionsError("--json and --output - both need standard output. Write the sitemap to a file.")
    except OptionsError as error:
        if as_json:
            print_json(_result(error.exit_code, error=in_flags(str(error))))
        raise
    from sitemapbot.cli import fetch

    outcome = fetch.crawl(options, quiet=quiet)
    if isinstance(outcome, SitemapError):
        if as_json:
            print_json(_result(outcome.exit_code, error=in_flags(str(outcome))))
        sys.exit(outcome.exit_code.value)
    if as_json:
        print_json(_result(ExitCode.PUBLISHED, **asdict(outcome)))
