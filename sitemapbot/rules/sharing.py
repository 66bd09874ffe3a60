"""Divides one pace among several workers. The slots that they hold never add up to more than its window."""

from collections.abc import Mapping, Set

from sitemapbot.rules.pacing import Pace

_SECONDS_A_TURN = 2


def share_of(worker: str, busy: Set[str], held_by_others: Mapping[str, int], pace: Pace, now: float) -> int:
    """How many requests the worker may have in flight. It gets a slot only after another has let go of it."""
    if worker not in busy:
        return 0
    # What does not divide evenly goes round, so that no worker sits on URLs that it may not fetch.
    place = (sorted(busy).index(worker) + int(now / _SECONDS_A_TURN)) % len(busy)
    taken = sum(held_by_others.values())
    if pace.delay or pace.gap:
        # One worker at a time can keep the distance between requests with no message for each.
        return pace.window if place == 0 and not taken else 0
    even, rest = divmod(pace.window, len(busy))
    return max(0, min(even + (place < rest), pace.window - taken))
