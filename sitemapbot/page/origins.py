"""Marks a page that names the site by another scheme, or the other `www.`. An address no longer shows that."""

import json

from selectolax.lexbor import LexborHTMLParser

from sitemapbot.page.directives import is_canonical
from sitemapbot.page.facts import Mark
from sitemapbot.page.markup import select
from sitemapbot.urls.addresses import Site, bare_host, origin_of
from sitemapbot.urls.spelling import resolve

_OF_A_LINK = Mark.LINK_SCHEME, Mark.LINK_WWW
_OF_A_CANONICAL = Mark.CANONICAL_SCHEME, Mark.CANONICAL_WWW


def _marks(href: str, base: str, site: Site, marks: tuple[Mark, Mark]) -> int:
    origin, _ = resolve(href, base) or (site.origin, "")
    if origin == site.origin or bare_host(origin) != bare_host(site.public_origin):
        return 0
    parts = zip(marks, origin.split("://"), site.public_origin.split("://"), strict=True)
    return sum(mark for mark, written, right in parts if written != right)


def canonical_origin_marks(href: str, base: str, site: Site) -> int:
    return _marks(href, base, site, _OF_A_CANONICAL)


def origin_marks(tree: LexborHTMLParser, base: str, site: Site) -> int:
    # The selector passes over nearly every link, which costs far less than resolving each.
    right = json.dumps(f"{site.public_origin}/")
    suspect = f'[href*="//"]:not([href^={right}])' if origin_of(base) == site.origin else "[href]"
    marks = 0
    for node in select(tree.root, suspect) if tree.root else ():
        attributes = node.attributes
        if node.tag == "link" and is_canonical(attributes):
            marks |= canonical_origin_marks(attributes["href"] or "", base, site)
        elif node.tag in ("a", "area") or (node.tag == "link" and "hreflang" in attributes):
            marks |= _marks(attributes["href"] or "", base, site, _OF_A_LINK)
    return marks
