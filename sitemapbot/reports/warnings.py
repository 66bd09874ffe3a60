"""Doubts about pages that were listed all the same."""

from collections.abc import Iterator

from sitemapbot.options import Options
from sitemapbot.rules.page import Mark
from sitemapbot.rules.site import Site
from sitemapbot.rules.text import plural
from sitemapbot.store.verdicts import Example, Verdicts


def warnings_for(verdicts: Verdicts, site: Site, options: Options, listed: int) -> Iterator[str]:
    def kept(example: Example, why: str) -> str:
        return f"Kept {plural(example.urls, 'page')} although {why}, e.g. {site.url(example.address)}"

    shell = verdicts.listed_with_mark(Mark.SCRIPT_SHELL)
    if shell and 2 * shell.urls > listed:
        yield (
            f"This site looks built by JavaScript: {site.url(shell.address)} has scripts, but almost no text "
            "and no links. Scripts are not run, so pages are probably missing. Crawl a pre-rendered copy."
        )
    for fault, example in verdicts.canonical_faults().items():
        yield f"{kept(example, str(fault))}, which names {site.url(example.related or '')}"
    if disagreeing := verdicts.listed_with_mark(Mark.CANONICALS_DISAGREE):
        yield kept(disagreeing, "two canonicals on the page disagree")
    for fault, example in verdicts.kept_despite_faults().items():
        yield kept(example, f"the request failed this time ({fault})")
    if options.content and (missed := verdicts.listed_with_mark(Mark.SELECTOR_MISSED)):
        yield (
            f"The content selector matched nothing on {plural(missed.urls, 'page')}, so their main content "
            f"was found automatically, e.g. {site.url(missed.address)}"
        )
