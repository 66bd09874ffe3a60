"""Lengths of time, and moments, as people type them."""

import re
from datetime import UTC, datetime, timedelta

from sitemapbot.errors import OptionsError

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_LENGTH = re.compile(r"([0-9]{1,5}(?:\.[0-9]+)?) ?([a-z]+)")


def _length(typed: str) -> timedelta | None:
    parts = _LENGTH.fullmatch(typed.strip().lower())
    unit = _UNITS.get(parts[2][0], "") if parts else ""
    return timedelta(**{unit: float(parts[1])}) if parts and unit.startswith(parts[2]) else None


def max_age(typed: str | None) -> timedelta | None:
    length = _length("0s" if typed == "0" else typed or "")
    if typed is not None and length is None:
        raise OptionsError("--max-age takes a time with its unit, such as 36h or 2d.")
    return length


def since(typed: str) -> datetime | int:
    """A moment, or a number of runs."""
    if re.fullmatch("[1-9][0-9]{0,5}", typed.strip()):
        return int(typed)
    if (length := _length(typed)) is not None:
        return datetime.now(UTC) - length
    try:
        moment = datetime.fromisoformat(typed.strip())
    except ValueError:
        raise OptionsError("--since takes a date such as 2026-12-25, a time such as 7d, or a number of runs.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
