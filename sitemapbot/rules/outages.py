"""Answers with a healthy status that are an outage all the same. Only a page that was listed can be doubted."""

from collections.abc import Hashable

from sitemapbot.page.digests import unpack
from sitemapbot.page.facts import Mark, Page, Ref
from sitemapbot.reasons import Reason
from sitemapbot.site.redirects import TEMPORARY_REDIRECTS
from sitemapbot.site.urls import path_of

_LINKS_OF_A_TEMPLATE = 3


def damage(before: Page[int], now: Page[int]) -> str | None:
    """What is wrong with the answer, if it shows that by itself."""
    if now.status != 200 or now.reason is Reason.REDIRECT:
        return None
    lost, links = before.marks & ~now.marks, {*before.links, *before.nofollow_links}
    kept = len(links.intersection((*now.links, *now.nofollow_links)))
    if lost & Mark.CLOSED and (kept < len(links) or len(now.blocks) < len(before.blocks)):
        return "it ends before its end"
    has_lost_its_links = len(links) >= _LINKS_OF_A_TEMPLATE and kept <= 1 and len(now.links) < _LINKS_OF_A_TEMPLATE
    is_another_page = now.title != before.title and _is_rewritten(before, now)
    if is_another_page and (lost & Mark.FRAMED or has_lost_its_links) and not now.marks & Mark.SAYS_NOT_FOUND:
        return "it has lost the site's template"
    return None


def is_doubtful(before: Page[int], now: Page[int]) -> bool:
    """Then what other pages answer decides."""
    if now.reason is Reason.REDIRECT:
        return now.status in (*TEMPORARY_REDIRECTS, 200)
    return now.status == 200 and not now.marks & Mark.SAYS_NOT_FOUND and _is_rewritten(before, now)


def _is_rewritten(before: Page[int], now: Page[int]) -> bool:
    old, new = set(unpack(before.blocks)), set(unpack(now.blocks))
    if now.gist is None:
        return now.title != before.title and 2 * len(old & new) < len(old)
    return old != new and (before.gist is None or now.title != before.title or 2 * len(old & new) < len(old))


def likeness(page: Page[Ref]) -> dict[str, Hashable]:
    """Two answers that share one of these are the same thing. An error may hold its URL, or a request's number."""
    if page.reason is Reason.REDIRECT:
        return {"target": path_of(str(page.target))}
    keys = {"blocks": page.blocks, "gist": page.gist, "substance": page.substance}
    return {kind: key for kind, key in keys.items() if key is not None}


def is_bare(answer: Page[Ref]) -> bool:
    """Such an error page is never taken for the page, however long it stays."""
    return answer.reason is None and answer.gist is not None and not (answer.marks & Mark.FRAMED or answer.links)
