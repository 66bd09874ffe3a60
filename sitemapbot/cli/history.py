"""`sitemapbot why`, `history`, `diff` and `report`: views of the stored verdicts."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from sitemapbot.cli.flags import failures_as_json, flags_for, json_flag, print_result
from sitemapbot.cli.saving import save
from sitemapbot.cli.stores import FINDS_THE_STORE, open_page, open_site
from sitemapbot.errors import OptionsError
from sitemapbot.reports import diff as diffs
from sitemapbot.reports import report as reports
from sitemapbot.reports import times
from sitemapbot.reports import why as whys
from sitemapbot.reports.formats import FORMATS
from sitemapbot.reports.timeline import timeline


def _store_flags() -> list[click.Parameter]:
    what = "The include of the crawl to read, if the site has several. Can be repeated."
    include = click.Option(["--include"], metavar="PATTERN", multiple=True, help=what)
    return [include, *flags_for({*FINDS_THE_STORE} - {"include"})]


_site_flag = click.option(
    "--site", metavar="URL|FOLDER", help="The crawled site to ask, if the page's URL does not settle that."
)


@click.command(params=_store_flags())
@click.argument("url")
@_site_flag
@json_flag
def why(url: str, site: str | None, as_json: bool, **flags: Any) -> None:
    """Say why a URL is in the sitemap, or is not."""
    with failures_as_json(as_json), open_page(url, site, flags) as page:
        answer = whys.why(*page)
    print_result(asdict(answer) if as_json else None, answer.lines())


@click.command(params=_store_flags())
@click.argument("url")
@_site_flag
@json_flag
def history(url: str, site: str | None, as_json: bool, **flags: Any) -> None:
    """Say when and why a page was added, changed or dropped."""
    with failures_as_json(as_json), open_page(url, site, flags) as page:
        answer = timeline(*page)
    print_result(answer.as_json() if as_json else None, answer.lines())


@click.command(params=_store_flags())
@click.argument("url", required=False)
@click.option("--since", metavar="DATE|N", help="Go back to a date (UTC), a time such as 7d, or N published runs.")
@json_flag
def diff(url: str | None, since: str | None, as_json: bool, **flags: Any) -> None:
    """List what the last crawl added, changed and removed.

    URL names the site, if the state folder holds several.
    """
    with failures_as_json(as_json), open_site(url, flags) as past:
        result = diffs.diff(past) if since is None else diffs.diff_since(past, times.since(since))
    print_result(result.as_json() if as_json else None, result.lines())


@click.command(params=_store_flags())
@click.argument("url", required=False)
@click.option("--output", "-o", type=click.Path(), help="The file to write, or - to print.  [default: report.FORMAT]")
@click.option("--format", "form", type=click.Choice(list(FORMATS)), help="[default: by the file's name, else html]")
@click.option("--json", "as_json", is_flag=True, help="Short for --format json --output -.")
def report(url: str | None, output: str | None, form: str | None, as_json: bool, **flags: Any) -> None:
    """Write a report on the last crawl, as HTML, JSON or CSV.

    URL names the site, if the state folder holds several.
    """
    suffix = Path(output or "").suffix.lower().removeprefix(".")
    if suffix and suffix not in (*FORMATS, "htm") and not (form or as_json):
        raise OptionsError(f"Cannot tell the format of {output}. Give --format html, json or csv.")
    form = "json" if as_json else form or (suffix if suffix in FORMATS else "html")
    output = output or ("-" if as_json else f"report.{form}")
    with failures_as_json(as_json), open_site(url, flags) as past:
        text = FORMATS[form](reports.report(past))
    if output == "-":
        click.echo(text.encode(), nl=False)
    else:
        save(Path(output), text, form)
