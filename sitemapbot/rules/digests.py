"""Main content, reduced to the numbers by which pages are compared."""

import hashlib
import re
import struct
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from zlib import crc32

from sitemapbot.rules.content import BLOCK_BREAK, Content

_BREAK = BLOCK_BREAK.encode()
_SPACE = b" \t\n\r\f"
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_WORD_WITH_A_DIGIT = re.compile(rb"(?<![A-Za-z0-9])[A-Za-z]*+[0-9][A-Za-z0-9]*")
# What differs between two servings of the same page.
_VOLATILE = re.compile(
    rb"""(?<![0-9A-Za-z])(?:
        (?:\d{4}-\d\d-\d\dT)?\d\d?:\d\d:\d\d(?:\.\d+)?    # a time with seconds
      | [12]\d{9}\.\d+                                    # a Unix time
      | \d++\.\d{3,}\s?(?:s|secs?|seconds|ms)\b           # how long the page took
      | \d++\s(?:second|minute|hour|day|week|month|year)s?\sago
      | [0-9a-f]{24,} | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}    # a token
    )""",
    re.X,
)


@dataclass(frozen=True, slots=True)
class Digests:
    fingerprint: int | None
    wording: int | None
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


def digest_content(content: Content, title: str) -> Digests:
    # Few blocks hold a digit, and only those need the slow patterns.
    plain, figure_blocks = _split_off_figures(content.text.encode() + _BREAK)
    plain_blocks = plain.translate(None, _SPACE).split(_BREAK)
    figures = _BREAK.join(figure_blocks)
    media = "\n".join(content.media).encode()
    links = "\n".join(content.links).encode()
    if not (any(plain_blocks) or figures or media or links):
        return Digests(None, None, b"")
    steady = _VOLATILE.sub(b"", figures).translate(None, _SPACE).split(_BREAK)
    blocks = set(map(crc32, filter(None, chain(plain_blocks, steady, media.split(), links.split()))))
    prose = hashlib.sha1(b"".join(plain_blocks), usedforsecurity=False).digest()
    return Digests(
        fingerprint=digest(title.encode(), prose, figures.translate(None, _SPACE), media, links),
        wording=digest(prose, _WORD_WITH_A_DIGIT.sub(b"", figures).translate(None, _SPACE + _BREAK), media),
        blocks=pack(blocks),
    )
