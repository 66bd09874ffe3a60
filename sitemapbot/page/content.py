"""A page's content: the row of blocks by which it is compared with other pages, and with its own last version."""

import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

from sitemapbot.page.digests import pack, unpack

PROSE = 100
"""A text of so many bytes, less its spaces, is more than a line. An image weighs the same."""
SHORT, NOTICE = 1000, 500
"""A page with fewer characters may stand in for another. With half of that, it may be only a notice or a form."""

# What a block is. Plain numbers, since an enum is slow for a hundred blocks a page.
TEXT, LINKED, IMAGE, LINK, TITLE, FIELD, ASIDE = range(7)
"""LINKED is a link's words, a thumbnail or an excerpt: it speaks of another page. LINK is the address itself."""
# What its digits are: none, a clock or a token, what its address has too, or figures of its own.
NO_DIGITS, TOKEN, ECHO, FIGURES = range(4)

FILE_BIT = 2**30
"""Set in the value of a file, and above that of any text."""

# zlib's defaults take longer to set up than to use. The window reaches from a page's shapes back to its checksums.
_WINDOW, _MEMORY = -12, 4


class Block(NamedTuple):
    checksum: int
    place: int
    shape: int
    """Stands for its text less numbers, tokens, and what it repeats of its page's address."""
    size: int
    kind: int
    digits: int
    value: int = 0
    """What it says, however that is spelt: the digits of a text, or a checksum of a file's name."""

    @property
    def is_prose(self) -> bool:
        return self.kind == TEXT and self.size >= PROSE

    @property
    def is_a_file(self) -> bool:
        return self.value >= FILE_BIT

    @property
    def wording(self) -> int:
        """Its shape if it has digits, and else 0."""
        return self.shape | 1 if self.digits else 0


def packed(columns: Iterable[Sequence[int]]) -> bytes:
    """Content as it is stored. There is a column for each field of `Block`."""
    data = b"".join(map(pack, columns))
    packer = zlib.compressobj(1, zlib.DEFLATED, _WINDOW, _MEMORY)
    return data and packer.compress(data) + packer.flush()


def unpack_blocks(content: bytes) -> Sequence[Block]:
    numbers = unpack(zlib.decompress(content, _WINDOW)) if content else ()
    count = len(numbers) // len(Block._fields)
    columns = (numbers[first : first + count] for first in range(0, len(numbers), count or 1))
    return list(map(tuple.__new__, repeat(Block), zip(*columns, strict=True)))  # twice as fast as `_make`


blocks_of = lru_cache(maxsize=128)(unpack_blocks)
"""For pages that are compared several times. A pass over the whole site is faster without the cache."""


def editable(content: bytes) -> list[Block]:
    """The blocks that an edit may touch."""
    return [block for block in unpack_blocks(content) if block.kind < FIELD]


def size_of(blocks: Iterable[Block]) -> int:
    return sum(block.size for block in blocks)
