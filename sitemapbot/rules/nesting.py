"""A limit on nesting: the HTML parser's time grows with the square of it."""

import re
from collections import Counter

MAX_NESTING = 5000

_CONTAINER = re.compile(
    r"<(/?)(div|ul|ol|dl|section|article|aside|nav|main|header|footer|blockquote|center|details|fieldset|figure)\b",
    re.I,
)


def is_nested_too_deeply(html: str) -> bool:
    if len(html) <= MAX_NESTING * len("<div>") or html.count("<") <= MAX_NESTING:
        return False
    open_tags: Counter[str] = Counter()
    depth = 0
    for tag in _CONTAINER.finditer(html):
        name = tag[2].lower()
        if not tag[1]:
            open_tags[name] += 1
            depth += 1
            if depth > MAX_NESTING:
                return True
        elif open_tags[name]:
            open_tags[name] -= 1
            depth -= 1
    return False
