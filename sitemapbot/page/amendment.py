"""What the user's own code has done to a page's item."""

import json
from datetime import date
from typing import TypedDict

from sitemapbot.hooks import hook_error
from sitemapbot.page.dates import as_w3c
from sitemapbot.reasons import MAX_URL_LENGTH
from sitemapbot.urls.addresses import Site, origin_of

BY_PROJECT, BY_FILTER = "a pipeline or middleware", "sitemap_filter"


class Amendment(TypedDict, total=False):
    dropped: str
    """By what."""
    address: str
    lastmod: str | None


def amendment_in(stored: str | None) -> Amendment:
    amendment: Amendment = json.loads(stored) if stored else {}
    return amendment


def is_dropped(stored: str | None) -> bool:
    return "dropped" in amendment_in(stored)


def outlasts_a_304(stored: str | None) -> bool:
    """Any other page is fetched whole, so that a rule can be withdrawn, and one that reads the body holds."""
    return amendment_in(stored).keys() <= {"lastmod"}


def date_given(lastmod: object, loc: str, hook: str) -> str | None:
    if lastmod is None or lastmod == "":
        return None
    if isinstance(lastmod, str | date) and (written := as_w3c(str(lastmod))):
        return written
    raise hook_error(hook, f"gave {loc} the lastmod {lastmod!r}, which is no date such as 2026-12-25 or a datetime")


def address_given(loc: object, site: Site, hook: str) -> str:
    is_on_the_site = isinstance(loc, str) and origin_of(loc) == site.public_origin
    address = site.address(str(loc)) if is_on_the_site else None
    if address is None:
        raise hook_error(hook, f"gave the loc {loc!r}, which is not on {site.public_origin}. For that, set public_url")
    if len(site.public_url(address)) > MAX_URL_LENGTH:
        raise hook_error(hook, f"gave a loc of over {MAX_URL_LENGTH:,} characters, {loc!r}")
    return address
