"""What a page offers to image, video, news and language sitemaps, and to llms.txt. It is stored as JSON."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

from selectolax.lexbor import LexborNode

from sitemapbot.options import Options
from sitemapbot.page.dates import Clock
from sitemapbot.page.images import MAX_IMAGES, image_hrefs
from sitemapbot.page.languages import valid_code
from sitemapbot.page.news import Article, page_article
from sitemapbot.page.videos import Video, page_videos
from sitemapbot.text import one_line

_MOST_FAULTS = 20


class Extras(TypedDict, total=False):
    """Every URL in it is an address."""

    images: list[str]
    videos: list[Video]
    news: Article
    hreflang: dict[str, str]
    description: str
    site_name: str
    faults: list[tuple[str, str]]
    """The option that each concerns, and what is wrong."""


class Wanted(NamedTuple):
    images: bool = False
    videos: bool = False
    news: bool = False
    hreflang: bool = False
    description: bool = False

    @classmethod
    def by(cls, options: Options) -> "Wanted":
        return cls(options.images, options.videos, bool(options.news), options.hreflang, "llms" in options.formats)


@dataclass(frozen=True)
class Markup:
    address: str
    url: str
    title: str
    language: str
    meta: Mapping[str, str]
    entities: Sequence[dict[str, Any]]
    media: Sequence[LexborNode]
    versions: Sequence[tuple[str, str]]
    """Each hreflang as written, with its address."""
    address_of: Callable[[str], str | None]


def _versions(declared: Iterable[tuple[str, str]], faults: list[tuple[str, str]]) -> dict[str, str]:
    versions: dict[str, str] = {}
    for written, address in declared:
        code = valid_code(written.strip().replace("_", "-"))
        if code is None:
            faults.append(("hreflang", f"{one_line(written, 30)} is not a code that engines take"))
        elif versions.setdefault(code, address) != address:
            faults.append(("hreflang", f"{code} names two URLs"))
    return versions


def read_extras(wanted: Wanted, page: Markup, clock: Clock) -> Extras:
    extras: Extras = {}
    faults: list[tuple[str, str]] = []
    if wanted.images:
        found = (page.address_of(href) for href in image_hrefs(page.media) if href.strip())
        extras["images"] = [image for image in dict.fromkeys(found) if image and image != page.address][:MAX_IMAGES]
    if wanted.videos:
        arguments = (page.entities, page.meta, page.media, page.title, page.address, page.address_of, clock)
        extras["videos"], lacking = page_videos(*arguments)
        faults += [("videos", fault) for fault in lacking]
    if wanted.news and (article := page_article(page.entities, page.meta, page.title, page.language, page.url)):
        extras["news"] = article
    if wanted.hreflang:
        extras["hreflang"] = _versions(page.versions, faults)
    if wanted.description:
        extras["description"] = one_line(page.meta.get("description") or page.meta.get("og:description", ""), 500)
        extras["site_name"] = one_line(page.meta.get("og:site_name", ""))
    if faults:
        extras["faults"] = faults[:_MOST_FAULTS]
    return extras
