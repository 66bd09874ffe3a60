"""Finds out, once the pages are settled, which of the files that they load or link to are missing.

Only verdicts come of it. The answers are not stored and take no turn in the walk, so they cannot change what is listed.
"""

from array import array
from collections.abc import Sequence
from struct import iter_unpack
from typing import NamedTuple

from sitemapbot.crawl.built_files import Folder
from sitemapbot.crawl.needs import Need, Steps
from sitemapbot.judge.id_set import IdSet
from sitemapbot.page.facts import Page
from sitemapbot.reasons import FAILURES, Reason, rule_of
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdict, Verdicts
from sitemapbot.urls.addresses import is_on_site
from sitemapbot.urls.file_types import ASSET_EXTENSIONS, extension_of, is_named_like_a_document
from sitemapbot.urls.redirects import MAX_HOPS
from sitemapbot.urls.scope import Scope

_NEVER_HTML = ASSET_EXTENSIONS | {"css", "js", "mjs"}
# No request was made for these, but not because none may be.
_PASSED_OVER = (Reason.ASSET, Reason.VIEW, Reason.NOFOLLOW, Reason.NOT_INCLUDED)
_AT_ONCE = 2000


class _Check(NamedTuple):
    verdict: Verdict
    """The one that it has if the file is there."""
    is_loaded: bool
    hops: int = 0


class Assets:
    def __init__(self, store: Store, verdicts: Verdicts, scope: Scope, folder: Folder | None, *, wanted: bool) -> None:
        self._urls = store.urls
        self._verdicts = verdicts
        self._scope = scope
        self._folder = folder
        self._is_due = wanted
        self._loaded = IdSet()
        self._first_met = array("I")
        """Four numbers for each that is loaded: the first fields of its verdict."""
        self._unsent: list[str] = []
        self._checks: dict[str, _Check] = {}

    def note(self, page: Page[int], holder: Verdict) -> None:
        for url_id in page.assets:
            if url_id not in self._loaded:
                self._loaded.add(url_id)
                self._first_met.extend((url_id, holder.position, holder.depth + 1, holder.url_id))

    def check(self) -> Steps[None]:
        if not self._is_due:
            return
        self._verdicts.add_missing(
            Verdict(i, at, depth, by, Reason.ASSET) for i, at, depth, by in iter_unpack("4I", self._first_met)
        )
        ids = self._verdicts.ids_having(_PASSED_OVER)
        for first in range(0, len(ids), _AT_ONCE):
            self._plan(ids[first : first + _AT_ONCE])
            while self._unsent:
                addresses, self._unsent = self._unsent, []
                yield Need(addresses=addresses, record=self._record, is_for_assets=True)
            self._checks.clear()

    def _plan(self, ids: Sequence[int]) -> None:
        for address, verdict in self._verdicts.of(ids):
            is_loaded = verdict.url_id in self._loaded
            # Of a long row of documents, the walk asks only for a sample.
            is_unsampled = verdict.reason is Reason.VIEW and is_named_like_a_document(address)
            is_in_the_folder = self._folder and verdict.reason is not Reason.NOT_INCLUDED
            if is_loaded or is_unsampled or is_in_the_folder or verdict.reason is Reason.ASSET:
                self._add(address, _Check(verdict, is_loaded))

    def _add(self, address: str, check: _Check) -> None:
        refusal = self._scope.refusal(address, as_asset=True)
        if not refusal and self._folder and (self._folder.is_passed_on(address) or not self._folder.covers(address)):
            refusal = Reason.NOT_INCLUDED, ""
        if refusal:
            self._verdicts.save([check.verdict._replace(reason=refusal[0], detail=refusal[1])])
        else:
            self._checks[address] = check
            self._unsent.append(address)

    def _record(self, address: str, answer: Page[str]) -> None:
        verdict, is_loaded, hops = self._checks[address]
        reason, detail = answer.reason, answer.detail
        if reason is Reason.ASSET and is_loaded and "html" in detail and extension_of(address) in _NEVER_HTML:
            reason, detail = Reason.SOFT_404, "an HTML page in place of the file"
        # No page is missing for it. A document's 403 may be a members' area, but any other is how S3 says 404.
        is_asset = is_loaded or verdict.reason is Reason.ASSET
        if reason in FAILURES and (is_asset or reason is not Reason.FORBIDDEN):
            reason, detail = Reason.BROKEN_ASSET, detail or rule_of(reason, "")
        if reason is Reason.REDIRECT and verdict.reason is Reason.ASSET and answer.target:
            verdict = verdict._replace(related=self._follow(answer.target, _Check(verdict, is_loaded, hops + 1)))
        elif reason in (Reason.ASSET, Reason.REDIRECT):
            reason, detail = verdict.reason, verdict.detail
        self._verdicts.save([verdict._replace(reason=reason, detail=detail)])

    def _follow(self, target: str, check: _Check) -> int:
        url_id = self._urls.intern([target])[target]
        if target not in self._checks and not self._verdicts.reasons_of([url_id]):
            verdict = check.verdict._replace(url_id=url_id, parent=check.verdict.url_id, detail="")
            if check.hops > MAX_HOPS and is_on_site(target):
                why = f"over {MAX_HOPS} redirects in a row"
                self._verdicts.save([verdict._replace(reason=Reason.TRAP, detail=why)])
            else:
                self._add(target, check._replace(verdict=verdict))
        return url_id
