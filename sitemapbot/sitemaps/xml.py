"""The bytes of a sitemap and of an index."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape, unescape
from typing import NamedTuple
from urllib.parse import quote

from sitemapbot.page.news import Article
from sitemapbot.page.videos import Video

MAX_ENTRIES = 50_000
MAX_NEWS_ENTRIES = 1000
MAX_BYTES = 52_428_800
NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
EXTENSIONS = {
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
    "xhtml": "http://www.w3.org/1999/xhtml",
}

URLSET_END = b"</urlset>\n"
# Ends every file whose name we chose. It is how a later run tells them from other files with such names.
OUR_MARK = b"<!-- One part of a sitemap written by sitemapbot. -->\n"
# Ends the file that the user named. It is not OUR_MARK, or the output `sitemap.xml` would retire `sitemap-2.xml`.
MAIN_MARK = b"<!-- A sitemap written by sitemapbot. -->\n"

# Follows each entry. A digest of another form needs another word, so that no release misreads it.
DIGEST = re.compile(rb"<!--page ([A-Za-z0-9+/]{28})-->")

_CARRIED = re.compile(rb"<loc>([^<]*)</loc>|<lastmod>([^<]*)</lastmod>|" + DIGEST.pattern)
_PART = re.compile(rb"<sitemap>\s*<loc>([^<]*)</loc>")
_MOST_BESIDE_THE_LOC = 128
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


class Url(NamedTuple):
    loc: str
    lastmod: str | None = None
    changefreq: str | None = None
    priority: float | None = None
    images: Sequence[str] = ()
    videos: Sequence[Video] = ()
    versions: Mapping[str, str] = {}
    digest: str | None = None


def _escaped(text: str) -> str:
    return escape(text).replace("&#x27;", "&apos;")


def _element(name: str, text: object) -> str:
    return f"<{name}>{_escaped(str(text))}</{name}>" if text else ""


def urlset_start(prefixes: Iterable[str] = ()) -> bytes:
    extensions = "".join(f' xmlns:{prefix}="{EXTENSIONS[prefix]}"' for prefix in prefixes)
    return f'{_DECLARATION}<urlset xmlns="{NAMESPACE}"{extensions}>\n'.encode()


def section_mark(stem: str) -> bytes:
    """Names its sitemap, because `sitemap-de-2.xml` may as well be a part of the output `sitemap-de.xml`."""
    return f"<!-- A section of {quote(stem).replace('-', '%2D')}. -->\n".encode() + OUR_MARK


def _comment(digest: str | None) -> str:
    return f"<!--page {digest}-->" if digest else ""


def url_entry(url: Url) -> bytes:
    pieces = [f"<loc>{_escaped(url.loc)}</loc>"]
    if url.lastmod:
        pieces.append(_element("lastmod", url.lastmod))
    if url.changefreq:
        pieces.append(_element("changefreq", url.changefreq))
    if url.priority is not None:
        pieces.append(_element("priority", f"{url.priority:.2f}"))
    for image in url.images:
        pieces.append(f"<image:image>{_element('image:loc', image)}</image:image>")
    for video in url.videos:
        pieces += ["<video:video>", *(_element(f"video:{key}", text) for key, text in video.items()), "</video:video>"]
    for code, href in url.versions.items():
        pieces.append(f'<xhtml:link rel="alternate" hreflang="{code}" href="{_escaped(href)}"/>')
    return f"<url>{''.join(pieces)}</url>{_comment(url.digest)}\n".encode()


def carried_entries(data: bytes) -> Iterator[tuple[str, str, str]]:
    """The loc, lastmod and digest of each entry that we wrote with one."""
    loc = lastmod = ""
    for found in _CARRIED.finditer(data):
        text = unescape(found[found.lastindex or 0].decode(errors="replace")).strip()
        if found[1] is not None:
            loc, lastmod = text, ""
        elif found[2] is not None:
            lastmod = text
        elif loc:
            yield loc, lastmod, text


def indexed_locs(data: bytes) -> list[str]:
    """Those of an index that we wrote."""
    locs = _PART.findall(data)[:MAX_ENTRIES] if is_marked(data) else []
    return [unescape(loc.decode(errors="replace")).strip() for loc in locs]


def is_marked(data: bytes) -> bool:
    """Whether we wrote it. An upload may have changed the ends of its lines."""
    return data.rstrip().endswith((MAIN_MARK.rstrip(), OUR_MARK.rstrip()))


def most_plain_bytes(loc: str, digest: str | None = None) -> int:
    """What an entry with no extension takes at most, without making it."""
    return len(_escaped(loc)) + _MOST_BESIDE_THE_LOC + len(_comment(digest))


def news_entry(loc: str, publication: str, article: Article) -> bytes:
    name = _element("news:name", publication) + _element("news:language", article["language"])
    facts = _element("news:publication_date", article["publication_date"]) + _element("news:title", article["title"])
    news = f"<news:news><news:publication>{name}</news:publication>{facts}</news:news>"
    return f"<url>{_element('loc', loc)}{news}</url>\n".encode()


def index(parts: Iterable[tuple[str, str | None]]) -> bytes:
    entries = "".join(f"<sitemap>{_element('loc', loc)}{_element('lastmod', date)}</sitemap>\n" for loc, date in parts)
    return f'{_DECLARATION}<sitemapindex xmlns="{NAMESPACE}">\n{entries}</sitemapindex>\n'.encode()
