"""What a page offers to image, video, news and language sitemaps. It is stored as JSON."""

from typing import NamedTuple, TypedDict

from sitemapbot.options import Options


class Video(TypedDict, total=False):
    """The keys are the sitemap's elements, in its order."""

    thumbnail_loc: str
    title: str
    description: str
    content_loc: str
    player_loc: str
    duration: str
    publication_date: str


class Article(TypedDict):
    language: str
    publication_date: str
    title: str


class Extras(TypedDict, total=False):
    """Every URL in it is an address."""

    images: list[str]
    videos: list[Video]
    news: Article
    hreflang: dict[str, str]
    faults: list[tuple[str, str]]
    """The option that each concerns, and what is wrong."""


class Wanted(NamedTuple):
    images: bool = False
    videos: bool = False
    news: bool = False
    hreflang: bool = False

    @classmethod
    def by(cls, options: Options) -> "Wanted":
        return cls(options.images, options.videos, bool(options.news), options.hreflang)
