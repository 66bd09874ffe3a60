"""Whether a page may yet be listed. The trap rules must know at once, and canonicals are judged only at the end."""

from collections.abc import Sequence

from sitemapbot.rules.page import Page
from sitemapbot.rules.reasons import Reason
from sitemapbot.rules.scope import Refusal
from sitemapbot.rules.urls import path_of


class Prospects:
    def __init__(self, start_ids: Sequence[int]) -> None:
        self._start = start_ids[0]
        self._start_content: int | None = None
        self._named_canonical: set[int] = set()
        # A page that names one of these may stay: they cannot be listed, or are the start page.
        self._doubtful = set(start_ids)

    def note(self, url_id: int, page: Page[int], own: Refusal | None) -> None:
        if url_id == self._start:
            self._start_content = page.fingerprint
        if page.reason is Reason.REDIRECT:
            is_doubtful = page.target in self._doubtful
        else:
            is_doubtful = own is not None or (page.fingerprint is not None and page.fingerprint == self._start_content)
        if is_doubtful:
            self._doubtful.add(url_id)

    def stands_alone(self, url_id: int, address: str, page: Page[int], target_address: str | None) -> bool:
        """True unless its canonical is likely to be believed."""
        if page.target is None or page.target == url_id:
            return True
        if path_of(target_address or "") == path_of(address):
            return False
        is_first_to_name_it = page.target not in self._named_canonical
        self._named_canonical.add(page.target)
        return is_first_to_name_it or page.target in self._doubtful
