"""What is wrong with one value of a sitemap. Each function returns the fault, or None."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import get_args

from ada_url import check_url

from sitemapbot.options.values import Changefreq
from sitemapbot.page.dates import EARLIEST_ZONE
from sitemapbot.page.languages import valid_code
from sitemapbot.reasons import MAX_URL_LENGTH

_ABSOLUTE = re.compile(r"https?://[^/?#\s]+", re.I)
_UNESCAPED = re.compile(r"""[^!-~]|["<>\[\\\]^`{|}]|%(?![0-9A-Fa-f]{2})""")
_W3C_DATE = re.compile(
    r"\d{4}(-\d\d(-\d\d(?P<time>T\d\d:\d\d(:\d\d(\.\d+)?)?(?P<zone>Z|[+-](0\d|1[0-4]):[0-5]\d)?)?)?)?", re.ASCII
)
_CHARACTER_NAMES = {" ": "a space", "%": "a stray %"}
_CHANGEFREQS = get_args(Changefreq)


def url_fault(url: str) -> str | None:
    if len(url) > MAX_URL_LENGTH:
        return f"is longer than {MAX_URL_LENGTH:,} characters"
    origin = _ABSOLUTE.match(url)
    if origin is None or not check_url(url):
        return "is not an absolute http(s) URL"
    if found := _UNESCAPED.search(url, origin.end()):
        what = _CHARACTER_NAMES.get(found[0], found[0]) if found[0].isascii() else "a non-ASCII character"
        return f"holds {what}, which must be percent-encoded"
    return None


def parse_date(text: str) -> datetime | None:
    """A year or a month stands for its first day."""
    try:
        moment = datetime.fromisoformat(text + "0000-01-01"[len(text) :]) if _W3C_DATE.fullmatch(text) else None
    except ValueError:
        return None
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC)


def date_fault(text: str, now: datetime) -> str | None:
    form, moment = _W3C_DATE.fullmatch(text), parse_date(text)
    if form is None or moment is None:
        return "is not a date like 2026-12-25 or 2026-12-25T10:00:00+00:00"
    if form["time"] and not form["zone"]:
        return "has a time without a zone"
    return _future_fault(moment, now, is_exact=bool(form["time"]))


def day_fault(text: str, now: datetime) -> str | None:
    """For news and videos, whose dates must name the day."""
    return date_fault(text, now) or ("has no day" if len(text) < len("2026-12-25") else None)


def rss_date_fault(text: str, now: datetime) -> str | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return "is not a date like Fri, 25 Dec 2026 10:00:00 +0000"
    return _future_fault(moment.replace(tzinfo=moment.tzinfo or UTC), now, is_exact=bool(moment.tzinfo))


def latest_credible(now: datetime, *, is_exact: bool) -> datetime:
    """Clocks differ a little, and a date with no zone may be of the earliest."""
    return now + (timedelta(minutes=5) if is_exact else EARLIEST_ZONE)


def _future_fault(moment: datetime, now: datetime, *, is_exact: bool) -> str | None:
    return "is in the future" if moment > latest_credible(now, is_exact=is_exact) else None


def changefreq_fault(text: str) -> str | None:
    return None if text.lower() in _CHANGEFREQS else f"is not one of {', '.join(_CHANGEFREQS)}"


def priority_fault(text: str) -> str | None:
    is_valid = re.fullmatch(r"\+?([0-9]+\.?[0-9]*|\.[0-9]+)", text) and float(text) <= 1
    return None if is_valid else "is not a number from 0.0 to 1.0"


def hreflang_fault(code: str) -> str | None:
    return None if valid_code(code) else "is not an ISO 639-1 language with an optional script and ISO 3166-1 region"
