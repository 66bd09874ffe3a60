"""The data of a site's report."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sitemapbot.errors import Code
from sitemapbot.lastmod.choice import BY_CRAWL
from sitemapbot.reasons import FAILURES, LIMITS, meaning_of
from sitemapbot.reports.broken import chain_of
from sitemapbot.reports.diff import latest_changes, why_of
from sitemapbot.reports.display import in_words
from sitemapbot.reports.faults import Faults, Row
from sitemapbot.reports.words import FAULTS, MARKUP, WOULD_GO, advice_for, for_the_owner
from sitemapbot.store.history import History
from sitemapbot.store.log import Logged
from sitemapbot.store.runs import Outcome
from sitemapbot.text import plural
from sitemapbot.urls.spelling import path_of

_SECTION_LEVELS = 3
_SECTIONS_SHOWN = 15


@dataclass
class Section:
    name: str
    pages: int = 0
    children: list["Section"] = field(default_factory=list)
    more: int = 0
    """Smaller sections that are left out."""


@dataclass(frozen=True)
class Report:
    """Its fields are the keys of the JSON report."""

    site: str
    crawled: str
    outcome: str
    listed: int
    dated: int
    stop: str
    read_sitemaps: bool
    """Without that, orphans cannot be found."""
    warnings: list[str]
    problems: list[Row]
    by_depth: dict[int, int]
    by_reason: dict[str, int]
    history: list[Row]
    sections: Section
    broken_links: list[Row]
    redirects: list[Row]
    canonical_faults: list[Row]
    markup_faults: list[Row]
    duplicates: list[Row]
    traps: list[Row]
    families: list[Row]
    noise: list[Row]
    orphans: list[Row]
    changes: list[Row]
    urls: list[Row]
    failing: list[Row]
    to_fix: list[Row]
    not_checked: dict[str, str]
    """What this crawl could not find, and why."""
    reasons: dict[str, Row]
    dated_from: dict[str, int]
    runs: list[Row]
    """Unlike `history`, also those that ended without verdicts."""
    misaddressed: list[Row]
    unchecked_links: dict[str, int]


def _sections(name: str, paths: list[list[str]], level: int = 0) -> Section:
    groups = defaultdict(list)
    for segments in paths if level < _SECTION_LEVELS else ():
        if len(segments) > level:
            groups[segments[level]].append(segments)
    # One page is not a section.
    largest = sorted((item for item in groups.items() if len(item[1]) > 1), key=lambda item: -len(item[1]))
    children = [_sections(f"{name}{segment}/", inside, level + 1) for segment, inside in largest[:_SECTIONS_SHOWN]]
    return Section(name, len(paths), children, len(largest) - len(children))


def _urls(faults: Faults, *, with_dates: bool) -> Iterator[Row]:
    for line in faults.lines.values():
        is_dated = with_dates and line.lastmod
        yield {
            "url": faults.urls[line.id],
            "verdict": line.reason or "listed",
            "detail": line.detail,
            "depth": line.depth,
            "lastmod": line.lastmod if is_dated else None,
            "title": line.title,
            "related": faults.urls.get(line.related),
            "found_on": faults.urls.get(line.parent),
            "lastmod_source": line.lastmod_source if is_dated else None,
            "failure": line.fault,
        }


def _changes(history: History, faults: Faults) -> Iterator[Row]:
    edits = history.latest_edits() if history.latest.outcome == Outcome.PUBLISHED else {}
    for change in list(latest_changes(history, faults.broken)):
        line, related = faults.lines.get(change.url_id), None
        meaning = meaning_of(change.reason, change.detail) if change.reason else in_words(change.detail)
        edit = edits.get(change.url_id) if change.kind == "changed" else None
        if line and change.kind == "changed":
            is_edited = edit or line.lastmod_source == BY_CRAWL
            meaning = "its content changed" if is_edited else f"it has a new date, from {line.lastmod_source}"
        elif line and change.kind == "removed" and change.url_id not in faults.broken:
            end = chain_of(line, faults.lines)[-1]
            related = faults.urls[end.id] if end is not line else faults.urls.get(line.related)
        row = {"url": history.site.public_url(change.address), "change": change.kind, "reason": why_of(change)}
        yield row | {"meaning": meaning, "edit": edit, "related": related}


def _to_fix(tables: Mapping[str, list[Row]], faults: Faults, would_go: int) -> list[Row]:
    """Redirects that no page links to need no fix; a dead URL in an existing sitemap does."""
    fixes: list[Row] = [
        {"table": name, "what": plural(len(rows), noun) + which, "pages": len(faults.affected[name]), "advice": advice}
        for name, (noun, advice, which) in FAULTS.items()
        if (rows := tables[name]) and (faults.affected[name] or name != "redirects")
    ]
    if would_go:
        what = f"{plural(would_go, 'page')} would leave the sitemap"
        fixes.insert(0, {"table": "changes", "what": what, "pages": would_go, "advice": WOULD_GO})
    return sorted(fixes, key=lambda fix: -fix["pages"])


def _may_have_missed_links(history: History) -> bool:
    """A page beyond `max_depth` that a sitemap names is fetched all the same, so no reason shows that limit."""
    is_a_part = history.options.get("include") and not history.folder
    has_limit = history.options.get("max_depth") is not None or history.latest.summary.get("requests_saved")
    return bool(is_a_part or has_limit or history.latest.summary["left_out"].keys() & {*LIMITS, *FAILURES})


def _not_checked(history: History, log: list[Logged], *, has_orphans: bool) -> Iterator[tuple[str, str]]:
    rules = history.latest.rules
    checked = set(rules.get("checked", ["cut_traps"]))
    if not rules.get("checked_assets"):
        yield "assets", "The option check_assets looks for them."
    yield "other_hosts", "The crawl makes no request to other sites."
    if "origins" not in checked:
        for table in ("canonical_faults", "misaddressed"):
            yield table, "This crawl is older than some of these checks. Crawl again."
    if checked.isdisjoint(MARKUP):
        yield "markup_faults", "The options videos, hreflang and news look for them."
    elif history.latest.outcome != Outcome.PUBLISHED:
        yield "markup_faults", "Only a crawl that publishes looks for them."
    else:
        yield from ((option, f"The option {option} looks for them.") for option in MARKUP if option not in checked)
    if not rules["read_sitemaps"]:
        yield "orphans", "This crawl had no sitemap of the site's own to find them in. See the option from_sitemap."
    elif any(p["code"] == Code.UNREADABLE_SITEMAP for run in log if run.run == history.latest.id for p in run.problems):
        yield "orphans", "Not all of the site's sitemaps could be read."
    elif has_orphans and _may_have_missed_links(history):
        yield "orphans", "A limit or a failure may have kept the crawl from a page that links to them."
    if "cut_traps" not in checked:
        yield from dict.fromkeys(("traps", "families"), "The option cut_traps was off.").items()
    if history.previous is None:
        yield from dict.fromkeys(("changes", "noise"), "There is no earlier published crawl to compare with.").items()


def report(history: History) -> Report:
    faults, run = Faults(history), history.latest
    changes = list(_changes(history, faults))
    listed, log = list(faults.having(None)), history.log()
    urls = list(_urls(faults, with_dates=history.options["lastmod"] != "none"))
    dated_from = Counter(row["lastmod_source"] for row in urls if row["lastmod"])
    removed = {row["url"] for row in changes if row["change"] == "removed"}
    unchecked = faults.unchecked_links()
    not_followed = f"{plural(sum(unchecked.values()), 'link')} within the site could not be checked."
    tables = {
        "failing": list(faults.failing(removed)),
        "broken_links": faults.broken_links(),
        "redirects": faults.redirects(),
        "canonical_faults": list(faults.canonical_faults()),
        "misaddressed": list(faults.misaddressed()),
        "markup_faults": list(faults.markup_faults()),
        "duplicates": list(faults.duplicates()),
        "orphans": list(faults.orphans()),
        "traps": faults.traps(),
    }
    return Report(
        site=history.site.public_origin,
        crawled=run.started,
        outcome=run.outcome,
        listed=len(listed),
        dated=dated_from.total(),
        stop=run.summary["stop"],
        read_sitemaps=run.rules["read_sitemaps"],
        warnings=run.summary["warnings"],
        problems=run.summary.get("problems", []),
        by_depth=dict(sorted(Counter(line.depth for line in listed if not line.from_sitemap).items())),
        by_reason=run.summary["left_out"],
        history=[{"crawled": each.started, "outcome": each.outcome, "listed": each.listed} for each in log if each.run],
        sections=_sections("/", [[part for part in path_of(line.address).split("/") if part] for line in listed]),
        families=[
            learnt._asdict() | {"samples": list(map(history.site.public_url, learnt.samples))}
            for learnt in history.families()
        ],
        noise=[
            {"place": noise.name, "example": noise.example, "pages": noise.pages, "why": noise.sign.value}
            for noise in history.noise()
        ],
        changes=changes,
        urls=urls,
        to_fix=_to_fix(tables, faults, would_go=0 if run.outcome == Outcome.PUBLISHED else len(removed)),
        not_checked=dict(_not_checked(history, log, has_orphans=bool(tables["orphans"])))
        | dict.fromkeys(("broken_links", "redirects") if unchecked else (), not_followed),
        unchecked_links=unchecked,
        reasons={
            reason: {"meaning": meaning_of(reason), "advice": advice_for(reason)}
            for reason in dict.fromkeys(line.reason for line in faults.lines.values())
            if reason
        },
        dated_from=dict(dated_from.most_common()),
        runs=[
            {"crawled": each.started, "outcome": each.outcome, "reported": each.run == run.id}
            | {"listed": each.listed, "problems": list(for_the_owner(each.problems))}
            | {kind: getattr(each, kind) if each.compared else None for kind in ("added", "changed", "removed")}
            for each in log
        ],
        **tables,
    )
