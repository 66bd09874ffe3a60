"""The HTML parser, at a bounded cost.

The standard's rules for mending broken markup take quadratic memory and time. Memory is capped while the parser
runs. Nothing can interrupt it, so its time is estimated beforehand, for the few pages that could take long.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

from sitemapbot.memory import growing_by_at_most

_BASE_BYTES = 64 * 2**20
_BYTES_PER_CHARACTER = 40  # a table of single digits needs 30
_MAX_STEPS = 200_000_000  # about a second
_FEW_TAGS = 20_000  # however they nest, they stay within those steps
_LONG_TAG = 8192
_NAME_BUCKETS = 128  # lexbor's tables of names do not grow

_TOKEN = re.compile(
    r"""<(?: !--.*?(?:-->|\Z)
           | (script|style|textarea)(?=>|\s[^>]{0,999}>).*?(?:</\1|\Z)
           | (/?)([a-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+) )""",
    re.I | re.S | re.X,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|\S*+))?""")
_VOID = frozenset("area base br col embed frame hr img input link meta param source track wbr".split())
_ENDS_THE_ONE_BEFORE = frozenset("a body dd dt form html li optgroup option p rp rt tbody td th tr".split())


class TooCostlyError(Exception):
    pass


def parse_html(html: str, *, scripting: bool = False) -> LexborHTMLParser:
    if _could_be_slow(html) and any(steps > _MAX_STEPS for steps in _steps_so_far(html)):
        raise TooCostlyError("its markup would take too long to parse")
    try:
        with growing_by_at_most(_BASE_BYTES + _BYTES_PER_CHARACTER * len(html)):
            # With events, each <option> goes through all those before it.
            return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=scripting)
    except (SelectolaxError, MemoryError):  # no text is invalid HTML, so it fails only for want of memory
        raise TooCostlyError("its markup takes too much memory to parse") from None


def _could_be_slow(html: str) -> bool:
    if len(html) <= 3 * _FEW_TAGS:
        return False
    if html.count("<") > _FEW_TAGS:
        return True
    # A long stretch without ">" is nearly always a script or an inline image, and seldom a crowd of attributes.
    at = 0
    while 0 <= at < len(html):
        end = html.find(">", at)
        if end - at > _LONG_TAG:
            tag = _TOKEN.search(html, html.rfind(">", 0, at) + 1, end)
            if tag and len(_ATTRIBUTE.findall(tag[4] or "")) > 1000:
                return True
        at = end if end < 0 else max(end, at + _LONG_TAG)
    return False


def _steps_so_far(html: str) -> Iterator[int]:
    """For each tag the parser may search the open elements, and for each name, the names that it knows."""
    stack: list[str] = []
    depths_of: defaultdict[str, list[int]] = defaultdict(list)
    names: set[str] = set()
    steps = merged = 0
    for _, is_end, name, rest in map(re.Match.groups, _TOKEN.finditer(html)):
        if name is None:
            continue
        name, attributes = name.lower(), _ATTRIBUTE.findall(rest) if rest else ()
        names.update(attributes)
        count = beside = len(attributes)
        if name in ("html", "body"):  # each adds its attributes to the first
            beside = merged = merged + count
        steps += len(stack) + count * beside + (1 + count) * (len(names) + len(depths_of)) // _NAME_BUCKETS
        yield steps
        depths = depths_of[name]
        if depths and (is_end or name in _ENDS_THE_ONE_BEFORE):
            keep = depths[-1]
            while len(stack) > keep:
                depths_of[stack.pop()].pop()
        if not (is_end or name in _VOID or (rest.endswith("/") and (depths_of["svg"] or depths_of["math"]))):
            depths.append(len(stack))
            stack.append(name)
