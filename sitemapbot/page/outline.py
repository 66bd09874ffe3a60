"""A page's content as a row of blocks, by which two versions of it are compared."""

import re
import zlib
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from sitemapbot.page.content import BLOCK_BREAK, Content
from sitemapbot.page.digests import pack, unpack
from sitemapbot.page.places import Place

_BREAK = BLOCK_BREAK.encode()
_SPACE = b" \t\n\r\f"
_EXCERPT = 120
_A_TOKEN = 16
_NUMBER = re.compile(rb"[0-9]+(?:(?:[,.']|\xc2\xa0|\xe2\x80[\x89\x99\xaf])[0-9]+)*")
_OTHER_DIGIT = re.compile("[\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u09e6-\u09ef\u0e50-\u0e59\uff10-\uff19]")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_SMALL_WINDOW = -9  # the default one takes longer to set up than to use
# Some sites name images and pages by a hash, so a token is dropped only from a query or a folder.
_TOKEN_IN_URL = re.compile(r"=[0-9A-Fa-f]{16,}|/[0-9A-Fa-f]{24,}(?=/\S)")


class Block(NamedTuple):
    checksum: int
    place: int
    wording: int
    """Stands for its text less the digits; 0 if it has none."""


class Outline(NamedTuple):
    blocks: bytes
    """The checksums of the main content's texts, images and links."""
    details: bytes
    """The checksums of what else an edit may touch, and each block's place and wording."""

    def columns(self) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
        """Each block's checksum, its place, and what its digits add to the checksum."""
        if not self.details:  # a document, or a page that an earlier release has read
            return (checksums := unpack(self.blocks)), (zeros := [0] * len(checksums)), zeros
        numbers = unpack(self.blocks + zlib.decompress(self.details, _SMALL_WINDOW))
        count = len(numbers) // 3
        return numbers[:count], numbers[count : 2 * count], numbers[2 * count :]

    def unpacked(self) -> list[Block]:
        return [
            Block(checksum, place, (checksum ^ digits) | 1 if digits else 0)
            for checksum, place, digits in zip(*self.columns(), strict=True)
        ]


class Pieces:
    """The blocks while they are still text."""

    def __init__(self, content: Content, beside: Iterable[tuple[Place, str]]) -> None:
        urls = [(place, _TOKEN_IN_URL.sub("", url) if len(url) > _A_TOKEN else url) for place, url in content.urls]
        others = [*urls, *content.queries, *beside]
        self._in_content = len(content.placed.texts) + len(urls)
        self._places = [*content.placed.places, *map(itemgetter(0), others)]
        self._texts = [*content.placed.texts, *(text.replace(BLOCK_BREAK, "") for _, text in others)]
        for index, moment in content.placed.times.items():
            self._texts[index] = moment.replace(BLOCK_BREAK, "")

    def outline(self) -> Outline:
        if not self._texts:
            return Outline(b"", b"")
        joined = BLOCK_BREAK.join(self._texts)
        text = (
            (joined if joined.isascii() else _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), joined))
            .encode()
            .translate(None, _SPACE)
        )
        blocks = text.split(_BREAK)
        checksums = list(map(zlib.crc32, blocks))
        digits, marked, at, number = [0] * len(blocks), text.translate(_DIGITS_TO_ZERO), 0, 0
        while (found := marked.find(b"0", at)) >= 0:  # few blocks hold one
            number += marked.count(_BREAK, at, found)
            digits[number] = checksums[number] ^ zlib.crc32(_NUMBER.sub(b"", blocks[number]))
            at = marked.find(_BREAK, found) % (len(marked) + 1)
        details = [*checksums[self._in_content :], *map(itemgetter(0), self._places), *digits]
        return Outline(pack(checksums[: self._in_content]), zlib.compress(pack(details), 1, _SMALL_WINDOW))

    def excerpts(self) -> Sequence[tuple[str, str]]:
        """For each block, its place's name and the beginning of its text."""
        return [(place.name, text.strip()[:_EXCERPT]) for place, text in zip(self._places, self._texts, strict=True)]
