"""Listed pages that their site has taken out of the sitemap, maybe by mistake."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from sitemapbot.errors import Code, Phrase, Problem, warning
from sitemapbot.reasons import FAILURES, Reason, tally
from sitemapbot.reports.diff import LEADS_NOWHERE
from sitemapbot.store.changes import StoredChange
from sitemapbot.text import plural

_BROKEN = {*FAILURES, Reason.NOT_FOUND, Reason.SOFT_404, Reason.STATUS, Reason.UNAUTHORIZED, Reason.LOGIN}
_BROKEN.add(Reason.REDIRECT)  # one that leads nowhere
_CODES: dict[str | None, Code] = {Reason.NOINDEX: Code.NEWLY_NOINDEX, Reason.ROBOTS: Code.NEWLY_DISALLOWED}
_CODES.update(dict.fromkeys(_BROKEN, Code.NEWLY_BROKEN))
TURNED = {Code.NEWLY_NOINDEX: "noindex", Code.NEWLY_DISALLOWED: "disallowed by robots.txt", Code.NEWLY_BROKEN: "broken"}


class Dropouts:
    def __init__(self) -> None:
        self._reasons = defaultdict[Code, Counter[str | None]](Counter)
        self._examples: dict[Code, str] = {}

    def count(self, change: StoredChange) -> bool:
        """Whether it is one."""
        has_moved = change.reason == Reason.REDIRECT and LEADS_NOWHERE not in change.detail
        if has_moved or not (code := _CODES.get(change.reason)):
            return False
        self._reasons[code][change.reason] += 1
        self._examples.setdefault(code, change.address)
        return True

    def warnings(self, origin: str, *afterword: str | Phrase) -> Iterator[Problem]:
        """One for each cause, the largest first."""
        for code in sorted(filter(self._reasons.__contains__, TURNED), key=lambda code: -self._reasons[code].total()):
            lost, url = self._reasons[code], origin + self._examples[code]
            how = (" (", tally(lost), ")") if code is Code.NEWLY_BROKEN else ()
            what = f"{plural(lost.total(), 'listed page')} turned {TURNED[code]}"
            yield warning(what, *how, f" and left the sitemap, e.g. {url}", *afterword, code=code, url=url)
