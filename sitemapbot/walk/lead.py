"""How a URL was found, which decides how it is judged."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sitemapbot.rules.empty import Trail
from sitemapbot.rules.traps import Yield

if TYPE_CHECKING:
    from sitemapbot.walk.family import Family


@dataclass(frozen=True, slots=True)
class Lead:
    depth: int
    parent: int | None = None
    came_from: Yield | None = None
    trail: Trail | None = None
    hops: int = 0
    """Redirects and canonicals since the last click."""
    from_sitemap: bool = False
    cookies_from: str | None = None
    """The last page on the way here that set any."""
    member_of: "Family | None" = None
    behind: "Family | None" = None
    """The family whose sample was the first to lead here, with no productive page on the way."""
