"""For a launch or a migration: follows each old URL, and says what is wrong with its way."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from sitemapbot.check.plan import Move
from sitemapbot.errors import Level
from sitemapbot.reasons import Reason, rule_of
from sitemapbot.tables.cells import GONE
from sitemapbot.urls.addresses import bare_host, origin_of, without_origin
from sitemapbot.urls.redirects import MAX_REDIRECTS, PERMANENT_REDIRECTS, follow
from sitemapbot.urls.spelling import NoiseFilter
from sitemapbot.urls.variants import twin_key

_NEVER_ASKED = (Reason.OFFSITE, Reason.LOGOUT, Reason.MAY_ACT)
_ALIVE = (None, Reason.NOT_HTML, Reason.CANONICAL_OFFSITE, *_NEVER_ASKED)
_REMEMBERED_STEPS = 500
_ROWS_AHEAD = 200
_ROWS_TRIED_BACKWARDS = 5


class Step(NamedTuple):
    """One URL's answer."""

    url: str
    status: int = 0
    reason: str | None = None
    detail: str = ""
    target: str | None = None
    """The whole URL that it redirects to."""


class Fault(NamedTuple):
    level: Level
    kind: str
    message: str


class Checked(NamedTuple):
    move: Move
    way: list[Step]
    faults: list[Fault]


class RedirectCheck:
    """It works on whole URLs, because a change of scheme or of `www.` is a hop like any other."""

    def __init__(
        self,
        ask: Callable[[str], Coroutine[Any, Any, Step]],
        noise: NoiseFilter,
        against: str | None,
        replaced: Iterable[str],
    ) -> None:
        """`against` stands in for the origins that are `replaced`, and is then the only host to be asked."""
        self._ask = lru_cache(_REMEMBERED_STEPS)(lambda url: asyncio.create_task(ask(url)))
        self._noise = noise
        self._against = against
        self._replaced = set(map(bare_host, replaced)) if against else set()

    def _moved(self, url: str) -> str:
        return f"{self._against}{without_origin(url)}" if bare_host(origin_of(url)) in self._replaced else url

    def _is_asked(self, url: str) -> bool:
        return self._against is None or bare_host(origin_of(url)) == bare_host(self._against)

    async def _way(self, url: str) -> list[Step]:
        seen = set()

        async def ask(url: str) -> Step:
            seen.add(url)
            return await self._ask(url) if self._is_asked(url) else Step(url, reason=Reason.OFFSITE)

        def leads_to(step: Step) -> str | None:
            target = step.target and (step.target if self._is_asked(step.target) else self._moved(step.target))
            return None if target in seen else target

        return await follow(self._moved(url), ask, leads_to, MAX_REDIRECTS)

    def _is(self, url: str, planned: str) -> bool:
        """But for tracking parameters. A path fits any host."""
        if not planned.startswith(("/", "http://", "https://")):
            return False
        planned = planned if planned.startswith("/") else self._moved(planned)
        origin, wanted = origin_of(url), "" if planned.startswith("/") else origin_of(planned)
        is_there = wanted in ("", origin) or (wanted == self._against and self._is_asked(url))
        return is_there and self._plain(url.removeprefix(origin)) == self._plain(planned.removeprefix(wanted))

    def _plain(self, address: str) -> str:
        return self._noise.clean(address).replace("%7E", "~")  # older servers escape it

    async def runs_backwards(self, moves: Iterable[Move], site: str) -> bool:
        """Whether, in the first rows, only the new URLs redirect to the old ones."""
        pairs = (move for move in moves if "/" in move.new and not (move.fault or self._is(move.old, move.new)))
        found = False
        for _, old, new, _ in islice(pairs, _ROWS_TRIED_BACKWARDS):
            if self._is((await self._way(old))[-1].url, new):
                return False
            if new.startswith(("/", "http://", "https://")):
                *hops, end = await self._way(site + new if new.startswith("/") else new)
                found |= bool(hops) and self._is(end.url, old)
        return found

    async def all_of(self, moves: Iterable[Move], at_once: int) -> AsyncIterator[Checked]:
        """In their own order."""
        turns, ahead = asyncio.Semaphore(at_once), deque[Awaitable[Checked]]()

        async def in_turn(move: Move) -> Checked:
            async with turns:
                return await self._check(move)

        for move in moves:
            ahead.append(asyncio.create_task(in_turn(move)))
            if len(ahead) > at_once + _ROWS_AHEAD:
                yield await ahead.popleft()
        while ahead:
            yield await ahead.popleft()

    async def _check(self, move: Move) -> Checked:
        if move.fault:
            return Checked(move, [], [Fault("error", "bad_row", move.fault)])
        way = await self._way(move.old)
        *hops, end = way
        if end.reason is Reason.REDIRECT:
            how = "in a loop" if end.target else "to nowhere"
            how = f"over {MAX_REDIRECTS} times" if len(hops) == MAX_REDIRECTS else how
            return Checked(move, way, [Fault("error", "loop" if end.target else "dead_end", f"redirects {how}")])
        faults = [*self._of_the_end(move, way), *self._of_the_target(move, way)]
        if temporary := [hop.detail for hop in hops if hop.status not in PERMANENT_REDIRECTS]:
            faults.insert(0, Fault("error", "temporary", f"a redirect that is not permanent ({temporary[0]})"))
        if hops and end.reason is None and not self._is(end.url, move.new) and await self._goes_home(way):
            faults.append(Fault("warning", "home", "redirects to the home page, which engines take for a missing page"))
        if len(hops) > 1:
            faults.append(Fault("warning", "chain", "a chain of redirects, where one would do"))
        return Checked(move, way, faults)

    @staticmethod
    def _of_the_end(move: Move, way: list[Step]) -> Iterable[Fault]:
        _, _, reason, detail, _ = way[-1]
        rule = rule_of(reason, detail) if isinstance(reason, Reason) else detail
        if reason in _NEVER_ASKED:
            yield Fault("warning", "not_checked", f"not checked: {rule}")
        elif reason not in _ALIVE and not (move.new in GONE and reason is Reason.NOT_FOUND):
            yield Fault("error", "dead_end", f"lost ({reason}): {rule}")

    def _of_the_target(self, move: Move, way: list[Step]) -> Iterable[Fault]:
        *hops, end = way
        if not move.new or self._is(end.url, move.new) or (not hops and end.reason in _NEVER_ASKED):
            return
        if move.new in GONE:
            if end.reason in _ALIVE:
                yield Fault("error", "wrong_target", "still answers, though the plan has it gone")
        elif not move.new.startswith(("/", "http://", "https://")):
            yield Fault("warning", "bad_row", "the new URL is neither a URL nor a path")
        elif any(self._is(hop.url, move.new) for hop in hops[1:]):
            yield Fault("warning", "wrong_target", "the planned target redirects in its turn")
        elif hops or end.reason in _ALIVE:
            how = "leads elsewhere" if hops else "does not redirect"
            yield Fault("error", "wrong_target", f"wrong target: it {how}")

    async def _goes_home(self, way: list[Step]) -> bool:
        old, end = way[0].url, way[-1].url
        address = self._noise.clean(without_origin(old))
        if not (twin_key(address) or "?" in address):
            return False
        home = await self._way(f"{origin_of(end)}/")
        is_renamed = twin_key(address) == twin_key(without_origin(end)) and "?" not in address
        return home[-1].url == end and not is_renamed and all(step.url != old for step in home)
