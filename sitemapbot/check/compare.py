"""Holds a site's own sitemap against the last crawl. What the crawl cannot know is not claimed."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from sitemapbot.check.comparison import MAYBE_ORPHAN, Comparison, Mismatch
from sitemapbot.check.live import NOT_A_PAGE, Judgement, LiveCheck
from sitemapbot.check.theirs import TheirSitemap
from sitemapbot.check.values import latest_credible
from sitemapbot.errors import Code, Level, SitemapError
from sitemapbot.lastmod.choice import BY_CRAWL
from sitemapbot.lastmod.standings import stamped_dates
from sitemapbot.page.claims import HEADER, SITEMAP
from sitemapbot.page.dates import as_w3c, w3c
from sitemapbot.reasons import FAILURES, LIMITS, MAX_URL_LENGTH, Reason, meaning_of
from sitemapbot.store.families import Kind
from sitemapbot.store.history import History, Line
from sitemapbot.store.runs import Outcome
from sitemapbot.text import one_line, plural
from sitemapbot.urls.addresses import is_on_site
from sitemapbot.urls.spelling import whole_url
from sitemapbot.urls.variants import Shapes

# These verdicts say nothing of the page itself.
_NOT_READ = frozenset({*LIMITS, *FAILURES, Reason.NOT_FETCHED, Reason.NOFOLLOW})
_MAY_PASS = FAILURES - {Reason.FORBIDDEN}
_GIVES_WAY = (Reason.REDIRECT, Reason.CANONICAL, Reason.DUPLICATE, Reason.VIEW)
_OF_THE_ANSWER = (Reason.NOT_FOUND, Reason.SOFT_404, Reason.NOINDEX, Reason.REDIRECT)
_A_ZONE_APART = timedelta(days=1)
_YEAR_OR_MONTH = re.compile(r"(?:199[1-9]|2[0-9]{3})(?:-(?:0[1-9]|1[0-2]))?")


def _day(text: str) -> date:
    return date.fromisoformat(text[:10])


class Comparer:
    def __init__(self, history: History) -> None:
        self._history, self._site, run = history, history.site, history.latest
        if run.outcome == Outcome.FAILED:
            what = f"The last crawl of {self._site.origin} failed, so there is nothing to compare with. Crawl it again."
            raise SitemapError(what, code=Code.NO_CRAWL)
        self._scope = history.scope()
        self._by_id = {line.id: line for line in history.lines(run)}
        self._lines = {line.address: line for line in self._by_id.values()}
        self._views = {learnt.family for learnt in history.families() if learnt.kind is Kind.VIEWS}
        self._orphans = history.orphans()
        self._addresses: dict[str, str] = {}
        """Of each URL that is compared."""
        self._unknown: list[str] = []
        self._outdated: set[str] = set()
        self._fetched: dict[str, Judgement] = {}
        self._titles: dict[str, str] = {}
        self.home = history.folder_url or f"{self._site.origin}/"
        self._dates: dict[str, str] = {}
        self._stamps: set[str] = set()
        self.result = Comparison(self._site.public_origin, run.started)
        self._blind_spot = self._why_links_are_unknown()
        self._hidden_links = self._why_links_may_be_hidden()
        if run.outcome == Outcome.HELD_BACK:
            self.result.notes.append("The guard held this crawl back, so the site may have been failing at the time.")

    def _why_links_are_unknown(self) -> str | None:
        summary, include = self._history.latest.summary, self._history.options["include"]
        if summary["stop"] != "finished":
            return f"stopped at {summary['stop']}"
        if Reason.NOT_FETCHED in summary["left_out"]:
            return "holds only what another spider fetched"
        return f"covered only {' '.join(include)}" if include else None

    def _why_links_may_be_hidden(self) -> str | None:
        if failed := [line for line in self._lines.values() if line.reason in FAILURES and not line.from_sitemap]:
            others = f" or {plural(len(failed) - 1, 'other URL')}" if failed[1:] else ""
            return f"a link to it may be behind {self._url(failed[0].id)}{others}, which failed in the crawl"
        if self._history.latest.summary.get("requests_saved"):
            return "a link to it may be on a page that revisit skipped"
        return None

    def _url(self, url_id: int | None) -> str | None:
        return self._site.public_url(self._by_id[url_id].address) if url_id in self._by_id else None

    def take(self, theirs: TheirSitemap) -> list[str]:
        """Returns the addresses that have to be fetched."""
        result, named, outside = self.result, set(), 0
        result.sitemaps, result.urls = theirs.files, len(theirs.dates)
        result.unread, result.is_whole = theirs.unread, not theirs.unread
        self._dates = theirs.dates
        self._stamps = stamped_dates(SITEMAP, Counter(filter(None, map(as_w3c, theirs.dates.values()))))
        for url in theirs.dates:
            address = self._site.address(url) if url.lower().startswith(("http://", "https://", "/")) else None
            named.add(address)
            if address is None:
                self._add(result.extra, url, "error", "bad_url", "not an absolute http(s) URL")
            elif is_on_site(address) and (self._scope.withheld(address) or [None])[0] is Reason.NOT_INCLUDED:
                outside += 1
            else:
                self._addresses[url] = address
                if (line := self._lines.get(address)) and line.reason in _OF_THE_ANSWER and self._is_dated_later(url):
                    self._outdated.add(address)
        doubt = "" if result.is_whole else "; it may be in a file that could not be read"
        for line in self._lines.values():
            if line.reason is None and line.address not in named:
                url, message = self._site.public_url(line.address), f"an indexable page that the sitemap lacks{doubt}"
                found = {"related": self._holder(line), "our_lastmod": line.lastmod}
                result.missing.append(Mismatch(url, "error", "missing", message, title=line.title, **found))
        if self._blind_spot:
            so = "so more pages may be missing, and no page is called an orphan"
            result.notes.append(f"The crawl {self._blind_spot}, {so}.")
        if outside:
            result.notes.append(f"Outside the crawl's include, and not compared: {plural(outside, 'URL')}.")
        ends = (self._end_of(address) for address in self._addresses.values())
        self._unknown = list(dict.fromkeys(end for end, found in ends if found is None))
        if not self._unknown:
            self._judge_all()
        return self._unknown

    def _holder(self, line: Line) -> str | None:
        """The page whose link first led to it, before any redirects."""
        parent, seen = self._by_id.get(line.parent or 0), {line.id}
        while parent and parent.reason == Reason.REDIRECT and parent.id not in seen:
            seen.add(parent.id)
            parent = self._by_id.get(parent.parent or 0)
        return self._url(parent.id) if parent and parent.reason != Reason.REDIRECT else None

    def _is_dated_later(self, url: str) -> bool:
        """A day alone may mean any time of that day."""
        theirs = as_w3c(self._dates[url])
        return theirs is not None and theirs >= self._history.latest.started[: len(theirs)]

    def _judgement(self, address: str) -> Judgement | None:
        """None until it has been fetched."""
        line = self._lines.get(address)
        if line and line.reason not in _NOT_READ and address not in self._outdated:
            related = self._by_id[line.related].address if line.related in self._by_id else None
            return Judgement(Reason(line.reason) if line.reason else None, line.detail, related)
        if refusal := self._scope.refusal(address):
            return Judgement(*refusal)
        if (member := Shapes().member(address)) and member.parameters and member.family in self._views:
            return Judgement(Reason.VIEW, member.family)
        return self._fetched.get(address)

    def _end_of(self, address: str) -> tuple[str, Judgement | None]:
        """Follows redirects and canonicals to the last URL, or to one that comes again."""
        seen = set()
        while (found := self._judgement(address)) and found.reason in _GIVES_WAY and address not in seen:
            seen.add(address)
            address = found.related or address
        return address, found

    def possible_originals(self, check: LiveCheck) -> list[str]:
        """The crawl's pages of which a fetched one may be a duplicate."""
        return list(self._history.listed_with({page.fingerprint for page in check.pages.values()}))

    def take_fetched(self, check: LiveCheck) -> None:
        self.result.fetched = len(self._unknown)
        disbelieved = {self._url(line.related) for line in self._lines.values() if line.reason is None}
        for address, found in zip(check.pages, check.judgements(check.pages), strict=True):
            if found.reason is Reason.CANONICAL and self._site.public_url(found.related or "") in disbelieved:
                found = Judgement(None)
            if found.reason is None and (withheld := self._scope.withheld(address)):
                found = Judgement(*withheld)
            self._fetched[address], self._titles[address] = found, check.pages[address].title
        self._judge_all()

    def _judge_all(self) -> None:
        for url, address in self._addresses.items():
            found, line = self._judgement(address), self._lines.get(address)
            assert found is not None
            title = self._titles.get(address) or (line.title if line else "")
            if found.reason:
                self._judge_unlistable(url, address, found.reason, found.detail, title)
            else:
                self._judge_page(url, address, title)

    def _add(self, to: list[Mismatch], url: str, level: Level, reason: str, message: str, **more: str | None) -> None:
        lastmod, title = one_line(self._dates[url], 100) or None, more.pop("title", None) or ""
        url = one_line(url, MAX_URL_LENGTH + 1)  # enough to show that it is too long
        to.append(Mismatch(url, level, reason, one_line(message), title=title, lastmod=lastmod, **more))

    def _is_in_doubt(self, address: str, reason: Reason | None) -> bool:
        """A failure may pass, and the crawl's robots.txt may have allowed what today's does not."""
        is_newly_closed = reason is Reason.ROBOTS and not self._scope.robots.forbids(address)
        return reason in _MAY_PASS or is_newly_closed

    def _judge_unlistable(self, url: str, address: str, reason: Reason, detail: str, title: str) -> None:
        message, related = meaning_of(reason, detail), None
        if self._is_in_doubt(address, reason):
            self._add(self.result.unchecked, url, "warning", reason, f"not checked: {message}")
            return
        end, there = self._end_of(address)
        if there and there.reason is None:
            related = self._site.public_url(end)
        elif there and there.reason is Reason.REDIRECT:
            message += "; it leads round in a loop, or to an invalid address"
        elif there and there.reason and end != address:
            message += f"; where it ends: {meaning_of(there.reason, there.detail)}"
        level: Level = "warning" if reason in NOT_A_PAGE else "error"
        self._add(self.result.extra, url, level, reason, message, related=related, title=title)

    def _judge_page(self, url: str, address: str, title: str) -> None:
        result, site = self.result, self._site
        line = self._lines.get(address)
        if whole_url(url) not in (site.url(address), site.public_url(address)):
            message = "not the page's own URL: it differs in scheme, host or a tracking parameter"
            self._add(result.extra, url, "error", "other_spelling", message, related=site.public_url(address))
            return
        is_unlinked = line is None or line.from_sitemap or line.reason == Reason.NOFOLLOW
        if is_unlinked and not self._blind_spot:
            self._judge_unlinked(url, line, title)
        for reason, message in self._date_faults(self._dates[url], line):
            ours = line.lastmod if line else None
            self._add(result.dates, url, "error", reason, message, our_lastmod=ours, title=title)

    def _judge_unlinked(self, url: str, line: Line | None, title: str) -> None:
        how, doubt = "from no page that was crawled", self._hidden_links
        if line and (line.reason == Reason.NOFOLLOW or (line.reason is None and line.id not in self._orphans)):
            how = "only with nofollow, or where links are not followed"
        # A crawl that read the site's sitemap would have met the page, had it been there.
        if line is None and (self._history.latest.rules["read_sitemaps"] or self._is_dated_later(url)):
            doubt = "it may be newer than the crawl"
        elif line is None:
            how += ", unless it is newer than the crawl"
        if doubt:
            message = f"a sound page to which the crawl followed no link, but {doubt}"
            self._add(self.result.unchecked, url, "warning", MAYBE_ORPHAN, message, title=title)
        else:
            self._add(self.result.orphans, url, "warning", "orphan", f"a sound page, but linked {how}", title=title)

    def _date_faults(self, text: str, line: Line | None) -> Iterator[tuple[str, str]]:
        """At most one."""
        if not text:
            return
        # A date that the crawl took from this very sitemap proves nothing.
        ours = line.lastmod if line and line.lastmod_source != SITEMAP else None
        if (theirs := text if _YEAR_OR_MONTH.fullmatch(text) else as_w3c(text)) is None:
            yield "not_a_date", "the lastmod is not a credible date"
        elif theirs > w3c(latest_credible(datetime.now(UTC), is_exact="T" in theirs)):
            yield "future", "the lastmod is in the future"
        elif theirs in self._stamps:
            # Pages may really share a day, but a file's time is of the same build.
            if not (line and ours and line.lastmod_source != HEADER and self._agree(theirs, ours, line)):
                yield "stamp", "several pages have this lastmod, so it is the stamp of a build or a request"
        elif theirs > self._history.latest.started:
            return  # it may tell of an edit since the crawl
        elif line and ours and not self._agree(theirs, ours, line):
            yield "disagrees", f"the lastmod is not ours, which is from {line.lastmod_source}"

    def _agree(self, theirs: str, ours: str, line: Line) -> bool:
        earliest = _day(ours)
        if line.lastmod_source == BY_CRAWL:  # the edit was made at some time since the page was read before
            runs = [run for run in self._history.runs if run.started <= ours][:-1]
            whole = [r.started for r in runs if r.summary["stop"] == "finished" and not r.summary.get("requests_saved")]
            earliest = _day(whole[-1] if whole else "1991-01-01")
        day = theirs[:10]  # or less of it
        return str(earliest - _A_ZONE_APART)[: len(day)] <= day <= str(_day(ours) + _A_ZONE_APART)
