"""Notices a loss that is spread over many nights, each too small for the guard."""

from collections.abc import Mapping, Sequence
from typing import Any

from sitemapbot.errors import Code, Problem, use, warning
from sitemapbot.publish.losses import USUAL_SHARE
from sitemapbot.reasons import Reason

RUNS_COMPARED = 10


def erosion(now: Mapping[str, Any], earlier: Sequence[Mapping[str, Any]], share: float | None) -> Problem | None:
    """Takes summaries as JSON, the newest first. Sizes alone count, so pages that make way for others are no loss."""
    if now["stop"] in (Reason.STOPPED, Reason.TIME_LIMIT):
        return None
    largest = max((summary["listed"] for summary in earlier), default=0)
    lost = largest - now["listed"]
    if lost <= 0 or lost / largest < (USUAL_SHARE if share is None else share):
        return None
    return warning(
        f"The sitemap has shrunk from {largest:,} to {now['listed']:,} pages within {RUNS_COMPARED} runs. "
        "See the history in sitemapbot report. If that is right, run once with ",
        use("force", "true"),
        ".",
        code=Code.EROSION,
    )
