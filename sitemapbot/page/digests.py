"""Main content, reduced to the numbers by which pages are compared."""

import hashlib
import re
import struct
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from zlib import crc32

from sitemapbot.page.content import BLOCK_BREAK, Content

_BREAK = BLOCK_BREAK.encode()
_SPACE = b" \t\n\r\f"
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_WORD_WITH_A_DIGIT = re.compile(rb"(?<![A-Za-z0-9])[A-Za-z]*+[0-9][A-Za-z0-9]*")
# What differs between two servings of the same page.
_VOLATILE = re.compile(
    rb"""(?<![0-9A-Za-z])(?:
        (?: (?:[A-Z][a-z]{2,8},?\s){0,2}\d\d?,?\s(?:[A-Z][a-z]{2,8},?\s)?\d{4}    # a time with seconds,
          | \d{1,4}[-./]\d\d?[-./]\d{1,4} )?(?:T|,?\s(?:at\s)?)?                 # and the date before it
        \d\d?:\d\d:\d\d(?:\.\d+)?(?:\s?[AP]M)?
      | 1[789]\d{8}(?:\d{3}|\.\d+)?\b                                            # a Unix time
      | \d++\.\d{3,}\s?(?:s|secs?|seconds)\b | (?<=in\s)[\d.]{1,12}\s?ms\b       # how long the page took
      | \d++\s(?:second|minute|hour|day|week|month|year)s?\sago
      | \d[\d,.]{0,12}\s(?:views|visits|hits)\b | (?:Views|Visits|Hits):\s?[\d,.]+
      | (?=\d*+[A-Fa-f])[0-9A-Fa-f]{16,}+(?![A-Za-z]) | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}    # tokens
      | (?=[A-Za-z]*+\d)[0-9A-Za-z]{32,}
    )""",
    re.X,
)

_TOKEN_IN_URL = re.compile(rb"=[0-9A-Fa-f]{16,}|/[0-9A-Fa-f]{24,}(?=/\S)")


@dataclass(frozen=True, slots=True)
class Digests:
    fingerprint: int | None
    wording: int | None
    substance: int | None
    blocks: bytes


def digest(*parts: bytes) -> int:
    """64 bits, signed so that they fit a BIGINT."""
    return int.from_bytes(hashlib.sha1(b"\1".join(parts), usedforsecurity=False).digest()[:8], signed=True)


def pack(numbers: Collection[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def unpack(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 4}I", packed)


def _split_off_figures(text: bytes) -> tuple[bytes, list[bytes]]:
    """The text less the blocks that hold a digit, and those blocks."""
    marked = text.translate(_DIGITS_TO_ZERO)
    plain, figures, end = [], [], 0
    while (digit := marked.find(b"0", end)) >= 0:
        start = marked.rfind(_BREAK, 0, digit) + 1
        plain.append(text[end:start])
        end = marked.find(_BREAK, digit)
        figures.append(text[start:end])
    return b"".join([*plain, text[end:]]), figures


def digest_content(content: Content, title: str, beside: str = "") -> Digests:
    """Text `beside` the content tells pages apart, but moves no date."""
    # Few blocks hold a digit, and only those need the slow patterns.
    plain, figure_blocks = _split_off_figures(content.text.encode() + _BREAK)
    plain_blocks = plain.translate(None, _SPACE).split(_BREAK)
    figures = _BREAK.join(figure_blocks)
    media = "\n".join(content.media).encode()
    links = "\n".join(content.links).encode()
    if not (any(plain_blocks) or figures or media or links):
        return Digests(None, None, None, b"")
    steady = _VOLATILE.sub(b"", figures).translate(None, _SPACE)
    urls = b"\n".join([media, links])
    # Some sites name images and pages by a hash, so a token is dropped only from a query or a folder.
    steady_urls = _TOKEN_IN_URL.sub(b"", urls)
    blocks = list(map(crc32, filter(None, chain(plain_blocks, steady.split(_BREAK), steady_urls.split()))))
    prose = hashlib.sha1(b"".join(plain_blocks), usedforsecurity=False).digest()
    if beside:
        rest = _VOLATILE.sub(b"", beside.encode())
        prose += _WORD_WITH_A_DIGIT.sub(b"", rest).translate(None, _SPACE)
        steady += rest.translate(None, _SPACE)
        urls += rest.translate(None, _SPACE)
    words = _WORD_WITH_A_DIGIT.sub(b"", b" ".join([title.encode(), figures])).translate(None, _SPACE + _BREAK)
    return Digests(
        fingerprint=digest(title.encode(), prose, figures.translate(None, _SPACE), urls),
        wording=digest(prose, words, media),
        substance=digest(title.encode(), prose, steady, media),
        blocks=pack(blocks),
    )
