"""Tells a wall from a small site, by what the site does.

A wall stands in for other URLs, and has next to nothing behind its links. A consent or age wall asks for a choice, and
a bot wall offers none.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from scrapy.http import HtmlResponse, Response

from sitemapbot.crawl.frontier import PageRequest
from sitemapbot.crawl.start import Hop
from sitemapbot.errors import Code, SitemapError, Words, use
from sitemapbot.fetch.fetcher import Fetcher, Visit
from sitemapbot.judge.difference import compare
from sitemapbot.judge.login_pages import PAGES_OF_A_SITE, may_be_a_login_page, paragraphs_of
from sitemapbot.middlewares.html_only import text_of
from sitemapbot.page.content import blocks_of
from sitemapbot.page.controls import Controls, controls_of
from sitemapbot.page.decoding import UnreadableError, contained
from sitemapbot.page.facts import Mark, Page
from sitemapbot.reasons import EXPLANATIONS, SEND_COOKIE, Reason
from sitemapbot.urls.addresses import bare_host, is_on_site, without_origin
from sitemapbot.urls.redirects import TEMPORARY_REDIRECTS
from sitemapbot.urls.scope import is_the_cdns
from sitemapbot.urls.spelling import path_of
from sitemapbot.urls.variants import parameters_of

_LINKS_TRIED = 8
_COPIES_OF_A_WALL = 2  # one may be /index.html

MadeUp = tuple[str, Response | None, Page[str]]


def _if_it_is_the_site(wall: str) -> Words:
    return " If that page is the whole site, use ", use("keep", f"{path_of(without_origin(wall))}$"), "."


def walled(url: str, wall: str) -> SitemapError:
    return SitemapError(
        f"Cannot crawl {url}: a consent or age wall stands before the site ({wall[:200]}). Pass it in a browser, "
        "and give its Cookie header as ",
        SEND_COOKIE,
        ".",
        *_if_it_is_the_site(wall),
        code=Code.GATE,
        url=url,
    )


def turned_away(url: str, page: Page[str]) -> SitemapError:
    or_an_app = " If scripts draw the site, use ", use("render", "auto"), "."
    return SitemapError(
        f"Cannot crawl {url}: it looks like a bot wall, since it leads nowhere and a made-up URL shows it too. ",
        *EXPLANATIONS[Reason.CHALLENGE].way_out,
        *(or_an_app if page.marks & Mark.HAS_SCRIPTS else ()),
        *_if_it_is_the_site(url),
        code=Code.START_PAGE,
        url=url,
    )


def means_to_send_back(hop: Hop) -> bool:
    """Whether it redirects for now, and tells the target where the visitor wanted to go."""
    if hop.page.status not in TEMPORARY_REDIRECTS or hop.location is None:
        return False
    wanted = (unquote(hop.address), bare_host(unquote(hop.site.url(hop.address))))
    values = map(unquote, parameters_of(without_origin(hop.location)).values())
    return any((bare_host(value) or value) in wanted for value in values)


@dataclass
class _Behind:
    """What some of the start page's links lead to."""

    copies: int = 0
    pages: int = 0
    with_its_forms: int = 0
    one_lets_in: bool = False

    @property
    def have_its_forms(self) -> bool:
        return 2 * self.with_its_forms > self.pages


class StartPage:
    def __init__(self, fetcher: Fetcher, hops: list[Hop], response: Response | None) -> None:
        self._fetcher = fetcher
        self._address, self._page = hops[-1].address, hops[-1].page
        self._detours = [hop for hop in hops if path_of(hop.address) != path_of(self._address)]
        self.controls = self._controls(response)
        links = {*self._page.links, *self._page.nofollow_links} - {self._address}
        self._links = {link for link in links if is_on_site(link) and not is_the_cdns(link)}

    @property
    def may_be_a_wall(self) -> bool:
        return self.controls.sends_a_choice or (self.controls.notice is not None and not self._links)

    def _controls(self, response: Response | None) -> Controls:
        def is_on_the_site(action: str) -> bool:
            return is_on_site(self._fetcher.scope.site.address(action) or "")

        if isinstance(response, HtmlResponse):
            with suppress(UnreadableError), contained():
                return controls_of(text_of(response)[1], is_on_the_site)
        return Controls()

    async def is_a_bot_wall(self, made_up: MadeUp | None) -> bool:
        """A short page that leads nowhere, and that a made-up URL shows too, is no site."""
        if self.controls.notice is None or made_up is None or not self._is_shown(*made_up):
            return False
        if self._page.marks & Mark.HAS_SCRIPTS or len(self._links) > _LINKS_TRIED:  # an app draws each page itself
            return not self._links
        behind, paths = await self._try_links(wants_a_key=False), set(map(path_of, self._links))
        return not behind.pages and behind.copies == len(paths - {path_of(self._address)})

    async def is_a_wall(self, made_up: MadeUp | None) -> bool:
        """`made_up` is where a made-up URL has led. It costs further requests only if there is a doubt."""
        controls = self.controls
        is_everywhere = made_up is not None and self._is_shown(*made_up)
        is_sent_back = any(map(means_to_send_back, self._detours))
        if is_sent_back and (is_everywhere or controls.forms):
            return True
        is_a_login = bool(self._detours) and may_be_a_login_page(self._page)
        if not (controls.is_brief and (is_everywhere or controls.sends_a_choice or is_a_login)):
            return False
        behind = await self._try_links(wants_a_key=not controls.forms)
        if behind.have_its_forms and behind.copies < _COPIES_OF_A_WALL:  # so those are the template's
            return False
        if is_a_login or behind.pages >= PAGES_OF_A_SITE:
            return is_a_login and (behind.pages < PAGES_OF_A_SITE or not paragraphs_of(blocks_of(self._page.content)))
        # Many a site redirects to its home page, and that has more links than could be tried.
        has_few_links = len({*self._page.links, *self._page.nofollow_links}) <= _LINKS_TRIED
        is_a_detour = has_few_links and any(hop.page.status in TEMPORARY_REDIRECTS for hop in self._detours)
        if controls.forms:
            return is_everywhere or is_a_detour or behind.copies >= _COPIES_OF_A_WALL
        return behind.one_lets_in or (is_a_detour and controls.has_button)

    async def stands_before(self, members: Page[str], ask_made_up: Callable[[], Awaitable[MadeUp | None]]) -> bool:
        """Whether it keeps its visitor from the site, which shows `members` to one who has the whole login."""
        if compare(blocks_of(self._page.content), blocks_of(members.content)).is_slight:
            return False
        if await self.is_a_wall(made_up := await ask_made_up()):
            return True
        pages = (await self._try_links(wants_a_key=False)).pages
        stands_in = may_be_a_login_page(self._page) or (made_up is not None and self._is_shown(*made_up))
        return not pages or (stands_in and self.controls.is_brief and pages < PAGES_OF_A_SITE)

    def _is_shown(self, address: str, response: Response | None, page: Page[str]) -> bool:
        if page.reason is Reason.REDIRECT:
            return path_of(page.target or "") == path_of(self._address)
        if page.status != 200:
            return False
        if path_of(address) == path_of(self._address) or (page.shape and page.shape == self._page.shape):
            return True
        # A wall may repeat the URL that it stands in for, or number the visit.
        own, other = self.controls, self._controls(response)
        is_the_same_choice = own.sends_a_choice and other._replace(notice=own.notice) == own
        is_the_same_notice = own.notice is not None and other.notice == own.notice
        return is_the_same_notice or (is_the_same_choice and page.title == self._page.title)

    async def _try_links(self, *, wants_a_key: bool) -> _Behind:
        scope, behind = self._fetcher.scope, _Behind()
        links = [link for link in self._links if not scope.refusal(link)]
        # One for each path, or a shop's filters would use up the tries.
        by_path = {path_of(link): link for link in sorted(links, reverse=True)}
        own = [link for link in links if path_of(link) == path_of(self._address)]
        others = sorted(link for link in by_path.values() if link not in own)
        for link in [*others[:: len(others) // _LINKS_TRIED + 1], *sorted(own)][:_LINKS_TRIED]:
            visit = await self._fetcher.visit(PageRequest(link))
            response = visit.arrival.response if visit.arrival else None
            if self._is_shown(link, response, visit.page):
                behind.copies += path_of(link) != path_of(self._address)
            elif visit.page.reason is None:
                behind.pages += 1
                behind.with_its_forms += (
                    bool(self.controls.forms) and self.controls.forms <= self._controls(response).forms
                )
            if behind.pages == PAGES_OF_A_SITE:
                break
            behind.one_lets_in |= wants_a_key and await self._lets_in(visit)
        return behind

    async def _lets_in(self, visit: Visit) -> bool:
        """With the cookie that the link has set, the start URL leads to pages that it did not."""
        visitor = self._fetcher.visitor
        if visit.arrival is None or not (visit.arrival.jar - visitor.all_cookies).cookies:
            return False
        page_request = PageRequest(self._detours[0].address if self._detours else self._address)
        try:
            page = await self._fetcher.read(await visitor.ask(page_request, visit.arrival.jar), page_request)
        except Exception:
            return False
        known = set(map(path_of, (self._address, page_request.address, *self._page.links, *self._page.nofollow_links)))
        return any(is_on_site(link) and path_of(link) not in known for link in page.links)
