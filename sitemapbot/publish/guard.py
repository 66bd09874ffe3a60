"""Compares a finished run with the sitemap that it would replace or, with none there, with the last published run."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sitemapbot.errors import (
    Code,
    HeldBackError,
    Phrase,
    Problem,
    use,
    warning,
)
from sitemapbot.reasons import USERS_OWN, Reason
from sitemapbot.reports.result import Summary
from sitemapbot.site.addresses import is_on_site, origin_of
from sitemapbot.site.families import without_numbers
from sitemapbot.site.file_types import is_named_like_a_document
from sitemapbot.site.scope import Scope
from sitemapbot.site.urls import path_of
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdicts
from sitemapbot.text import counted, one_line, plural

_NOT_LINKED = "no longer linked"

_AT_LEAST = 10


class Objection(NamedTuple):
    code: Code
    why: str

    def held_back(self, candidate: Path) -> HeldBackError:
        local = f"; the new sitemap is at {candidate}. If it is right"
        return HeldBackError(
            f"Held back: {self.why}. Nothing was published",
            Phrase(local, local, ". To accept that"),  # a client has no use for the server's paths
            *(", run again with ", use("force", "true"), "."),
            code=self.code,
        )


class Guard:
    def __init__(
        self, store: Store, verdicts: Verdicts, scope: Scope, summary: Summary, was_pages: Callable[[str], bool]
    ) -> None:
        """`was_pages` says whether the last run found an address's family to be pages."""
        self.views_removed = 0
        self.warnings: list[Problem] = []
        self._foreign: Counter[str] = Counter()
        self._own = 0
        self._was_pages = was_pages
        self._store = store
        self._verdicts = verdicts
        self._scope = scope
        self._summary = summary

    def objection(self, output: Destination, failing: Mapping[Reason, int], tried: int) -> Objection | None:
        if fails_too_often(total := sum(failing.values()), tried):
            why = f"{total:,} of {tried:,} URLs still failed after retries ({counted(failing)})"
            return Objection(Code.MANY_FAILURES, why)
        where, fates = str(output), Counter(self._fates(output.old_urls()))
        if self._foreign.total() > self._own:
            ((origin, count),) = self._foreign.most_common(1)
            what = f"{output} held the sitemap of another site ({plural(count, 'URL')} of {one_line(origin, 100)})"
            way_out = "and is replaced. If both are wanted, give each site an output of its own."
            self.warnings.append(warning(f"{what}, {way_out}", code=Code.OTHER_SITEMAP, option="output"))
        if not self._own and (last := self._store.runs.last_published()):
            urls = map(self._scope.site.public_url, Verdicts(self._store.database, last).listed())
            where, fates = "the last published run", Counter(self._fates(urls))
        old_size = fates.total()
        del fates[None]
        if loses_too_much(fates.total(), old_size, self._summary.listed):
            why = f"{fates.total():,} of the {old_size:,} URLs in {where} would go ({counted(fates)})"
            return Objection(Code.SHRUNK, why)
        return None

    def _fates(self, old_urls: Iterable[str]) -> Iterator[str | None]:
        """For each of the site's old URLs, why it would go, or None. The user's own removals are left out."""
        site, urls = self._scope.site, iter(old_urls)
        while written := [(url, url.removeprefix(site.public_origin)) for url in islice(urls, 5000)]:
            # Nearly all are listed again, spelt as we spell them, and need no parsing.
            staying = self._listed_among([rest for _, rest in written])
            others = [url for url, rest in written if rest not in staying]
            yield from [None] * (len(written) - len(others))
            addresses = list(filter(None, map(site.address, others)))
            batch = list(filter(is_on_site, addresses))
            self._foreign.update(origin_of(url) for url in addresses if not is_on_site(url))
            self._own += len(written) - len(others) + len(batch)
            ids = self._store.urls.find(batch)
            reasons = self._verdicts.reasons_of(list(ids.values()))
            for address in batch:
                url_id = ids.get(address, 0)
                if self._is_a_view(url_id, address, is_met=url_id in reasons):
                    self.views_removed += 1
                elif url_id in reasons:
                    if not self._is_users_own(address, reasons[url_id]):
                        yield reasons[url_id]
                elif not (self._scope.withheld(address) or self._is_out_of_reach(url_id)):
                    yield _NOT_LINKED

    def _listed_among(self, addresses: list[str]) -> set[str]:
        ids = self._store.urls.find(addresses)
        listed = {url_id for url_id, reason in self._verdicts.reasons_of(list(ids.values())).items() if reason is None}
        return {address for address, url_id in ids.items() if url_id in listed}

    def _is_a_view(self, url_id: int, address: str, *, is_met: bool) -> bool:
        """Pages that all turn into views overnight are more likely an outage."""
        if is_met:
            return url_id in self._views and not self._was_pages(address)
        if not self._views or self._was_pages(address):
            return False
        return (path_of(address) in self._views_paths and "?" in address) or without_numbers(
            address
        ) in self._views_shapes

    @cached_property
    def _views(self) -> dict[int, str]:
        return self._verdicts.views_of_listed_pages()

    @cached_property
    def _views_paths(self) -> set[str]:
        return set(map(path_of, self._views.values()))

    @cached_property
    def _views_shapes(self) -> set[str]:
        return set(map(without_numbers, self._views.values()))

    def _is_users_own(self, address: str, reason: Reason | None) -> bool:
        is_document = reason is Reason.NOT_HTML and is_named_like_a_document(address)
        return reason is not None and bool(reason in USERS_OWN or is_document or self._scope.withheld(address))

    def _is_out_of_reach(self, url_id: int) -> bool:
        """Whether the user's options kept the crawl from a URL. Of one that the store never met, a limit may have."""
        return url_id in self._behind_options if url_id else self._summary.limited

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


def loses_too_much(lost: int, old_size: int, new_size: int) -> bool:
    """`old_size` leaves out the URLs that the user's own options remove."""
    if lost >= _AT_LEAST and 4 * lost > old_size:
        return True
    # A placeholder of a few URLs does not stand in the way of a larger sitemap.
    return 3 * lost > 2 * old_size and new_size <= old_size


def fails_too_often(failing: int, tried: int) -> bool:
    return failing >= _AT_LEAST and 4 * failing > tried
