"""The addresses that the site's sitemap names or has named, and what tells a sitemap of ours that has no mark."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from sitemapbot.page.claims import TABLE
from sitemapbot.store.database import Database
from sitemapbot.store.verdicts import Verdicts

_ADD = """
    INSERT INTO seeds VALUES (?, ?, 1, ?) ON CONFLICT (address) DO UPDATE SET
    named = 1, own = CASE WHEN excluded.own = 1 THEN 1 ELSE seeds.own END,
    lastmod = CASE WHEN excluded.lastmod > seeds.lastmod THEN excluded.lastmod ELSE seeds.lastmod END"""
_GONE = """
    SELECT u.address, u.id FROM verdicts v
    JOIN verdicts b ON b.run = ? AND b.url_id = v.url_id AND b.reason = v.reason
    JOIN pages p ON p.url_id = v.url_id AND p.run = v.run
    JOIN urls u ON u.id = v.url_id JOIN seeds s ON s.address = u.address AND s.own = 1
    LEFT JOIN verdicts t ON t.run = v.run AND t.url_id = v.related
    WHERE v.run = ? AND (v.reason IN ('not_found', 'soft_404')
        OR v.reason = 'redirect' AND (p.status IN (301, 308) OR t.reason IN ('not_found', 'soft_404')))"""


class Seeds(Collection[str]):
    """In order of address. They stay in the store, since there may be millions."""

    def __init__(self, database: Database, *, with_earlier: bool = True) -> None:
        self._database = database
        self._from = f"FROM seeds WHERE {'own' if with_earlier else 'named'} = 1"

    def __contains__(self, address: object) -> bool:
        return bool(self._database.value(f"SELECT 1 {self._from} AND address = ?", address))

    def __iter__(self) -> Iterator[str]:
        return (address for (address,) in self._database.rows(f"SELECT address {self._from} ORDER BY address"))

    def __len__(self) -> int:
        return int(self._database.value(f"SELECT COUNT(*) {self._from}"))

    def begin_reading(self) -> None:
        self._database.execute("DELETE FROM seeds WHERE own = 0")
        self._database.execute("UPDATE seeds SET named = 0, lastmod = '' WHERE named = 1")

    def add(self, entries: Iterable[tuple[str, str]], *, are_own: bool) -> None:
        """Addresses with their dates. Of several dates for a page, the latest counts."""
        rows = ((address, int(are_own), date if are_own else "") for address, date in entries)
        self._database.execute_many(_ADD, rows)

    def forget_named_dates(self) -> None:
        self._database.execute("DELETE FROM named_dates")

    def add_named_dates(self, label: str, entries: Iterable[tuple[str, str]]) -> None:
        """A table's date wins over a sitemap's, which may be a stamp. Otherwise the latest counts."""
        sql = """INSERT INTO named_dates VALUES (?, ?, ?)
                 ON CONFLICT (address) DO UPDATE SET date = excluded.date, label = excluded.label
                 WHERE CASE WHEN excluded.label = named_dates.label THEN excluded.date > named_dates.date
                 ELSE excluded.label = ? END"""
        self._database.execute_many(sql, ((address, label, date, TABLE) for address, date in entries if date))

    def named_dates(self, label: str) -> dict[int, str]:
        sql = """SELECT u.id, n.date FROM named_dates n JOIN urls u ON u.address = n.address
                 JOIN pages p ON p.url_id = u.id WHERE n.label = ?"""
        return dict(self._database.rows(sql, label))

    def forget_the_gone(self, run: int, run_before: int) -> None:
        """It takes two published runs, so that one bad night loses no page. One that has moved hands its place on."""
        gone, verdicts = self._database.few_rows(_GONE, run_before, run), Verdicts(self._database, run)
        self._database.execute_many("DELETE FROM seeds WHERE address = ?", (row[:1] for row in gone))
        self.add([(address, "") for _, url_id in gone if (address := verdicts.stand_in_for(url_id))], are_own=True)


def is_the_unmarked_sitemap(database: Database, entries: Sequence[tuple[str, str]]) -> bool:
    """Whether these addresses and dates are what the store last published before sitemaps had a mark."""
    if len(entries) != database.value("SELECT COUNT(*) FROM unmarked"):
        return False
    has_dates = any(date for _, date in entries)  # lastmod=none writes none
    published = database.few_rows("SELECT address, day FROM unmarked ORDER BY address")
    return all(
        address == our_address and (date.partition("T")[0] == day or not has_dates)
        for (address, date), (our_address, day) in zip(entries, published, strict=True)
    )


def were_all_published(database: Database, addresses: Sequence[str]) -> bool:
    sql = "SELECT COUNT(*) FROM urls u JOIN records r ON r.url_id = u.id WHERE u.address IN ({})"
    return bool(sum(count for (count,) in database.rows_in(sql, addresses)) == len(addresses))
