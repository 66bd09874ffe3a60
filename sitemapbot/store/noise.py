"""The places that runs have learnt to be noise, with the evidence."""

from collections.abc import Mapping
from dataclasses import astuple

from sitemapbot.rules.noise import Key, Noise, Sign
from sitemapbot.store.database import Database

_REMEMBERED_FOR_RUNS = 30
_COLUMNS = "sign name example pages whole size".split()


def save_noise(database: Database, run: int, learnt: Mapping[Key, Noise]) -> None:
    database.execute("DELETE FROM noise WHERE run <= ?", run - _REMEMBERED_FOR_RUNS)
    database.execute_many(
        f"""INSERT INTO noise VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1, ?) ON CONFLICT (place, wording) DO UPDATE SET
            {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS)}, runs = noise.runs + 1, run = excluded.run""",
        ((*key, *astuple(noise), run) for key, noise in learnt.items()),
    )


def load_noise(database: Database, *, runs: int, unproven_too: bool = False) -> dict[Key, Noise]:
    """What at least that many runs have learnt, the commonest first."""
    sql = f"SELECT place, wording, {', '.join(_COLUMNS)} FROM noise WHERE runs >= ? ORDER BY pages DESC, name, wording"
    noise = {Key(at, wording): Noise(Sign(sign), *rest) for at, wording, sign, *rest in database.few_rows(sql, runs)}
    return {key: each for key, each in noise.items() if unproven_too or each.is_proven}
