"""Turns the texts of a page into its blocks, and into the two numbers by which it is looked up."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, repeat
from operator import itemgetter
from urllib.parse import unquote, unquote_plus
from zlib import crc32

from sitemapbot.page import content as blocks
from sitemapbot.page.digests import digest, pack
from sitemapbot.page.main_part import BLOCK_BREAK, MainPart, Piece
from sitemapbot.page.places import IN_A_LINK, ROOT, file_value
from sitemapbot.urls.spelling import path_of
from sitemapbot.urls.variants import parameters_of, without_numbers

_BREAK = BLOCK_BREAK.encode()
_SPACE = b" \t\n\r\f"
_EXCERPT = 120
_NEARBY = 7  # a calendar names the days of its week, and a pager its neighbours
_NUMBER = re.compile(rb"[0-9]+(?:(?:[,.']|\xc2\xa0|\xe2\x80[\x89\x99\xaf])[0-9]+)*")
_WORD = re.compile(r"[^\W_]+")
_DIGITS = re.compile(rb"[0-9]{1,18}")
_A_YEAR = re.compile(rb"[^0-9]+(?:19|20)[0-9][0-9]")
_OTHER_DIGIT = re.compile("[\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u09e6-\u09ef\u0e50-\u0e59\uff10-\uff19]")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_CLOCK_OR_TOKEN = re.compile(
    r"""(?<![0-9A-Za-z])(?:
        \d\d?:\d\d:\d\d(?:\.\d+)? | 1[789]\d{8}(?:\d{3}|\.\d+)?\b | \d++\.\d{3,}\s?(?:m?s|sec\w*)\b
      | (?=\d*+[A-Fa-f])[0-9A-Fa-f]{16,}+(?![A-Za-z]) | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}
      | (?=[A-Za-z]*+\d)[0-9A-Za-z]{32,}
    )""",
    re.X,
)
# Some sites name images and pages by a hash, so a token is dropped only from a query or a folder.
_TOKEN_IN_URL = re.compile(r"=[0-9A-Fa-f]{16,}|/[0-9A-Fa-f]{24,}(?=/\S)")
_CUT_OFF = tuple(ending.encode() for ending in ("...", "\u2026", "...]", "\u2026]"))


def _bare(text: str) -> bytes:
    return text.encode().translate(None, _SPACE)


def _indexes(row: bytes, wanted: bytes) -> Iterator[int]:
    """Of the blocks that hold `wanted`. Few do, so they are sought and not gone through."""
    at = index = 0
    while (found := row.find(wanted, at)) >= 0:
        index += row.count(_BREAK, at, found)
        yield index
        at = row.find(_BREAK, found) % (len(row) + 1)


def _echoes(address: str) -> list[bytes]:
    """What a page may repeat of its address, the longest first."""
    path = path_of(address)
    values = list(parameters_of(address).values())
    names = [*values, *_WORD.findall(unquote_plus(" ".join(values)))] or [path.rstrip("/").rpartition("/")[2]]
    forms = {form for name in (address, path, path[1:], *names) for form in (name, unquote(name), unquote_plus(name))}
    echoes = {_bare(form).lower() for form in forms if len(form) > 2 - form.startswith("/") and not form.isdecimal()}
    return sorted(echoes - {b""}, key=lambda echo: (-len(echo), echo))


class Pieces:
    def __init__(self, main: MainPart, headings: Iterable[Piece], beside: str, address: str, subject: str) -> None:
        """`subject` is masked as the address is: a notice such as "X is in your basket" names its page."""
        placed = main.placed
        urls = ((place, _TOKEN_IN_URL.sub("", url), kind) for place, url, kind in main.urls)
        asides = [(ROOT, text, blocks.ASIDE) for text in main.asides]
        rest = [*urls, *main.queries, *headings, *main.form, *[(ROOT, beside, blocks.ASIDE)] * bool(beside), *asides]
        self._main, self._address, self._queries = main, address, len(placed.texts) + len(main.urls)
        self._places = [*placed.places, *map(itemgetter(0), rest)]
        self._texts = [*placed.texts, *(text.replace(BLOCK_BREAK, "") for _, text, _ in rest)]
        self._kinds = [*(place.key & IN_A_LINK for place in placed.places), *map(itemgetter(2), rest)]
        for index, moment in placed.times.items():
            self._texts[index] = moment.replace(BLOCK_BREAK, "")
        joined = BLOCK_BREAK.join(self._texts)
        row = _bare(joined if joined.isascii() else _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), joined))
        self._bare = row.split(_BREAK) if self._texts else []
        self._checksums, self._sizes = list(map(crc32, self._bare)), list(map(len, self._bare))
        self._shapes, self._digits = self._checksums.copy(), [blocks.NO_DIGITS] * len(self._bare)
        self._values = [0] * len(self._bare)
        self._mask(row, _echoes(address), _bare(subject).lower() if len(subject) > 2 else b"")
        self._weigh(len(placed.texts), len(main.urls) + len(main.queries))

    def _mask(self, row: bytes, echoes: list[bytes], subject: bytes) -> None:
        lower = row.lower()
        echoing = {index for echo in (*echoes, subject) if echo for index in _indexes(lower, echo)}
        numbered = set(_indexes(row.translate(_DIGITS_TO_ZERO), b"0"))
        own_numbers = map(int, _DIGITS.findall(unquote(self._address).encode()))
        nearby = {number for own in own_numbers for number in range(own - _NEARBY, own + _NEARBY + 1)}
        for index in echoing | numbered:
            text, kind = self._bare[index], self._kinds[index]
            if index in numbered and kind != blocks.LINK and _CLOCK_OR_TOKEN.search(self._texts[index]):
                text = _bare(_CLOCK_OR_TOKEN.sub("", self._texts[index]))
            has_numbers = index in numbered and _DIGITS.search(text)
            if index in echoing:
                text = text.lower()
                for echo in echoes:
                    text = text.replace(echo, b"")
                self._sizes[index] = len(text)
            if index in numbered:
                digits = _DIGITS.findall(text)
                self._values[index] = int(b"".join(digits)[-9:] or 0)
                is_echo = nearby.issuperset(map(int, digits))
                is_echo |= _A_YEAR.fullmatch(text) is not None  # a calendar's address may only count its months
                self._digits[index] = (blocks.ECHO if is_echo else blocks.FIGURES) if has_numbers else blocks.TOKEN
            self._shapes[index] = crc32(_NUMBER.sub(b"", text.replace(subject, b"") if kind == blocks.TEXT else text))

    def _weigh(self, texts: int, urls: int) -> None:
        for index in compress(range(texts), map(bytes.endswith, self._bare, repeat(_CUT_OFF))):
            if self._sizes[index] < blocks.SHORT:
                self._kinds[index] = blocks.LINKED
        for index in range(texts, texts + urls):
            self._values[index] = file_value(self._texts[index], is_media=self._kinds[index] != blocks.LINK)
            self._sizes[index] = blocks.PROSE if self._kinds[index] == blocks.IMAGE else 0
            if self._kinds[index] == blocks.IMAGE:  # /photos/1.jpg is not like /photos/2.jpg
                self._digits[index] = self._digits[index] and blocks.FIGURES

    def content(self) -> bytes:
        places = list(map(itemgetter(0), self._places))
        columns = self._checksums, places, self._shapes, self._sizes, self._kinds, self._digits, self._values
        return blocks.packed(columns)

    def fingerprint(self) -> int:
        """The same for duplicates. Links' queries are left out and, in more than a line, the page's own address."""
        own, parts = _bare(self._address), self._bare.copy()
        for index in range(len(parts) - len(self._main.asides), len(parts)):
            parts[index] = pack([self._shapes[index]])  # a counter in a sidebar makes no other page
        del parts[self._queries : self._queries + len(self._main.queries)]
        texts, rest = (
            _BREAK.join(some) for some in (parts[: len(self._main.placed.texts)], parts[len(self._main.placed.texts) :])
        )
        return digest(texts.replace(own, b"") if len(own) > 1 and self._main.size >= blocks.PROSE else texts, rest)

    def shape(self) -> int:
        """The same for "Nothing at /a" and "Nothing at /b", and for "Page 7: no posts" and "Page 8: no posts"."""
        own = len(self._shapes) - len(self._main.asides)
        keys = [
            checksum if digits == blocks.FIGURES else shape
            for checksum, shape, digits in zip(self._checksums[:own], self._shapes, self._digits, strict=False)
        ] + self._shapes[own:]
        # As they are written, since a relative link leads elsewhere from each address.
        hrefs = " ".join(path_of(link.attrs.sget("href")) for link in self._main.link_nodes)
        shown = list(compress(keys, map(blocks.LINK.__ne__, self._kinds)))
        return digest(pack(shown), without_numbers(hrefs.replace(path_of(self._address), "/")).encode())

    def excerpts(self) -> Sequence[tuple[str, str]]:
        """For each block, its place's name and the beginning of its text."""
        return [(place.name, text.strip()[:_EXCERPT]) for place, text in zip(self._places, self._texts, strict=True)]
