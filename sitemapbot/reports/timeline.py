"""When one page was added, changed, dropped and restored, and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from sitemapbot.reports.diff import known_runs, why_of
from sitemapbot.store.history import History


@dataclass(frozen=True)
class Event:
    at: str
    event: Literal["listed", "added", "changed", "dropped", "restored"]
    """A page is `listed` if it was added before its history begins."""
    why: str
    reason: str | None = None
    detail: str = ""
    """Of the reason."""


@dataclass(frozen=True)
class Timeline:
    url: str
    listed: bool
    """In the last sitemap that was published."""
    since: str | None
    events: list[Event]

    @property
    def conclusion(self) -> str:
        if self.since is None:
            return "No sitemap of its site has been published."
        if not self.events:
            return f"It has been in no sitemap since {self.since}."
        return f"It is {'' if self.listed else 'not '}in the last sitemap that was published."

    def as_json(self) -> dict[str, object]:
        events = [{"at": it.at, "event": it.event, "why": it.why, "reason": it.reason} for it in self.events]
        return vars(self) | {"events": events}

    def lines(self) -> Iterator[str]:
        yield self.url
        yield from (f"  {event.at}  {event.event:<8}  {event.why}" for event in self.events)
        yield self.conclusion + ("" if self.listed else " For today's rule and a way out, run sitemapbot why.")


def timeline(history: History, url: str) -> Timeline:
    address = history.site.address(url) or url
    url, runs = history.site.public_url(address), known_runs(history)
    if not runs:
        return Timeline(url, False, None, [])
    changes, started = history.changes.of_address(address), {run.run: run.started for run in runs}
    if changes:
        was_listed = changes[0].kind != "added"
    else:
        published = history.latest if history.latest.id == runs[-1].run else history.previous
        line = history.line(history.id_of(address), published)
        was_listed = line is not None and line.reason is None
    events = []
    if was_listed and runs[0].published_before:
        events.append(Event(runs[0].started, "listed", "already, when its history begins"))
    elif was_listed:
        events.append(Event(runs[0].started, "added", "in the first sitemap"))
    for change in changes:
        at = started.get(change.run, runs[-1].started)
        if change.kind == "removed":
            events.append(Event(at, "dropped", why_of(change), change.reason, change.detail))
        else:
            events.append(Event(at, "restored" if events and change.kind == "added" else change.kind, why_of(change)))
    return Timeline(url, bool(events) and events[-1].event != "dropped", runs[0].started, events)
