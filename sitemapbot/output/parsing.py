"""Reads a sitemap as people really save it, and notes what an engine would refuse."""

import io
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from lxml import etree
from w3lib.encoding import html_to_unicode

from sitemapbot.output.xml import NAMESPACE

_BARE_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|(&)(?!#?\w+;)", re.S)
_ENTRY_OF = {"urlset": "url", "sitemapindex": "sitemap"}
_MOST_FAULTS = 100


class Entry(NamedTuple):
    line: int
    loc: str
    element: "etree._Element | None" = None
    """Valid only until the next entry is read."""
    skipped: int = 0
    """Blank lines before the XML, which the parser did not see."""

    def line_of(self, element: "etree._Element") -> int:
        return _line(element) + self.skipped


class Fault(NamedTuple):
    line: int
    message: str


def local_name(element: "etree._Element") -> str:
    return element.tag.rpartition("}")[2]


class SitemapFile:
    """`kind` and `faults` are complete once `entries` has been read to its end."""

    def __init__(self, data: bytes) -> None:
        self.kind: Literal["urlset", "sitemapindex", "text"] | None = None
        self.faults: list[Fault] = []
        encoding, self._text = html_to_unicode(None, data)
        if encoding not in ("utf8", "utf-8"):
            self._fault(1, f"the file is {encoding}, and must be UTF-8")
        elif "\ufffd" in self._text and "\ufffd".encode() not in data:
            self._fault(self._line_at(self._text.index("\ufffd")), "a byte that is not UTF-8")

    def _fault(self, line: int, message: str) -> None:
        if len(self.faults) < _MOST_FAULTS:
            self.faults.append(Fault(line, message))

    def _line_at(self, position: int) -> int:
        return self._text.count("\n", 0, position) + 1

    def entries(self) -> Iterator[Entry]:
        if self._text.lstrip().startswith("<"):
            return self._xml_entries()
        self.kind = "text"
        lines = enumerate(io.StringIO(self._text, newline=None), 1)
        return (Entry(number, line.strip()) for number, line in lines if line.strip())

    def _escape_ampersand(self, found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        if len(self.faults) < _MOST_FAULTS:
            self._fault(self._line_at(found.start()), "& must be written &amp;")
        return "&amp;"

    def _xml_entries(self) -> Iterator[Entry]:
        if (position := self._text.find("<!ENTITY")) >= 0:
            self._fault(self._line_at(position), "it declares entities, which are never loaded; the file was not read")
            return
        text = _BARE_AMPERSAND.sub(self._escape_ampersand, self._text).lstrip()
        start = self._text.index("<")
        skipped = self._line_at(start) - 1
        if start and text.startswith("<?xml "):
            self._fault(1, "nothing may come before the XML declaration, not even a blank line")
        events = etree.iterparse(
            io.BytesIO(text.encode()),
            events=("start", "end"),
            encoding="utf-8",
            recover=True,
            resolve_entities=False,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            yield from self._children_of_root(events, skipped)
        except etree.XMLSyntaxError as error:
            self._fault((error.lineno or 1) + skipped, "not well-formed XML")
        # Later errors are mostly echoes of the first.
        for first in events.error_log.filter_from_errors()[:1] if self.kind else ():
            self._fault(first.line + skipped, f"not well-formed XML: {first.message.strip()}")

    def _children_of_root(self, events: Iterator[tuple[str, "etree._Element"]], skipped: int) -> Iterator[Entry]:
        _, root = next(events, ("", None))
        if root is None or local_name(root) not in _ENTRY_OF:
            self._fault(1 + skipped, "not a sitemap: the root element must be urlset or sitemapindex")
            return
        self.kind = "urlset" if local_name(root) == "urlset" else "sitemapindex"
        if root.tag != f"{{{NAMESPACE}}}{self.kind}":
            self._fault(_line(root) + skipped, f"the namespace must be {NAMESPACE}")
        namespace = root.tag.removesuffix(self.kind)
        for event, element in events:
            if event == "start" or element.getparent() is not root:
                continue
            if element.tag == namespace + _ENTRY_OF[self.kind]:
                loc = element.find(namespace + "loc")
                line = _line(element if loc is None else loc) + skipped
                yield Entry(line, "" if loc is None else (loc.text or "").strip(), element, skipped)
            elif element.tag == namespace + local_name(element):
                self._fault(_line(element) + skipped, f"<{local_name(element)}> does not belong in <{self.kind}>")
            element.clear()
            while element.getprevious() is not None:
                del root[0]


def _line(element: "etree._Element") -> int:
    line: int = element.sourceline  # type: ignore[assignment]
    return line or 1
