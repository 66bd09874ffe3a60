"""The latest run's broken links: for the report's table, and for a count after each run."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from sitemapbot.reasons import FAILURES, Reason, rule_of
from sitemapbot.reports.result import Summary
from sitemapbot.store.history import History, Line
from sitemapbot.text import one_line
from sitemapbot.urls.redirects import MAX_HOPS

# A 403 is more often a members' area than a fault, and the others keep out only a crawler.
_CLOSED_TO_US = {Reason.FORBIDDEN, Reason.CHALLENGE, Reason.THROTTLED, Reason.PRIVATE_ADDRESS}
_DEAD_ENDS = {*FAILURES, Reason.NOT_FOUND, Reason.SOFT_404, Reason.STATUS, Reason.BROKEN_ASSET} - _CLOSED_TO_US
_EXAMPLES = 3


class Broken(NamedTuple):
    line: Line
    fault: str
    end: Line
    """Where its redirects lead; itself if it has none."""


def chain_of(line: Line, lines: Mapping[int, Line]) -> list[Line]:
    """A URL and where it redirects, up to the first that is no redirect, comes again or is past a browser's limit."""
    chain, seen = [line], set()
    while line.reason == Reason.REDIRECT and line.related in lines and line.id not in seen:
        seen.add(line.id)
        chain.append(line := lines[line.related or 0])
        if len(seen) > MAX_HOPS:
            break
    return chain


def _fault_of(chain: list[Line]) -> str | None:
    end = chain[-1]
    if end.reason in _DEAD_ENDS:
        rule = rule_of(end.reason, end.detail)
        return rule if len(chain) == 1 else f"redirects to a broken URL: {rule}"
    if end.reason == Reason.REDIRECT and not (end.target or end.related):
        return "redirects to an invalid address"
    if end in chain[:-1]:
        return "redirects in a loop"
    return "redirects without end" if len(chain) > MAX_HOPS + 1 else None


def _unlinked(history: History, ids: Collection[int]) -> set[int]:
    unlinked = set(ids)
    for _, targets in history.links_to(ids):
        unlinked -= targets
    return unlinked


def broken_urls(history: History) -> dict[int, Broken]:
    lines = {line.id: line for line in history.lines_with([*_DEAD_ENDS, Reason.REDIRECT, Reason.TRAP])}
    chains = (chain_of(line, lines) for line in lines.values())
    return {chain[0].id: Broken(chain[0], fault, chain[-1]) for chain in chains if (fault := _fault_of(chain))}


def broken_links(history: History, broken: Mapping[int, Broken]) -> list[Broken]:
    """One for each URL, the shallowest first. What only a broken redirect leads to is part of that one."""
    redirects = {url_id for url_id, each in broken.items() if each.line.reason == Reason.REDIRECT}
    parts = _unlinked(history, [url_id for url_id, each in broken.items() if each.line.parent in redirects])
    own = (each for url_id, each in broken.items() if url_id not in parts)
    return sorted(own, key=lambda each: (each.line.depth, each.line.address))


def with_broken_links(history: History, broken: Mapping[int, Broken], summary: Summary) -> Summary:
    def example(line: Line) -> str:
        holder = history.line(line.parent)
        return one_line(history.site.public_url(line.address) + (f" on {holder.address}" if holder else ""))

    links = broken_links(history, broken)
    examples = [example(each.line) for each in links[:_EXAMPLES]]
    return replace(summary, broken_links=len(links), broken_examples=examples)
