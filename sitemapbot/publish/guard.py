"""Compares a finished run with the sitemap that it would replace or, with none there, with the last published run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from sitemapbot.errors import Code, HeldBackError, Phrase, Words, off_the_web, use
from sitemapbot.publish.inquiry import Get
from sitemapbot.publish.losses import USUAL_SHARE, Leaver, loses_too_much, unreplaced
from sitemapbot.publish.sections import Sections
from sitemapbot.reasons import LIMITS, USERS_OWN, Reason, is_refusal, tally
from sitemapbot.site.addresses import is_on_site, origin_of
from sitemapbot.site.file_types import is_named_like_a_document
from sitemapbot.site.redirects import REDIRECT_STATUSES, header_href
from sitemapbot.site.scope import Scope
from sitemapbot.site.urls import path_of
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdicts
from sitemapbot.text import one_line, plural
from sitemapbot.walk.failures import Failures

_NOT_LINKED = "no longer linked"

_LEAST_FAILURES = 10
_PLACEHOLDER_URLS = 10
_SECTIONS_NAMED = 5
_MOST_ASKED, _MOST_BYTES, _MOST_HOPS = 100, 2**22, 5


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
        self._is_limited = verdicts.has_any(LIMITS)
        self._goes_like: dict[str, str] = {}
        """For an unlinked URL that was not asked for, one that was."""

    @property
    def views_removed(self) -> int:
        return sum(leaver.reason is Reason.VIEW for leaver in self._old.leavers.values())

    async def ask_about_the_unlinked(self, get: Get) -> None:
        """Only a request shows that a URL has moved. In each section a sample is asked for, and stands for the rest."""
        if not self._shrinking():
            return
        leavers, unlinked = self._old.leavers, defaultdict[str, list[str]](list)
        for address in sorted(leavers, key=lambda address: crc32(address.encode())):
            if leavers[address].reason is None and not self._scope.refusal(address):
                unlinked[self._old.section_of(address)].append(address)
        for addresses in unlinked.values():
            for address in addresses[:_MOST_ASKED]:
                if (leaver := await self._ask(address, get)) is None:
                    return
                leavers[address] = leaver
            self._goes_like.update(zip(addresses[_MOST_ASKED:], cycle(addresses[:_MOST_ASKED])))

    async def _ask(self, address: str, get: Get) -> Leaver | None:
        """None if the site should be left alone."""
        site = self._scope.site
        for _ in range(_MOST_HOPS):
            got = await get(address, _MOST_BYTES)
            if got is None or is_refusal(got[0].status, has_retry_after=False):
                return None
            location = got[0].header("location") if got[0].status in REDIRECT_STATUSES else None
            target = location and site.address(header_href(location), site.url(address))
            if not target or self._scope.refusal(target):
                break
            if page := self._page_at(address := target):
                return Leaver(Reason.REDIRECT, page)
        return Leaver(None)

    def objection(self, failures: Failures, tried: int) -> Objection | None:
        failing = failures.temporary()
        if fails_too_often(failing.total(), tried, self._share) and failures.redirects:
            # One that will be no loss once its redirect is believed is no failure meanwhile.
            redirects = {
                url: Leaver(Reason.REDIRECT, self._page_at(to), True) for url, to in failures.redirects.items()
            }
            failing -= Counter({Reason.BROKEN: len(redirects.keys() - self._lost(self._old.leavers | redirects))})
        if fails_too_often(total := failing.total(), tried, self._share):
            why = f"{total:,} of {tried:,} URLs still failed after retries (", tally(failing), ")"
            return Objection(Code.MANY_FAILURES, why)
        foreign = Counter(origin_of(url) for url in self._old.leavers if not is_on_site(url))
        if 2 * foreign.total() > self._old.sizes.total():
            ((origin, count),) = foreign.most_common(1)
            what = f" is of another site ({plural(count, 'URL')} of {one_line(origin, 100)}). If this is a copy of it"
            copy = use("public_url", one_line(origin, 100))
            return Objection(Code.OTHER_SITEMAP, (self._old.where, what, ", add ", copy, "; if not, change the output"))
        return self._shrinking()

    def _shrinking(self) -> Objection | None:
        # On most nights so few leave that it does not matter what takes their place.
        why = self._too_many(self._old.leavers) and self._too_many(self._lost(self._old.leavers))
        return Objection(Code.SHRUNK, why) if why else None

    def _lost(self, leavers: Mapping[str, Leaver]) -> set[str]:
        listed = list(self._verdicts.listed())
        links = self._store.pages.links_of(list(self._store.urls.find(listed).values()))
        linked = {address for address, url_id in self._store.urls.find(list(leavers)).items() if url_id in links}
        judged = {
            address: leaver._replace(is_linked=leaver.is_linked or address in linked)
            for address, leaver in leavers.items()
        }
        lost = unreplaced(judged, set(self._old.addresses()), listed)
        moved = {address for address, like in self._goes_like.items() if leavers[like].leads_to and like not in lost}
        return lost - moved

    def _too_many(self, lost: Collection[str]) -> Words:
        """In words, where these are too many: in the whole, and in which sections."""
        old, causes = self._old, defaultdict[str, Counter[str]](Counter)
        for address in lost:
            causes[old.section_of(address)][old.leavers[address].reason or _NOT_LINKED] += 1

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
        last = Verdicts(self._store.database, self._store.runs.last_published() or 0)
        return self._compare("the last published run", lambda: map(self._scope.site.public_url, last.listed()))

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
                if not is_on_site(address):
                    yield address, Leaver(Reason.OFFSITE, is_linked=True)
                elif url_id not in reasons:
                    if not (self._scope.withheld(address) or self._is_out_of_reach(url_id)):
                        yield address, Leaver(None)
                elif not self._is_users_own(address, reason := reasons[url_id]):
                    yield address, Leaver(reason, self._verdicts.stand_in_for(url_id)) if reason else None

    def _listed_among(self, addresses: list[str]) -> set[str]:
        ids = self._store.urls.find(addresses)
        listed = {url_id for url_id, reason in self._verdicts.reasons_of(list(ids.values())).items() if reason is None}
        return {address for address, url_id in ids.items() if url_id in listed}

    def _page_at(self, target: str) -> str | None:
        """The listed page that a redirect ends on. It may add a query, such as `?sold=1`."""
        ids = self._store.urls.find([target, path_of(target)])
        pages = (self._verdicts.stand_in_for(ids[address]) for address in (target, path_of(target)) if address in ids)
        return next(filter(None, pages), None)

    def _is_users_own(self, address: str, reason: Reason | None) -> bool:
        is_document = reason is Reason.NOT_HTML and is_named_like_a_document(address)
        return reason is not None and bool(reason in USERS_OWN or is_document or self._scope.withheld(address))

    def _is_out_of_reach(self, url_id: int) -> bool:
        """Whether the user's options kept the crawl from a URL. Of one that the store never met, a limit may have."""
        return url_id in self._behind_options if url_id else self._is_limited

    @cached_property
    def _behind_options(self) -> set[int]:
        """URLs that, by the remembered links, were reached through pages which the user now leaves out."""
        reached: set[int] = set()
        edge = [url_id for reason in USERS_OWN for url_id, _ in self._verdicts.with_reason(reason)]
        while edge:
            links = list(self._store.pages.links_of(edge) - reached)
            reached.update(links)
            seen = self._verdicts.reasons_of(links)
            edge = [url_id for url_id in links if url_id not in seen]
        return reached


def fails_too_often(failing: int, tried: int, share: float | None = None) -> bool:
    """A few failures never count: those pages keep their places."""
    return failing >= _LEAST_FAILURES and failing / max(tried, failing) > (USUAL_SHARE if share is None else share)
