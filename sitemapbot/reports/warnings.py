"""Doubts about a sitemap that was written all the same."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set

from sitemapbot.options import Options
from sitemapbot.rules.page import Mark
from sitemapbot.rules.reasons import FAULTS, Reason
from sitemapbot.rules.site import Site
from sitemapbot.rules.text import one_line, plural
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
            f"This site looks built by JavaScript: {site.url(shell.address)} has scripts, but almost no text. "
            "Its scripts were not run, so pages are probably missing. Crawl it with render=auto."
        )
    elif (
        options.render == "never"
        and listed == 1
        and (same := by_reason.get(Reason.SOFT_404))
        and verdicts.listed_with_mark(Mark.HAS_SCRIPTS)
    ):
        yield (
            f"Only one page is listed, and {site.url(same.address)} looks the same as a page that does not exist. "
            "If scripts draw the site's pages, crawl it with render=auto."
        )
    if (hashed := verdicts.listed_with_mark(Mark.HASH_ROUTES)) and 2 * hashed.urls > listed:
        yield (
            f"{site.url(hashed.address)} keeps its routes after a #. Search engines take those for one page, so they "
            "are not listed. Switch the site's router to real paths (history mode)."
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


def entry_warnings(faults: Iterable[tuple[int, str, str]], priorities: Set[float | None], listed: int) -> Iterator[str]:
    by_extension = defaultdict(list)
    for _, extension, fault in faults:
        by_extension[extension].append(fault)
    for extension, found in by_extension.items():
        yield f"{extension}: {plural(len(found), 'fault')}, all in the report, e.g. {one_line(found[0])}"
    if priorities == {1.0} and listed > 1:
        yield "Every page has priority 1.0, which tells an engine nothing: priorities are relative."
