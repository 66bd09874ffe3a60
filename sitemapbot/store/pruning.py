"""Forgets what no later run needs, so that the store follows the size of the site, not its age."""

from sitemapbot.rules.digests import unpack
from sitemapbot.store.database import Database
from sitemapbot.store.runs import Outcome

REMEMBER_PAGES_FOR_RUNS = 10
REMEMBER_SUMMARIES_OF_RUNS = 100


def prune(database: Database, run: int, last_whole_run: int | None) -> None:
    """Nothing that the last whole run saw is forgotten, however many limited or failed runs follow it."""
    whole = last_whole_run or run
    last_two = "SELECT id FROM runs WHERE outcome = ? ORDER BY id DESC LIMIT 2"
    kept = {run, whole, *(run_id for (run_id,) in database.rows(last_two, Outcome.PUBLISHED))}
    earlier = [run_id for (run_id,) in database.rows("SELECT id FROM runs") if run_id not in kept]
    database.execute_many("DELETE FROM verdicts WHERE run = ?", zip(earlier))
    database.execute_many("UPDATE runs SET rules = NULL WHERE id = ? AND rules IS NOT NULL", zip(earlier))
    database.execute_many(
        "DELETE FROM runs WHERE id = ?",
        ((old,) for old in earlier if old <= run - REMEMBER_SUMMARIES_OF_RUNS),
    )
    # With NOT IN, PostgreSQL would take quadratic time on a large site.
    for table in ("pages", "faults"):
        unseen = f"SELECT url_id FROM {table} EXCEPT SELECT url_id FROM verdicts"
        database.execute(
            f"DELETE FROM {table} WHERE run <= ? AND url_id IN ({unseen})",
            run - REMEMBER_PAGES_FOR_RUNS,
        )
    database.execute("DELETE FROM records WHERE NOT EXISTS (SELECT 1 FROM pages p WHERE p.url_id = records.url_id)")
    database.execute(
        """DELETE FROM contents WHERE digest IN (
               SELECT digest FROM contents EXCEPT SELECT content FROM pages EXCEPT SELECT content FROM records
               EXCEPT SELECT template FROM records EXCEPT SELECT template FROM runs WHERE id = ?)""",
        whole,
    )
    _forget_unused_urls(database)


def _forget_unused_urls(database: Database) -> None:
    unused = {
        url_id
        for (url_id,) in database.rows(
            """SELECT id FROM urls EXCEPT SELECT url_id FROM verdicts
               EXCEPT SELECT url_id FROM pages EXCEPT SELECT url_id FROM faults"""
        )
    }
    if unused:
        for target, links, nofollow_links in database.rows("SELECT target, links, nofollow_links FROM pages"):
            unused.difference_update((target, *unpack(links), *unpack(nofollow_links)))
        database.execute_many("DELETE FROM urls WHERE id = ?", zip(unused))
