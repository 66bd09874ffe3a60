"""Which of a page's dates is believed: the most trusted one that is not a stamp."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta

from sitemapbot.page.claims import BY_OPTION, FILE, RANKS, SITEMAP, TEXT
from sitemapbot.store.evidence import Evidence, Standing

_LEAST_PAGES = 20
LEAST_UNANIMOUS_PAGES = 3
_ONE_BUILD = timedelta(minutes=10)


def stamped_dates(label: str, pages_by_date: Mapping[str, int]) -> set[str]:
    """The dates of the one moment, or day, that a source gives over half its pages."""
    pages = sum(pages_by_date.values())
    # A generated sitemap and a site's footer are stamps so often that agreement on a small site suffices.
    is_small = pages < _LEAST_PAGES and label != FILE  # any build or checkout gives its files one time
    if is_small and (label not in (SITEMAP, TEXT) or pages < LEAST_UNANIMOUS_PAGES):
        return set()
    enough = pages if is_small else pages // 2 + 1
    if days := {date for date, count in pages_by_date.items() if "T" not in date and count >= enough}:
        return days
    dates = sorted(date for date in pages_by_date if "T" in date)
    moments = list(map(datetime.fromisoformat, dates))
    stamped: set[str] = set()
    first = within = taken = 0
    for last, date in enumerate(dates):
        within += pages_by_date[date]
        while moments[last] - moments[first] > _ONE_BUILD:
            within -= pages_by_date[dates[first]]
            first += 1
        if within >= enough:
            stamped.update(dates[max(first, taken) : last + 1])
            taken = last + 1
    return stamped


def standings(
    page: Iterable[Evidence], stamps: Mapping[str, Collection[str]], wanted: Collection[str]
) -> Iterable[tuple[Evidence, Standing]]:
    """A source that is the only one wanted is taken at its word."""
    has_winner = False
    for evidence in sorted(page, key=lambda evidence: RANKS[evidence.label]):
        is_doubted = set(wanted) != {evidence.source} and evidence.source not in BY_OPTION
        # A stamp stays one when later edits have left it to a minority.
        if is_doubted and (evidence.standing == Standing.STAMP or evidence.date in stamps.get(evidence.label, ())):
            yield evidence, Standing.STAMP
        elif evidence.source not in (*wanted, *BY_OPTION):
            yield evidence, Standing.NOT_WANTED
        elif is_doubted and not evidence.credible:
            yield evidence, Standing.NOT_CREDIBLE
        else:
            yield evidence, Standing.OUTRANKED if has_winner else Standing.WON
            has_winner = True
