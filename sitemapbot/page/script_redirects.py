"""Scripts that do nothing but leave for another URL. They are recognised, never run."""

import re
from collections import Counter
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from sitemapbot.page.directives import MAX_REDIRECT_SECONDS

_LONGEST_SCRIPT = 1000
_SCRIPT_TYPES = ("", "module", "text/javascript", "application/javascript")
_STRING = r"""(?:"[^"\n]*"|'[^'\n]*'|`[^`$]*`)"""
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|/\*.*?\*/|(?://|<!--|-->)[^\n]*", re.S)
_CONSTANT = re.compile(rf"\b(?:var|let|const)\s+([\w$]+)\s*=\s*({_STRING})(?!\s*[+.])")
_HERE = r"(?:(?:window|document|top|self|parent|globalThis)\.)*location"
_LEAVES = re.compile(
    rf"""(?<![\w$.]){_HERE} (?: (?:\.href|\.pathname)?\s*= | \.(?:replace|assign)\s*\( ) \s*
         (?:{_HERE}\.origin\s*\+\s*)? ({_STRING}|[\w$]+) (?:\s*\+\s*{_HERE}\.(?:search|hash))*""",
    re.X,
)
_FUNCTION = re.compile(r"\bfunction\s+([\w$]+)")
_WORD = re.compile(r"""[\w$]+|[^\s(){};,.=>"']""")
# What may stand around the statement: it runs at once, on load or on a timer, and on no condition.
_WRAPPING = frozenset(
    """window document function setTimeout onload addEventListener load DOMContentLoaded $ jQuery ready
    javascript : use strict false""".split()
)
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|x([0-9A-Fa-f]{2})|(.))")


def script_target(nodes: Iterable[LexborNode], body: LexborNode | None) -> str | None:
    """The href that the page leaves for, if a script does only that."""
    scripts = [
        node.text()
        for node in nodes
        if "src" not in node.attrs and node.attrs.sget("type").strip().lower() in _SCRIPT_TYPES
    ]
    on_load = body.attrs.sget("onload") if body else ""
    sources = [*scripts, on_load, *(f"{script}\n{on_load}" for script in scripts if on_load)]
    return next(filter(None, (_target(source) for source in sources if len(source) <= _LONGEST_SCRIPT)), None)


def _target(source: str) -> str | None:
    source = _STRING_OR_COMMENT.sub(lambda found: found[1] or "", source)
    constants = dict(_CONSTANT.findall(source))
    source = _CONSTANT.sub("", source)
    literals = {constants.get(value, value) for value in _LEAVES.findall(source)}
    if len(literals) != 1 or (literal := literals.pop())[0] not in "\"'`":
        return None
    words, functions = Counter(_WORD.findall(_LEAVES.sub("", source))), _FUNCTION.findall(source)
    for word, count in words.items():
        is_short_wait = word.isdecimal() and int(word) <= 1000 * MAX_REDIRECT_SECONDS
        if not (word in _WRAPPING or is_short_wait or (word in functions and count > 1)):
            return None
    return _ESCAPE.sub(lambda found: found[3] or chr(int(found[1] or found[2], 16)), literal[1:-1])
