"""Forgets what no later run needs, so that the store follows the size of the site, not its age."""

from sitemapbot.page.digests import unpack
from sitemapbot.store.database import Database
from sitemapbot.store.runs import Outcome

REMEMBER_PAGES_FOR_RUNS = 10
_REMEMBER_SUMMARIES_OF_RUNS = 30


def prune(database: Database, run: int, last_whole_run: int | None) -> None:
    """Nothing that the last whole run saw is forgotten, however many limited or failed runs follow it."""
    whole = last_whole_run or run
    last_two = "SELECT id FROM runs WHERE outcome = ? ORDER BY id DESC LIMIT 2"
    kept = {run, whole, *(run_id for (run_id,) in database.rows(last_two, Outcome.PUBLISHED))}
    earlier = [run_id for (run_id,) in database.rows("SELECT id FROM runs") if run_id not in kept]
    for table in ("verdicts", "families"):
        database.execute_many(f"DELETE FROM {table} WHERE run = ?", zip(earlier))
    database.execute_many("UPDATE runs SET rules = NULL WHERE id = ? AND rules IS NOT NULL", zip(earlier))
    database.execute_many(
        "DELETE FROM runs WHERE id = ?",
        ((old,) for old in earlier if old <= run - _REMEMBER_SUMMARIES_OF_RUNS),
    )
    _forget_unseen_pages(database, run - REMEMBER_PAGES_FOR_RUNS, kept)
    _forget_unused_contents(database, whole)
    _forget_unused_urls(database)


def _forget_unseen_pages(database: Database, since: int, kept_runs: set[int]) -> None:
    if since < 1:
        return
    seen = f"SELECT 1 FROM verdicts v WHERE v.run IN ({', '.join('?' * len(kept_runs))})"
    for table in ("pages", "faults"):
        sql = f"DELETE FROM {table} WHERE run <= ? AND NOT EXISTS ({seen} AND v.url_id = {table}.url_id)"
        database.execute(sql, since, *kept_runs)
    for table in ("records", "edits", "evidence", "date_links"):
        database.execute(
            f"DELETE FROM {table} WHERE NOT EXISTS (SELECT 1 FROM pages p WHERE p.url_id = {table}.url_id)"
        )


def _forget_unused_contents(database: Database, whole_run: int) -> None:
    """It reads three large tables, so it waits until there is something to gain."""
    pages, edits, contents = (database.value(f"SELECT COUNT(*) FROM {name}") for name in ("pages", "edits", "contents"))
    if contents > pages + edits + pages // 20:
        # With NOT IN, PostgreSQL would take quadratic time.
        database.execute(
            """DELETE FROM contents WHERE digest IN (
                   SELECT digest FROM contents EXCEPT SELECT content FROM pages EXCEPT SELECT content FROM records
                   EXCEPT SELECT content FROM edits
                   EXCEPT SELECT template FROM records EXCEPT SELECT template FROM runs WHERE id = ?)""",
            whole_run,
        )


def _forget_unused_urls(database: Database) -> None:
    unused = {
        url_id
        for (url_id,) in database.rows(
            """SELECT id FROM urls EXCEPT SELECT url_id FROM verdicts
               EXCEPT SELECT url_id FROM pages EXCEPT SELECT url_id FROM faults EXCEPT SELECT target FROM date_links
               EXCEPT SELECT url_id FROM changes"""
        )
    }
    if unused:
        for target, *id_lists in database.rows("SELECT target, links, nofollow_links, acting_links, assets FROM pages"):
            unused.difference_update((target, *unpack(b"".join(filter(None, id_lists)))))
        database.execute_many("DELETE FROM urls WHERE id = ?", zip(unused))
