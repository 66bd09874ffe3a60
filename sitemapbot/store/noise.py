"""The places that runs have learnt to be noise, with the evidence."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from enum import IntEnum, StrEnum
from typing import NamedTuple, Self

from sitemapbot.store.database import Database

_PAGES_OF_A_COUNTER = 5
_REMEMBERED_FOR_RUNS = 30
_COLUMNS = "sign name example pages whole size".split()


class Sign(StrEnum):
    NUMBERS = "its numbers changed on most pages"
    LINKS = "its links changed on most pages"
    COUNTER = "one number went up by one on many pages"
    SHARED = "it changed on most pages, to what other pages show too"
    EVERY_FETCH = "it differs between two fetches"
    BOX = "it came, went or was reworded on the pages of one kind at once"


class Part(IntEnum):
    """Of what stands at a place. A block's wording is odd, and so none of these."""

    NUMBERS_IN_TEXT = 2
    SLOT = 4
    """Lines that have the place to themselves."""
    BOX = 6
    """Lines that came or went with the place."""
    LINES = 8
    """Lines that came or went beside others."""
    RESPELT = 10
    """Lines with digits that took the place of others, as a date in a new format does."""


class Key(NamedTuple):
    place: int
    wording: int = 0
    """A block's wording or checksum, a `Part`, or 0 for whatever stands there."""


@dataclass(slots=True)
class Noise:
    sign: Sign
    name: str
    example: str
    pages: int = 0
    whole: int = 0
    """On how many of those nothing at the place stayed."""
    size: int = 0
    """The fewest blocks that it changed on one page."""

    @property
    def fills_its_place(self) -> bool:
        return 2 * self.whole > self.pages

    @property
    def is_proven(self) -> bool:
        """A counter may take several runs to reach enough pages."""
        return self.sign is not Sign.COUNTER or self.pages >= _PAGES_OF_A_COUNTER

    def as_a_counter(self, pages: int, earlier: Self | None) -> Self:
        """An archive's ages step on a few pages a night, so a counter's pages add up over the runs."""
        if earlier:
            pages = max(pages + earlier.pages, _PAGES_OF_A_COUNTER * earlier.is_proven)
        return replace(self, sign=Sign.COUNTER, pages=pages)


def save_noise(database: Database, run: int, learnt: Mapping[Key, Noise]) -> None:
    database.execute("DELETE FROM noise WHERE run <= ?", run - _REMEMBERED_FOR_RUNS)
    database.execute_many(
        f"""INSERT INTO noise VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1, ?) ON CONFLICT (place, wording) DO UPDATE SET
            {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS)}, runs = noise.runs + 1, run = excluded.run""",
        ((*map(int, key), *astuple(noise), run) for key, noise in learnt.items()),
    )


def load_noise(database: Database, *, runs: int, unproven_too: bool = False) -> dict[Key, Noise]:
    """What at least that many runs have learnt, the commonest first."""
    sql = f"SELECT place, wording, {', '.join(_COLUMNS)} FROM noise WHERE runs >= ? ORDER BY pages DESC, name, wording"
    noise = {Key(at, wording): Noise(Sign(sign), *rest) for at, wording, sign, *rest in database.few_rows(sql, runs)}
    return {key: each for key, each in noise.items() if unproven_too or each.is_proven}
