"""A lastmod is true or absent: an edit moves it, and the declared date or the clock says to when."""

from datetime import datetime, timedelta

from sitemapbot.store.records import Lastmod

STALE_RUNS = 3  # an earlier version that is back may be a stale cache; if it lasts longer, it is an edit
BY_CRAWL = "a change that the crawl saw"
BY_PREVIOUS = "the previous sitemap"
NEWLY_PUBLISHED = "its date of publication, which is since the last run"
NEW_FILE = "the run that first found its file"

_A_WRONG_ZONE = timedelta(days=1)
_LENGTHS = {"none": 0, "date": len("2026-12-25"), "datetime": None}


def as_written(lastmod: str | None, form: str) -> str | None:
    """`form` is the option `lastmod`."""
    return (lastmod or "")[: _LENGTHS[form]] or None


def time_of_change(ours: str, servers: str | None, not_before: str) -> str | None:
    """Where two clocks differ, the earlier one that is not too early. None if either could be the wrong one."""
    if servers is None:
        return ours
    possible = sorted(time for time in (ours, servers) if time >= not_before)
    if possible == [ours, servers] and datetime.fromisoformat(servers) - datetime.fromisoformat(ours) > _A_WRONG_ZONE:
        return None
    return next(iter(possible), None)


def after_an_edit(published: Lastmod, was_declared: str | None, declared: Lastmod, seen: str | None) -> Lastmod:
    if declared.date and declared.date > max(was_declared or "", published.date or ""):
        return declared
    return Lastmod(seen, BY_CRAWL)
