"""Notes where a page names the site by another scheme, or the other `www.`. An address no longer shows that."""

import json

from selectolax.lexbor import LexborHTMLParser

from sitemapbot.page.directives import is_canonical
from sitemapbot.page.facts import Mark, Page
from sitemapbot.page.markup import select
from sitemapbot.reasons import MAX_URL_LENGTH
from sitemapbot.urls.addresses import Site, bare_host, origin_of
from sitemapbot.urls.spelling import path_of, resolve

_LINKS_KEPT = 10


def _misaddressed(href: str, base: str, site: Site) -> str:
    """The URL, if it is one. Its query may hold a secret."""
    origin, rest = resolve(href, base) or (site.origin, "")
    if origin in (site.origin, site.public_origin) or bare_host(origin) != bare_host(site.public_origin):
        return ""
    return (origin + path_of(rest).partition(";")[0])[:MAX_URL_LENGTH]


def canonical_origin_marks(href: str, base: str, site: Site) -> int:
    written = origin_of(_misaddressed(href, base, site) or site.public_origin).split("://")
    parts = zip((Mark.CANONICAL_SCHEME, Mark.CANONICAL_WWW), written, site.public_origin.split("://"), strict=True)
    return sum(mark for mark, theirs, right in parts if theirs != right)


def note_other_origins(page: Page[str], tree: LexborHTMLParser, base: str, site: Site) -> None:
    # The selector passes over nearly every link, which costs far less than resolving each.
    right = json.dumps(f"{site.public_origin}/")
    suspect = f'[href*="//"]:not([href^={right}])' if origin_of(base) == site.origin else "[href]"
    links = []
    for node in select(tree.root, suspect) if tree.root else ():
        attributes = node.attributes
        if node.tag == "link" and is_canonical(attributes):
            page.marks |= canonical_origin_marks(attributes["href"] or "", base, site)
        elif node.tag in ("a", "area") or (node.tag == "link" and "hreflang" in attributes):
            links.append(_misaddressed(attributes["href"] or "", base, site))
    page.misaddressed = " ".join([*dict.fromkeys(filter(None, links))][:_LINKS_KEPT]) or None
