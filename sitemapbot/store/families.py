"""What each run has learnt of a site's families of URLs, with its evidence."""

import json
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from sitemapbot.store.database import Database


class Kind(StrEnum):
    PAGES = "pages"
    VIEWS = "views"
    NOISE = "noise"
    UNLISTABLE = "unlistable"


class Learnt(NamedTuple):
    family: str
    kind: Kind
    urls: int
    not_fetched: int
    samples: list[str]


def save_families(database: Database, run: int, families: Iterable[Learnt]) -> None:
    database.execute("DELETE FROM families WHERE run = ?", run)
    rows = ((run, *learnt[:-1], json.dumps(learnt.samples)) for learnt in families)
    database.execute_many("INSERT INTO families VALUES (?, ?, ?, ?, ?, ?)", rows)


def load_families(database: Database, run: int | None) -> list[Learnt]:
    """The largest first."""
    sql = "SELECT family, kind, urls, not_fetched, samples FROM families WHERE run = ? ORDER BY urls DESC, family"
    return [
        Learnt(family, Kind(kind), urls, not_fetched, json.loads(samples))
        for family, kind, urls, not_fetched, samples in database.few_rows(sql, run)
    ]
