"""The report's tables of faults, and the pages that each kind of fault affects."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from sitemapbot.judge.traps import exclude_patterns
from sitemapbot.page.facts import Mark
from sitemapbot.reasons import FAILURES, LIMITS, SAME_FILE, Reason, rule_of, told_detail
from sitemapbot.reports.broken import broken_links, broken_urls, chain_of
from sitemapbot.store.history import History, Line

Row = dict[str, Any]

MOST_HOLDERS = 1000
_CANONICAL_MARKS = {
    Mark.CANONICALS_DISAGREE: "two canonicals disagree",
    Mark.CANONICAL_INVALID: "the canonical is invalid: it is empty, or no http or https address",
    Mark.CANONICAL_IN_BODY: "the canonical is outside the page's head, where it is ignored",
}
_FAILING = {*FAILURES, Reason.UNAUTHORIZED}
_UNANSWERED = {
    *(Reason.ASSET, Reason.NOFOLLOW, Reason.ROBOTS, Reason.EXCLUDED, Reason.NOT_INCLUDED, Reason.TOO_LONG, Reason.TRAP),
    *(Reason.LOGOUT, Reason.MAY_ACT, Reason.NOT_FETCHED, Reason.CHALLENGE, Reason.THROTTLED, *LIMITS),
}
_INDEXABLE = (None, Reason.CANONICAL, Reason.CANONICAL_OFFSITE, Reason.DUPLICATE, Reason.UNLISTED)


class Faults:
    def __init__(self, history: History) -> None:
        self._history = history
        self.lines = {line.id: line for line in history.lines(history.latest)}
        self.urls: dict[int | None, str] = {i: history.site.public_url(line.address) for i, line in self.lines.items()}
        self.broken = broken_urls(history)
        self.affected: defaultdict[str, set[int | None]] = defaultdict(set)
        """For each table that has been made, the pages to edit."""

    def having(self, *reasons: str | None) -> Iterator[Line]:
        return (line for line in self.lines.values() if line.reason in reasons)

    def _row(self, table: str, url_id: int, **cells: object) -> Row:
        self.affected[table].add(url_id)
        return {"url": self.urls.get(url_id), **cells}

    def _holders(self, table: str, ids: Collection[int]) -> dict[int, Row]:
        named: dict[int, list[str]] = {url_id: [] for url_id in ids}
        counts: Counter[int] = Counter()
        for page, targets in self._history.links_to(ids):
            self.affected[table].add(page)
            counts.update(targets)
            for target in targets:
                if counts[target] <= MOST_HOLDERS:
                    named[target].append(self.urls[page])
        return {url_id: {"pages": counts[url_id], "linked_from": named[url_id]} for url_id in ids}

    def broken_links(self) -> list[Row]:
        broken = broken_links(self._history, self.broken)
        holders = self._holders("broken_links", [each.line.id for each in broken])
        rows = (
            {"url": self.urls[line.id], "fault": fault, **holders[line.id]}
            | {"leads_to": None if end.id == line.id else self.urls[end.id]}
            for line, fault, end in broken
        )
        return sorted(rows, key=lambda row: -row["pages"])

    def failing(self, removed: Collection[str]) -> Iterator[Row]:
        """URLs that are judged as they were before, and pages that this failure takes out of the sitemap."""
        details = self._history.failure_details()
        for line in self.lines.values():
            if line.fault:
                fault = rule_of(line.fault, details.get(line.id, ""))
                yield self._row("failing", line.id, fault=fault, kept=line.reason is None, title=line.title)
            elif line.reason in _FAILING and self.urls[line.id] in removed:
                fault = rule_of(line.reason, line.detail)
                yield self._row("failing", line.id, fault=fault, kept=False, title=line.title)

    def redirects(self) -> list[Row]:
        chains = [chain_of(line, self.lines) for line in self.having(Reason.REDIRECT)]
        holders = self._holders("redirects", [chain[0].id for chain in chains])
        rows: list[Row] = [
            {
                "url": self.urls[first.id],
                "kind": first.detail,
                "hops": len(hops),
                "chain": [self.urls[hop.id] for hop in hops],
                "ends": (hops or [first])[-1].reason or "listed",
                **holders[first.id],
            }
            for first, *hops in chains
        ]
        return sorted(rows, key=lambda row: (-row["hops"], -row["pages"]))

    def canonical_faults(self) -> Iterator[Row]:
        for line in self.having(*_INDEXABLE):
            faults = [fault for mark, fault in _CANONICAL_MARKS.items() if line.marks & mark]
            if written := self._other_origin(line):
                faults.append(f"the canonical names the site {written}")
            if fault := self._fault_of_target(line):
                faults.append(fault)
            if faults:
                canonical = self.urls.get(line.target) if fault else None
                yield self._row("canonical_faults", line.id, canonical=canonical, fault="; ".join(faults))

    def _fault_of_target(self, line: Line) -> str | None:
        if line.reason == Reason.CANONICAL_OFFSITE:
            return "it is on another host"
        if line.reason == Reason.CANONICAL and line.target != line.related:
            return f"it leads on to {self.urls.get(line.related)}"
        if line.reason == Reason.DUPLICATE and line.target not in (None, line.id, line.related):
            return "the canonical cannot be listed"
        return told_detail(line.detail).web if line.reason is None and line.related else None

    def misaddressed(self) -> Iterator[Row]:
        links = self._history.misaddressed()
        for line in self.having(*_INDEXABLE, Reason.NOINDEX):
            if line.id in links:
                yield self._row("misaddressed", line.id, links=links[line.id].split(), title=line.title)

    def _other_origin(self, line: Line) -> str:
        """How the page's canonical writes the site's address, if that is not the site's own."""
        origin = self._history.site.public_origin
        ways = {
            Mark.CANONICAL_SCHEME: "with http://" if origin.startswith("https:") else "with https://",
            Mark.CANONICAL_WWW: "without www." if "//www." in origin else "with www.",
        }
        return " and ".join(words for mark, words in ways.items() if line.marks & mark)

    def markup_faults(self) -> Iterator[Row]:
        for url_id, extension, fault in self._history.markup_faults():
            yield self._row("markup_faults", url_id, extension=extension, fault=fault)

    def duplicates(self) -> Iterator[Row]:
        """First those that are listed, because each names itself as canonical."""
        for group in self._history.listed_alike():
            original, *copies = group
            versions = {other for url_id, others in group.items() for other in others if other != url_id}
            for copy in copies:
                # Two languages' pages may rightly be the same.
                if copy not in versions and not any(other in group and other != copy for other in group[copy]):
                    yield self._row("duplicates", copy, original=self.urls[original], listed=True)
        for line in self.having(Reason.DUPLICATE):
            if line.detail != SAME_FILE:  # its host may well redirect it
                yield self._row("duplicates", line.id, original=self.urls.get(line.related))

    def orphans(self) -> Iterator[Row]:
        ids = self._history.orphans()
        return (self._row("orphans", line.id, title=line.title) for line in self.having(None) if line.id in ids)

    def unchecked_links(self) -> dict[str, int]:
        """How many of the site's linked URLs were not seen to work or fail, for each reason."""
        history, reasons = self._history, set(_UNANSWERED)
        counts = Counter[str](view=sum(learnt.not_fetched for learnt in history.families()))
        if history.latest.rules.get("checked_assets"):
            reasons -= {Reason.ASSET, Reason.NOFOLLOW} if history.folder else {Reason.ASSET}
            counts = Counter() if history.folder else counts
        counts.update(line.reason for line in self.lines.values() if line.reason in reasons and line.parent)
        return dict((+counts).most_common())

    def traps(self) -> list[Row]:
        """All of them: the run's summary has only a few, which are safe to exclude."""
        trapped = list(self.having(Reason.TRAP))
        self.affected["traps"].update(line.parent for line in trapped)
        patterns = exclude_patterns(line.address for line in trapped)
        return [{"pattern": pattern, "urls": count} for pattern, count in patterns.most_common()]
