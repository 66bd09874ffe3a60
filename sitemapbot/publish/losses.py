"""Of the URLs that would leave a sitemap, those with nothing in their place."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sitemapbot.reasons import Reason
from sitemapbot.site.families import without_numbers
from sitemapbot.site.urls import folder_of, path_of

USUAL_SHARE = 0.25
_FEW = 4
_TAKEN_DOWN = (None, Reason.NOT_FOUND, Reason.NOINDEX, Reason.REDIRECT)
"""By the site, and by no rule of ours."""


class Leaver(NamedTuple):
    reason: Reason | None
    """None if the crawl did not meet it."""
    leads_to: str | None = None
    """The listed page that it redirects to, or is a duplicate of."""
    is_linked: bool = False


def _a_few_of(size: int) -> int:
    return min(_FEW, size // 2)


def loses_too_much(lost: int, size: int, share: float | None = None) -> bool:
    """The user's `share` is the whole rule."""
    if share is not None:
        return lost > 0 and lost / size > share
    return lost > max(USUAL_SHARE * size, _a_few_of(size))


def _folder(address: str) -> str:
    """`/jobs/12/cook/` is in `/jobs/*/`. A folder's own page is in the one above, so it does not vouch for it."""
    return without_numbers(folder_of(above)) if (above := path_of(address).rstrip("/")) else ""


def unreplaced(leavers: Mapping[str, Leaver], old: Collection[str], listed: Iterable[str]) -> set[str]:
    """A site turns over some of a folder's pages. An outage, a new owner or an intruder takes nearly all of them."""
    sizes = Counter(map(_folder, old))
    staying = sizes - Counter(map(_folder, leavers))
    living = {folder for folder, size in sizes.items() if staying[folder] >= USUAL_SHARE * size}
    paths_to: defaultdict[str, set[str]] = defaultdict(set)
    for address, leaver in leavers.items():
        if leaver.leads_to:
            paths_to[leaver.leads_to].add(path_of(address))
    newcomers = Counter(_folder(address) for address in listed if address not in old and address not in paths_to)
    lost = set()
    for address, (reason, leads_to, is_linked) in sorted(leavers.items()):
        folder, is_redirect = _folder(address), reason is Reason.REDIRECT
        if leads_to and len(paths_to[leads_to]) <= (1 if is_redirect else _a_few_of(len(old))):
            continue  # it has moved, or was a copy
        if folder in living and is_redirect and leads_to in old:
            continue  # the site has retired it
        if folder in living and reason in _TAKEN_DOWN and not is_linked and newcomers[folder]:
            newcomers[folder] -= 1
        else:
            lost.add(address)
    return lost
