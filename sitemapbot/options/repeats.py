"""What an option means when it is given several times: lists add up, and of any other the last counts, aloud."""

import json
import os
from collections.abc import Sequence

from sitemapbot.errors import Code, Problem, warning
from sitemapbot.options import Options
from sitemapbot.options.access import names_a_cookie_file
from sitemapbot.options.traits import about
from sitemapbot.options.values import HAS_SCHEME, STANDARD_INPUT

_OF_WORDS = ("URL", "PATTERN", "NAME", "FORMAT", "SOURCE", "NAME=PATTERN", "CONDITION", "APPRISE_URL")

LISTS_OF_WORDS = [
    name
    for name, field in Options.model_fields.items()
    if isinstance(field.default, tuple | dict) and about(field).metavar in _OF_WORDS
]
REPEATABLE = [*LISTS_OF_WORDS, "from_sitemap", "cookies", "headers", "overrides"]


def added_up(name: str, values: Sequence[str]) -> object:
    """All the values as one, or None if they cannot be."""
    values = list(dict.fromkeys(values))
    if name == "from_sitemap":
        return [source for value in values for source in _sources(value)] or ""
    if len(values) == 1:
        return values[0]
    if name in LISTS_OF_WORDS:
        return " ".join(values)
    if name == "cookies" and not any(names_a_cookie_file(value) or "\t" in value for value in values):
        return "; ".join(values)
    return _json_added_up(values) if name in ("headers", "overrides") else None


def _sources(value: str) -> list[str]:
    """A name may hold a space, so it is a list only if each word is a source."""
    words = value.split()
    is_a_list = all(
        word in ("true", STANDARD_INPUT) or HAS_SCHEME.match(word) or word[0] == "/" or os.path.isfile(word)  # noqa: PTH113 - pathlib raises for a long name
        for word in words
    )
    return words if is_a_list else [value]


def _json_added_up(values: Sequence[str]) -> str | None:
    try:
        parts = [json.loads(value) for value in values]
    except (ValueError, RecursionError):
        return None
    if all(isinstance(part, list) for part in parts):
        return json.dumps([item for part in parts for item in part])
    if not all(isinstance(part, dict) for part in parts):
        return None
    pairs = [pair for part in parts for pair in part.items()]
    return json.dumps(dict(pairs)) if len({key.lower() for key, _ in pairs}) == len(pairs) else None


def only_the_last(name: str, typed: str, times: int) -> Problem:
    """It repeats no value, since one may be a secret."""
    what = f"{typed} is given {times} times, and only the last is read."
    if name == "config":
        return warning(f"{what} For several sites, give one file a [[site]] table for each.", code=Code.BAD_CONFIG)
    return warning(what, code=Code.BAD_OPTION, option=name if name in Options.model_fields else None)
