"""How hard to press a server: more while it keeps up, less as soon as it does not.

Times are seconds on any steady clock.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import ConfigDict, with_config

from sitemapbot.page.dates import parse_loose_date

MAX_RETRY_AFTER = 120.0
MAX_CRAWL_DELAY = 300.0

_FIRST_WINDOW = 2
_FIRST_PATIENCE = 25
_MAX_PATIENCE = 2000
_FIRST_GAP = 0.05
_MAX_GAP = 10.0
_MAX_PAUSE = 30.0
_GAP_DECAY = 0.98

_SECONDS_A_TURN = 2


def retry_after_seconds(value: str, server_time: datetime) -> float | None:
    value = value.strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value)
    moment = parse_loose_date(value)
    return max(0.0, (moment - server_time).total_seconds()) if moment else None


def backoff(times: int) -> float:
    """The wait after something has failed this many times in a row."""
    return float(min(_MAX_PAUSE, 0.25 * 2 ** min(times - 1, 16)))


@dataclass(slots=True)
class Turn:
    """The conditions under which one request went out."""

    started: float
    alongside: int
    """Requests in flight, itself and those of other workers included."""
    slowdowns: int


@with_config(ConfigDict(ser_json_inf_nan="constants"))
@dataclass(frozen=True, slots=True)
class Pace:
    """What the workers of one crawl agree on."""

    slowdowns: int
    window: int
    gap: float
    patience: int
    delay: float
    last_start: float
    paused_until: float

    def shifted(self, seconds: float) -> "Pace":
        """On another clock."""
        return replace(self, last_start=self.last_start + seconds, paused_until=self.paused_until + seconds)

    def joined(self, other: "Pace") -> "Pace":
        """A slowdown wins. Between slowdowns the pace only rises, so the faster one is the newer."""
        return replace(
            max(self, other, key=lambda pace: (pace.slowdowns, pace.window, -pace.gap)),
            delay=max(self.delay, other.delay),
            last_start=max(self.last_start, other.last_start),
            paused_until=max(self.paused_until, other.paused_until),
        )


class Pacer:
    def __init__(self, concurrency: int, delay: float) -> None:
        self.delay = delay
        self.window = min(_FIRST_WINDOW, concurrency)
        self.share = concurrency
        """The part of the window that is this process's."""
        self.in_flight = 0
        self.pauses_in_a_row = 0
        self._concurrency = concurrency
        self._share_ends = float("inf")
        self._gap = 0.0
        self._last_start = float("-inf")
        self._paused_until = float("-inf")
        self._slowdowns = 0
        self._good_answers = 0
        self._patience = 1
        """Good answers before the window grows. Each slowdown makes the next try at more speed rarer."""
        self._latency: float | None = None
        self._best_latency = float("inf")

    def wait(self, now: float) -> float | None:
        """Seconds until the next request may start; None until one in flight has ended, or the share has changed."""
        if self.in_flight >= min(self.window, self.share) or now >= self._share_ends:
            return None
        return max(0.0, self._paused_until - now, self._last_start + max(self.delay, self._gap) - now)

    def start(self, now: float) -> Turn:
        self.in_flight += 1
        self._last_start = now
        return Turn(now, self.in_flight + max(0, self.window - self.share), self._slowdowns)

    def end(self) -> None:
        self.in_flight -= 1

    def answered(self, turn: Turn, latency: float) -> None:
        if turn.slowdowns != self._slowdowns:
            return  # it says nothing about the present pace
        self.pauses_in_a_row = 0
        self._latency = latency if self._latency is None else 0.8 * self._latency + 0.2 * latency
        self._best_latency = min(self._best_latency, self._latency)
        if self._latency > max(3 * self._best_latency, self._best_latency + 0.25):
            # Measured afresh from here: a section that is simply slow costs one slowdown, not many.
            self._best_latency = self._latency
            self._slow_to(self.window // 2, _FIRST_PATIENCE)
        elif self._gap:
            self._gap = self._gap * _GAP_DECAY if self._gap > _FIRST_GAP / 5 else 0.0
        else:
            self._good_answers += 1
            if self._good_answers >= self._patience:
                self._good_answers, self.window = 0, min(self.window + 1, self._concurrency)

    def timed_out(self, turn: Turn) -> None:
        if turn.slowdowns == self._slowdowns:
            self._slow_to(self.window // 2, _FIRST_PATIENCE)

    def refused(self, turn: Turn, now: float, retry_after: float | None) -> None:
        """A rate limit or a 503. Those of one burst count once."""
        if turn.slowdowns == self._slowdowns:
            self.pauses_in_a_row += 1
            if self.window == 1:  # one at a time is still too fast
                self._gap = min(_MAX_GAP, max(_FIRST_GAP, 2 * self._gap))
            patience = min(_MAX_PATIENCE, 2 * max(_FIRST_PATIENCE, self._patience))
            self._slow_to(min(self.window - 1, max(turn.alongside - 1, self.window // 2)), patience)
        pause = max(backoff(max(1, self.pauses_in_a_row)), min(retry_after or 0, MAX_RETRY_AFTER))
        self._paused_until = max(self._paused_until, now + pause)

    def recover(self) -> None:
        """The refusals proved to be the fault of those pages, not of the pace."""
        self._gap, self._patience, self.pauses_in_a_row = 0.0, _FIRST_PATIENCE, 0
        self.window = max(self.window, (self._concurrency + 1) // 2)

    def pace(self) -> Pace:
        return Pace(
            self._slowdowns, self.window, self._gap, self._patience, self.delay, self._last_start, self._paused_until
        )

    def adopt(self, pace: Pace, share: int, until: float) -> None:
        if pace.slowdowns != self._slowdowns:
            # Another worker has reacted already to what this one has measured.
            self._good_answers, self._latency, self._best_latency = 0, None, float("inf")
        self._slowdowns, self.window, self._gap, self._patience = pace.slowdowns, pace.window, pace.gap, pace.patience
        self.delay, self._last_start, self._paused_until = pace.delay, pace.last_start, pace.paused_until
        self.share, self._share_ends = share, until

    def _slow_to(self, window: int, patience: int) -> None:
        self.window, self._patience = max(1, window), patience
        self._slowdowns += 1
        self._good_answers = 0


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
