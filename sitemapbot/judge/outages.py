"""Answers with a healthy status that are an outage all the same. Only a page that was listed can be doubted."""

from collections.abc import Hashable

from sitemapbot.judge.difference import compare
from sitemapbot.judge.login_pages import may_be_a_login_page
from sitemapbot.page.content import SHORT, TEXT, TITLE, blocks_of, size_of
from sitemapbot.page.facts import Mark, Page, Ref
from sitemapbot.reasons import Reason
from sitemapbot.urls.redirects import TEMPORARY_REDIRECTS
from sitemapbot.urls.spelling import path_of

_FEW_LINKS = 3
_CLOSED_DOORS = (Reason.UNAUTHORIZED, Reason.NOINDEX)


def suspicion_of(before: Page[int], now: Page[int], *, read_alike: bool) -> str | None:
    """What is wrong with the answer; empty if what other pages answer decides; None if it is believed."""
    if now.reason is Reason.REDIRECT:
        return "" if now.status in (*TEMPORARY_REDIRECTS, 200) and not now.marks & Mark.MOVED else None
    if now.status != 200:
        return None
    if may_be_a_login_page(now) and not before.marks & Mark.SIGN_IN and _has_lost_most(before, now):
        return "it shows a login form"
    links, links_now = {*before.links, *before.nofollow_links}, {*now.links, *now.nofollow_links}
    gone, is_renamed, is_short = links - links_now, now.title != before.title, now.size < SHORT
    lost = before.marks & ~now.marks
    if lost & Mark.CLOSED and (gone or now.size < before.size):
        return "it ends before its end"
    # After an upgrade, blocks cannot be compared.
    difference = compare(blocks_of(now.content), blocks_of(before.content)) if read_alike else None
    keeps_nothing = not any(block.kind != TITLE for block in difference.kept) if difference else is_renamed
    has_lost_most = _has_lost_most(before, now) if read_alike else is_renamed
    is_rewritten = (is_renamed or has_lost_most) if is_short else (is_renamed and has_lost_most)
    if not is_rewritten or now.marks & Mark.SAYS_NOT_FOUND:
        return None
    keeps_no_menu = len(links) >= _FEW_LINKS and len(links & links_now) <= 1
    has_lost_its_menu = keeps_no_menu and (len(now.links) < _FEW_LINKS or (is_short and keeps_nothing))
    if is_renamed and (lost & Mark.FRAMED or has_lost_its_menu):
        return "it has lost the site's template"
    if is_short and (is_renamed or keeps_nothing) and len(gone) >= _FEW_LINKS and links_now < links:
        return "a notice has replaced its content and links"
    return ""


def _has_lost_most(before: Page[int], now: Page[Ref]) -> bool:
    difference = compare(blocks_of(now.content), blocks_of(before.content))
    return not before.content or size_of(difference.lost) > size_of(difference.kept + difference.reworded)


def is_dead_end(before: Page[int], end: Page[int]) -> bool:
    """Whether the page that a temporary redirect ends on cannot be the old one at a new address."""
    if end.reason in _CLOSED_DOORS:
        return True
    is_a_notice = end.size < SHORT <= before.size and end.title != before.title
    return end.reason is None and (is_a_notice or bool(suspicion_of(before, end, read_alike=True)))


def likeness(page: Page[Ref]) -> dict[str, Hashable]:
    if page.reason is Reason.REDIRECT:
        return {"target": path_of(str(page.target))}
    texts = [block.shape for block in blocks_of(page.content) if block.kind == TEXT]
    keys = {"shape": page.shape, "fingerprint": page.fingerprint, "texts": tuple(texts), "title": page.title}
    return {kind: (kind, key) for kind, key in keys.items() if key}


def shown_by(answer: Page[str], before: Page[int]) -> dict[str, Hashable]:
    """Two answers that share one of these are the same thing. A short error may hold a request's id."""
    too_loose = () if answer.size < SHORT and _has_lost_most(before, answer) else ("texts", "title")
    return {kind: key for kind, key in likeness(answer).items() if kind not in too_loose}


def is_bare(answer: Page[Ref]) -> bool:
    """Such an error page is never taken for the page, however long it stays."""
    return answer.reason is None and answer.size < SHORT and not (answer.marks & Mark.FRAMED or answer.links)


def was_an_outage(before: Page[int], now: Page[int]) -> bool:
    """A page's first answer has none to be doubted against, so this shows only when the page itself has come."""
    return is_bare(before) and now.reason is None and bool(suspicion_of(now, before, read_alike=True))
