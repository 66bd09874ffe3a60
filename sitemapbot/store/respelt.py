"""What is known of a page follows it when its address is spelt in another way."""

from collections.abc import Callable

from sitemapbot.store.database import Database

_IS_LISTED = "EXISTS (SELECT 1 FROM verdicts v WHERE v.run = ? AND v.url_id = u.id AND v.reason IS NULL)"
_LEFT = f"""
    SELECT u.id, u.address, r.since FROM records r JOIN urls u ON u.id = r.url_id WHERE NOT {_IS_LISTED} UNION ALL
    SELECT 0, o.address, '' FROM previous o LEFT JOIN urls u ON u.address = o.address WHERE NOT {_IS_LISTED}
    ORDER BY 3 NULLS FIRST, 2"""
_CAME = f"""
    SELECT u.id, u.address FROM urls u LEFT JOIN records r ON r.url_id = u.id LEFT JOIN previous o USING (address)
    WHERE {_IS_LISTED} AND o.address IS NULL AND (r.url_id IS NULL OR NOT {_IS_LISTED}) ORDER BY u.address"""
# A digest depends on the address, so it loses the reader that it begins with: as after an upgrade, it shows no edit.
_RENAME = "UPDATE previous SET address = ?, digest = 'AAAA' || SUBSTR(digest, 5) WHERE address = ?"


def follow_respelt(database: Database, run: int, last_run: int, page_at: Callable[[str], str]) -> None:
    """`page_at` gives the same for every spelling of a page."""
    left = {page_at(address): (url_id, address) for url_id, address, _ in database.rows(_LEFT, run, run)}
    for new_id, new in list(database.rows(_CAME, run, last_run)) if left else ():
        if old := left.pop(page_at(new), None):
            database.execute(_RENAME, new, old[1])
            for table in ("records", "edits"):
                database.execute(f"DELETE FROM {table} WHERE url_id = ?", new_id)
                database.execute(f"UPDATE {table} SET url_id = ? WHERE url_id = ?", new_id, old[0])
