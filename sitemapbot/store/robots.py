"""The last robots.txt that could be read."""

import json
from datetime import datetime
from typing import NamedTuple

from sitemapbot.page.dates import w3c
from sitemapbot.store.database import Database
from sitemapbot.urls.robots_txt import has_rules


class SavedRobots(NamedTuple):
    text: str
    read: datetime


def save_robots(database: Database, origin: str, saved: SavedRobots) -> None:
    """It commits, so that other workers find it."""
    database.execute(
        """INSERT INTO robots VALUES (?, ?, ?)
           ON CONFLICT (origin) DO UPDATE SET rules = excluded.rules, fetched = excluded.fetched""",
        *(origin, json.dumps(saved.text), w3c(saved.read)),
    )
    database.commit()


def load_robots(database: Database, origin: str) -> SavedRobots | None:
    for rules, fetched in database.few_rows("SELECT rules, fetched FROM robots WHERE origin = ?", origin):
        return SavedRobots(json.loads(rules), datetime.fromisoformat(fetched))
    # A store of format 1 has it only with its last runs.
    sql = "SELECT rules, started FROM runs WHERE public_origin = ? AND rules IS NOT NULL ORDER BY id DESC"
    for rules, started in database.few_rows(sql, origin):
        if has_rules(text := json.loads(rules)["robots"]):
            return SavedRobots(text, datetime.fromisoformat(started))
    return None
