"""Reads a sitemap, or a feed that serves as one, as people really save it, and notes what an engine would refuse."""

import io
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from lxml import etree

from sitemapbot.page.decoding import UnreadableError, decode
from sitemapbot.page.feeds import FeedItem, feed_item
from sitemapbot.sitemaps.xml import MAX_ENTRIES, NAMESPACE
from sitemapbot.urls.spelling import resolve

Element = etree._Element

MAX_READ_ENTRIES = 10 * MAX_ENTRIES
MAX_ELEMENTS_IN_AN_ENTRY = 10_000

_MOST_FAULTS = 100
_XML_SPACE = " \t\n"
_XML_START = re.compile(r"<\?xml\s|<(?:\w+:)?(?:urlset|sitemapindex|rss|RDF|feed)(?![\w-])")
_DECLARED_ENCODING = re.compile(r"""<\?xml\s[^>]*encoding\s*=\s*["']([^"'>]*)""")
_NOT_MARKUP = r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)"
_BARE_AMPERSAND = re.compile(rf"{_NOT_MARKUP}|(&)(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9A-Fa-f]+);)", re.S)
_ENTITY = re.compile(rf"{_NOT_MARKUP}|(<!ENTITY)", re.S)
_TEXT_LINE = re.compile(r"\S[^\n]*")
_ENTRY_OF = {"urlset": "url", "sitemapindex": "sitemap"}
_ITEM_OF = {"rss": "item", "RDF": "item", "feed": "entry"}


class Entry(NamedTuple):
    line: int
    loc: str
    element: Element | None = None
    """Valid only until the next entry is read."""
    skipped: int = 0
    """Lines before the XML, which the parser did not see."""
    item: FeedItem | None = None
    """In a feed, in place of `element`."""

    @property
    def lastmod(self) -> str | None:
        if self.element is not None:
            return self.element.findtext("{*}lastmod")
        return self.item.modified if self.item else None

    def line_of(self, element: Element) -> int:
        return _line(element) + self.skipped


class Fault(NamedTuple):
    line: int
    message: str


class _StopReadingError(Exception):
    """A limit is passed, and has been noted as a fault."""


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _line(element: Element) -> int:
    line: int = element.sourceline  # type: ignore[assignment]
    return line or 1


class SitemapFile:
    """`kind`, `faults` and `cut_short` are complete once `entries` has been read to its end."""

    def __init__(self, data: bytes, url: str = "") -> None:
        """`url` is where it was found, which an Atom feed's links may be relative to."""
        self.kind: Literal["urlset", "sitemapindex", "feed", "text"] | None = None
        self.faults: list[Fault] = []
        self.cut_short: str | None = None
        """Why some entries may not have been read."""
        self._url = url
        self._repairs = self._elements = 0
        self._other_encoding: Fault | None = None
        try:
            encoding, text = decode(None, data)
        except UnreadableError as error:
            encoding, text, self.cut_short = "utf-8", "", str(error)
            self._fault(1, self.cut_short)
        self._text = text.replace("\r\n", "\n").replace("\r", "\n")
        declared = _DECLARED_ENCODING.search(text, 0, 4096)
        if encoding.startswith(("utf-16", "utf-32")) or (declared and declared[1].lower() != "utf-8"):
            name = encoding if encoding.startswith("utf-16") or not declared else f"declared as {declared[1]}"
            self._other_encoding = Fault(1, f"the file is {name}, and must be UTF-8")
            self.faults.append(self._other_encoding)
        elif "\ufffd" in text and "\ufffd".encode() not in data:
            self._fault(self._line_at(self._text.index("\ufffd")), "a byte that is not UTF-8")

    def _fault(self, line: int, message: str) -> None:
        if len(self.faults) < _MOST_FAULTS:
            self.faults.append(Fault(line, message))

    def _stop(self, line: int, message: str) -> _StopReadingError:
        self.cut_short = message
        self.faults.append(Fault(line, f"{message}; the rest was not read"))
        return _StopReadingError()

    def _line_at(self, position: int) -> int:
        return self._text.count("\n", 0, position) + 1

    def entries(self) -> Iterator[Entry]:
        position = self._first_markup()
        is_xml = self._text.startswith("<", position)
        try:
            for count, entry in enumerate(self._xml_entries(position) if is_xml else self._text_entries()):
                if count == MAX_READ_ENTRIES:
                    raise self._stop(entry.line, f"it has over {MAX_READ_ENTRIES:,} entries")
                yield entry
        except _StopReadingError:
            return

    def _first_markup(self) -> int:
        """Where the file really begins: after blank space, or after a warning that its server printed."""
        position = len(self._text) - len(self._text.lstrip())
        found = _XML_START.search(self._text, position, position + 4096)
        is_prologue = self._text.startswith(("<?", "<!"), position)
        return found.start() if found and not is_prologue else position

    def _text_entries(self) -> Iterator[Entry]:
        self.kind, line, counted_to = "text", 1, 0
        for found in _TEXT_LINE.finditer(self._text):
            line, counted_to = line + self._text.count("\n", counted_to, found.start()), found.end()
            yield Entry(line, found[0].strip())

    def _escape_ampersand(self, found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        self._repairs += 1
        if self._repairs > MAX_READ_ENTRIES:
            raise self._stop(1, f"over {MAX_READ_ENTRIES:,} times, & is not written &amp;")
        if len(self.faults) < _MOST_FAULTS:
            self._fault(self._line_at(found.start()), "& must be written &amp;")
        return "&amp;"

    def _xml_entries(self, start: int) -> Iterator[Entry]:
        text, skipped = self._text, self._line_at(start) - 1
        if "<!ENTITY" in text and (entity := next((m for m in _ENTITY.finditer(text) if m[1]), None)):
            raise self._stop(self._line_at(entity.start()), "it declares entities, which are never loaded")
        if text[:start].strip(_XML_SPACE) or (start and text.startswith("<?xml ", start)):
            self._fault(1, "nothing may come before the XML declaration, not even a blank line")
        events = etree.iterparse(
            io.BytesIO(_BARE_AMPERSAND.sub(self._escape_ampersand, text)[start:].encode()),
            events=("start", "end"),
            encoding="utf-8",
            recover=True,
            resolve_entities=False,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            yield from self._by_root(events, skipped)
        except etree.XMLSyntaxError as error:
            raise self._stop((error.lineno or 1) + skipped, "not well-formed XML") from error
        # Later errors are mostly echoes of the first.
        for first in events.error_log.filter_from_errors()[:1] if self.kind else ():
            self.cut_short = f"not well-formed XML: {first.message.strip()}"
            self.faults.append(Fault(first.line + skipped, self.cut_short))

    def _by_root(self, events: Iterator[tuple[str, Element]], skipped: int) -> Iterator[Entry]:
        _, root = next(events, ("", None))
        if root is not None and local_name(root) in _ENTRY_OF:
            yield from self._children_of_root(root, self._ends(events, skipped), skipped)
        elif root is not None and local_name(root) in _ITEM_OF:
            yield from self._items(root, self._ends(events, skipped), skipped)
        else:
            self._fault(1 + skipped, "not a sitemap: the root element must be urlset or sitemapindex, or a feed's")

    def _ends(self, events: Iterator[tuple[str, Element]], skipped: int) -> Iterator[Element]:
        """Each element, once it is whole."""
        for event, element in events:
            if event == "end":
                yield element
            elif (count := self._elements) == MAX_ELEMENTS_IN_AN_ENTRY:
                raise self._stop(_line(element) + skipped, f"over {count:,} elements with no new entry")
            else:
                self._elements += 1

    def _items(self, root: Element, ends: Iterator[Element], skipped: int) -> Iterator[Entry]:
        self.kind = "feed"
        if self._other_encoding:  # the rule is the sitemap protocol's
            self.faults.remove(self._other_encoding)
        for element in ends:
            if local_name(element) != _ITEM_OF[local_name(root)] or (parent := element.getparent()) is None:
                continue
            if parent is root or local_name(parent) == "channel":
                self._elements, item = 0, feed_item(element)
                loc = self._absolute(item) if local_name(root) == "feed" else item.href
                yield Entry(_line(item.link) + skipped, loc, None, skipped, item)
                del parent[: parent.index(element)]

    def _absolute(self, item: FeedItem) -> str:
        if not item.href or "://" in item.href:
            return item.href
        base = "".join(resolve(item.link.base or "", self._url or item.link.base or "") or ())
        return "".join(resolve(item.href, base) or [item.href])

    def _children_of_root(self, root: Element, ends: Iterator[Element], skipped: int) -> Iterator[Entry]:
        self.kind = "urlset" if local_name(root) == "urlset" else "sitemapindex"
        if root.tag != f"{{{NAMESPACE}}}{self.kind}":
            self._fault(_line(root) + skipped, f"the namespace must be {NAMESPACE}")
        namespace = root.tag.removesuffix(self.kind)
        for element in ends:
            if element is root:
                self._note_stray_text(root.text, root, skipped)
                self._forget_entries(root, len(root), skipped)
            elif element.getparent() is root:
                name = local_name(element)
                if element.tag == namespace + _ENTRY_OF[self.kind]:
                    self._elements = 0
                    yield self._entry(element, namespace, skipped)
                elif element.tag in (name, namespace + name) or name == _ENTRY_OF[self.kind]:
                    self._fault(_line(element) + skipped, f"<{name}> does not belong here, or lacks the namespace")
                self._forget_entries(root, root.index(element), skipped)

    def _entry(self, element: Element, namespace: str, skipped: int) -> Entry:
        self._note_stray_text("".join(filter(None, [element.text, *(c.tail for c in element)])), element, skipped)
        loc = element.find(namespace + "loc")
        if loc is None:
            return Entry(_line(element) + skipped, "", element, skipped)
        if len(loc):
            self._fault(_line(loc) + skipped, "<loc> must hold only text")
        return Entry(_line(loc) + skipped, (loc.text or "").strip(_XML_SPACE), element, skipped)

    def _forget_entries(self, root: Element, count: int, skipped: int) -> None:
        for _ in range(count):
            self._note_stray_text(root[0].tail, root[0], skipped)
            del root[0]

    def _note_stray_text(self, text: str | None, near: Element, skipped: int) -> None:
        if text and text.strip(_XML_SPACE):
            self._fault(_line(near) + skipped, "text outside any element that may hold it")
