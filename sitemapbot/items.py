"""The items: one for each answer."""

from dataclasses import dataclass, field

from sitemapbot.page.facts import Page


@dataclass
class PageItem:
    """What one URL answered. Whether it is listed also depends on other pages, and is settled later."""

    loc: str
    lastmod: str | None
    """The modified date that the page or its headers declare, if it can be believed."""
    title: str
    status: int
    """0 when there was no answer."""
    reason: str | None
    """Why this answer alone keeps the URL out of the sitemap."""


@dataclass
class AnswerItem(PageItem):
    """What the spider yields. Our pipeline records it, and hands other pipelines and feeds the plain `PageItem`."""

    address: str
    page: Page[str] = field(repr=False)

    def plain(self) -> PageItem:
        return PageItem(self.loc, self.lastmod, self.title, self.status, self.reason)
