"""What the operator has decided, the limits that are fixed, and how a request is refused."""

from dataclasses import dataclass, field

from sitemapbot.fetching.private import Network

MAX_BODY_BYTES = 64 * 1024
MAX_CONCURRENCY = 32
KEPT_SECONDS = 3600
KEPT_CRAWLS = 20


@dataclass(frozen=True)
class Policy:
    max_crawls: int
    max_pages: int
    max_seconds: float
    token: str | None = field(repr=False)
    allowed_networks: tuple[Network, ...] | None
    """The private networks that may be crawled. None stands for all."""


class RefusalError(Exception):
    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.status, self.field = status, field
