"""Why one URL is listed, or is not."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sitemapbot.errors import worded
from sitemapbot.page.amendment import BY_FILTER, BY_PROJECT
from sitemapbot.reasons import EXPLANATIONS, Reason, rule_of
from sitemapbot.reports.diff import why_not_reached_from
from sitemapbot.reports.result import describe_family
from sitemapbot.store.evidence import Standing
from sitemapbot.store.history import History, Line
from sitemapbot.store.runs import Outcome
from sitemapbot.urls.spelling import path_of, resolve

NEVER_SEEN = "never_seen"

_RELATED = {
    Reason.REDIRECT: "It redirects to",
    Reason.CANONICAL: "Its canonical is",
    Reason.CANONICAL_OFFSITE: "Its canonical is",
    Reason.DUPLICATE: "The original is",
    Reason.VIEW: "Its base is",
    None: "Its canonical is",
}
_PATH_ENDS_SHOWN = 8


@dataclass
class Why:
    url: str
    crawled: str
    listed: bool = False
    reason: str | None = None
    rule: str = ""
    related: str | None = None
    title: str = ""
    click_path: list[str] = field(default_factory=list)
    lastmod: str | None = None
    lastmod_source: str | None = None
    fetched: str | None = None
    changed: str | None = None
    """An excerpt of its last edit."""
    advice: str = ""
    notes: list[str] = field(default_factory=list)
    evidence: list[dict[str, str]] = field(default_factory=list)
    """Each source's date, the most trusted first: `source`, `label`, `date` and `standing`."""

    def lines(self) -> Iterator[str]:
        yield f"{self.url} is {'listed' if self.listed else f'not listed: {self.reason}'}."
        rows = [("Title", self.title), ("Rule", self.rule)]
        if self.related:
            rows.append(("See", f"{_RELATED[Reason(self.reason) if self.reason else None]} {self.related}"))
        path = self.click_path
        if len(path) > 2 * _PATH_ENDS_SHOWN + 1:
            path = [*path[:_PATH_ENDS_SHOWN], f"({len(path) - 2 * _PATH_ENDS_SHOWN:,} more)", *path[-_PATH_ENDS_SHOWN:]]
        rows += [("Path" if not step else "", f"{'-> ' if step else ''}{url}") for step, url in enumerate(path)]
        if self.listed:
            rows.append(("lastmod", f"{self.lastmod or 'none'} ({self.lastmod_source})"))
            rows.append(("Changed", self.changed or ""))
        for place, row in enumerate(self.evidence):
            rows.append(("" if place else "Evidence", f"{row['date']} from {row['label']}: {row['standing']}"))
        rows += [("To change", self.advice), *(("Note", note) for note in self.notes), ("Crawled", self.crawled)]
        rows.append(("Fetched", self.fetched or ""))
        yield from (f"  {label:<10} {text}" for label, text in rows if text)


def why(history: History, url: str) -> Why:
    site, run = history.site, history.latest
    address = site.address(url) or url
    answer = Why(site.public_url(address), run.started)
    if not address.endswith((resolve(url, url) or ("", ""))[1]):
        answer.notes.append("Tracking, session and dropped parameters are removed from a URL before it is judged.")
    if history.folder:
        answer.notes.append(f"This crawl read the folder {history.folder}, not the live site.")
    if run.outcome != Outcome.PUBLISHED:
        ending = "failed" if run.outcome == Outcome.FAILED else "was held back"
        answer.notes.append(f"This crawl {ending}, so the sitemap on disk is an earlier one.")
    for later in [entry for entry in history.log() if entry.ended][-1:]:
        if later.run is None:
            cause = "".join(f": {problem['message']}" for problem in later.problems[:1])
            answer.notes.append(f"A later run, of {later.started}, ended as {later.outcome.replace('_', ' ')}{cause}")
    url_id = history.id_of(address)
    if line := history.line(url_id):
        _explain_verdict(history, line, answer)
    else:
        _explain_unseen(history, address, answer)
    before = history.line(url_id, history.previous) if history.previous else None
    if before and before.reason is None and not answer.listed:
        now = "" if line or before.from_sitemap else f" Now it is {why_not_reached_from(history, before.parent)}."
        answer.notes.append(f"The previous run listed it.{now}")
    return answer


def _way_out(reason: Reason) -> str:
    return worded(EXPLANATIONS[reason].way_out, "command")


def _explain_verdict(history: History, line: Line, answer: Why) -> None:
    site = history.site
    answer.listed, answer.reason, answer.title = line.reason is None, line.reason, line.title
    if related := history.line(line.related):
        answer.related = site.public_url(related.address)
        if related.reason:
            answer.notes.append(f"{answer.related} is not listed: {rule_of(related.reason, related.detail)}.")
    if line.reason == Reason.CANONICAL and line.target != line.related and (named := history.line(line.target)):
        answer.notes.append(f"It names {site.public_url(named.address)}, which leads on to its canonical.")
    steps = {line.id: line}
    while (parent := history.line(next(reversed(steps.values())).parent)) and parent.id not in steps:
        steps[parent.id] = parent
    answer.click_path = [site.public_url(step.address) for step in reversed(steps.values())]
    if any(step.from_sitemap for step in steps.values()):
        source = "at a file in the folder" if history.folder else "in an existing sitemap"
        answer.notes.append(f"No followed links lead here from the start page: its path begins {source}.")
    for learnt in history.families() if line.reason == Reason.VIEW else ():
        if learnt.family == line.detail:
            answer.notes.append(f"The crawl learnt that {describe_family(learnt._asdict())}.")
    answer.fetched, is_unlinked = history.last_fetched(line.id)
    if is_unlinked and line.reason is None:
        answer.notes.append("No link led here this time. It stays while one may be on a page that revisit skipped.")
    if line.fault:
        answer.notes.append(f"Its request failed this time ({line.fault}), so it is judged as it was before.")
    if line.reason:
        answer.rule, answer.advice = rule_of(line.reason, line.detail), _way_out(Reason(line.reason))
    else:
        _explain_listing(history, line, answer)


def _explain_listing(history: History, line: Line, answer: Why) -> None:
    answer.rule = f"kept although {line.detail}" if line.detail else "an indexable HTML page that is its own canonical"
    for row in history.evidence(line.id):
        # Once a page has been seen, its edits decide.
        standing = (
            Standing.OUTRANKED.value if row.standing == Standing.WON and row.date != line.lastmod else row.standing
        )
        answer.evidence.append(
            {"source": row.source, "label": row.label, "date": row.date, "standing": standing or "not weighed yet"}
        )
    if history.options["lastmod"] == "none":
        answer.lastmod_source = "the option lastmod is none"
    elif line.lastmod:
        answer.lastmod, answer.lastmod_source = line.lastmod, f"from {line.lastmod_source}"
        answer.changed = history.last_edit(line.id)
    elif line.lastmod_source in (BY_PROJECT, BY_FILTER):
        answer.lastmod_source = f"as {line.lastmod_source} has it"
    else:
        answer.lastmod_source = "it declared no credible date when first seen, and has not changed since"


def _explain_unseen(history: History, address: str, answer: Why) -> None:
    site, run = history.site, history.latest
    answer.reason, answer.rule = NEVER_SEEN, "never seen: no page that was read links to it"
    answer.advice = "Link to it from a crawled page, or list it in a sitemap and name that with --from-sitemap."
    if history.folder:
        answer.advice = "Put its file in the folder. A file that has another URL already is listed under that."
    scope = history.scope()
    if refusal := scope.refusal(address) or scope.withheld(address):
        answer.notes.append(f"A link alone would not list it: {rule_of(*refusal)}. {_way_out(refusal[0])}")
    if "?" in address and (base := history.line(history.id_of(path_of(address)))) and history.has_views(base.id):
        answer.notes.append(f"Other queries of {site.public_url(base.address)} are views, so not all are followed.")
    if run.summary["stop"] != "finished":
        answer.notes.append(f"The crawl stopped at {run.summary['stop']}, so a link to it may lie beyond that.")
    path, mark, query = address.partition("?")
    for near in dict.fromkeys([path.rstrip("/") + mark + query, f"{path}/{mark}{query}", path, address.lower()]):
        if (line := history.line(history.id_of(near))) and line.reason is None:
            answer.notes.append(f"{site.public_url(near)} is listed.")
