"""`sitemapbot check`."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from sitemapbot.audit.audit import Audit
from sitemapbot.audit.findings import Findings
from sitemapbot.cli.flags import flags_for, given, in_flags
from sitemapbot.cli.printing import json_flag, print_json, print_result, quiet_flag
from sitemapbot.config import with_config_and_environment
from sitemapbot.errors import ExitCode, OptionsError, SitemapError
from sitemapbot.options import Options
from sitemapbot.values import HAS_SCHEME, parse_origin

_FOR_REQUESTS = """
    config render concurrency delay timeout user_agent headers auth ca_file insecure robots content drop_params
"""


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
        findings, failure = _audit(sitemap, live, against, quiet, given(flags))
    except SitemapError as error:
        if as_json:
            print_json({"error": in_flags(str(error))})
        raise
    if as_json or findings.kept or not (quiet or failure):
        unfinished = {"error": in_flags(str(failure))} if failure else {}
        print_result(findings.as_json() | unfinished if as_json else None, findings.lines())
    if failure:
        raise failure
    if findings.count("error"):
        sys.exit(ExitCode.FAILED.value)


def _audit(
    sitemap: str, live: bool, against: str | None, quiet: bool, flags: dict[str, object]
) -> tuple[Findings, SitemapError | None]:
    """What was found, and what kept the check from its end."""
    if against and not live:
        raise OptionsError("--against makes requests, so it needs --live.")
    try:
        new_origin = parse_origin(against) if against else None
    except ValueError as error:
        raise OptionsError(f"--against {error}.") from None
    from_url = HAS_SCHEME.match(sitemap) is not None
    # A config's patterns say what to crawl, and have no bearing on someone's sitemap.
    everything = {"include": "", "exclude": "", "unlisted": "", "public_url": ""}
    options = Options.parse(flags | everything | {"url": sitemap if from_url else "localhost"})
    if against and (auth := Options.parse({"url": against}).auth) and "@" in against:
        options = options.model_copy(update={"auth": auth})
    audit = Audit(options.url if from_url else Path(sitemap), datetime.now(UTC))
    if not from_url:
        audit.read_files()
    if not (from_url or live):
        audit.finish()
        return audit.findings, None
    from sitemapbot.cli import fetch
    from sitemapbot.crawling.checking import CheckJob

    secrets_for = new_origin or _site_of_config(flags) or (options.url if from_url else None)
    failure = fetch.check(CheckJob(audit, options, from_url, live, new_origin, secrets_for), quiet=quiet)
    if failure and not audit.findings.files:
        raise failure
    return audit.findings, failure


def _site_of_config(flags: dict[str, object]) -> str | None:
    """A config's secrets belong to the config's own site."""
    has_own_secrets = "auth" in flags or "headers" in flags
    return None if has_own_secrets or "url" not in with_config_and_environment(flags) else Options.parse(flags).url
