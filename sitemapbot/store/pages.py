"""The latest observation of each URL, and its failures since."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from pydantic import ConfigDict, TypeAdapter

from sitemapbot.page.amendment import is_dropped, outlasts_a_304
from sitemapbot.page.content import blocks_of
from sitemapbot.page.digests import digest, pack, unpack
from sitemapbot.page.facts import NOT_MODIFIED, Page, revalidated
from sitemapbot.reasons import FAILURES, Reason
from sitemapbot.store.contents import load_contents, save_contents
from sitemapbot.store.database import Database, Row, batched
from sitemapbot.store.evidence import save_evidence
from sitemapbot.store.runs import RunRow
from sitemapbot.store.urls import Urls

PAGES_PER_READ = 64
_EXCERPTS_AT_A_PLACE, _EXCERPTS = 3, 60

_FACTS = """
    status reason detail target marks fingerprint shape size declared declared_by etag last_modified title extras served
    amendment misaddressed
""".split()
_ID_LISTS = ["alternates", "links", "nofollow_links", "acting_links", "assets"]
_COLUMNS = ["run", "observed", "facts_reader", "content_reader", "content", "excerpts", *_FACTS, *_ID_LISTS]
_SAVE = f"""
    INSERT INTO pages (url_id, {", ".join(_COLUMNS)}) VALUES (?{", ?" * len(_COLUMNS)})
    ON CONFLICT (url_id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS)}"""
_PUBLISHED = "SELECT url_id, content FROM records WHERE url_id IN ({})"
_LOAD = f"""
    SELECT u.id, u.address, t.address, f.status, f.reason, f.detail, f.since, f.answer, c.details,
           {", ".join(f"p.{name}" for name in _FACTS + _ID_LISTS)}
    FROM urls u
    LEFT JOIN pages p ON p.url_id = u.id
    LEFT JOIN urls t ON t.id = p.target
    LEFT JOIN contents c ON c.digest = p.content
    LEFT JOIN faults f ON f.url_id = u.id
    WHERE u.id IN ({{}})"""


class Readers(NamedTuple):
    """Signatures of how a run reads pages."""

    facts: int
    content: int


class Observation(NamedTuple):
    address: str
    page: Page[str]
    observed: str


_OBSERVATIONS = TypeAdapter(
    Observation, config=ConfigDict(defer_build=True, ser_json_bytes="hex", val_json_bytes="hex")
)


class Known(NamedTuple):
    """What a request needs of a stored page, and what its item needs after a 304."""

    etag: str | None
    last_modified: str | None
    title: str
    declared: str | None
    reason: Reason | None
    amendment: str | None = None


@dataclass(frozen=True, slots=True)
class Failure:
    status: int
    reason: Reason
    detail: str
    since: int
    answer: Observation | None = None
    """One with a healthy status that is in doubt. `detail` says why, if it is plain from the answer alone."""


@dataclass(slots=True)
class Stored:
    id: int
    address: str
    page: Page[int] | None
    target_address: str | None
    failure: Failure | None


def _named_by(page: Page[str]) -> Iterator[str]:
    return chain(filter(None, [page.target]), *(getattr(page, name) for name in _ID_LISTS))


def _with_ids(page: Page[str], ids: Mapping[str, int]) -> Page[int]:
    converted: Page[int] = Page(**{name: getattr(page, name) for name in _FACTS}, content=page.content)
    converted.target = ids[page.target] if page.target else None
    for name in _ID_LISTS:
        setattr(converted, name, list(map(ids.__getitem__, getattr(page, name))))
    return converted


def _stored(row: Row) -> Stored:
    url_id, address, target_address, status, reason, detail, since, answer, content, *facts = row
    page: Page[int] | None = None
    if facts[0] is not None:
        unpacked = (unpack(ids or b"") for ids in facts[len(_FACTS) :])
        id_lists: dict[str, Any] = dict(zip(_ID_LISTS, unpacked, strict=True))
        page = Page(**dict(zip(_FACTS, facts, strict=False)) | id_lists, content=content or b"")
        page.reason = page.reason and Reason(page.reason)
    failure = reason and Failure(status, Reason(reason), detail, since, answer and _OBSERVATIONS.validate_json(answer))
    return Stored(url_id, address, page, target_address, failure)


class Pages:
    def __init__(self, database: Database, urls: Urls) -> None:
        self._database = database
        self._urls = urls

    def save(
        self, observations: Sequence[Observation], run: RunRow, readers: Readers, suspicions: Mapping[str, str] = {}
    ) -> list[int]:
        """Returns their URLs' ids. An answer among `suspicions` is kept beside its page, as a failure is."""
        for_dates = (link.address for _, page, _ in observations for link in page.date_links)
        named = chain.from_iterable(chain([address], _named_by(page)) for address, page, _ in observations)
        ids = self._urls.intern(chain(named, for_dates))
        as_read: dict[int, Page[str]] = {}
        failures: list[Row] = []
        renewed, read = [], []
        published: dict[int, int] = dict(
            self._database.rows_in(_PUBLISHED, [ids[observation.address] for observation in observations])
        )
        for observation in observations:
            address, page, observed = observation
            url_id = ids[address]
            if page.reason in FAILURES:
                failures.append((url_id, run.id, run.published_before, page.status, page.reason, page.detail, None))
            elif page.status == NOT_MODIFIED and page.reason is not Reason.STATUS:
                says_something = page.reason or page.marks or page.target not in (None, address)
                renewed.append((url_id, _with_ids(page, ids) if says_something else None))
            elif (suspicion := suspicions.get(address)) is not None:
                answer = _OBSERVATIONS.dump_json(observation).decode()
                failures.append((url_id, run.id, run.published_before, page.status, Reason.BROKEN, suspicion, answer))
            else:
                key, facts, as_read[url_id] = digest(page.content), _with_ids(page, ids), page
                excerpts = None if published.get(url_id, key) == key else self._new_excerpts(page, published[url_id])
                row = url_id, run.id, observed, *readers, key, excerpts, *(getattr(facts, name) for name in _FACTS)
                read.append((url_id, key, page.content, (*row, *(pack(getattr(facts, name)) for name in _ID_LISTS))))
        save_evidence(self._database, as_read, ids)
        save_contents(self._database, ((key, content) for _, key, content, _ in read))
        self._database.execute_many(_SAVE, (row for *_, row in read))
        self._renew(renewed, run.id)
        # A page that fails is kept as it was, but a drop holds all the same.
        dropped = ((page.amendment, ids[at]) for at, page, _ in observations if is_dropped(page.amendment))
        self._database.execute_many("UPDATE pages SET amendment = ? WHERE url_id = ?", dropped)
        self._database.execute_many("DELETE FROM faults WHERE url_id = ?", ((row[0],) for row in (*read, *renewed)))
        self._database.execute_many(
            """INSERT INTO faults VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (url_id) DO UPDATE SET
               run = excluded.run, status = excluded.status, reason = excluded.reason, detail = excluded.detail,
               answer = excluded.answer""",
            failures,
        )
        return [ids[observation.address] for observation in observations]

    def with_ids(self, page: Page[str]) -> Page[int]:
        return _with_ids(page, self._urls.intern(_named_by(page)))

    def published_unlike(self, answers: Mapping[str, Page[str]], readers: Readers) -> Iterator[tuple[Stored, bool]]:
        """The published pages that now have other content, and whether each was read as this run reads."""
        sql = """SELECT u.id, u.address, p.content, p.content_reader = ? FROM urls u
                 JOIN records r ON r.url_id = u.id JOIN pages p ON p.url_id = u.id WHERE u.address IN ({})"""
        unlike = {
            url_id: bool(is_read_alike)
            for url_id, address, content, is_read_alike in self._database.rows_in(sql, list(answers), readers.content)
            if answers[address].status != NOT_MODIFIED and content != digest(answers[address].content)
        }
        return ((stored, unlike[url_id]) for url_id, stored in self.load(list(unlike)).items())

    def _new_excerpts(self, page: Page[str], published: int) -> str:
        old = {block for content in load_contents(self._database, [published]).values() for block in blocks_of(content)}
        at_place: Counter[tuple[int, int]] = Counter()
        new: dict[int, tuple[str, str]] = {}
        for block, excerpt in zip(blocks_of(page.content), page.excerpts, strict=False):
            if (
                block not in old
                and len(new) < _EXCERPTS
                and at_place[key := (block.place, block.wording)] < _EXCERPTS_AT_A_PLACE
            ):
                at_place[key] += 1
                new[block.checksum] = excerpt
        return json.dumps(new)

    def _renew(self, answers: Sequence[tuple[int, Page[int] | None]], run: int) -> None:
        """With each id, what the 304's own headers forbid or name, if anything."""
        self._database.execute_many("UPDATE pages SET run = ? WHERE url_id = ?", ((run, i) for i, _ in answers))
        for url_id, headers in answers:
            if headers and (stored := self.load([url_id])[url_id].page):
                page = revalidated(stored, headers, url_id)
                self._database.execute(
                    """UPDATE pages SET reason = ?, detail = ?, target = ?, marks = ?, etag = ?, last_modified = ?
                       WHERE url_id = ?""",
                    *(page.reason, page.detail, page.target, page.marks, page.etag, page.last_modified, url_id),
                )

    def load(self, ids: Sequence[int]) -> dict[int, Stored]:
        return {row[0]: _stored(row) for row in self._database.rows_in(_LOAD, ids)}

    def in_order(self, ids: Iterable[int]) -> Iterator[Stored]:
        """A few at a time, since they may be the whole site."""
        for some in batched(ids, PAGES_PER_READ):
            yield from map(self.load(some).__getitem__, some)

    def known(
        self, ids: Sequence[int], readers: Readers
    ) -> Iterator[tuple[int, str, int | None, bool, int | None, Known | None]]:
        """Id, address, the run that last saw it, whether it was read as now, its published content, validators."""
        sql = """SELECT u.id, u.address, p.run, p.facts_reader, r.content, p.etag, p.last_modified, p.title, p.declared,
                        p.reason, p.amendment FROM urls u LEFT JOIN pages p ON p.url_id = u.id
                 LEFT JOIN records r ON r.url_id = u.id WHERE u.id IN ({})"""
        rows = self._database.rows_in(sql, ids)
        for url_id, address, run, reader, content, etag, last_modified, title, declared, reason, amendment in rows:
            usable = (etag or last_modified) and reader == readers.facts and reason != Reason.REDIRECT
            known = None
            if usable and outlasts_a_304(amendment):
                known = Known(etag, last_modified, title, declared, reason and Reason(reason), amendment)
            yield url_id, address, run, reader == readers.facts, content, known

    def count_asked(self, run: int) -> int:
        return sum(
            self._database.value(f"SELECT COUNT(*) FROM {table} WHERE run = ?", run) for table in ("pages", "faults")
        )

    def links_of(self, ids: Sequence[int]) -> set[int]:
        sql = "SELECT links, target FROM pages WHERE url_id IN ({})"
        return {link for links, target in self._database.rows_in(sql, ids) for link in (*unpack(links), target) if link}
