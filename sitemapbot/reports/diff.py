"""What the latest run added, changed and removed, or all the runs since some time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

from sitemapbot.reasons import Reason, rule_of
from sitemapbot.reports.broken import Broken, broken_urls
from sitemapbot.store.changes import Kind, OldAndNew, StoredChange
from sitemapbot.store.history import History
from sitemapbot.store.log import Logged
from sitemapbot.store.runs import Outcome

LEADS_NOWHERE = "; it "
"""In a removal's detail, what is wrong with a redirect comes after this."""

_NOT_READ = {*Reason} - {Reason.NOINDEX, Reason.CANONICAL, Reason.DUPLICATE, Reason.UNLISTED}
_STEPS_UP = 10
_SIGNS = {"added": "+", "changed": "~", "removed": "-"}

OfAPage = list[StoredChange]


class Change(NamedTuple):
    kind: Kind
    url: str
    reason: str


@dataclass(frozen=True)
class Diff:
    crawled: str
    outcome: str
    since: str | None
    """When the published run began that it is compared with; None if there is none."""
    changes: list[Change]
    is_cut_off: bool = False
    """History does not reach as far back as was asked."""

    def of_kind(self, kind: str) -> list[Change]:
        return [change for change in self.changes if change.kind == kind]

    def as_json(self) -> dict[str, object]:
        lists = {kind: [{"url": c.url, "reason": c.reason} for c in self.of_kind(kind)] for kind in _SIGNS}
        return {"crawled": self.crawled, "outcome": self.outcome, "since": self.since, **lists}

    def lines(self) -> Iterator[str]:
        if self.since is None:
            yield f"The crawl of {self.crawled} has no published run before it to compare with."
            return
        for kind, sign in _SIGNS.items():
            yield from (f"{sign} {change.url}  {change.reason}" for change in self.of_kind(kind))
        counts = ", ".join(f"{len(self.of_kind(kind)):,} {kind}" for kind in _SIGNS)
        ending = "" if self.outcome == Outcome.PUBLISHED else " This run did not publish."
        yield f"{counts} since {self.since}{', when its history begins' * self.is_cut_off}.{ending}"


def why_of(change: StoredChange) -> str:
    return f"{change.reason}: {rule_of(change.reason, change.detail)}" if change.reason else change.detail


class _Explainer:
    def __init__(self, history: History, broken: Mapping[int, Broken]) -> None:
        self._history = history
        self._broken = broken
        self._why_not_met = lru_cache(maxsize=4096)(partial(why_not_reached_from, history))

    def explain(self, found: OldAndNew) -> tuple[Kind, str | None, str]:
        if found.reason == Reason.REDIRECT and (broken := self._broken.get(found.url_id)):
            return "removed", found.reason, f"{found.detail}{LEADS_NOWHERE}{broken.fault}"
        if found.reason:
            return "removed", found.reason, found.detail or ""
        if not found.is_met:
            # The rule that closes a section also hides the links to its pages.
            if rule := self._history.robots.forbids(found.address):
                return "removed", Reason.ROBOTS, rule
            source = "the folder" if self._history.folder else "an existing sitemap"
            unlisted = f"never linked, and not found in {source} this time"
            return "removed", None, unlisted if found.was_from_sitemap else self._why_not_met(found.old_parent)
        if found.old_reason or not found.was_met:
            return "added", None, f"was {found.old_reason}" if found.old_reason else "newly found"
        is_written = self._history.options["lastmod"] != "none"
        dated = f"lastmod {found.lastmod}, from {found.lastmod_source}"
        return "changed", None, dated if is_written else "its content changed"


def why_not_reached_from(history: History, parent_id: int | None) -> str:
    """Up its old click path, the first page that this run met tells whether a link is really gone."""
    parent = history.line(parent_id, history.previous)
    for _ in range(_STEPS_UP):
        if parent is None or history.line(parent.id):
            break
        parent = history.line(parent.parent, history.previous)
    met = history.line(parent.id) if parent else None
    if met and met.reason and met.reason in _NOT_READ:
        url = history.site.public_url(met.address)
        return f"not reached: the way to it stops at {url} ({met.reason})"
    stop = history.latest.summary["stop"]
    return "no longer linked" if met or stop == "finished" else f"not reached before {stop}"


def latest_changes(history: History, broken: Mapping[int, Broken]) -> Iterator[StoredChange]:
    """Against the published run before it, by address."""
    explainer, run = _Explainer(history, broken), history.latest.id
    for found in history.changes.differences(history.previous.id, run) if history.previous else ():
        yield StoredChange(found.url_id, found.address, run, *explainer.explain(found))


def as_changes(history: History, changes: Iterable[StoredChange]) -> list[Change]:
    return [Change(change.kind, history.site.public_url(change.address), why_of(change)) for change in changes]


def diff(history: History) -> Diff:
    latest, previous = history.latest, history.previous
    since = previous.started if previous else None
    changes = latest_changes(history, broken_urls(history))
    return Diff(latest.started, latest.outcome, since, as_changes(history, changes))


def known_runs(history: History) -> list[Logged]:
    """The published runs, from the first after which every change is known."""
    published = [entry for entry in history.log() if entry.has_published]
    return published[max((at for at, entry in enumerate(published) if not entry.compared), default=0) :]


def net_change(history: History, since: str, changes: OfAPage) -> StoredChange | None:
    """What several changes to one page come to."""
    was_listed, is_listed = changes[0].kind != "added", changes[-1].kind != "removed"
    kinds = {(True, True): "changed", (True, False): "removed", (False, True): "added"}
    net = next((change for change in reversed(changes) if change.kind == kinds.get((was_listed, is_listed))), None)
    line = history.line(changes[-1].url_id) if was_listed and is_listed and not net else None
    if line and (line.lastmod or "") > since:
        return changes[-1]._replace(kind="changed", detail="edited while it was not listed")
    return net


def changes_since(history: History, runs: list[Logged], since: datetime | int) -> tuple[str, bool, Iterator[OfAPage]]:
    """When the run began that is compared with, whether that is later than was asked, and each page's changes."""
    last = runs[-1]
    if isinstance(since, int):
        earlier = [run for run in runs if (run.published_before or 0) <= (last.published_before or 0) - since]
    else:
        earlier = [run for run in runs if datetime.fromisoformat(run.started) < since]
    first = earlier[-1] if earlier else runs[0]
    by_page = groupby(history.changes.after(first.run or 0), key=lambda change: change.url_id)
    return first.started, not earlier, (list(changes) for _, changes in by_page)


def diff_since(history: History, since: datetime | int) -> Diff:
    """The last published sitemap, against the one of that moment, or of that many published runs earlier."""
    if not (runs := known_runs(history)):
        return diff(history)
    first, is_cut_off, pages = changes_since(history, runs, since)
    changes = filter(None, (net_change(history, first, page) for page in pages))
    return Diff(runs[-1].started, runs[-1].outcome, first, as_changes(history, changes), is_cut_off)
