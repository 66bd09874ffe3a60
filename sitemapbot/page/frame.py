"""Signs that a whole page arrived, in the site's template."""

import re

from selectolax.lexbor import LexborHTMLParser

from sitemapbot.page.facts import Mark

_LANDMARKS = ("nav", "main", "header", "footer")
_CLOSING = re.compile(r"</(?:html|body|main)", re.I)
_END = 2000  # caches and plug-ins append comments


def frame_of(tree: LexborHTMLParser, html: str) -> int:
    is_styled = any("stylesheet" in link.attrs.sget("rel") for link in tree.tags("link"))
    is_framed = is_styled or any(map(tree.tags, _LANDMARKS))
    return Mark.FRAMED * is_framed | Mark.CLOSED * bool(_CLOSING.search(html[-_END:]))
