"""Turns one HTTP answer into a Page, with one parse of its HTML."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Self
from zlib import crc32

from selectolax.lexbor import LexborHTMLParser

from sitemapbot.options import Options
from sitemapbot.page.assets import MAX_ASSETS, asset_hrefs
from sitemapbot.page.claims import FILE, FOOTER, HEADER, MOST_DATE_LINKS, PUBLISHED, SELECTED, Claim
from sitemapbot.page.clocks import servers_time
from sitemapbot.page.content import NOTICE, SHORT, Block, packed
from sitemapbot.page.dates import Clock, Declared, as_w3c, is_frozen
from sitemapbot.page.decoding import UnreadableError, contained
from sitemapbot.page.digests import NOT_KNOWN, digest
from sitemapbot.page.directives import OUR_AGENTS, Directives, header_links, is_canonical, refresh_target
from sitemapbot.page.document import parse
from sitemapbot.page.extras import Markup, Wanted, read_extras
from sitemapbot.page.facts import NOT_MODIFIED, Mark, Page
from sitemapbot.page.frame import frame_of
from sitemapbot.page.links import Links
from sitemapbot.page.main_part import MainPart, Piece, main_part, text_beside
from sitemapbot.page.markup import MAX_NESTING, is_nested_too_deeply, json_ld_entities
from sitemapbot.page.origins import canonical_origin_marks, note_other_origins
from sitemapbot.page.parser import TooCostlyError
from sitemapbot.page.pieces import Pieces
from sitemapbot.page.places import headings, prices
from sitemapbot.page.script_redirects import script_target
from sitemapbot.page.selected_date import selected_date
from sitemapbot.page.shells import SETS_LOCATION, SHELL_CHARACTERS, shell_marks, waits_for_scripts
from sitemapbot.page.stand_ins import SAYS_NOT_FOUND, is_challenge, refuses_a_visit, sets_a_task
from sitemapbot.page.visible_date import visible_dates
from sitemapbot.reasons import Reason, reason_for_status
from sitemapbot.text import one_line
from sitemapbot.urls.actions import logs_out
from sitemapbot.urls.addresses import Site, is_on_site
from sitemapbot.urls.redirects import REDIRECT_STATUSES, header_href
from sitemapbot.urls.spelling import resolve
from sitemapbot.urls.tokens import without
from sitemapbot.urls.variants import may_be_a_view

# Raise this whenever the same HTML would give other facts or blocks. Stored pages are then fetched
# in full once, and their dates stay.
READER_VERSION = 3
# Raise only this if the blocks stay the same, so that an edit across the upgrade is still seen.
FACTS_VERSION = 2

_NO_EXTRAS = Wanted()
# In XHTML these end at once; to an HTML parser they would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|noscript)(\s[^<>]*)?/>")
_HASH_ROUTE = re.compile(r"""href="[^"#]*#(?:!|/)[^"]""")
# It ends each page of our own HTML sitemap, whatever the template. A CDN may add its lines after it.
_OUR_MARK, _MARK_WITHIN = "written by sitemapbot. -->", 8192


@dataclass(slots=True)
class Answer:
    address: str
    status: int
    headers: Mapping[str, Sequence[str]]
    """Names in lower case; values decoded as Latin-1, so one character is one byte."""
    received: datetime
    html: str = ""
    encoding: str = "utf-8"
    rendered: bool = False
    served_at: str | None = None
    """The URL that gave the answer, if that is the address with `tokens` added. Its links lose those."""
    tokens: frozenset[str] = frozenset()
    published: int | None = NOT_KNOWN
    """The digest of its content as that was published, if it was. Only other content needs excerpts."""

    def header(self, name: str) -> str | None:
        values = self.headers.get(name)
        return values[-1] if values else None


_without_drop_params = lru_cache(maxsize=4)(Site)


def bears_our_mark(html: str) -> bool:
    return _OUR_MARK in html[-_MARK_WITHIN:]


def unreadable(error: UnreadableError) -> Page[str]:
    """A temporary failure, so a page that was listed keeps its place for now."""
    return Page(200, Reason.CONNECTION, str(error))


class Reader:
    def __init__(self, site: Site, content_selector: str | None = None, wanted: Wanted = _NO_EXTRAS) -> None:
        self._wanted = wanted
        self._site = site
        self._selector = content_selector
        self._date_selector: str | None = None
        self._wants_assets = self._reads_files = self._sends_a_login = False

    @classmethod
    def of(cls, site: Site, options: Options) -> Self:
        reader = cls(site, options.content, Wanted.by(options))
        reader._wants_assets, reader._reads_files = options.check_assets, options.folder is not None
        reader._sends_a_login, reader._date_selector = options.sends_a_login, options.lastmod_selector
        return reader

    def _reading(self, answer: Answer) -> "_Reading":
        links = Links(self._sends_a_login)
        return _Reading(
            self._site, answer, self._wanted, links, wants_assets=self._wants_assets, is_a_file=self._reads_files
        )

    def read(self, answer: Answer) -> Page[str]:
        try:
            with contained():
                return self._read(answer)
        except UnreadableError as error:
            return unreadable(error)

    def _read(self, answer: Answer) -> Page[str]:
        status = answer.status
        if is_challenge(status, answer.headers, answer.html):
            return Page(status, Reason.CHALLENGE, f"HTTP {status}")
        if status in REDIRECT_STATUSES and (location := answer.header("location")):
            target = self._site.address(header_href(location), self._site.url(answer.address))
            return Page(status, Reason.REDIRECT, f"HTTP {status}", target)
        if status not in (200, NOT_MODIFIED):
            return Page(
                status, reason_for_status(status, has_retry_after="retry-after" in answer.headers), f"HTTP {status}"
            )
        if is_nested_too_deeply(answer.html):
            return Page(status, Reason.TOO_LARGE, f"elements nested over {MAX_NESTING:,} deep")
        try:
            page = self._reading(answer).page(self._selector, self._date_selector)
        except TooCostlyError as error:
            return Page(status, Reason.TOO_LARGE, str(error))
        says_anything = page.fingerprint or page.title or page.reason or page.target or page.marks & Mark.HAS_SCRIPTS
        if status == 200 and not (says_anything or page.links or page.nofollow_links):
            page.reason, page.detail = Reason.BROKEN, "a blank page"
        return page

    def read_asset(self, answer: Answer) -> Page[str]:
        """The headers of a request for its first byte, which an empty file does not have."""
        if answer.status in (200, 204, 206, 416) and not is_challenge(answer.status, answer.headers, ""):
            media_type = "" if answer.status == 416 else answer.header("content-type") or ""
            return Page(200, Reason.ASSET, one_line(media_type.lower(), 100))
        page = self.read(answer)
        return page if page.reason else Page(answer.status, Reason.STATUS, f"HTTP {answer.status}")

    def read_document(self, answer: Answer) -> Page[str]:
        """A file whose body was not read: only its headers can show that it has changed."""
        page = self._reading(answer).page(None)
        version = crc32(f"{answer.header('content-length')} {page.declared or answer.header('etag')}".encode())
        page.content = packed([number] for number in Block(version, 0, version, 0, 0, 0))
        return page


class _Reading:
    """Gathers what the headers and then the document say. A 304 is an empty document."""

    def __init__(
        self, site: Site, answer: Answer, wanted: Wanted, links: Links, *, wants_assets: bool, is_a_file: bool
    ) -> None:
        self._wants_assets, self._is_a_file = wants_assets, is_a_file
        self._is_our_sitemap = False
        self._site = site
        self._wanted = wanted
        self._answer = answer
        self._url = answer.served_at or site.url(answer.address)
        self._page: Page[str] = Page(answer.status)
        self._directives = Directives(answer.received)
        self._links = links
        self._is_brief = self._has_fields = self._refuses = False
        self._clock = Clock(answer.received, answer.header("date"), answer.header("age"))

    def page(self, selector: str | None, date_selector: str | None = None) -> Page[str]:
        page, links, directives = self._page, self._links, self._directives
        self._read_headers()
        # A 304 need not repeat a header, so it could not show that one of these is gone.
        names_another = links.canonicals.keys() - {self._answer.address} or links.canonical_faults
        shapes_extras = (self._wanted.hreflang and links.versions) or (self._wanted.images and directives.noimageindex)
        headers_decide = any((directives.noindex, directives.nofollow, page.reason, names_another, shapes_extras))
        if self._answer.html:
            self._read_document(selector, date_selector)
        if headers_decide or directives.expires:
            page.etag = page.last_modified = None
        if directives.nofollow:
            page.marks |= Mark.NOFOLLOW
        if page.reason is not Reason.REDIRECT:
            if directives.noindex:
                page.reason, page.detail = Reason.NOINDEX, directives.noindex
            page.marks |= links.canonical_faults
            if len(links.canonicals) > 1:
                page.marks |= Mark.CANONICALS_DISAGREE
            elif links.canonicals:
                (page.target,) = links.canonicals
        elif self._is_a_file or page.target in links.canonicals:
            page.marks |= Mark.MOVED
        is_a_dead_end = page.marks & Mark.HAS_SCRIPTS and self._is_brief and not (self._has_fields or self._leads_on())
        if self._refuses or (is_a_dead_end and sets_a_task(self._answer.html, noindex=bool(directives.noindex))):
            return Page(page.status, Reason.CHALLENGE, f"HTTP {page.status}")
        if self._is_our_sitemap:  # its links would keep every page listed for ever
            return page
        page.links = [link for link in links.followed if link and not links.acting.get(link)]
        page.nofollow_links = [link for link in links.nofollow if link and link not in links.followed]
        page.acting_links = [
            link for link in links.acting if link and (links.acting[link] or link not in links.followed)
        ]
        page.alternates = list(filter(None, links.alternates))
        page.date_links = list(links.for_dates)[:MOST_DATE_LINKS]
        return page

    def _read_headers(self) -> None:
        answer, page = self._answer, self._page
        for value in answer.headers.get("x-robots-tag", ()):
            self._directives.add(value, "X-Robots-Tag")
        for value in answer.headers.get("link", ()):
            for link in header_links(header_href(value)):
                self._links.add_relation(link, self._resolver(self._url), in_head=True)
                if is_canonical(link):
                    self._links.canonical_faults |= canonical_origin_marks(link["href"], self._url, self._site)
        if refresh := answer.header("refresh"):
            self._leave_for(refresh_target(header_href(refresh)), self._url, "Refresh header")
        if "set-cookie" in answer.headers and answer.status == 200:
            page.marks |= Mark.SETS_COOKIES
        page.served = servers_time(answer.received, answer.header("date"))
        etag, last_modified = answer.header("etag"), answer.header("last-modified")
        # Servers make an ETag of a file's time and size, so with a frozen time it hides an edit of the same length.
        if etag and len(etag) < 1000 and etag.isprintable() and not is_frozen(last_modified):
            page.etag = etag
        label, believe = (FILE, self._clock.past) if self._is_a_file else (HEADER, self._clock.believe)
        if date := believe(last_modified):
            page.last_modified = last_modified
            self._claim(Claim(label, date))
        elif date := as_w3c(last_modified):
            self._claim(Claim(label, date, credible=False))

    def _claim(self, claim: Claim) -> None:
        """Each is more trusted than the one before."""
        page = self._page
        page.claims = [*page.claims, claim]
        if claim.credible:
            page.declared, page.declared_by = claim.date, claim.label

    def _resolver(self, base: str) -> Callable[[str], str | None]:
        address_of, tokens = self._site.resolver(base, self._answer.encoding), self._answer.tokens
        return (lambda href: (address := address_of(href)) and without(address, tokens)) if tokens else address_of

    def _file_resolver(self, base: str) -> Callable[[str], str | None]:
        """A signed or scripted image needs every parameter, so `drop_params` does not apply."""
        return _without_drop_params(self._site.origin, self._site.public_origin).resolver(base, self._answer.encoding)

    def _leave_for(self, href: str | None, base: str, source: str) -> None:
        target = href and self._resolver(base)(href)
        # One that leads to logout is a session's timer, on a page that is really there.
        if target and target != self._answer.address and self._page.reason is None and not logs_out(target):
            self._page.reason, self._page.detail, self._page.target = Reason.REDIRECT, source, target

    def _read_document(self, selector: str | None, date_selector: str | None) -> None:
        answer, page = self._answer, self._page
        is_xhtml = "xhtml" in (answer.header("content-type") or "").lower()
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", answer.html) if is_xhtml else answer.html
        tree = parse(html)
        base_element = next((node for node in tree.tags("base") if "href" in node.attrs), None)
        declared_base = base_element and resolve(base_element.attrs.sget("href"), self._url, answer.encoding)
        base = "".join(declared_base) if declared_base else self._url
        address_of = self._resolver(base)
        meta = self._read_meta(tree, base)
        titles = (node.text() for node in tree.tags("title") if node.parent and node.parent.tag != "svg")
        page.title = one_line(next(titles, ""), 500)
        self._links.add_document(tree, address_of)
        note_other_origins(page, tree, base, self._site)
        self._is_our_sitemap = meta.get("generator") == "sitemapbot" or bears_our_mark(html)
        if self._wants_assets:
            assets = dict.fromkeys(filter(None, map(self._file_resolver(base), asset_hrefs(tree))))
            page.assets = list(islice(filter(is_on_site, assets), MAX_ASSETS))
        entities = json_ld_entities(tree)
        own = (answer.address, "/", *self._links.canonicals)  # the site's name may be a heading, and a link
        urls = [self._url, *map(self._site.url, filter(None, self._links.canonicals))]
        shown = visible_dates(tree, lambda href: address_of(href) not in own, self._clock)
        self._read_dates(shown, Declared(tree, entities, meta, urls, page.title))
        if date_selector and (selected := selected_date(tree, date_selector, self._clock)):
            self._claim(Claim(SELECTED, selected))
        scripts = [node for node in tree.tags("script") if "ld+json" not in node.attrs.sget("type")]
        page.marks |= frame_of(tree, html)
        headline = one_line(heading.text(), 500) if (heading := next(iter(tree.tags("h1")), None)) else ""
        main = main_part(tree, html, selector, self._site, (answer.address, base), address_of)
        if main.size < NOTICE and not answer.rendered and SETS_LOCATION.search(html):
            self._leave_for(script_target(scripts, tree.body), base, "a script")
        self._read_marks(main, answer.rendered or bool(scripts))
        # What the user has selected is the content, however short.
        is_doubtful = main.size < SHELL_CHARACTERS and (selector is None or main.selector_missed)
        beside = text_beside(parse(html), main) if is_doubtful and not page.marks & Mark.SAYS_NOT_FOUND else ""
        self._read_content(main, [*headings(page.title, headline), *prices(entities)], beside)
        if any(self._wanted):
            language = (tree.root and tree.root.attrs.sget("lang")) or answer.header("content-language") or ""
            versions = self._links.versions
            markup = Markup(
                answer.address,
                self._url,
                page.title,
                language,
                meta,
                entities,
                main.media_nodes,
                versions,
                self._file_resolver(base),
            )
            wanted = self._wanted._replace(images=self._wanted.images and not self._directives.noimageindex)
            page.extras = json.dumps(read_extras(wanted, markup, self._clock))

    def _read_dates(self, shown: list[Claim], declared: Declared) -> None:
        if published := declared.published(self._clock) or "":
            self._page.claims = [*self._page.claims, Claim(PUBLISHED, published)]
        for claim in [*shown, *filter(None, [declared.modified(self._clock)])]:
            # A scheduled post was last saved before it was published.
            self._claim(claim if claim.label == FOOTER else claim._replace(date=max(claim.date, published)))

    def _read_meta(self, tree: LexborHTMLParser, base: str) -> dict[str, str]:
        meta: dict[str, str] = {}
        for node in tree.tags("meta"):
            attributes = node.attributes
            name, value = (attributes.get("name") or "").strip().lower(), attributes.get("content") or ""
            for key in (name, (attributes.get("property") or "").strip().lower()):
                meta.setdefault(key, value)  # of several Open Graph tags, the first is preferred
            if name in OUR_AGENTS:
                self._directives.add(value, f"meta {name}")
            elif (attributes.get("http-equiv") or "").strip().lower() == "refresh":
                self._leave_for(refresh_target(value), base, "meta refresh")
        return meta

    def _read_marks(self, main: MainPart, has_scripts: bool) -> None:
        page, answer = self._page, self._answer
        self._is_brief, self._has_fields = main.size < SHORT, bool(main.fields)
        self._refuses = self._is_brief and refuses_a_visit(main.text) and not (self._is_a_file or self._leads_on())
        if main.has_a_sign_in_form:
            page.marks |= Mark.SIGN_IN
        if main.selector_missed:
            page.marks |= Mark.SELECTOR_MISSED
        if main.size < NOTICE and "cookie" in main.text.lower():
            page.marks |= Mark.MENTIONS_COOKIES
        if answer.rendered and not self._leads_on() and _HASH_ROUTE.search(answer.html):
            page.marks |= Mark.HASH_ROUTES
        if has_scripts:
            page.marks |= Mark.HAS_SCRIPTS
            if self._is_brief:
                page.marks |= shell_marks(main, answer.html, is_rendered=answer.rendered, leads_on=self._leads_on())
        if self._is_brief and SAYS_NOT_FOUND.search(f"{page.title} {main.text}"):
            page.marks |= Mark.SAYS_NOT_FOUND

    def _read_content(self, main: MainPart, headings: list[Piece], beside: str) -> None:
        page, answer = self._page, self._answer
        subject = headings[0][1] if headings and may_be_a_view(answer.address) else ""
        pieces = Pieces(main, headings, beside, answer.address, subject)
        page.content, page.size = pieces.content(), main.size
        if answer.published is not None and answer.published != digest(page.content):
            page.excerpts = pieces.excerpts()
        is_a_shell = not answer.rendered and waits_for_scripts(main, answer.html, page.marks)
        if (main.size or main.urls or main.fields) and not is_a_shell:
            page.fingerprint, page.shape = pieces.fingerprint(), pieces.shape()

    def _leads_on(self) -> bool:
        links = (*self._links.followed, *self._links.nofollow)
        return any(link and link != self._answer.address and is_on_site(link) for link in links)
