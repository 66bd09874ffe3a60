"""Doubts about a sitemap that was written all the same."""

from collections.abc import Iterator, Mapping

from sitemapbot.options import Options
from sitemapbot.rules.page import Mark
from sitemapbot.rules.reasons import FAULTS, Reason
from sitemapbot.rules.site import Site
from sitemapbot.rules.text import plural
from sitemapbot.store.verdicts import Example, Verdicts

_MANY_FORBIDDEN = 10


def warnings_for(
    verdicts: Verdicts, site: Site, options: Options, by_reason: Mapping[Reason | None, Example]
) -> Iterator[str]:
    def kept(example: Example, why: str) -> str:
        return f"Kept {plural(example.urls, 'page')} although {why}, e.g. {site.url(example.address)}"

    listed = by_reason[None].urls if None in by_reason else 0
    for reason, example in by_reason.items():
        if reason in FAULTS and (reason is not Reason.FORBIDDEN or example.urls >= _MANY_FORBIDDEN):
            failed = f"{plural(example.urls, 'URL')} failed ({reason})"
            yield f"Pages may be missing: {failed}, e.g. {site.url(example.address)}"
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
