"""The item: one for each answer, and one for each entry that `sitemap_filter` is given."""

from dataclasses import InitVar, dataclass


@dataclass
class PageItem:
    """What one URL answered. Whether it is listed also depends on other pages, and is settled later."""

    loc: str
    lastmod: str | None = None
    """The modified date that the page or its headers declare, if it can be believed."""
    title: str = ""
    status: int = 200
    """0 when there was no answer."""
    reason: str | None = None
    """Why this answer alone keeps the URL out of the sitemap."""
    first_loc: InitVar[str] = ""
    """No field, so no feed has it. Copies keep it, and so are known for what they are whatever their `loc`."""

    def __post_init__(self, first_loc: str) -> None:
        self.first_loc = first_loc or self.loc  # type: ignore[attr-defined]


def first_loc_of(item: PageItem) -> str:
    return str(getattr(item, "first_loc", ""))
