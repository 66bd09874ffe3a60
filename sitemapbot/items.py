"""The item that the spider yields for each answer."""

from dataclasses import InitVar, dataclass

from sitemapbot.rules.page import Page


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
    observation: InitVar[tuple[str, Page[str]]]

    def __post_init__(self, observation: tuple[str, Page[str]]) -> None:
        # For the pipeline. It is not a field, so feeds do not export it.
        self._observation = observation
