"""Records what a published run has done to the sitemap, and warns of pages that the site has taken out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sitemapbot.reports.broken import Broken
from sitemapbot.reports.diff import latest_changes
from sitemapbot.reports.dropouts import Dropouts
from sitemapbot.reports.result import Summary
from sitemapbot.store.changes import StoredChange
from sitemapbot.store.history import History


def record_changes(history: History, broken: Mapping[int, Broken], summary: Summary) -> Summary:
    kinds: Counter[str] = Counter()
    dropouts = Dropouts()

    def changes() -> Iterator[StoredChange]:
        for change in latest_changes(history, broken):
            kinds[change.kind] += 1
            dropouts.count(change)
            yield change

    history.changes.save(changes())
    summary = replace(summary, added=kinds["added"], changed=kinds["changed"], removed=kinds["removed"])
    return summary.warned_of(*dropouts.warnings(history.site.public_origin))
