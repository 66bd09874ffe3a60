"""The plain rules of a `_redirects` file: `from to [status]`, with `*` and `:placeholders`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import quote, unquote

from sitemapbot.urls.spelling import path_of, resolve

SAFE_IN_A_PATH = "/!$&'()*+,;=:@"

# A line with more has conditions, such as a country or a query, which only the host can judge.
_PLAIN = re.compile(r"((?:/|https?://)\S*)\s+((?:/|https?://)\S*)(?:\s+([2-5]\d\d)(!?))?(?:\s+#.*)?")
_WILDCARD = re.compile(r"(/?\*|(?<=/):[A-Za-z]\w*+(?=/|$))")
_PLACEHOLDER = re.compile(r":([A-Za-z]\w*)")


class Action(NamedTuple):
    status: int
    to: str
    """An address."""
    is_forced: bool
    """Otherwise a file at the address comes first."""


@dataclass
class _Rule:
    line: int
    parts: list[str]
    """Of its path: text and wildcards by turns."""
    action: Action

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        wild = {"/*": "(?:/|$)(.*)", "*": "(.*)"}
        parts = (wild.get(part, "([^/]+)") if i % 2 else re.escape(part) for i, part in enumerate(self.parts))
        return re.compile("".join(parts) + "/?", re.S)

    def target_for(self, path: str) -> str | None:
        if not (found := self._pattern.fullmatch(path)):
            return None
        names = ("splat" if "*" in part else part[1:] for part in self.parts[1::2])
        values = {name: quote(value, SAFE_IN_A_PATH) for name, value in zip(names, found.groups(), strict=True)}
        return _PLACEHOLDER.sub(lambda name: values.get(name[1], name[0]), self.action.to)


class HostRules:
    def __init__(self, text: str, origin: str) -> None:
        self._origin = origin
        self._by_folder: defaultdict[str, list[_Rule]] = defaultdict(list)
        """By the whole segments that their path begins with, so that an address meets few of them."""
        for number, line in enumerate(text.splitlines()):
            plain = _PLAIN.fullmatch(line.strip())
            source = plain and resolve(plain[1], origin)
            if plain and source and source[0] == origin and "?" not in source[1] and source[1].count("*") < 2:
                fixed, *wild = parts = _WILDCARD.split(unquote(source[1]).rstrip("/"))
                folder = fixed.rpartition("/")[0] if wild and wild[0] != "/*" else fixed
                action = Action(int(plain[3] or 301), plain[2], bool(plain[4]))
                self._by_folder[f"{folder}/"].append(_Rule(number, parts, action))

    def first_for(self, address: str) -> Action | None:
        path, mark, query = address.partition("?")
        folders = accumulate(f"{name}/" for name in unquote(path).split("/"))
        rules = (rule for folder in folders for rule in self._by_folder.get(folder, ()))
        for rule in sorted(rules, key=lambda rule: rule.line):
            if (target := rule.target_for(unquote(path))) and (resolved := resolve(target, self._origin)):
                to = resolved[1] if resolved[0] == self._origin else "".join(resolved)
                # A rule matches with or without the last slash, so one that only adds it would loop.
                if to != path or rule.action.status // 100 != 3:
                    return rule.action._replace(to=to if "?" in to else to + mark + query)
        return None

    def stand_ins(self) -> Iterator[str]:
        """What is shown in place of missing pages."""
        for rules in self._by_folder.values():
            for rule in rules:
                if rule.action.status >= 400 or (rule.action.status == 200 and len(rule.parts) > 1):
                    yield path_of(rule.action.to)
