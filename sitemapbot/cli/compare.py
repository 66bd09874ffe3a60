"""`sitemapbot compare`."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from sitemapbot.check.compare import Comparer
from sitemapbot.check.comparison import Comparison, Mismatch
from sitemapbot.cli.flags import WithConfig, failures_as_json, flags_for, given, json_flag, print_result, quiet_flag
from sitemapbot.cli.saving import output_path, save, save_csv
from sitemapbot.cli.stores import open_site
from sitemapbot.errors import ExitCode, Problem
from sitemapbot.options import Options, options_with
from sitemapbot.options.traits import CHECK, FINDS_STORE
from sitemapbot.options.values import HAS_SCHEME, parse_web_url
from sitemapbot.urls.addresses import origin_of
from sitemapbot.urls.spelling import whole_url

# The store's addresses were made with the crawl's own values of these.
_OF_THE_CRAWL = ("drop_params", "keep_params")


@click.command(params=flags_for({*options_with(CHECK), *options_with(FINDS_STORE)}.difference(_OF_THE_CRAWL)))
@click.argument("sitemap", required=False, type=click.Path(readable=False))
@click.option("--site", metavar="URL", help="The crawled site, if the state folder holds several.")
@click.option("--output", "-o", type=click.Path(), help="Write every difference to this .csv, .html or .json file.")
@quiet_flag
@json_flag
def compare(
    sitemap: str | None, site: str | None, output: str | None, quiet: bool, as_json: bool, **flags: Any
) -> None:
    """Hold the site's own sitemap against the last crawl.

    SITEMAP is a URL or a file; by default, all that robots.txt names. Exits 1 if it lacks a page, or has a URL or a
    date that it should not.
    """
    with failures_as_json(as_json):
        path = output_path(output, (".csv", ".html", ".htm", ".json"), sitemap)
        found, problems = _compare(sitemap, site, quiet, flags)
        data = found.as_json() | {"problems": [problem.to("command").as_json() for problem in problems]}
        if path and (form := path.suffix.lower().removeprefix(".")) == "csv":
            save_csv(path, ("kind", *Mismatch._fields), found.rows(), quiet=quiet)
        elif path:
            save(path, json.dumps(data) if form == "json" else found.as_html(), form, quiet=quiet)
    if as_json or not quiet or any(found.rows()):
        print_result(data if as_json else None, found.lines())
    if not found.is_sound:
        sys.exit(ExitCode.FAILED.value)


def _compare(
    sitemap: str | None, site: str | None, quiet: bool, flags: dict[str, Any]
) -> tuple[Comparison, list[Problem]]:
    from sitemapbot.cli import console
    from sitemapbot.spiders.check import compare_sitemap

    typed = Options.parse({"url": sitemap}) if sitemap and HAS_SCHEME.match(sitemap) else None
    url = typed.url if typed else None
    if url and url == f"{origin_of(url)}/":  # a site, as `diff` and `report` take it
        site, url = site or url, None
    with open_site(site, flags, asked_about=url) as history:
        crawled = history.site
        config = WithConfig.of(given(flags), site or url or crawled.origin)
        rules = {name: history.options.get(name, ()) for name in _OF_THE_CRAWL}
        rules |= {"include": "", "exclude": history.options["exclude"], "unlisted": "", "public_url": ""}
        if history.folder:
            rules |= {"url": Path(history.folder), "public_url": history.folder_url}
        else:
            rules["url"] = sitemap if typed else crawled.origin
        secrets_for = typed.url if typed and parse_web_url(sitemap or "").username else config.secrets_for
        options = Options.parse(config.values_for(secrets_for or crawled.origin) | rules)
        named: str | Path | None = url and whole_url(url)
        if sitemap and not typed:
            is_on_site = sitemap.startswith("/") and not Path(sitemap).exists()  # as `from_sitemap` takes it
            named = crawled.origin + sitemap if is_on_site else Path(sitemap)
        comparer = Comparer(history)
        if not quiet:
            click.echo(f"Comparing with the crawl of {crawled.origin} at {history.latest.started}", err=True)
        work = partial(compare_sitemap, crawled, named, comparer)
        failure, problems = console.check(work, options, secrets_for or crawled.origin, quiet=quiet)
    if failure:
        raise failure
    return comparer.result, problems
