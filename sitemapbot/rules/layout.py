"""Which part of a large sitemap each URL goes in."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator


def assign_parts(entries: Iterable[tuple[int, int | None, int]], most: int, room: int) -> Iterator[tuple[int, int]]:
    """Takes (URL id, its part so far, its bytes), and gives a part to each URL that needs a new one.

    A URL stays where it is and a new one takes the first free place, so one page changes one part.
    All entries are read before the first is given.
    """
    counts: Counter[int] = Counter()
    sizes: Counter[int] = Counter()

    def takes(part: int, size: int) -> bool:
        fits = counts[part] < most and (sizes[part] + size <= room or not counts[part])
        if fits:
            counts[part] += 1
            sizes[part] += size
        return fits

    homeless, their_sizes = array("I"), array("I")  # on a first run, that is every URL
    for url_id, old_part, size in entries:
        if old_part is None or not takes(old_part, size):
            homeless.append(url_id)
            their_sizes.append(size)
    part = 1
    for url_id, size in zip(homeless, their_sizes, strict=True):
        while not takes(part, size):
            part += 1
        yield url_id, part
