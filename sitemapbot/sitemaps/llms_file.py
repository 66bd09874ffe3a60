"""llms.txt, a guide to a site in Markdown, as proposed at llmstxt.org."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

LLMS_NAME = "llms.txt"

# It stands above the sections, where the proposal allows free text.
_MARK = "<!-- Written by sitemapbot, which replaces this file for as long as it has this line. -->"
_INLINE = re.compile(r"[\\`*<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|#$")
_OPENS_A_BLOCK = re.compile(r"^(\d*)([#>+-]|(?<=\d)[.)])")


class Link(NamedTuple):
    url: str
    title: str
    description: str


def is_our_llms(data: bytes) -> bool:
    return _MARK.encode() in data


def _text(line: str) -> str:
    """The proposal's own parser ends a title at any bracket, even an escaped one."""
    return _INLINE.sub(r"\\\g<0>", line).replace("[", "&#91;").replace("]", "&#93;")


def _item(link: Link) -> str:
    url = re.sub(r"&(?=\w+;)", "&amp;", re.sub(r"[()\\` <>]", lambda found: quote(found[0]), link.url))
    return f"- [{_text(link.title)}]({url})" + (f": {_text(link.description)}" if link.description else "")


def llms_text(name: str, summary: str, note: str, sections: Mapping[str, Sequence[Link]]) -> bytes:
    """Each text is one line."""

    def blocks() -> Iterator[str]:
        yield f"# {_text(name)}"
        if summary:
            yield "> " + _OPENS_A_BLOCK.sub(r"\1\\\2", _text(summary))
        yield _MARK
        if note:
            yield _text(note)
        for heading, links in sections.items():
            yield f"## {_text(heading)}"
            yield "\n".join(map(_item, links))

    return ("\n\n".join(blocks()) + "\n").encode()
