"""Of the URLs that would leave a sitemap, those with nothing in their place."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import accumulate
from typing import NamedTuple

from sitemapbot.reasons import Reason
from sitemapbot.urls.spelling import path_of
from sitemapbot.urls.variants import twin_key, without_numbers

USUAL_SHARE = 0.25
_FEW = 4  # a small site may sell a few houses in a night, though they are over the usual share
_TAKEN_DOWN = (None, Reason.NOT_FOUND, Reason.NOINDEX, Reason.REDIRECT)
"""By the site, and by no rule of ours."""


class Leaver(NamedTuple):
    reason: Reason | None
    """None if the crawl did not meet it."""
    leads_to: str | None = None
    """The listed page that it redirects to, or is a duplicate of."""


def _a_few_of(size: int) -> int:
    return min(_FEW, size // 2)


def loses_too_much(lost: int, size: int, share: float | None = None) -> bool:
    """The user's `share` is the whole rule."""
    if share is not None:
        return lost > 0 and lost / size > share
    return lost > max(USUAL_SHARE * size, _a_few_of(size))


def _folders(address: str) -> list[str]:
    """From the top one down. A folder's own page is not in it, and so does not vouch for it."""
    above, slash, _ = without_numbers(path_of(address)).rstrip("/").rpartition("/")
    return list(accumulate(f"{name}/" for name in above[1:].split("/"))) if slash else [""]


def unreplaced(
    leavers: Mapping[str, Leaver], old: Collection[str], listed: Iterable[str], linked: Collection[str]
) -> set[str]:
    """A site turns over some of a folder's pages. An outage, a new owner or an intruder takes nearly all of them."""
    beneath = Counter(folder for address in old for folder in _folders(address))

    def folder_of(address: str) -> str:
        top, *deeper = _folders(address)
        return next((folder for folder in reversed(deeper) if beneath[folder] > _FEW), top)

    sizes, leaving = Counter(map(folder_of, old)), Counter(map(folder_of, leavers))
    new = {(twin_key(address), address.partition("?")[2]): address for address in listed if address not in old}
    heirs, paths_to = {}, defaultdict[str, set[str]](set)
    for address, (reason, leads_to) in leavers.items():
        if heir := leads_to or (None if reason else new.get((twin_key(address), address.partition("?")[2]))):
            heirs[address] = heir
            paths_to[heir].add(path_of(address))
    newcomers = Counter(folder_of(address) for address in new.values() if address not in paths_to)
    lost = set()
    for address, (reason, _) in sorted(leavers.items()):
        folder, heir, is_redirect = folder_of(address), heirs.get(address), reason is Reason.REDIRECT
        staying = sizes[folder] - leaving[folder]
        if heir and len(paths_to[heir]) <= (1 if is_redirect else _a_few_of(len(old))):
            continue  # it has moved, or was a copy
        if is_redirect and heir in old and staying > leaving[folder]:
            continue  # the site has retired it
        is_closed = reason in _TAKEN_DOWN and address not in linked
        if is_closed and newcomers[folder] and staying >= USUAL_SHARE * sizes[folder]:
            newcomers[folder] -= 1
        else:
            lost.add(address)
    return lost
