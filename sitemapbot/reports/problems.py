"""What a finished walk has to warn of, or why it has nothing to publish."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set

from sitemapbot.errors import Code, Phrase, Problem, SitemapError, advice, use, warning
from sitemapbot.options import Options
from sitemapbot.page.facts import Mark
from sitemapbot.reasons import AS_GOOGLEBOT, EXPLANATIONS, FAILURES, Reason, tally, told, told_detail
from sitemapbot.store.verdicts import Example, Verdicts
from sitemapbot.text import one_line, plural
from sitemapbot.urls.addresses import Site, origin_of
from sitemapbot.urls.file_types import ASSET_EXTENSIONS, extension_of
from sitemapbot.urls.scope import Scope

# Of these, the commonest is the cause. Links that lead nowhere are beside the point.
_OF_PAGES = (Reason.NOINDEX, Reason.CANONICAL_OFFSITE, Reason.LOGIN, Reason.UNLISTED, Reason.NOT_INCLUDED)

_MANY_FORBIDDEN = 10
_RENDER = use("render", "auto")


def nothing_listed(by_reason: Mapping[Reason | None, Example], site: Site) -> SitemapError:
    counts = {reason: example.urls for reason, example in by_reason.items() if reason}
    cause = max(counts, key=lambda reason: (reason in _OF_PAGES, counts[reason]))
    example, explanation = by_reason[cause], EXPLANATIONS[cause]
    url, way_out = site.url(example.address), explanation.way_out
    if cause is Reason.CANONICAL_OFFSITE and example.related:
        origin = origin_of(example.related)
        way_out = f"If this is a copy of {origin}, add ", use("public_url", origin)
    what = "No page can be listed (", tally(counts), f"). For example {url}: {explanation.meaning}. "
    return SitemapError(*what, *way_out, code=Code.NOTHING_LISTED, url=url)


def warnings_for(
    verdicts: Verdicts, scope: Scope, options: Options, by_reason: Mapping[Reason | None, Example]
) -> Iterator[Problem]:
    site = scope.site

    def about(example: Example, code: Code, *what: str | Phrase, then: str = "", option: str | None = None) -> Problem:
        url = site.url(example.address)
        return warning(*what, f", e.g. {url}{then}", code=code, option=option, url=url)

    def kept(example: Example, code: Code, why: str | Phrase, then: str = "") -> Problem:
        return about(example, code, f"Kept {plural(example.urls, 'page')} although ", why, then=then)

    for reason, example in by_reason.items():
        if reason in FAILURES and (reason is not Reason.FORBIDDEN or example.urls >= _MANY_FORBIDDEN):
            what = f"Pages may be missing: {plural(example.urls, 'URL')} failed "
            yield about(example, Code.FAILED_URLS, what, told(reason, "({})"))
    yield from _little_found(verdicts, scope, by_reason)
    yield from _script_warnings(verdicts, site, options, by_reason)
    for fault, example in verdicts.canonical_faults().items():
        canonical = site.url(example.related or "")
        yield kept(example, Code.BAD_CANONICAL, told_detail(str(fault)), f", which names {canonical}")
    if disagreeing := verdicts.listed_with_mark(Mark.CANONICALS_DISAGREE):
        yield kept(disagreeing, Code.BAD_CANONICAL, "two canonicals on the page disagree")
    for failure, example in verdicts.kept_despite_failures().items():
        yield kept(example, Code.KEPT_FAILING, told(str(failure), "the request failed this time ({})"))
    if options.content and (missed := verdicts.listed_with_mark(Mark.SELECTOR_MISSED)):
        what = f"The content selector matched nothing on {plural(missed.urls, 'page')}"
        so = ", so their main content was found automatically"
        yield about(missed, Code.SELECTOR_MISSED, what, so, option="content")


def _little_found(verdicts: Verdicts, scope: Scope, by_reason: Mapping[Reason | None, Example]) -> Iterator[Problem]:
    listed = by_reason[None].urls if None in by_reason else 0
    # Links to views are marked so on purpose, and most of those have a query.
    plain = [address for _, address in verdicts.with_reason(Reason.NOFOLLOW) if "?" not in address]
    if len(plain) > listed or (listed == 1 and Reason.NOFOLLOW in by_reason):
        url = scope.site.url(min(plain, default=by_reason[Reason.NOFOLLOW].address))
        held_back = plural(by_reason[Reason.NOFOLLOW].urls, "link")
        what = f"Pages may be missing: nofollow held back {held_back}, e.g. {url}."
        way_out = advice(" To follow them, set ", use("follow_nofollow", "true"), ".")
        yield warning(what, way_out, code=Code.NOFOLLOW, url=url)
    listed_urls = verdicts.listed() if scope.robots.googlebot_has_other_rules else ()
    if closed := [address for address in listed_urls if scope.robots.forbids_googlebot(address)]:
        url = scope.site.url(example := min(closed))
        rule = scope.robots.forbids_googlebot(example)
        what = f"robots.txt closes {plural(len(closed), 'listed page')} to Googlebot, e.g. {url} ({rule})."
        yield warning(f"{what} Google will not read those.", code=Code.GOOGLEBOT, url=url)
    refused = verdicts.with_reason(Reason.ROBOTS) if scope.robots.googlebot_has_other_rules else ()
    pages = (address for _, address in refused if extension_of(address) not in ASSET_EXTENSIONS)
    if opened := [address for address in pages if not scope.robots.forbids_googlebot(address)]:
        url = scope.site.url(example := min(opened))
        what = (
            f"Pages may be missing: robots.txt closes {plural(len(opened), 'URL')} to sitemapbot but not to Googlebot"
        )
        where = f", e.g. {url} ({scope.robots.forbids(example)}). "
        yield warning(what, where, *AS_GOOGLEBOT, code=Code.GOOGLEBOT, url=url)


def _script_warnings(
    verdicts: Verdicts, site: Site, options: Options, by_reason: Mapping[Reason | None, Example]
) -> Iterator[Problem]:
    listed = by_reason[None].urls if None in by_reason else 0
    shell, same = verdicts.listed_with_mark(Mark.SCRIPT_SHELL), by_reason.get(Reason.SOFT_404)
    if shell and 2 * shell.urls > listed:
        url = site.url(shell.address)
        what = f"This site looks built by JavaScript: {url} has scripts, but almost no text."
        so = " Its scripts were not run, so pages are probably missing."
        yield warning(what, so, advice(" Crawl it with ", _RENDER, "."), code=Code.JAVASCRIPT, url=url)
    elif options.render == "never" and listed == 1 and same and verdicts.listed_with_mark(Mark.HAS_SCRIPTS):
        url = site.url(same.address)
        what = f"Only one page is listed, and {url} looks the same as a page that does not exist."
        way_out = advice(" If scripts draw the site's pages, crawl it with ", _RENDER, ".")
        yield warning(what, way_out, code=Code.SAME_AS_MISSING, url=url)
    if (hashed := verdicts.listed_with_mark(Mark.HASH_ROUTES)) and 2 * hashed.urls > listed:
        url = site.url(hashed.address)
        what = f"{url} keeps its routes after a #. Search engines take those for one page, so they are not listed."
        yield warning(f"{what} Switch the site's router to real paths (history mode).", code=Code.HASH_ROUTES, url=url)


def entry_warnings(
    faults: Iterable[tuple[int, str, str]], priorities: Set[float | None], listed: int
) -> Iterator[Problem]:
    by_extension = defaultdict(list)
    for _, extension, fault in faults:
        by_extension[extension].append(fault)
    for extension, found in by_extension.items():
        what = f"{extension}: {plural(len(found), 'fault')}, all in the report, e.g. {one_line(found[0])}"
        yield warning(what, code=Code.MARKUP, option=extension)
    if priorities == {1.0} and listed > 1:
        what = "Every page has priority 1.0, which tells an engine nothing: priorities are relative."
        yield warning(what, code=Code.SAME_PRIORITY, option="url_priority")
