"""What a page asks its visitor to do, whatever its language."""

import re
from collections.abc import Callable
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitemapbot.page.document import parse
from sitemapbot.page.markup import select, select_first

_BRIEF = 1000
_A_MAIN_OF_ITS_OWN = 30
_BUTTONS = "button, input[type=submit], input[type=button], input[type=image], [onclick]"
_FOR_WRITING = (
    "textarea, input[name*=mail i], input:is([type=email], [type=search], [type=password], [type=url], [type=file])"
)
_FOR_A_LINE = "input[type=text], input:not([type])"
_SETS_A_COOKIE = re.compile(r"document\.cookie\s*=[^=]")
_LOADS_A_PAGE = re.compile(r"location(?:\.href)?\s*=[^=]|location\.(?:reload|replace|assign)\s*\(")


class Controls(NamedTuple):
    is_brief: bool = False
    has_button: bool = False
    """And nothing to write in."""
    sends_a_choice: bool = False
    """A button tells the site of a choice or a date: by a form, or by a cookie and a reload."""


def controls_of(html: str, is_on_the_site: Callable[[str], bool]) -> Controls:
    if (body := parse(html).body) is None:
        return Controls()
    for node in select(body, "script, style, option, nav, aside"):
        node.decompose(recursive=False)
    # A banner beside a page's own content does not stand in its way.
    main = select_first(body, "main, [role=main]")
    root = main if main and _length(main) >= _A_MAIN_OF_ITS_OWN else body
    has_button = bool(select_first(root, _BUTTONS)) and not select_first(root, _FOR_WRITING)
    by_form = any(_is_a_choice(form) and is_on_the_site(form.attrs.sget("action")) for form in select(root, "form"))
    by_script = has_button and bool(_SETS_A_COOKIE.search(html) and _LOADS_A_PAGE.search(html))
    return Controls(_length(root) < _BRIEF, has_button, by_form or by_script)


def _length(node: LexborNode) -> int:
    return len(" ".join(node.text(separator=" ").split()))


def _is_a_choice(form: LexborNode) -> bool:
    """A date of birth may be typed, but unlike a search it is posted."""
    is_a_search = select_first(form, _FOR_A_LINE) and form.attrs.sget("method").lower() != "post"
    return bool(select_first(form, _BUTTONS)) and not (is_a_search or select_first(form, _FOR_WRITING))
