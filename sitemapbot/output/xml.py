"""The bytes of a sitemap and of an index. Nothing here depends on the clock."""

from collections.abc import Iterable
from xml.sax.saxutils import escape

MAX_ENTRIES = 50_000
MAX_BYTES = 52_428_800
NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_QUOTES = {"'": "&apos;", '"': "&quot;"}

URLSET_START = f'{_DECLARATION}<urlset xmlns="{NAMESPACE}">\n'.encode()
URLSET_END = b"</urlset>\n"
# Ends every part. It is how a later run tells its own parts from other files with such names.
PART_END = URLSET_END + b"<!-- One part of a sitemap written by sitemapbot. -->\n"


def url_entry(loc: str, lastmod: str | None) -> bytes:
    date = f"<lastmod>{lastmod}</lastmod>" if lastmod else ""
    return f"<url><loc>{escape(loc, _QUOTES)}</loc>{date}</url>\n".encode()


def index(part_urls: Iterable[str]) -> bytes:
    entries = "".join(f"<sitemap><loc>{escape(url, _QUOTES)}</loc></sitemap>\n" for url in part_urls)
    return f'{_DECLARATION}<sitemapindex xmlns="{NAMESPACE}">\n{entries}</sitemapindex>\n'.encode()
