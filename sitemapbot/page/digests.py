"""Main content, reduced to the numbers by which pages are compared."""

import hashlib
import re
import struct
from collections.abc import Collection
from dataclasses import dataclass

from sitemapbot.page.content import BLOCK_BREAK, Content

_BREAK = BLOCK_BREAK.encode()
_SPACE = b" \t\n\r\f"
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_WORD_WITH_A_DIGIT = re.compile(rb"(?<![A-Za-z0-9])[A-Za-z]*+[0-9][A-Za-z0-9]*")
_CLOCK_OR_TOKEN = re.compile(
    rb"""(?<![0-9A-Za-z])(?:
        \d\d?:\d\d:\d\d(?:\.\d+)? | 1[789]\d{8}(?:\d{3}|\.\d+)?\b | \d++\.\d{3,}\s?m?s
      | (?=\d*+[A-Fa-f])[0-9A-Fa-f]{16,}+(?![A-Za-z]) | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}
      | (?=[A-Za-z]*+\d)[0-9A-Za-z]{32,}
    )""",
    re.X,
)


@dataclass(frozen=True, slots=True)
class Digests:
    fingerprint: int | None
    wording: int | None
    substance: int | None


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
    plain = plain.translate(None, _SPACE + _BREAK)
    figures = _BREAK.join(figure_blocks)
    media = "\n".join(content.media).encode()
    links = "\n".join(content.links).encode()
    if not (plain or figures or media or links):
        return Digests(None, None, None)
    steady = _CLOCK_OR_TOKEN.sub(b"", figures).translate(None, _SPACE)
    urls = b"\n".join([media, links])
    prose = hashlib.sha1(plain, usedforsecurity=False).digest()
    if beside:
        rest = _CLOCK_OR_TOKEN.sub(b"", beside.encode())
        prose += _WORD_WITH_A_DIGIT.sub(b"", rest).translate(None, _SPACE)
        steady += rest.translate(None, _SPACE)
        urls += rest.translate(None, _SPACE)
    words = _WORD_WITH_A_DIGIT.sub(b"", b" ".join([title.encode(), figures])).translate(None, _SPACE + _BREAK)
    return Digests(
        fingerprint=digest(title.encode(), prose, figures.translate(None, _SPACE), urls),
        wording=digest(prose, words, media),
        substance=digest(title.encode(), prose, steady, media),
    )
