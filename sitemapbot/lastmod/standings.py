"""Which of a page's dates is believed: the most trusted one that is not a stamp."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from math import log10

from sitemapbot.page.claims import BY_OPTION, FEED, FILE, HEADER, PUBLISHED, RANKS, SITEMAP, SOURCES, TEXT
from sitemapbot.store.evidence import Evidence, Standing

PAGES_OF_A_STAMP = 3
ONE_MOMENT = timedelta(seconds=5)
_ONE_BUILD, _ONE_CACHE = timedelta(minutes=10), timedelta(days=7)


def _bunched(pages_by_date: Mapping[str, int], span: timedelta, enough: int) -> Iterator[str]:
    """The dates of every such span of time that holds enough pages."""
    dates = sorted(pages_by_date)
    moments = [datetime.fromisoformat(date).replace(tzinfo=None) for date in dates]
    first = within = taken = 0
    for last, date in enumerate(dates):
        within += pages_by_date[date]
        while moments[last] - moments[first] > span:
            within -= pages_by_date[dates[first]]
            first += 1
        if within >= enough:
            yield from dates[max(first, taken) : last + 1]
            taken = last + 1


def stamped_dates(label: str, pages_by_date: Mapping[str, int]) -> set[str]:
    """The dates that a machine wrote: one moment on several pages, or one build or fill of a cache on most."""
    if label == PUBLISHED or SOURCES[label] in BY_OPTION or not pages_by_date:
        return set()
    # Any build or checkout gives its files one time, however few they are.
    most = max(sum(pages_by_date.values()) // 2 + 1, 1 if label == FILE else PAGES_OF_A_STAMP)
    stamped = set(_bunched(pages_by_date, _ONE_CACHE if label == HEADER else _ONE_BUILD, most))
    # A full hour is a day in some zone, or was chosen by an author.
    moments = {date: pages for date, pages in pages_by_date.items() if "T" in date and ":00:00+" not in date}
    by_chance = round(log10(most))  # on a large site, a few edits fall in one moment
    stamped.update(_bunched(moments, ONE_MOMENT, max(PAGES_OF_A_STAMP, by_chance)))
    # A generator gives the day of the build to the pages that have no date of their own.
    newest, *others = (pages_by_date[date] for date in sorted(pages_by_date, reverse=True))
    if label == SITEMAP and newest >= PAGES_OF_A_STAMP and newest > max(others, default=0):
        stamped.add(max(pages_by_date))
    return stamped


def _is_refuted(evidence: Evidence, shown: str) -> bool:
    """Some feeds call the day of creation "updated". A day's difference may be that of two zones."""
    day_after = datetime.fromisoformat(evidence.date[:10]).date() + timedelta(days=1)
    return evidence.label == FEED and day_after.isoformat() < shown[:10]


def standings(
    page: Collection[Evidence], stamps: Mapping[str, Collection[str]], wanted: Collection[str]
) -> Iterable[tuple[Evidence, Standing]]:
    """A source that is the only one wanted is taken at its word."""
    has_winner = False
    shown = next((e.date for e in page if e.label == TEXT and e.date not in stamps.get(TEXT, ())), "")
    for evidence in sorted(page, key=lambda evidence: RANKS[evidence.label]):
        is_doubted = set(wanted) != {evidence.source} and evidence.source not in BY_OPTION
        # A stamp stays one when later edits have left it to a minority.
        if is_doubted and (evidence.standing == Standing.STAMP or evidence.date in stamps.get(evidence.label, ())):
            yield evidence, Standing.STAMP
        elif evidence.source not in (*wanted, *BY_OPTION):
            yield evidence, Standing.NOT_WANTED
        elif (is_doubted or evidence.source == "page") and (not evidence.credible or _is_refuted(evidence, shown)):
            yield evidence, Standing.NOT_CREDIBLE
        else:
            yield evidence, Standing.OUTRANKED if has_winner else Standing.WON
            has_winner = True
