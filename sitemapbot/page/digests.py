"""Numbers that stand for bytes, and rows of numbers as bytes."""

import hashlib
import struct
from collections.abc import Collection

NOT_KNOWN = 0
"""In the place of a digest."""


def digest(*parts: bytes) -> int:
    """64 bits, signed so that they fit a BIGINT."""
    return int.from_bytes(hashlib.sha1(b"\1".join(parts), usedforsecurity=False).digest()[:8], signed=True)


def pack(numbers: Collection[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def unpack(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 4}I", packed)
