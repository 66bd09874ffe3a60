"""The date that a page shows its readers under a label such as "Last updated"."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapbot.page.claims import FOOTER, TEXT, Claim
from sitemapbot.page.date_labels import BREAK, is_english, label_around, may_have_a_label
from sitemapbot.page.dates import Clock, as_w3c
from sitemapbot.page.markup import select, select_first
from sitemapbot.page.written_dates import DAY, day_of

_BEFORE, _AFTER = 100, 40
"""Characters around a date."""
_MOST_PLACES = 200
_MOST_DATES = 20
_MOST_TIMES = 8  # the page's own come before those of its comments
_MOST_STEPS = 30
_DEEPEST_ENTRY = 8  # levels from a date up to the entry of a list that holds it
# One pattern for each century, because a search for a fixed beginning is several times faster.
_YEARS = re.compile(r"20(?<![0-9]20)[0-9][0-9](?![0-9])"), re.compile(r"199(?<![0-9]199)[0-9](?![0-9])")
_TIMES = "[datetime]:not(ins, del), [title*='20']:is(a, span, abbr, time):not([datetime])"
_MODIFIED = re.compile(r"(?<![a-z])(?:updated|modified|lastmod)(?![a-z])", re.I)
_SPACES = re.compile(r"\s+")
_BREAKS = re.compile(r" ?\0[ \0]*")
_NOT_ITS_OWN_WORDS = frozenset("script style noscript textarea pre code blockquote aside nav".split())
_OF_OTHERS = re.compile(r"(?:^|[\s/])(?:comment|repl[yi]|answer|review|related|teaser)(?:s|es|list)?(?![a-z])", re.I)


def visible_dates(tree: LexborHTMLParser, leads_away: Callable[[str], bool], clock: Clock) -> list[Claim]:
    """That of its footer, then that of its text. `leads_away` says whether an href is another page's."""
    found = list(islice(_labelled(tree, tree.body), _MOST_DATES)) if tree.body else []
    dates: dict[str, list[str]] = {FOOTER: [], TEXT: []}
    for text, node in found:
        if (date := clock.believe(text)) and _is_own(node, leads_away):
            dates[FOOTER if _is_in_the_footer(tree, node) else TEXT].append(date)
    # Of different days none is believed, but they still show that an earlier one is false.
    return [Claim(label, max(some), len({date[:10] for date in some}) == 1) for label, some in dates.items() if some]


def _is_in_the_footer(tree: LexborHTMLParser, node: LexborNode) -> bool:
    ancestors = list(_ancestors(node))
    if any(up.tag in ("main", "article") for up in ancestors):
        return False
    names = (name for up in ancestors for name in (up.tag, up.attrs.sget("id"), *up.attrs.sget("class").split()))
    return "footer" in names or bool(tree.tags("main") or tree.tags("article"))


def _moment_of(node: LexborNode) -> str | None:
    """An element that shows an age holds the date in an attribute. Its link may settle one that reads two ways."""
    if moment := node.attrs.sget("datetime"):
        return moment
    if not DAY.match(title := node.attrs.sget("title")) and as_w3c(title) is None:
        return None
    days = (day_of(found) for text in (title, node.attrs.sget("href")) if (found := DAY.search(text)))
    return as_w3c(title) or next(filter(None, days), None)


def _labelled(tree: LexborHTMLParser, body: LexborNode) -> Iterator[tuple[str, LexborNode]]:
    moments = ((moment, node) for node in select(body, _TIMES)[:_MOST_PLACES] if (moment := _moment_of(node)))
    for moment, node in islice(moments, _MOST_TIMES):
        before, after = _beside(node)
        is_named = _MODIFIED.search(node.attrs.sget("class"))
        if is_named or (may_have_a_label(before + after) and label_around(before, after)):
            yield moment, node
    text = body.text(separator=BREAK, strip=True)
    years = {
        year[0]
        for century in _YEARS
        for year in century.finditer(text)
        if may_have_a_label(text[max(0, year.start() - _BEFORE) : year.end() + _AFTER])
    }
    holders = select(body, ", ".join(f':lexbor-contains("{year}")' for year in years)) if years else []
    for holder in list({holder.mem_id: holder for holder in holders}.values())[-_MOST_PLACES:]:
        if holder.tag not in _NOT_ITS_OWN_WORDS and not holder.attrs.sget("datetime"):
            for node in holder.iter(include_text=True):
                if node.is_text_node:
                    yield from ((day, holder) for day in _labelled_days(node, years))


def _labelled_days(node: LexborNode, years: set[str]) -> Iterator[str]:
    text = _SPACES.sub(" ", node.text_content or "")
    if not any(year in text for year in years):
        return
    for written in islice(DAY.finditer(text), _MOST_DATES):
        before, after = _beside(node)
        before, after = (before + text[: written.start()])[-_BEFORE:], (text[written.end() :] + after)[:_AFTER]
        label = may_have_a_label(before + after) and label_around(before, after)
        if label and (day := day_of(written, dots_put_the_day_first=not is_english(label))):
            yield day


def _beside(node: LexborNode) -> tuple[str, str]:
    """The text before it, and after."""
    before = _tidy(BREAK.join(reversed(_texts(node, "prev", _BEFORE))) + BREAK)
    return before[-_BEFORE:], _tidy(BREAK + BREAK.join(_texts(node, "next", _AFTER)))[:_AFTER]


def _tidy(text: str) -> str:
    return _BREAKS.sub(BREAK, _SPACES.sub(" ", text))


def _texts(node: LexborNode, direction: str, enough: int) -> list[str]:
    """Nearest first."""
    texts: list[str] = []
    near, inner = (slice(-enough, None), "last_child") if direction == "prev" else (slice(enough), "first_child")
    for _ in range(_MOST_STEPS):
        if (neighbour := getattr(node, direction)) is None:
            if node.parent is None or node.tag == "body":
                break
            node = node.parent
            continue
        node = neighbour
        while node.tag not in ("script", "style", "svg") and (child := getattr(node, inner)) is not None:
            node = child
        if node.is_text_node and (text := (node.text_content or "").strip()):
            texts.append(text[near])
            if len(texts) == 3 or sum(map(len, texts)) >= enough:
                break
    return texts


def _ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    """From the node itself, up to the body."""
    while node is not None and node.tag != "body":
        yield node
        node = node.parent


def _is_own(node: LexborNode, leads_away: Callable[[str], bool]) -> bool:
    """Not if it is a comment's, or that of another page in a list."""

    def names_another(title: LexborNode) -> bool:
        link = select_first(title, "a[href]")
        words = link.text(strip=True) if link else ""
        return bool(link and words and title.text(strip=True).startswith(words) and leads_away(link.attrs.sget("href")))

    for up in _ancestors(node):
        names = " ".join(up.attrs.sget(name) for name in ("id", "class", "itemtype"))
        if up.tag in _NOT_ITS_OWN_WORDS or _OF_OTHERS.search(names):
            return False
    has_heading = False
    for up in islice(_ancestors(node), _DEEPEST_ENTRY):
        if up.tag in ("li", "tr") and names_another(up):
            return False
        if not has_heading and (heading := select_first(up, "h1, h2, h3, h4")):
            has_heading = True
            if names_another(heading) or (up.tag == "a" and leads_away(up.attrs.sget("href"))):
                return False
        if up.tag == "article" and _is_one_of_several(up):
            return False
    return True


def _is_one_of_several(article: LexborNode) -> bool:
    siblings = article.parent.iter() if article.parent else ()
    return not select_first(article, "h1") and sum(sibling.tag == "article" for sibling in siblings) > 1
