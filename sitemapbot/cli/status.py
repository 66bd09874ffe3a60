"""`sitemapbot status`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from sitemapbot.cli.flags import failures_as_json, flags_for, json_flag, max_age_flag, print_result
from sitemapbot.cli.stores import status_reader
from sitemapbot.cli.table import Row, pages, table
from sitemapbot.errors import Code, SitemapError, use
from sitemapbot.reports import times
from sitemapbot.reports.status import Status
from sitemapbot.text import ago, plural


def _lines(sites: list[Status]) -> Iterator[str]:
    def row(site: Status) -> Row:
        last_run = site.outcome_in_words, ago(site.when), ago(site.last_published)
        return Row((site.name, *last_run, *pages(site.listed, site.change)), site.problems, site.needs_attention)

    yield from table(("Site", "Last run", "When", "Published", "Pages", "Change"), list(map(row, sites)))
    troubled = sum(site.needs_attention for site in sites)
    need = "needs" if 1 in (troubled, len(sites)) else "need"
    yield f"{troubled:,} of {plural(len(sites), 'site')} {need} attention."


@click.command(params=flags_for(("state", "config")))
@max_age_flag
@json_flag
def status(max_age: str | None, as_json: bool, **flags: Any) -> None:
    """Show each site's last run, those that need attention first.

    Exits 1 if any does: its last run did not publish, an alert held, listed pages are going, or it is overdue.
    """
    with failures_as_json(as_json):
        state, read = status_reader(flags, times.max_age(max_age))
        if not (sites := read()):
            what = f"{state.name} holds no run. Run sitemapbot crawl first, or give the "
            raise SitemapError(what, use("state", "FOLDER"), " that the crawls used.", code=Code.NO_CRAWL)
    print_result({"sites": [site.as_json() for site in sites]} if as_json else None, _lines(sites))
    sys.exit(int(any(site.needs_attention for site in sites)))
