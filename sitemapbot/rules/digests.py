"""Main content, reduced to the numbers by which pages are compared."""

import hashlib
import re
import struct
from collections.abc import Collection
from dataclasses import dataclass
from zlib import crc32

from sitemapbot.rules.content import BLOCK_BREAK, Content

_BREAK = BLOCK_BREAK.encode()
_SPACE = b" \t\n\r\f"
_DIGITS = b"0123456789"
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


def digest_content(content: Content, title: str) -> Digests:
    text = content.text.encode()
    media = "\n".join(content.media).encode()
    links = "\n".join(content.links).encode()
    squeezed = text.translate(None, _SPACE)
    bare = squeezed.replace(_BREAK, b"")
    if not (bare or media or links):
        return Digests(None, None, b"")
    steady = squeezed.split(_BREAK)
    words = squeezed.translate(None, _DIGITS).split(_BREAK)
    # Only the few blocks that hold a digit need the slow patterns.
    for position, block in enumerate(text.split(_BREAK)):
        if len(words[position]) != len(steady[position]):
            steady[position] = _VOLATILE.sub(b"", block).translate(None, _SPACE)
            words[position] = _WORD_WITH_A_DIGIT.sub(b"", block).translate(None, _SPACE)
    blocks = {*map(crc32, steady), *map(crc32, media.split()), *map(crc32, links.split())} - {crc32(b"")}
    return Digests(
        fingerprint=digest(title.encode(), bare, media, links),
        wording=digest(b"".join(words), media),
        blocks=pack(sorted(blocks)),
    )
