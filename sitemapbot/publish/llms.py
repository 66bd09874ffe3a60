"""Chooses what llms.txt says: the site's name, and each section's pages with their own titles and descriptions."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from sitemapbot.page.content import LINKED, PROSE, TEXT, blocks_of, size_of
from sitemapbot.sitemaps.llms_file import Link, llms_text
from sitemapbot.store.listed import Listed, ListedPage
from sitemapbot.text import one_line, readable
from sitemapbot.urls.branches import branches, name_of
from sitemapbot.urls.variants import unpaged

MOST_LINKS = 1000

_OTHER_PAGES = "Pages"
_EXCERPT = 2 * PROSE
_SEPARATOR = re.compile(r" (?:[-|/\u00b7\u00bb\u2013\u2014\u2022]|::) ")
_LAST_NUMBER = re.compile(r"(?<=/)(?:page[-_/]?|index)?\d+(?:/|\.html)?$")
_PAGER_WORDS = {"page", "pagina", "página", "seite", "of", "de", "von"}
_BY_DATE = re.compile(r"/((?:19|20)\d\d)(/\d\d){0,2}/?$")
_ARCHIVE = re.compile(
    r"/(?:tags?|categor(?:y|ies)|authors?)(?:/[^/?]+)?(?:/|\.html)?$|/archives?(?:/|\.html)?$"
    r"|/\?(?:tag|cat|author|m)=[^&]*$"
)


def _words(title: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+", title.lower()))


def _is_only_a_list(content: bytes) -> bool:
    """It has no more text than a line of its own, and an excerpt for each link."""
    blocks = blocks_of(content)
    links = sum(block.kind == LINKED for block in blocks)
    return size_of(block for block in blocks if block.kind == TEXT) < PROSE + links * _EXCERPT


def _is_an_archive(page: ListedPage, listed: Listed) -> bool:
    address = unpaged(page.address)
    if by_date := _BY_DATE.search(address):  # a number alone may be a record's
        return bool(by_date[2] or by_date[1] in page.title)
    return bool(_ARCHIVE.search(address)) and _is_only_a_list(listed.content_of(page))  # /docs/tags/if is a page


def _is_a_pager(page: ListedPage, earlier: dict[str, ListedPage]) -> bool:
    """/page/2/ says so. /blog/2/ and /?p=2 may be posts, so they must say only what the first page does."""
    first_address = unpaged(page.address)
    if first_address != page.address and "?" not in page.address:
        return True
    if first_address == page.address:
        first_address = _LAST_NUMBER.sub("", page.address)
    first = earlier.get(first_address) or earlier.get(first_address.removesuffix("/"))
    if first is None or page.extras.get("description", "") not in ("", first.extras.get("description")):
        return False
    return _words(page.title) <= _words(first.title) | _PAGER_WORDS


def _chosen(listed: Listed) -> tuple[list[ListedPage], bool]:
    """In the walk's order, so the first is the start page. And whether there were more."""
    kept: dict[str, ListedPage] = {}
    for page in listed.pages("v.position, u.address"):
        if kept and (_is_a_pager(page, kept) or _is_an_archive(page, listed)):
            continue
        if len(kept) == MOST_LINKS:
            return list(kept.values()), True
        kept[page.address] = page
    return list(kept.values()), False


def _shared_part(titles: Sequence[str]) -> str:
    """What most titles end or begin with, as in "About | Acme"."""
    parted = [parts for title in titles if len(parts := _SEPARATOR.split(title)) > 1]
    for end in (-1, 0):
        for part, count in Counter(parts[end] for parts in parted).most_common(1):
            if count > 1 and 2 * count >= len(titles):
                return part
    return ""


def _without(title: str, part: str) -> str:
    name, separator = re.escape(part), _SEPARATOR.pattern
    return re.sub(f"{separator}{name}$|^{name}{separator}", "", title, count=1)


def llms_txt(listed: Listed, origin: str) -> bytes:
    chosen, has_more = _chosen(listed)
    home, shared = chosen[0], _shared_part([page.title for page in chosen])
    name = home.extras.get("site_name") or shared or home.title or origin.partition("://")[2]
    titles_with = defaultdict(set)
    for page in chosen:
        titles_with[page.extras.get("description", "")].add(page.title)
    tree = branches(page.address for page in chosen)
    sizes = Counter(tree.of(page.address) for page in chosen)
    sections: defaultdict[str, list[Link]] = defaultdict(list)
    for page in chosen:
        # What the layout gives every page says nothing of this one.
        title = _without(page.title, shared or name) if page is home or page.title != home.title else ""
        description, folder = page.extras.get("description", ""), tree.of(page.address)
        is_own = page is not home and len(titles_with[description]) == 1
        link = Link(origin + page.address, title or one_line(readable(page.address)), description if is_own else "")
        sections[(sizes[folder] > 1 and name_of(folder)) or _OTHER_PAGES].append(link)
    note = f"These are the {MOST_LINKS:,} pages nearest to the start page. The site has more." if has_more else ""
    return llms_text(name, home.extras.get("description", ""), note, sections)
