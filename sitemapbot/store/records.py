"""Pages as they were last published, beside their latest observations."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from sitemapbot.rules.lastmod import Lastmod, Version
from sitemapbot.store.database import Database
from sitemapbot.store.pages import load_content, load_template

_LISTED = "FROM verdicts v JOIN pages p ON p.url_id = v.url_id {} WHERE v.run = ? AND v.reason IS NULL"


@dataclass(frozen=True, slots=True)
class Difference:
    """A listed page whose blocks are not those that were published."""

    url_id: int
    published: Lastmod
    before: Version
    now: Version
    declared_by: str
    observed: str


class Records:
    def __init__(self, database: Database, run: int) -> None:
        self._database = database
        self._run = run

    def sample_listed(self, listed: int, size: int) -> list[bytes]:
        """The blocks of at most `size` listed pages, spread evenly along the walk."""
        sql = "SELECT url_id FROM verdicts WHERE run = ? AND reason IS NULL ORDER BY position"
        ids = [
            row[0] for number, row in enumerate(self._database.rows(sql, self._run)) if number * size % listed < size
        ]
        sql = "SELECT c.blocks FROM pages p JOIN contents c ON c.digest = p.content WHERE p.url_id IN ({})"
        return [blocks for (blocks,) in self._database.rows_in(sql, ids)]

    def carry_dates_over(self) -> None:
        """Gives each listed page its published date and part or, on first sight, its declared date."""
        self._database.execute(
            """UPDATE verdicts SET (lastmod, lastmod_source, part) = (
                   SELECT CASE WHEN r.url_id IS NULL THEN p.declared ELSE r.lastmod END,
                          COALESCE(r.lastmod_source, p.declared_by), r.part
                   FROM pages p LEFT JOIN records r ON r.url_id = p.url_id WHERE p.url_id = verdicts.url_id)
               WHERE run = ? AND reason IS NULL""",
            self._run,
        )

    def differences(self, template: frozenset[int]) -> Iterator[Difference]:
        old_template = cache(partial(load_template, self._database))
        rows = self._database.rows(
            f"""SELECT v.url_id, r.lastmod, r.lastmod_source, r.content, r.content_reader, r.template, r.declared,
                       p.content, p.content_reader, p.declared, p.declared_by, p.observed
                {_LISTED.format("JOIN records r ON r.url_id = v.url_id")} AND r.content <> p.content""",
            self._run,
        )
        for url_id, date, source, was, was_reader, was_template, was_declared, *observation in rows:
            content, reader, declared, declared_by, observed = observation
            before = Version(load_content(self._database, was), was_reader, old_template(was_template), was_declared)
            now = Version(load_content(self._database, content), reader, template, declared)
            yield Difference(url_id, Lastmod(date, source), before, now, declared_by, observed)

    def move_dates(self, dates: Iterable[tuple[int, Lastmod]]) -> None:
        self._database.execute_many(
            "UPDATE verdicts SET lastmod = ?, lastmod_source = ? WHERE run = ? AND url_id = ?",
            ((lastmod.date, lastmod.source, self._run, url_id) for url_id, lastmod in dates),
        )

    def publish(self, template: int) -> None:
        """Makes this run's listed pages the ones that the next run is compared with."""
        self._database.execute(
            f"""INSERT INTO records
                SELECT v.url_id, p.content_reader, p.content, ?, p.declared, v.lastmod, v.lastmod_source, v.part
                {_LISTED.format("")}
                ON CONFLICT (url_id) DO UPDATE SET
                    content_reader = excluded.content_reader, content = excluded.content,
                    template = excluded.template, declared = excluded.declared,
                    lastmod = excluded.lastmod, lastmod_source = excluded.lastmod_source, part = excluded.part""",
            template,
            self._run,
        )
