"""The modified date that a page declares, if it can be believed.

A date is W3C text in UTC: `2026-12-25`, or `2026-12-25T10:00:00+00:00` where the time and its zone
are known. Such text sorts in order of time.
"""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapbot.page.claims import JSON_LD, META, MICRODATA, OPEN_GRAPH, Claim
from sitemapbot.page.markup import names_the_page, select
from sitemapbot.page.places import title_parts
from sitemapbot.page.written_dates import DAY, day_of

EARLIEST_ZONE = timedelta(hours=14)
"""A date without a zone may be this far ahead of UTC."""

_EARLIEST = datetime(1991, 1, 1, tzinfo=UTC)  # no page is older than the web
JUST_NOW = timedelta(seconds=2)
_OPEN_GRAPH = ("article:modified_time", "og:updated_time", "og:article:modified_time")
_META = ("dcterms.modified", "dc.date.modified", "dc.modified", "last-modified")
# Go and Ruby put a space before the zone, and Go and Java add its name.
_NAMED_ZONE = re.compile(r"(.*:[0-9.]+) ?(?:(Z|[-+][0-9:]{4,5})(?:[ \[].*)?|UTC|GMT)")
_JAVASCRIPT_ZONE = re.compile(r"GMT(?=[-+][0-9]{4})")
_UNIX_TIME = re.compile(r"([0-9]{9,10})(?:[0-9]{3})?")
_LONGEST_DATE = 100
_NOT_THE_PAGE = re.compile(r"\b(?:WebSite|Organization|Person|Comment|Answer|ImageObject|ListItem)\b")


def w3c(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds")


@lru_cache(maxsize=64)  # every answer in one second has the same Date
def _parse(text: str) -> datetime | None:
    text = text.strip().upper()
    if len(text) > _LONGEST_DATE:
        return None
    try:
        if not text[:4].isdigit():
            return parsedate_to_datetime(_JAVASCRIPT_ZONE.sub("", text))
        zoned = _NAMED_ZONE.fullmatch(text)
        return datetime.fromisoformat(zoned[1] + (zoned[2] or "Z") if zoned else text)
    except (ValueError, OverflowError):
        return None


def parse_loose_date(text: str) -> datetime | None:
    """An ISO 8601 or HTTP date; UTC where it has no zone."""
    moment = _parse(text) or _parse(f"{text} 00:00")
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC)


def is_frozen(text: str | None) -> bool:
    """A date before the web, as reproducible builds give every file: 1970, 1980 or 1985."""
    moment = parse_loose_date(text) if text else None
    return moment is not None and moment < _EARLIEST


def as_w3c(text: str | None) -> str | None:
    """Any date since the web began, however near or far ahead."""
    moment = _parse(text) if text else None
    if moment is None or not _EARLIEST.year <= moment.year < 3000:
        return None
    return w3c(moment) if moment.tzinfo else moment.date().isoformat()


class Clock:
    """The moments by which one answer's dates are judged."""

    def __init__(self, now: datetime, date_header: str | None, age_header: str | None) -> None:
        served = (date_header and parse_loose_date(date_header)) or now
        self._latest = min(now, served) if served > _EARLIEST else now
        self._made = [served]
        if age_header and re.fullmatch(r"[0-9]{1,9}", age_header):  # a cache may have renewed Date
            self._made.append(self._latest - timedelta(seconds=int(age_header)))

    def past(self, text: str | None) -> str | None:
        """A date of publication, which may well be just now."""
        moment = _parse(text) if text else None
        if moment is None or not _EARLIEST <= moment.replace(tzinfo=moment.tzinfo or UTC) <= self._latest + JUST_NOW:
            return None
        return as_w3c(text)

    def believe(self, text: str | None) -> str | None:
        moment = _parse(text) if text else None
        if moment is None:
            return None
        exact = moment.replace(tzinfo=moment.tzinfo or UTC)
        if not _EARLIEST <= exact <= self._latest or any(abs(exact - made) <= JUST_NOW for made in self._made):
            return None
        return as_w3c(text)


def _respelt(text: str) -> str:
    """Templates escape a date as HTML, or print it as a Unix time or for a reader."""
    text = " ".join(html.unescape(text[: 10 * _LONGEST_DATE]).split())
    if unix := _UNIX_TIME.fullmatch(text):
        return w3c(datetime.fromtimestamp(int(unix[1]), UTC))
    if _parse(text) is None and (written := DAY.search(text)):
        return day_of(written) or ""
    return text


def _json_ld_dates(entities: Sequence[dict[str, Any]], name: str, urls: Sequence[str], title: str) -> list[str]:
    own: list[str] = []
    unnamed: set[str] = set()
    for entity in entities:
        date = entity.get(name)
        date = date[0] if isinstance(date, list) and len(date) == 1 else date
        date = date.get("@value") if isinstance(date, dict) else date
        if not isinstance(date, str) or _NOT_THE_PAGE.search(str(entity.get("@type"))):
            continue
        names_page = {names_the_page(entity, url) for url in urls}
        # It may name the page by a short link, or by an address from before a move.
        headline = html.unescape(str(entity.get("headline") or entity.get("name") or "")).strip()
        if True in names_page:
            own.append(date)
        elif None in names_page or (headline and headline in (title, *title_parts(title))):
            unnamed.add(date)
    # Several dates with no URL are those of the entries in a list.
    return own or (list(unnamed) if len(unnamed) == 1 else [])


def _describes_the_page(node: LexborNode) -> bool:
    scope = node.parent
    while scope is not None and scope.is_element_node:
        if "itemscope" in scope.attributes:
            return not _NOT_THE_PAGE.search(scope.attributes.get("itemtype") or "")
        scope = scope.parent
    return True


def _microdata_dates(nodes: Iterable[LexborNode], name: str) -> list[str]:
    dates = {
        node.attributes.get("content") or node.attributes.get("datetime") or node.text()
        for node in [node for node in nodes if name in node.attrs.sget("itemprop").split()][:100]
        if _describes_the_page(node)
    }
    return list(dates) if len(dates) == 1 else []


class Declared:
    """The dates in a page's structured data. `urls` are its own and its canonical."""

    def __init__(
        self,
        tree: LexborHTMLParser,
        entities: Sequence[dict[str, Any]],
        meta: dict[str, str],
        urls: Sequence[str],
        title: str,
    ) -> None:
        self._entities, self._meta, self._urls, self._title = entities, meta, urls, title
        self._microdata = select(tree.root, "[itemprop*=date]") if tree.root else []

    def _texts(self, name: str, open_graph: Iterable[str], others: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
        yield JSON_LD, _json_ld_dates(self._entities, name, self._urls, self._title)
        yield OPEN_GRAPH, [self._meta[name] for name in open_graph if name in self._meta]
        yield MICRODATA, _microdata_dates(self._microdata, name)
        yield META, [self._meta[name] for name in others if name in self._meta]

    def modified(self, clock: Clock) -> Claim | None:
        for label, texts in self._texts("dateModified", _OPEN_GRAPH, _META):
            if believed := [date for text in texts if (date := clock.believe(_respelt(text)))]:
                return Claim(label, max(believed))
        return None

    def published(self, clock: Clock) -> str | None:
        found = self._texts("datePublished", ["article:published_time"], ())
        return next(filter(None, (clock.past(_respelt(text)) for _, texts in found for text in texts)), None)
