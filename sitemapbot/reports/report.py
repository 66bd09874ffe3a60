"""The data of a site's report."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sitemapbot.page.facts import Mark
from sitemapbot.reasons import FAILURES, Reason, rule_of
from sitemapbot.reports.diff import diff
from sitemapbot.site.urls import path_of
from sitemapbot.store.history import History, Line

Row = dict[str, Any]

MOST_HOLDERS = 20
_BROKEN = (FAILURES | {Reason.NOT_FOUND, Reason.SOFT_404, Reason.STATUS}) - {Reason.FORBIDDEN}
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


def _sections(name: str, paths: list[list[str]], level: int = 0) -> Section:
    groups = defaultdict(list)
    for segments in paths if level < _SECTION_LEVELS else ():
        if len(segments) > level:
            groups[segments[level]].append(segments)
    # One page is not a section.
    largest = sorted((item for item in groups.items() if len(item[1]) > 1), key=lambda item: -len(item[1]))
    children = [_sections(f"{name}{segment}/", inside, level + 1) for segment, inside in largest[:_SECTIONS_SHOWN]]
    return Section(name, len(paths), children, len(largest) - len(children))


class _Builder:
    def __init__(self, history: History) -> None:
        self._history = history
        self.lines = {line.id: line for line in history.lines(history.latest)}

    def url(self, url_id: int | None) -> str | None:
        return self._history.site.public_url(self.lines[url_id].address) if url_id in self.lines else None

    def having(self, *reasons: str | None) -> Iterator[Line]:
        return (line for line in self.lines.values() if line.reason in reasons)

    def broken_links(self) -> Iterator[Row]:
        faults = {line.id: rule_of(line.reason, line.detail) for line in self.having(*_BROKEN) if line.reason}
        for line in self.having(Reason.REDIRECT):
            end = self.chain(line)[-1]
            if end.id in faults or (end.reason == Reason.REDIRECT and end.related):
                faults[line.id] = (
                    "redirects in a loop" if end.reason == Reason.REDIRECT else "redirects to a broken URL"
                )
        holders: defaultdict[int, list[str | None]] = defaultdict(list)
        counts: Counter[int] = Counter()
        for page, targets in self._history.links_to(faults):
            counts.update(targets)
            for target in targets:
                if counts[target] <= MOST_HOLDERS:
                    holders[target].append(self.url(page))
        for url_id in sorted(faults, key=lambda url_id: -counts[url_id]):
            yield {
                "url": self.url(url_id),
                "fault": faults[url_id],
                "pages": counts[url_id],
                "linked_from": holders[url_id],
            }

    def chain(self, line: Line) -> list[Line]:
        """A redirect and where it leads, up to the first URL that is no redirect or comes again."""
        chain = [line]
        while chain[-1].reason == Reason.REDIRECT and chain[-1].related in self.lines and len(chain) <= 25:
            chain.append(self.lines[chain[-1].related])
            if chain[-1] in chain[:-1]:
                break
        return chain

    def redirects(self) -> Iterator[Row]:
        for chain in sorted(map(self.chain, self.having(Reason.REDIRECT)), key=len, reverse=True):
            yield {
                "url": self.url(chain[0].id),
                "kind": chain[0].detail,
                "hops": len(chain) - 1,
                "chain": [self.url(hop.id) for hop in chain[1:]],
                "ends": chain[-1].reason or "listed",
            }

    def canonical_faults(self) -> Iterator[Row]:
        for line in self.having(None, Reason.CANONICAL_OFFSITE):
            if line.related or line.marks & Mark.CANONICALS_DISAGREE:
                fault = "two canonicals disagree" if not line.related else line.detail or "it is on another host"
                yield {"url": self.url(line.id), "canonical": self.url(line.related), "fault": fault}

        for line in self.having(Reason.CANONICAL):
            if line.target != line.related:
                fault = f"it leads on to {self.url(line.related)}"
                yield {"url": self.url(line.id), "canonical": self.url(line.target), "fault": fault}

    def urls(self, with_dates: bool) -> Iterator[Row]:
        for line in self.lines.values():
            yield {
                "url": self.url(line.id),
                "verdict": line.reason or "listed",
                "detail": line.detail,
                "depth": line.depth,
                "lastmod": line.lastmod if with_dates else None,
                "title": line.title,
                "related": self.url(line.related),
                "found_on": self.url(line.parent),
            }


def report(history: History) -> Report:
    build, run = _Builder(history), history.latest
    listed = list(build.having(None))
    with_dates = history.options["lastmod"] != "none"
    return Report(
        site=history.site.public_origin,
        crawled=run.started,
        outcome=run.outcome,
        listed=len(listed),
        dated=sum(bool(line.lastmod) for line in listed) if with_dates else 0,
        stop=run.summary["stop"],
        read_sitemaps=run.rules["read_sitemaps"],
        warnings=run.summary["warnings"],
        problems=run.summary.get("problems", []),
        by_depth=dict(sorted(Counter(line.depth for line in listed if not line.from_sitemap).items())),
        by_reason=run.summary["left_out"],
        history=[{"crawled": r.started, "outcome": r.outcome, "listed": r.summary["listed"]} for r in history.runs],
        sections=_sections("/", [[part for part in path_of(line.address).split("/") if part] for line in listed]),
        broken_links=list(build.broken_links()),
        redirects=list(build.redirects()),
        canonical_faults=list(build.canonical_faults()),
        markup_faults=[
            {"url": build.url(url_id), "extension": extension, "fault": fault}
            for url_id, extension, fault in history.markup_faults()
        ],
        duplicates=[{"url": build.url(d.id), "original": build.url(d.related)} for d in build.having(Reason.DUPLICATE)],
        traps=[{"pattern": pattern, "urls": count} for pattern, count in run.summary["traps"].items()],
        families=[
            learnt._asdict() | {"samples": list(map(history.site.public_url, learnt.samples))}
            for learnt in history.families()
        ],
        noise=[
            {"place": noise.name, "example": noise.example, "pages": noise.pages, "why": noise.sign.value}
            for noise in history.noise()
        ],
        orphans=[{"url": build.url(line.id), "title": line.title} for line in listed if line.from_sitemap],
        changes=[{"url": c.url, "change": c.kind, "reason": c.reason} for c in diff(history).changes],
        urls=list(build.urls(with_dates)),
    )
