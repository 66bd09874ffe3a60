"""Our clock beside the server's."""

from datetime import datetime, timedelta

from sitemapbot.page.dates import parse_loose_date, w3c

_AGREE_WITHIN = timedelta(minutes=5)


def servers_time(received: datetime, date_header: str | None) -> str | None:
    """None unless it differs from ours."""
    served = parse_loose_date(date_header) if date_header else None
    return w3c(served) if served and 1970 < served.year < 9999 and abs(served - received) > _AGREE_WITHIN else None
