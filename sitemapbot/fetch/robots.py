"""Reads robots.txt, or falls back on its last rules when the site shows something else in its place."""

from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta

from scrapy.http import Response

from sitemapbot.crawl.pace import MAX_CRAWL_DELAY
from sitemapbot.errors import Code, Problem, SitemapError, advice, named, use, warning
from sitemapbot.fetch.fetcher import answer_of
from sitemapbot.fetch.files import Download, FetchError, fetch_file
from sitemapbot.middlewares.cookies import NO_COOKIES, Jar
from sitemapbot.options import Options
from sitemapbot.page.decoding import decode
from sitemapbot.page.reader import Reader
from sitemapbot.reasons import Reason, cannot_start
from sitemapbot.store.robots import SavedRobots, load_robots, save_robots
from sitemapbot.store.store import Store, state_of, store_key
from sitemapbot.urls.addresses import Site
from sitemapbot.urls.robots_txt import Robots, has_rules

_KEPT_FOR = timedelta(days=30)
_WAY_OUT = "Try again later or, if the site's owner agrees, set ", use("robots", "false"), "."


class LeadersMemory:
    def __init__(self, store: Store, options: Options) -> None:
        self._database, self._public_url = store.database, options.public_url

    def keep(self, origin: str, text: str) -> None:
        save_robots(self._database, self._public_url or origin, SavedRobots(text, datetime.now(UTC)))

    def recall(self, origin: str) -> SavedRobots | None:
        if saved := load_robots(self._database, self._public_url or origin):
            save_robots(self._database, self._public_url or origin, saved)  # or this run would make them look new
        return saved


class HelpersMemory:
    """Reads what the leader has kept, without the store's lock."""

    def __init__(self, options: Options) -> None:
        self._options = options

    def keep(self, origin: str, text: str) -> None:
        pass

    def recall(self, origin: str) -> SavedRobots | None:
        state = state_of(self._options)
        with closing(state.connect(store_key(state, self._options))) as database:
            return load_robots(database, self._options.public_url or origin) if "robots" in database.tables() else None


Memory = LeadersMemory | HelpersMemory


async def _ask(download: Download, origin: str, headers: dict[str, str], jar: Jar = NO_COOKIES) -> Response:
    try:
        return await fetch_file(download, f"{origin}/robots.txt", origin, headers, jar=jar)
    except FetchError as error:
        raise cannot_start(error.url, error.reason, error.detail) from error


async def folders_robots(download: Download, origin: str) -> Robots:
    """Nothing stands in for a file, and no server is there to be spared by a Crawl-delay."""
    return Robots(decode("charset=utf-8", (await _ask(download, origin, {})).body)[1])


async def fetch_robots(
    download: Download,
    origin: str,
    headers: dict[str, str],
    memory: Memory | None,
    warn: Callable[[Problem], None],
    jar: Jar = NO_COOKIES,
) -> Robots:
    response = await _ask(download, origin, headers, jar)
    robots = Robots(_rules(response, origin, memory, warn))
    if robots.crawl_delay > MAX_CRAWL_DELAY:
        raise SitemapError(
            f"Cannot crawl {origin}: its robots.txt has a Crawl-delay of {robots.crawl_delay:g} s, and the limit "
            f"is {MAX_CRAWL_DELAY:g}. If the site's owner agrees, set ",
            use("robots", "false"),
            advice(" and a ", named("delay"), " of your own"),
            ".",
            code=Code.ROBOTS_TXT,
            url=response.url,
        )
    return robots


def _rules(response: Response, origin: str, memory: Memory | None, warn: Callable[[Problem], None]) -> str:
    status, text = response.status, decode("charset=utf-8", response.body)[1]

    def refusal(why: str) -> SitemapError:
        what = f"Cannot crawl {origin}: its robots.txt {why}. "
        return SitemapError(what, *_WAY_OUT, code=Code.ROBOTS_TXT, url=response.url)

    if status >= 300 or not has_rules(text):
        reason = Reader(Site(origin)).read(answer_of(response, "/robots.txt", text)).reason
        if reason is Reason.CHALLENGE:
            if (last := _last_read(origin, memory)) is None:
                raise refusal(f"is a bot challenge, and no rules were read in the last {_KEPT_FOR.days} days")
            warn(_stands_in(origin, "a bot challenge", last))
            return last.text
        if status >= 500 or reason is Reason.THROTTLED:
            raise refusal(f"answers HTTP {status}, which means that nothing may be fetched")
        if reason is not Reason.NOT_FOUND and _is_a_page(response, text):
            if (last := _last_read(origin, memory)) is None or not has_rules(last.text):
                return ""
            warn(_stands_in(origin, "an HTML page", last))
            return last.text
    text = text if status < 300 else ""
    if memory:
        memory.keep(origin, text)
    return text


def _is_a_page(response: Response, text: str) -> bool:
    """A script may send an empty robots.txt, or one of comments, as HTML."""
    start = text.lstrip()[:1]
    return start == "<" or (start not in ("", "#") and b"html" in (response.headers.get(b"Content-Type") or b""))


def _last_read(origin: str, memory: Memory | None) -> SavedRobots | None:
    saved = memory.recall(origin) if memory else None
    return saved if saved and datetime.now(UTC) - saved.read <= _KEPT_FOR else None


def _stands_in(origin: str, shown: str, saved: SavedRobots) -> Problem:
    what = (
        f"{origin}/robots.txt is {shown} now, so the rules that were read on {saved.read:%Y-%m-%d} are used, "
        f"until {saved.read + _KEPT_FOR:%Y-%m-%d}. Have the site serve that file as text, or answer 404."
    )
    return warning(what, code=Code.ROBOTS_TXT, url=f"{origin}/robots.txt")
