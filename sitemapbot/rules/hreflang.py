"""A page's language versions: valid codes, and pairs that name each other."""

import re
from collections.abc import Callable, Mapping

from sitemapbot.rules.codes import LANGUAGES, REGIONS
from sitemapbot.rules.site import is_on_site

_CODE = re.compile(r"([a-z]{2})(?:-([a-z]{4}))?(?:-([a-z]{2}))?")


def valid_code(code: str) -> str | None:
    """In its usual spelling, or None if engines would not take it."""
    if code.lower() == "x-default":
        return "x-default"
    parts = _CODE.fullmatch(code.lower())
    if parts is None or parts[1] not in LANGUAGES or (parts[3] and parts[3] not in REGIONS):
        return None
    return "-".join(filter(None, (parts[1], parts[2] and parts[2].title(), parts[3] and parts[3].upper())))


def reciprocal(
    address: str, declared: Mapping[str, str], versions_of: Callable[[str], Mapping[str, str] | None]
) -> tuple[dict[str, str], list[str]]:
    """The versions to write, by code, and the faults. `versions_of` is None for a page that is not listed."""
    kept, faults = {}, []
    own_codes = []
    for code, target in declared.items():
        if target != address and is_on_site(target):
            theirs = versions_of(target)
            if theirs is None or address not in theirs.values():
                faults.append(
                    f"{code} names {target}, which {'is not listed' if theirs is None else 'does not link back'}"
                )
                continue
            own_codes += [their_code for their_code, named in theirs.items() if named == address]
        kept[code] = target
    if set(kept.values()) <= {address}:
        return {}, faults
    if address not in kept.values():
        faults.append("the page does not name itself")
        free = [code for code in own_codes if code not in kept]
        return kept | {free[0]: address} if free else {}, faults
    return kept, faults
