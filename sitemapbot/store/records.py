"""Pages as they were last published, beside their latest observations."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sitemapbot.page.claims import OWN_LABELS
from sitemapbot.page.content import Block, editable
from sitemapbot.store.amendments import KEEP_OWN
from sitemapbot.store.contents import load_contents
from sitemapbot.store.database import Database, batched

_AT_ONCE = 200
_VALIDATORS = "NULLIF(COALESCE(p.etag, '') || COALESCE(p.last_modified, ''), '')"
_EVIDENCE = "LEFT JOIN evidence e ON e.url_id = p.url_id AND e.standing = 'won'"
_SEEN = "CASE WHEN p.served < p.observed THEN p.served ELSE p.observed END"
_LISTED = f"FROM verdicts v JOIN pages p ON p.url_id = v.url_id {_EVIDENCE} {{}} WHERE v.run = ? AND v.reason IS NULL"
_FETCHED = "FROM verdicts v JOIN pages p ON p.url_id = v.url_id WHERE v.run = ? AND v.reason IS NULL AND p.run = v.run"
# As the crawl has left them, whatever the user's code has changed since.
_OWN_LISTED = "(v.own_source IS NOT NULL OR (v.reason IS NULL AND v.listed_for IS NULL))"
_OWN_DATE = "CASE WHEN v.own_source IS NULL THEN v.lastmod ELSE v.own_lastmod END"
_OWN_DATE += ", COALESCE(v.own_source, v.lastmod_source)"
_DIFFERENCES = f"""
    SELECT r.url_id, u.address, r.lastmod, r.lastmod_source, r.declared, r.since, r.template, r.validators,
           e.date, e.label, p.observed, p.served, p.title, p.excerpts, {_VALIDATORS},
           d.validators, d.stale_runs, r.content, p.content, d.content
    FROM records r JOIN pages p ON p.url_id = r.url_id JOIN urls u ON u.id = r.url_id {_EVIDENCE}
    LEFT JOIN edits d ON d.url_id = r.url_id WHERE r.url_id IN ({{}})"""


@dataclass(frozen=True, slots=True)
class Lastmod:
    date: str | None
    source: str


class ChangedPage(NamedTuple):
    """A listed page whose blocks are not those that were published."""

    url_id: int
    address: str
    lastmod: str | None
    lastmod_source: str
    was_declared: str | None
    since: str | None
    old_template: int
    old_validators: str | None
    declared: str | None
    declared_by: str | None
    observed: str
    served: str | None
    title: str
    excerpts_json: str | None
    validators: str | None
    earlier_validators: str | None
    stale_runs: int | None
    old_content: int
    before: list[Block]
    now: list[Block]
    earlier: list[Block] | None
    """The version before the last edit."""

    def excerpts(self) -> dict[int, list[str]]:
        return {int(checksum): excerpt for checksum, excerpt in json.loads(self.excerpts_json or "{}").items()}


class Edit(NamedTuple):
    url_id: int
    earlier_content: int
    earlier_validators: str | None
    excerpt: str


def _quoted(*labels: str) -> str:
    return ", ".join("'{}'".format(label.replace("'", "''")) for label in labels)


class Records:
    def __init__(self, database: Database, run: int) -> None:
        self._database = database
        self._run = run

    def sample_listed(self, size: int) -> tuple[dict[int, bytes], int]:
        """The contents of at most `size` listed pages that this run has fetched, spread evenly, and of how many."""
        listed = self._database.value(f"SELECT COUNT(*) {_FETCHED}", self._run)
        rows = self._database.rows(f"SELECT v.url_id {_FETCHED} ORDER BY v.position", self._run)
        ids = [row[0] for number, row in enumerate(rows) if number * size % listed < size]
        keys: dict[int, int] = dict(
            self._database.rows_in("SELECT url_id, content FROM pages WHERE url_id IN ({})", ids)
        )
        contents = load_contents(self._database, list(set(keys.values())))
        return {url_id: contents[key] for url_id, key in keys.items()}, listed

    def fetched_addresses(self) -> Iterator[str]:
        sql = f"SELECT (SELECT address FROM urls WHERE id = v.url_id) {_FETCHED}"
        return (address for (address,) in self._database.rows(sql, self._run))

    def differing(self) -> list[int]:
        """In the walk's order. Blocks from different readers cannot be compared."""
        differs = "AND r.content <> p.content AND r.content_reader = p.content_reader"
        sql = f"SELECT v.url_id {_LISTED.format('JOIN records r ON r.url_id = v.url_id')} {differs} ORDER BY v.position"
        return [url_id for (url_id,) in self._database.rows(sql, self._run)]

    def unchanged(self, ids: Sequence[int]) -> Iterator[tuple[int, str]]:
        """Those whose blocks are as they were published, with their addresses."""
        sql = """SELECT u.id, u.address FROM records r JOIN pages p ON p.url_id = r.url_id AND p.content = r.content
                 JOIN urls u ON u.id = r.url_id WHERE r.url_id IN ({})"""
        return self._database.rows_in(sql, ids)

    def differences(self, ids: Iterable[int]) -> Iterator[ChangedPage]:
        for batch in batched(ids, _AT_ONCE):
            rows = {row[0]: row for row in self._database.rows_in(_DIFFERENCES, batch)}
            contents = load_contents(self._database, list({key for row in rows.values() for key in row[-3:]} - {None}))
            for row in map(rows.__getitem__, batch):
                versions = (editable(contents[key]) if key in contents else None for key in row[-3:])
                yield ChangedPage._make((*row[:-2], *versions))

    def forget_if_undated(self, url_id: int) -> None:
        """It is then dated as on first sight."""
        self._database.execute("DELETE FROM records WHERE url_id = ? AND lastmod IS NULL", url_id)

    def keep_dates(self) -> None:
        self._set_dates("r.lastmod", "r.lastmod_source")

    def show_declared_dates(self) -> None:
        """In this run's sitemap alone. The records keep the dates so far, for a later run that goes by changes."""
        self._database.execute(f"UPDATE verdicts SET {KEEP_OWN} WHERE run = ? AND reason IS NULL", self._run)
        self._set_dates("e.date", "e.label")

    def forget_evidence(self, label: str, *, but_of: Collection[int]) -> None:
        """Forgets what that source has said."""
        rows = self._database.rows("SELECT url_id, label FROM evidence WHERE label = ?", label)
        gone = [row for row in rows if row[0] not in but_of]
        self._database.execute_many("DELETE FROM evidence WHERE url_id = ? AND label = ?", gone)

    def carry_dates_over(self, unwanted: Iterable[str], seen: str, carried: str) -> None:
        """A page with no date takes the declared one, unless a crawl had seen the same content before that.

        A date from an `unwanted` source counts as none or, after an edit, as the time when that was `seen`.
        The user's own date counts whenever it is new, though not over a later one that was `seen` or `carried`.
        """
        is_unwanted = f"r.lastmod_source IN ({_quoted(*unwanted) or 'NULL'})"
        was_edited = f"{is_unwanted} AND EXISTS (SELECT 1 FROM edits d WHERE d.url_id = r.url_id)"
        date = f"CASE WHEN {was_edited} THEN r.since WHEN {is_unwanted} THEN NULL ELSE r.lastmod END"
        source = f"CASE WHEN {was_edited} THEN {_quoted(seen)} WHEN {is_unwanted} THEN '' ELSE r.lastmod_source END"
        is_news = f"e.label IN ({_quoted(*OWN_LABELS)}) AND (e.date <> COALESCE(r.declared, '') OR {date} IS NULL)"
        is_outdated = f"r.lastmod_source IN ({_quoted(seen, carried)}) AND COALESCE(r.lastmod, '') > e.date"
        since = "COALESCE(r.since, (SELECT MAX(started) FROM runs WHERE outcome = 'published'))"
        gains = f"r.url_id IS NULL OR ({date} IS NULL AND e.date <= {since}) OR ({is_news} AND NOT ({is_outdated}))"
        self._set_dates(
            f"CASE WHEN {gains} THEN e.date ELSE {date} END", f"CASE WHEN {gains} THEN e.label ELSE {source} END"
        )

    def _set_dates(self, date: str, source: str) -> None:
        self._database.execute(
            f"""UPDATE verdicts SET (lastmod, lastmod_source, part, digest) = (
                    SELECT {date}, COALESCE({source}, ''), r.part, r.digest FROM pages p {_EVIDENCE}
                    LEFT JOIN records r ON r.url_id = p.url_id WHERE p.url_id = verdicts.url_id)
                WHERE run = ? AND reason IS NULL""",
            self._run,
        )

    def drop_digests(self) -> None:
        self._database.execute("UPDATE verdicts SET digest = NULL WHERE run = ? AND digest IS NOT NULL", self._run)

    def move_dates(self, dates: Iterable[tuple[int, Lastmod]]) -> None:
        self._database.execute_many(
            "UPDATE verdicts SET lastmod = ?, lastmod_source = ? WHERE run = ? AND url_id = ?",
            ((lastmod.date, lastmod.source, self._run, url_id) for url_id, lastmod in dates),
        )

    def publish(self, template: int, edits: Collection[Edit], stale: Collection[int], undated: Collection[int]) -> None:
        """Makes this run's listed pages the ones that the next is compared with, but for `stale` and `undated` ones."""
        database = self._database
        kept = "content, template, declared, validators, lastmod, lastmod_source"
        held = list(database.rows_in(f"SELECT {kept}, url_id FROM records WHERE url_id IN ({{}})", [*stale, *undated]))
        database.execute_many("UPDATE records SET since = NULL WHERE url_id = ?", ((edit.url_id,) for edit in edits))
        # A page that was not fetched is still in the template of its day.
        old = "SELECT template FROM records r WHERE r.url_id = v.url_id AND p.run < v.run"
        template_then = f"COALESCE(({old}), ?)"
        database.execute(
            f"""INSERT INTO records (url_id, content_reader, content, template, declared, lastmod, lastmod_source,
                                     part, since, validators)
                SELECT v.url_id, p.content_reader, p.content, {template_then}, e.date, {_OWN_DATE},
                       v.part, {_SEEN}, {_VALIDATORS}
                FROM verdicts v JOIN pages p ON p.url_id = v.url_id {_EVIDENCE} WHERE v.run = ? AND {_OWN_LISTED}
                ON CONFLICT (url_id) DO UPDATE SET
                    content_reader = excluded.content_reader, content = excluded.content,
                    template = excluded.template, declared = excluded.declared, validators = excluded.validators,
                    lastmod = excluded.lastmod, lastmod_source = excluded.lastmod_source, part = excluded.part,
                    since = COALESCE(records.since, excluded.since)""",
            template,
            self._run,
        )
        database.execute_many(f"UPDATE records SET ({kept}) = (?, ?, ?, ?, ?, ?) WHERE url_id = ?", held)
        counts = list(database.rows_in("SELECT stale_runs + 1, url_id FROM edits WHERE url_id IN ({})", list(stale)))
        database.execute("UPDATE edits SET stale_runs = 0 WHERE stale_runs > 0")
        database.execute_many("UPDATE edits SET stale_runs = ? WHERE url_id = ?", counts)
        database.execute_many(
            """INSERT INTO edits VALUES (?, ?, ?, 0, ?) ON CONFLICT (url_id) DO UPDATE SET
               content = excluded.content, validators = excluded.validators, excerpt = excluded.excerpt""",
            edits,
        )
