"""A few lines that a firewall may have written in the site's place."""

import re
from typing import NamedTuple

from sitemapbot.page.content import SHORT
from sitemapbot.page.document import parse
from sitemapbot.page.markup import select, select_first
from sitemapbot.page.shells import EMPTY_CHARACTERS, EMPTY_ROOT, SHELL_CHARACTERS

# Longer than a counter, and neither a clock nor a duration.
_REFERENCE = re.compile(r"(?<![\w.-])(?!\d+\.\d+[a-z]{0,3}\.?(?![\w.-]))(?=[a-zA-Z_.-]*\d)[\w.-]{12,}", re.A)
_REFUSES = re.compile(
    r"\b(?:access|request|URL|you) (?:is |was |ha(?:s|ve) been )?(?:denied|blocked|rejected)\b"
    r"|\b(?:that|verify|prove|confirm) you(?: a|.)re (?:a )?human\b|\b(?:checking|verifying) your browser\b",
    re.I,
)


class Notice(NamedTuple):
    words: str
    """Less its references, and any URL that it repeats."""
    references: frozenset[str]
    """Such as a support ID."""
    is_nameless: bool
    """A line or two, with no title or heading."""

    @property
    def refuses(self) -> bool:
        return _REFUSES.search(self.words) is not None


def notice_of(html: str) -> Notice | None:
    """None for a longer page, and for an app's shell."""
    tree = parse(html)
    if (body := tree.body) is None:
        return None
    has_scripts = bool(tree.tags("script"))
    title = " ".join(node.text() for node in tree.tags("title")).strip()
    for node in select(body, "script, style, noscript, footer"):
        node.decompose(recursive=False)
    text = " ".join(word for word in body.text(separator=" ").split() if "/" not in word)
    if len(text) >= SHORT or (has_scripts and (len(text) < EMPTY_CHARACTERS or EMPTY_ROOT.search(html))):
        return None
    is_nameless = 0 < len(text) < SHELL_CHARACTERS and not (title or select_first(body, "h1, h2"))
    return Notice(f"{title[:SHORT]} {_REFERENCE.sub('', text)}", frozenset(_REFERENCE.findall(text)), is_nameless)
