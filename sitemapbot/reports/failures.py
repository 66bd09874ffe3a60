"""Why a run has nothing to publish, in a line or two."""

from collections.abc import Mapping

from sitemapbot.reports.reasons import EXPLANATIONS, rule_of
from sitemapbot.reports.summary import counted
from sitemapbot.rules.reasons import Reason
from sitemapbot.rules.site import Site, origin_of
from sitemapbot.store.verdicts import Example

PRIVATE_ADDRESS = "it is a private address, which this server is not allowed to crawl"

# Of these, the commonest is the cause. Links that lead nowhere are beside the point.
_OF_PAGES = (
    Reason.NOINDEX,
    Reason.CANONICAL_OFFSITE,
    Reason.LOGIN,
    Reason.UNLISTED,
    Reason.NOT_INCLUDED,
)


def cannot_start(url: str, reason: Reason, detail: str) -> str:
    way_out = "Ask its operator to allow that network." if detail == PRIVATE_ADDRESS else EXPLANATIONS[reason].way_out
    return f"Cannot crawl {url}: {rule_of(reason, detail)}. {way_out}"


def nothing_listed(by_reason: Mapping[Reason | None, Example], site: Site) -> str:
    counts = {reason: example.urls for reason, example in by_reason.items() if reason}
    cause = max(counts, key=lambda reason: (reason in _OF_PAGES, counts[reason]))
    example = by_reason[cause]
    meaning, way_out = EXPLANATIONS[cause]
    if cause is Reason.CANONICAL_OFFSITE and example.related:
        origin = origin_of(example.related)
        way_out = f"If this is a copy of {origin}, add public_url={origin}"
    return f"No page can be listed ({counted(counts)}). For example {site.url(example.address)}: {meaning}. {way_out}"
