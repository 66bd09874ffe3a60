"""Compares a finished run with the sitemap that it would replace or, with none there, with the last published run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from sitemapbot.crawl.failures import Failures
from sitemapbot.errors import Code, HeldBackError, Phrase, Words, off_the_web, use
from sitemapbot.lastmod.sources import Get
from sitemapbot.page.reader import Reader
from sitemapbot.publish.losses import USUAL_SHARE, Leaver, loses_too_much, unreplaced
from sitemapbot.publish.sections import Sections
from sitemapbot.reasons import USERS_OWN, Reason, is_refusal, tally
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdicts
from sitemapbot.text import one_line, plural
from sitemapbot.urls.addresses import is_on_site, origin_of
from sitemapbot.urls.file_types import is_named_like_a_document
from sitemapbot.urls.scope import Scope
from sitemapbot.urls.spelling import path_of

_LEAST_FAILURES = 10
_PLACEHOLDER_URLS = 10  # a smaller file of another's may be a placeholder, which says nothing of the site's size
_SECTIONS_NAMED = 5
_ASKED_ANYWAY, _MOST_BYTES, _MOST_HOPS = 100, 2**22, 5


class Objection(NamedTuple):
    code: Code
    why: Words

    def held_back(self, candidate: Path) -> HeldBackError:
        return HeldBackError(
            *("Held back: ", *self.why, ". Nothing was published"),
            off_the_web(f"; the new sitemap is at {candidate}. If it is right", instead=". To accept that"),
            *(", run again with ", use("force", "true"), "."),
            code=self.code,
        )


class _Old(NamedTuple):
    """The sitemap to compare with, less what the user's own options remove."""

    where: str | Phrase
    addresses: Callable[[], Iterator[str]]
    section_of: Callable[[str], str]
    sizes: Counter[str]
    """By section."""
    leavers: dict[str, Leaver]


class Guard:
    def __init__(
        self,
        store: Store,
        verdicts: Verdicts,
        scope: Scope,
        output: Destination,
        sections: Sections,
        share: float | None,
    ) -> None:
        """For when the listing is settled."""
        self._store = store
        self._verdicts = verdicts
        self._scope = scope
        self._output = output
        self._sections = sections
        self._share = share
        self._last = Verdicts(store.database, store.runs.last_published() or 0)

    @property
    def views_removed(self) -> int:
        return sum(leaver.reason is Reason.VIEW for leaver in self._old.leavers.values())

    async def ask_about_the_unlinked(self, get: Get) -> None:
        """Only a request shows that a URL has moved. It goes on for as long as half of them have."""
        if not self._shrunk():
            return
        leavers, moved_to = self._old.leavers, set[str]()
        unlinked = (url for url in leavers if leavers[url].reason is None and not self._scope.refusal(url))
        for asked, address in enumerate(sorted(unlinked, key=lambda url: crc32(url.encode()))):
            if asked >= _ASKED_ANYWAY + 2 * len(moved_to) or not (leaver := await self._ask(address, get)):
                return
            leavers[address] = leaver
            if leaver.leads_to:
                moved_to.add(leaver.leads_to)

    async def _ask(self, address: str, get: Get) -> Leaver | None:
        """None if the site should be left alone."""
        for _ in range(_MOST_HOPS):
            got = await get(address, _MOST_BYTES)
            if got is None or is_refusal(got[0].status, has_retry_after=False):
                return None
            page = Reader(self._scope.site).read(replace(got[0], html=got[1].decode(errors="replace")))
            if page.reason is not Reason.REDIRECT or not page.target or self._scope.refusal(page.target):
                break
            if listed := self._page_at(address := page.target):
                return Leaver(Reason.REDIRECT, listed)
        return Leaver(None, page.target and self._page_at(page.target))  # its canonical

    def objection(self, failures: Failures, tried: int) -> Objection | None:
        failing = failures.temporary()
        if fails_too_often(total := failing.total(), tried, self._share):
            what = f"{total:,} of {tried:,} URLs still failed after retries ("
            return Objection(Code.MANY_FAILURES, (what, tally(failing), ")"))
        foreign = Counter(origin_of(url) for url in self._old.leavers if not is_on_site(url))
        if 2 * foreign.total() > self._old.sizes.total():
            ((origin, count),) = foreign.most_common(1)
            what = f" is of another site ({plural(count, 'URL')} of {one_line(origin, 100)}). If this is a copy of it"
            copy = use("public_url", one_line(origin, 100))
            return Objection(Code.OTHER_SITEMAP, (self._old.where, what, ", add ", copy, "; if not, change the output"))
        return Objection(Code.SHRUNK, why) if (why := self._shrunk()) else None

    def _shrunk(self) -> Words:
        leavers = self._old.leavers
        if not self._too_many(leavers):  # on most nights so few leave that it does not matter what takes their place
            return ()
        listed = list(self._verdicts.listed())
        links = self._store.pages.links_of(list(self._store.urls.find(listed).values()))
        linked = {address for address, url_id in self._store.urls.find(list(leavers)).items() if url_id in links}
        return self._too_many(unreplaced(leavers, set(self._old.addresses()), listed, linked))

    def _too_many(self, lost: Collection[str]) -> Words:
        """In words, where these are too many: in the whole, and in which sections."""
        old, causes = self._old, defaultdict[str, Counter[str]](Counter)
        for address in lost:
            causes[old.section_of(address)][old.leavers[address].reason or "no longer linked"] += 1

        def loss(counts: Counter[str], size: int, *place: str | Phrase) -> Words:
            return "; ", f"{counts.total():,} of the {size:,} URLs ", *place, " would go (", tally(counts), ")"

        why: Words = ()
        if loses_too_much(len(lost), old.sizes.total(), self._share):
            why = loss(sum(causes.values(), Counter()), old.sizes.total(), "in ", old.where)
        collapsed = [name for name in causes if loses_too_much(causes[name].total(), old.sizes[name], self._share)]
        collapsed.sort(key=lambda name: (-causes[name].total(), name))
        for name in collapsed[:_SECTIONS_NAMED] if any(old.sizes) else ():
            why += loss(causes[name], old.sizes[name], f"in the section {name}" if name else "outside the sections")
        if len(collapsed) > _SECTIONS_NAMED:
            why += "; ", f"the same for {plural(len(collapsed) - _SECTIONS_NAMED, 'more section')}"
        return why[1:]

    @cached_property
    def _old(self) -> _Old:
        old = self._compare(off_the_web(str(self._output), instead="the old sitemap"), self._output.old_urls)
        if old.sizes and not (old.leavers and self._is_a_placeholder(old)):
            return old
        return self._compare("the last published run", lambda: map(self._scope.site.public_url, self._last.listed()))

    def _is_a_placeholder(self, old: _Old) -> bool:
        size = old.sizes.total()
        is_tiny = size < _PLACEHOLDER_URLS and size < len(list(islice(self._verdicts.listed(), _PLACEHOLDER_URLS)))
        return is_tiny and all(map(is_on_site, old.leavers)) and not self._output.holds_our_file()

    def _compare(self, where: str | Phrase, urls: Callable[[], Iterable[str]]) -> _Old:
        def addresses() -> Iterator[str]:
            yield from filter(None, map(self._scope.site.address, urls()))

        section_of = self._sections.with_those_of(filter(is_on_site, addresses())).of
        old = _Old(where, addresses, section_of, Counter(), {})
        for address, leaver in self._fates(iter(urls())):
            old.sizes[section_of(address)] += address not in old.leavers
            if leaver:
                old.leavers[address] = leaver
        return old

    def _fates(self, urls: Iterator[str]) -> Iterator[tuple[str, Leaver | None]]:
        """Each old address, with None if it stays. The user's own removals are left out."""
        site = self._scope.site
        while written := [(url, url.removeprefix(site.public_origin)) for url in islice(urls, 5000)]:
            # Nearly all are listed again, spelt as we spell them, and need no parsing.
            staying = self._listed_among([rest for _, rest in written])
            yield from ((rest, None) for _, rest in written if rest in staying)
            others = list(filter(None, (site.address(url) for url, rest in written if rest not in staying)))
            ids = self._store.urls.find(others)
            reasons = self._verdicts.reasons_of(list(ids.values()))
            for address in others:
                url_id = ids.get(address, 0)
                reason = reasons.get(url_id)
                if not is_on_site(address):
                    yield address, Leaver(Reason.OFFSITE)
                elif url_id in reasons and reason is None:
                    yield address, None
                elif not self._is_users_own(address, url_id, reason):
                    yield address, Leaver(reason, reason and self._verdicts.stand_in_for(url_id))

    def _listed_among(self, addresses: list[str]) -> set[str]:
        ids = self._store.urls.find(addresses)
        listed = {url_id for url_id, reason in self._verdicts.reasons_of(list(ids.values())).items() if reason is None}
        return {address for address, url_id in ids.items() if url_id in listed}

    def _page_at(self, target: str) -> str | None:
        """The listed page that a redirect ends on. It may add a query, such as `?sold=1`."""
        ids = self._store.urls.find([target, path_of(target)])
        pages = (self._verdicts.stand_in_for(ids[address]) for address in (target, path_of(target)) if address in ids)
        return next(filter(None, pages), None)

    def _is_users_own(self, address: str, url_id: int, reason: Reason | None) -> bool:
        is_document = reason is Reason.NOT_HTML and is_named_like_a_document(address)
        is_cut_off = reason is None and (self._cut_off is None or url_id in self._cut_off)
        return bool(reason in USERS_OWN or is_document or is_cut_off or self._scope.withheld(address))

    @cached_property
    def _cut_off(self) -> set[int] | None:
        """What the last published run found through pages that the options now leave out. None if any URL may be."""
        if not self._store.runs.last_published() and self._verdicts.has_any([Reason.MAX_PAGES]):
            return None
        unfetched = USERS_OWN - {Reason.UNLISTED}
        return self._last.reached_through(url_id for why in unfetched for url_id, _ in self._verdicts.with_reason(why))


def fails_too_often(failing: int, tried: int, share: float | None = None) -> bool:
    """A few failures never count: those pages keep their places."""
    return failing >= _LEAST_FAILURES and failing / max(tried, failing) > (USUAL_SHARE if share is None else share)
