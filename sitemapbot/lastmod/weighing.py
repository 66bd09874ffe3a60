"""Settles which evidence dates each listed page."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from sitemapbot.errors import Code, Problem, named, use, warning
from sitemapbot.lastmod.noise import section_of
from sitemapbot.lastmod.standings import PAGES_OF_A_STAMP, stamped_dates, standings
from sitemapbot.page.claims import FILE, SITEMAP, SOURCES
from sitemapbot.store.evidence import ListedEvidence, Standing
from sitemapbot.text import plural

_IS_THE_SAME = " is the same on "


def weigh_evidence(stored: ListedEvidence, wanted: Collection[str]) -> list[Problem]:
    """Leaves each listed page at most one row that has won. Returns a warning for each stamp."""
    stamps = {label: stamped_dates(label, dates) for label, dates in stored.pages_by_date().items()}
    originals = set(_originals(stored.dates_from(SITEMAP), stamps[SITEMAP])) if stamps.get(SITEMAP) else ()
    changes: defaultdict[tuple[Standing, str], array[int]] = defaultdict(lambda: array("I"))
    stamped: Counter[str] = Counter()
    for url_id, page in stored.by_page():
        for evidence, standing in standings(page, stamps | {SITEMAP: ()} if url_id in originals else stamps, wanted):
            if standing != evidence.standing:
                changes[standing, evidence.label].append(url_id)
            if standing is Standing.STAMP and evidence.source in wanted:
                stamped[evidence.label] += 1
    for (standing, label), ids in changes.items():
        stored.set_standings(standing, label, ids)
    # Every build and checkout gives its files one time, so that is no fault.
    return [_stamp(label, stamped[label]) for label in SOURCES if stamped[label] and label != FILE]


def _originals(dates: Iterable[tuple[int, str, str]], stamps: Collection[str]) -> list[int]:
    """Generators give a post's date to the lists that hold it too. In its own folder it alone has it."""
    pages, stamped = Counter[str](), defaultdict[str, list[int]](list)
    for url_id, address, date in dates:
        pages[section := section_of(address)] += 1
        stamped[section] += [url_id] * (date in stamps)
    return [ids[0] for section, ids in stamped.items() if len(ids) == 1 and pages[section] >= PAGES_OF_A_STAMP]


def said_before(stamps: list[Problem], summaries: list[dict[str, Any]], fail_on: Collection[str]) -> list[Problem]:
    """A site stamps every build, so once is enough, and the report has the rest. An alert holds every time."""
    messages = (problem["message"] for summary in summaries for problem in summary.get("problems", ()))
    said = {message.partition(_IS_THE_SAME)[0] for message in messages}
    return [stamp for stamp in stamps if Code.STAMP not in fail_on and stamp.message.partition(_IS_THE_SAME)[0] in said]


def _stamp(label: str, pages: int) -> Problem:
    source = SOURCES[label]
    return warning(
        f"The date from {label.replace('its ', 'their ')}{_IS_THE_SAME}{plural(pages, 'page')}, so it is "
        "taken for the stamp of a build or a cache, and not used. To use those dates and no others, set ",
        use("lastmod_from", source),
        f". To silence this, leave {source} out of ",
        named("lastmod_from"),
        ".",
        code=Code.STAMP,
    )
