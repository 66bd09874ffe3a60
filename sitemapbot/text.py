"""Text from a site, made safe to store and to print."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# The escapes that a URL means the same without: not those of `/`, `?`, `%` and the like.
_NEEDLESS_ESCAPES = re.compile(r"(?:%(?:[89A-F][0-9A-F]|2[02]|3[CE]|5[BDE]|60|7[B-D]))+", re.I)
_UNUSUAL = re.compile(r"[^!-~]")
# Unicode calls these printable, but they show nothing, or look like a slash.
_MISLEADING = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef"
    "\u1735\u2044\u2215\u2571\u27cb\u29f8\uff0f]"
)
_UNITS = {"day": 86_400, "hour": 3600, "minute": 60}
_SPACES, _JOINERS = " \u3000", "\u200c\u200d"


def one_line(text: str, limit: int = 300) -> str:
    """No line breaks, escape codes or direction overrides, and at most `limit` characters."""
    return _UNPRINTABLE.sub("", " ".join(text.split(maxsplit=limit)[:limit])[:limit]).strip()


def readable(url: str) -> str:
    """A URL or path as people write it, which still leads to the same place.

    What is not UTF-8, would not be seen or would reorder the text stays escaped, and the host stays as it is.
    """
    text = _NEEDLESS_ESCAPES.sub(_decoded, url)
    is_plain = text.isprintable() and " " not in text and not _MISLEADING.search(text)
    return text if is_plain else _UNUSUAL.sub(_shown_or_escaped, text)


def _decoded(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("%", "")).decode(errors="surrogateescape")


def _shown_or_escaped(found: re.Match[str]) -> str:
    character, around = found[0], found.string[found.start() - 1 : found.end() + 1 : 2]
    is_inside = len(around) == 2 and around.isprintable() and " " not in around
    if character in _SPACES:
        is_shown = is_inside
    elif character in _JOINERS:  # part of the spelling in Persian and in Indian scripts
        is_shown = is_inside and min(around) >= "\u0600"
    else:
        is_shown = character.isprintable() and not _MISLEADING.match(character)
    is_a_byte = "\udc80" <= character <= "\udcff"
    return character if is_shown else quote(character, errors="surrogateescape" if is_a_byte else "surrogatepass")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def age(time: timedelta) -> str:
    seconds = max(0, int(time.total_seconds()))
    unit, size = next(((unit, size) for unit, size in _UNITS.items() if seconds >= 2 * size), ("second", 1))
    return plural(seconds // size, unit)


def ago(moment: str | None) -> str:
    return f"{age(datetime.now(UTC) - datetime.fromisoformat(moment))} ago" if moment else "never"


def counted(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items(), key=lambda item: -item[1]))
