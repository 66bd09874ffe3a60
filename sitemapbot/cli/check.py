"""`sitemapbot check`."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from sitemapbot.audit.audit import Audit
from sitemapbot.cli.flags import flags_for, given
from sitemapbot.cli.printing import json_flag, print_result, quiet_flag
from sitemapbot.errors import ExitCode, OptionsError
from sitemapbot.options import HAS_SCHEME, Options, parse_origin

_FOR_REQUESTS = "config concurrency delay timeout user_agent headers auth ca_file insecure robots content drop_params"


@click.command(params=flags_for(_FOR_REQUESTS.split()))
@click.argument("sitemap", metavar="FILE_OR_URL", type=click.Path(readable=False))
@click.option("--live", is_flag=True, help="Fetch each URL, and report those that should not be listed.")
@click.option(
    "--against",
    metavar="NEW_ORIGIN",
    help="With --live: does each URL still answer there, or redirect permanently to a live page?",
)
@quiet_flag
@json_flag
def check(sitemap: str, live: bool, against: str | None, quiet: bool, as_json: bool, **flags: Any) -> None:
    """Audit anyone's sitemap: XML, an index, gzip or text.

    Exits 1 if there are errors; warnings alone leave it 0.
    """
    try:
        against = against and parse_origin(against)
    except ValueError as error:
        raise OptionsError(f"--against {error}.") from None
    if against and not live:
        raise OptionsError("--against makes requests, so it needs --live.")
    from_url = HAS_SCHEME.match(sitemap) is not None
    # A config's patterns say what to crawl, and have no bearing on someone's sitemap.
    everything = {"include": "", "exclude": "", "unlisted": "", "public_url": ""}
    options = Options.parse(given(flags) | everything | {"url": sitemap if from_url else "localhost"})
    audit = Audit(options.url if from_url else Path(sitemap), datetime.now(UTC))
    if not from_url:
        audit.read_files()
    if from_url or live:
        from sitemapbot.cli import fetch
        from sitemapbot.fetching.checking import CheckJob

        fetch.check(CheckJob(audit, options, from_url, live, against), quiet=quiet)
    else:
        audit.finish()
    findings = audit.findings
    if as_json or findings.kept or not quiet:
        print_result(findings.as_json() if as_json else None, findings.lines())
    if findings.count("error"):
        sys.exit(ExitCode.FAILED.value)
