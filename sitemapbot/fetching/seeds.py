"""Reads the site's existing sitemaps, for `from_sitemap`."""

import logging
from pathlib import Path

from sitemapbot.errors import SitemapError
from sitemapbot.fetching.fetcher import Fetcher
from sitemapbot.fetching.files import FetchError, fetch_sitemap
from sitemapbot.output.parsing import SitemapFile
from sitemapbot.output.reading import UnreadableSitemapError, file_bytes
from sitemapbot.output.tree import MAX_URLS, SitemapTree, Source
from sitemapbot.rules.reasons import FAULTS, Reason
from sitemapbot.rules.scope import Scope
from sitemapbot.rules.site import is_on_site, origin_of
from sitemapbot.rules.text import one_line, plural
from sitemapbot.rules.urls import resolve
from sitemapbot.values import HAS_SCHEME

logger = logging.getLogger(__name__)


def _roots(scope: Scope, named: str | None) -> list[str | Path]:
    if named is None:
        return [*scope.robots.sitemaps] or ["/sitemap.xml"]
    path = Path(named).expanduser()
    is_on_the_web = HAS_SCHEME.match(named) or (named.startswith("/") and not path.exists())
    return [named if is_on_the_web else path]


async def read_seeds(fetcher: Fetcher, from_sitemap: bool | str) -> set[str]:
    if not from_sitemap:
        return set()
    named = from_sitemap if isinstance(from_sitemap, str) else None
    site, tree = fetcher.scope.site, SitemapTree(_roots(fetcher.scope, named))
    seeds: set[str] = set()
    for source in tree:
        name, was_asked_for = one_line(str(source.location)), bool(named and not source.parent)
        try:
            sitemap = SitemapFile(await _read(fetcher, source, named))
            _take_entries(sitemap, source, tree, fetcher.scope, seeds)
        except UnreadableSitemapError as error:
            # Going on after a passing failure would drop every orphan for a night.
            passing = isinstance(error, FetchError) and error.reason in FAULTS - {Reason.FORBIDDEN}
            if was_asked_for or passing:
                way_out = (
                    "Try again later, or run without from_sitemap."
                    if passing
                    else "Name a URL, a local file, or a path on the site."
                )
                raise SitemapError(f"Cannot read the sitemap {name}: {error}. {way_out}") from error
            logger.warning("Skipped the sitemap %s: %s.", name, error)
    logger.info("Found %s of %s in existing sitemaps.", plural(len(seeds), "URL"), site.origin)
    return seeds


async def _read(fetcher: Fetcher, source: Source, named: str | None) -> bytes:
    if isinstance(source.location, Path) and (source.entry is None or source.location.exists()):
        return file_bytes(source.location)
    site = fetcher.scope.site
    origin, rest = resolve(source.entry.loc if source.entry else str(source.location), site.origin) or ("", "")
    named_origin = origin_of("".join(resolve(named, site.origin) or "")) if named else None
    if not origin or not (origin == named_origin or site.owns(origin)):
        raise UnreadableSitemapError("it is not on the site; to read it all the same, name it as from_sitemap")
    url = (origin if origin == named_origin else site.origin) + rest
    _, data = await fetch_sitemap(fetcher.engine, url, site.origin, fetcher.headers)
    return data


def _take_entries(sitemap: SitemapFile, source: Source, tree: SitemapTree, scope: Scope, seeds: set[str]) -> None:
    refusals, usable = set(), False
    for entry in sitemap.entries():
        if sitemap.kind == "sitemapindex":
            refusals.add(tree.add_part(source, entry))
        elif entry.loc.lower().startswith(("http://", "https://", "/")):
            usable = True
            if is_on_site(address := scope.site.address(entry.loc) or ""):
                seeds.add(address)
    if len(seeds) > MAX_URLS:
        raise SitemapError(f"The existing sitemaps hold over {MAX_URLS:,} URLs. Name a smaller one as from_sitemap.")
    if not (usable or any(refusal is None for refusal in refusals)):
        faults = [*filter(None, refusals), *(one_line(fault.message) for fault in sitemap.faults)]
        raise UnreadableSitemapError(faults[0] if faults else "it lists no URL")
    for refusal in filter(None, [*refusals, sitemap.cut_short]):
        logger.warning("Skipped a part of %s: %s.", one_line(str(source.location)), one_line(refusal))
