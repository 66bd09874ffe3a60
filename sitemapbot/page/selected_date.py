"""The date that `lastmod_selector` points to."""

from selectolax.lexbor import LexborHTMLParser

from sitemapbot.page.dates import Clock, as_w3c
from sitemapbot.page.markup import select, select_first
from sitemapbot.page.written_dates import DAY, day_of
from sitemapbot.text import one_line


def selected_date(tree: LexborHTMLParser, selector: str, clock: Clock) -> str | None:
    """That of the first match that has one: in an attribute, in a `time` within it, or in its text."""
    for match in select(tree.root, selector) if tree.root else ():
        node = select_first(match, "[datetime]") or match
        texts = *map(node.attrs.sget, ("datetime", "content", "title")), match.text(separator=" ")
        for text in map(one_line, texts):
            days = (day_of(day, dots_put_the_day_first=True) for day in DAY.finditer(text))
            # A time that is refused, such as that of the request, does not come back as its day.
            if date := text if as_w3c(text) else max(filter(None, days), default=None):
                return clock.believe(date)
    return None
