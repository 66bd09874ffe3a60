"""How a URL was found, which decides how it is judged."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sitemapbot.judge.traps import Yield

if TYPE_CHECKING:
    from sitemapbot.crawl.families import Family


@dataclass(frozen=True, slots=True)
class Discovery:
    depth: int
    parent: int | None = None
    came_from: Yield | None = None
    hops: int = 0
    """Redirects and canonicals since the last click."""
    shape: int | None = None
    """That of the page which names it as canonical."""
    from_sitemap: bool = False
    cookies_from: str | None = None
    """The last page on the way here that set any."""
    member_of: "Family | None" = None
    after: "Family | None" = None
    """That of the page which links to it."""
    behind: int | None = None
    """The view that links to it."""
