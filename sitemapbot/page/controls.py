"""What a page asks its visitor to do, whatever its language."""

import re
from collections.abc import Callable
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitemapbot.page.content import SHORT
from sitemapbot.page.document import parse
from sitemapbot.page.markup import select, select_first
from sitemapbot.page.shells import EMPTY_CHARACTERS, EMPTY_ROOT

_A_MAIN_OF_ITS_OWN = 30
_BUTTONS = "button, input[type=submit], input[type=button], input[type=image], [onclick]"
_FOR_WRITING = (
    "textarea, input[name*=mail i], input:is([type=email], [type=search], [type=password], [type=url], [type=file])"
)
_FOR_A_LINE = "input[type=text], input:not([type])"
_SETS_A_COOKIE = re.compile(r"document\.cookie\s*=[^=]")
_LOADS_A_PAGE = re.compile(r"location(?:\.href)?\s*=[^=]|location\.(?:reload|replace|assign)\s*\(")
_ASCII_WORD = re.compile(r"[!-~]+")
_OF_ONE_VISIT = re.compile(r"[\d/]")  # a reference, a time or the URL


class Controls(NamedTuple):
    is_brief: bool = False
    has_button: bool = False
    """And nothing to write in."""
    sends_a_choice: bool = False
    """A button tells the site of a choice or a date: by a form, or by a cookie and a reload."""
    has_a_password: bool = False
    forms: frozenset[str] = frozenset()
    """What stands for each choice or login, wherever it appears."""
    notice: str | None = None
    """What it says to every visit, if that is a few lines, with nothing to write in and no app to be drawn."""


def controls_of(html: str, is_on_the_site: Callable[[str], bool]) -> Controls:
    if (body := (tree := parse(html)).body) is None:
        return Controls()
    logins, has_scripts = select(body, "input[type=password]"), bool(tree.tags("script"))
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
    controls = Controls(_length(root) < SHORT, has_button, bool(choices) or by_script, bool(logins), frozenset(forms))
    for node in select(body, "noscript, footer"):
        node.decompose(recursive=False)
    is_a_shell = has_scripts and (_length(body) < EMPTY_CHARACTERS or EMPTY_ROOT.search(html))
    if is_a_shell or _length(body) >= SHORT or select_first(body, _FOR_WRITING):
        return controls
    text = " ".join(word for node in (*tree.tags("title"), body) for word in node.text(separator=" ").split())
    notice = _ASCII_WORD.sub(lambda word: "" if _OF_ONE_VISIT.search(word[0]) else word[0], text)
    return controls._replace(notice=notice)


def _words(form: LexborNode) -> str:
    return " ".join([*form.text().split(), *(field.attrs.sget("name") for field in select(form, "input, button"))])


def _length(node: LexborNode) -> int:
    return len(" ".join(node.text(separator=" ").split()))


def _is_a_choice(form: LexborNode) -> bool:
    """A date of birth may be typed, but unlike a search it is posted."""
    is_a_search = select_first(form, _FOR_A_LINE) and form.attrs.sget("method").lower() != "post"
    return bool(select_first(form, _BUTTONS)) and not (is_a_search or select_first(form, _FOR_WRITING))
