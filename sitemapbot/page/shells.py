"""Signs that a page with scripts is only a shell, which they are yet to fill."""

import re

from sitemapbot.page.facts import Mark
from sitemapbot.page.main_part import BLOCK_BREAK, MainPart

SHELL_CHARACTERS = 200
SETS_LOCATION = re.compile(r"location(?:(?:\.href|\.pathname)?\s*=\s*[^=\s]|\.(?:replace|assign)\s*\()")

EMPTY_CHARACTERS = 30
# Whole messages, since a single word may be the page's subject.
_SAYS_UNFINISHED = re.compile(
    r"""^\W{0,3}(?:loading|error|failed)\W*$ | ^error(?::|\ \d|\ loading|\ fetching) | ^loading\ (?:the|your)\ \w+\W*$
      | \b(?: loading\b.{0,40}(?:\.\.\.|\u2026) | is\ loading\W*$ | please\ wait | went\ wrong | try\ again
            | error\ (?:has\ )?occurred | (?:unexpected|network|server)\ error | request\ failed | enable\ javascript
            | (?:failed\ to|unable\ to|could\ ?n.t|can.?n?.t)\ (?:be\ )?(?:load|fetch) )""",
    re.I | re.X,
)
_SAYS_TO_WAIT = re.compile(r"(?:\.\.\.|\u2026)\W*$|^\W*loading\W*$|please wait|enable javascript", re.I)
EMPTY_ROOT = re.compile(r""" id=["']?(?:root|app|q-app|_+(?:next|nuxt|gatsby))(?:["' ][^<>]{0,200})?>\s*</""")


def shell_marks(content: MainPart, html: str, *, is_rendered: bool, leads_on: bool) -> int:
    blocks = list(filter(None, map(str.strip, content.text.split(BLOCK_BREAK))))
    says_unfinished = any(len(block) < SHELL_CHARACTERS and _SAYS_UNFINISHED.search(block) for block in blocks)
    marks = Mark.SAYS_UNFINISHED if says_unfinished else 0
    if content.size >= SHELL_CHARACTERS:
        return marks
    marks |= Mark.SHORT
    is_empty = content.size < EMPTY_CHARACTERS and len(content.media) + len(content.links) <= 1
    if is_empty:
        marks |= Mark.EMPTY
    is_unfilled = not (blocks or content.media or content.links) or EMPTY_ROOT.search(html)
    if is_unfilled or (is_empty and not (blocks and content.media)):  # a heading and a photo make a page
        marks |= Mark.PLACEHOLDER
    if not is_rendered:
        if is_unfilled or says_unfinished or not leads_on:
            marks |= Mark.SCRIPT_SHELL
        if SETS_LOCATION.search(html):
            marks |= Mark.MAY_NAVIGATE
    return marks


def waits_for_scripts(content: MainPart, html: str, marks: int) -> bool:
    """Then what it shows is not its content, and proves it the same as no other page."""
    if not marks & Mark.SHORT or marks & Mark.SAYS_NOT_FOUND:
        return False
    says_to_wait = marks & Mark.PLACEHOLDER and any(map(_SAYS_TO_WAIT.search, content.text.split(BLOCK_BREAK)))
    is_loading = marks & Mark.SAYS_UNFINISHED and _SAYS_TO_WAIT.search(content.text.replace(BLOCK_BREAK, " "))
    return bool(says_to_wait or is_loading or EMPTY_ROOT.search(html))
