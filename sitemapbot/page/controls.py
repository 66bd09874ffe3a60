"""What a page asks its visitor to do, whatever its language."""

import re
from collections.abc import Callable
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitemapbot.page.content import SHORT
from sitemapbot.page.document import parse
from sitemapbot.page.markup import select, select_first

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
    has_a_password: bool = False
    forms: frozenset[str] = frozenset()
    """What stands for each choice or login, wherever it appears."""


def controls_of(html: str, is_on_the_site: Callable[[str], bool]) -> Controls:
    if (body := parse(html).body) is None:
        return Controls()
    logins = select(body, "input[type=password]")
    for node in select(body, "script, style, option, nav, aside"):
        node.decompose(recursive=False)
    # A banner beside a page's own content does not stand in its way.
    main = select_first(body, "main, [role=main]")
    root = main if main and _length(main) >= _A_MAIN_OF_ITS_OWN else body
    has_button = bool(select_first(root, _BUTTONS)) and not select_first(root, _FOR_WRITING)
    choices = [
        form for form in select(root, "form") if _is_a_choice(form) and is_on_the_site(form.attrs.sget("action"))
    ]
    by_script = has_button and bool(_SETS_A_COOKIE.search(html) and _LOADS_A_PAGE.search(html))
    forms = {*map(_words, choices), *(_words(field.parent or field) for field in logins), *["a script"] * by_script}
    return Controls(_length(root) < SHORT, has_button, bool(choices) or by_script, bool(logins), frozenset(forms))


def _words(form: LexborNode) -> str:
    return " ".join([*form.text().split(), *(field.attrs.sget("name") for field in select(form, "input, button"))])


def _length(node: LexborNode) -> int:
    return len(" ".join(node.text(separator=" ").split()))


def _is_a_choice(form: LexborNode) -> bool:
    """A date of birth may be typed, but unlike a search it is posted."""
    is_a_search = select_first(form, _FOR_A_LINE) and form.attrs.sget("method").lower() != "post"
    return bool(select_first(form, _BUTTONS)) and not (is_a_search or select_first(form, _FOR_WRITING))
