"""A limit on nesting: the HTML parser's time grows with the square of it."""

import re
from collections import defaultdict

MAX_NESTING = 5000

_CONTAINER = re.compile(
    r"<(/?)(div|ul|ol|dl|section|article|aside|nav|main|header|footer|blockquote|center|details|fieldset|figure"
    r"|table|td|th|li)\b",
    re.I,
)
# A cell or an item ends whatever was left open in the one before it.
_HELD_BY = {"td": ("table",), "th": ("table",), "li": ("ul", "ol")}


def is_nested_too_deeply(html: str) -> bool:
    if len(html) <= MAX_NESTING * len("<div>") or html.count("<") <= MAX_NESTING:
        return False
    stack: list[str] = []
    depths_of: defaultdict[str, list[int]] = defaultdict(list)
    for tag in _CONTAINER.finditer(html):
        name, keep = tag[2].lower(), len(stack)
        if name in _HELD_BY:
            keep = max((depths_of[holder][-1] + 1 for holder in _HELD_BY[name] if depths_of[holder]), default=keep)
        elif tag[1]:
            keep = depths_of[name][-1] if depths_of[name] else keep
        elif keep == MAX_NESTING:
            return True
        else:
            depths_of[name].append(keep)
            stack.append(name)
            continue
        while len(stack) > keep:
            depths_of[stack.pop()].pop()
    return False
