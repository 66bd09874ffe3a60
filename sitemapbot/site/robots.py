"""robots.txt by RFC 9309, and the user's patterns, which share its syntax.

Protego does the matching. Groups are chosen here because Protego would let a group for
`sitemap` bind `sitemapbot`.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from protego import Protego

PRODUCT_TOKEN = "sitemapbot"
MAX_ROBOTS_CHARACTERS = 1024 * 1024

_LINE = re.compile(r"\s*(user[ -]?agent|allow|dis+al+ow|crawl[ -]delay)\s*[:\s]\s*(.*)", re.I)
_AGENT = re.compile(r"\*(?!\S)|[a-z_-]*")
_LITERAL_START = re.compile(r"[A-Za-z0-9/_.-]*")


def _parse(lines: Iterable[str]) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *lines]))


def _allows(rules: Protego, address: str) -> bool:
    # Protego wants a whole URL: it would read the start of //a/b as a host.
    return rules.can_fetch("http://site" + address, PRODUCT_TOKEN)


class Patterns:
    """Prefix patterns with `*` and `$`, matched against path and query."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._longest_first = [
            (pattern, _LITERAL_START.findall(pattern)[0], _parse([f"Disallow: {pattern}"]))
            for pattern in sorted(patterns, key=len, reverse=True)
        ]

    def __bool__(self) -> bool:
        return bool(self._longest_first)

    def match(self, address: str) -> str | None:
        """The longest pattern that matches."""
        escaped = "%" in address
        for pattern, literal_start, rules in self._longest_first:
            if (escaped or address.startswith(literal_start)) and not _allows(rules, address):
                return pattern
        return None


@dataclass(frozen=True)
class _Rule:
    line: int
    field: str
    value: str

    def for_protego(self) -> str:
        # Protego lets "Allow: /index.html" allow "/" too; the same rule with a wildcard does not.
        wildcard = "*" if self.field == "allow" and self.value.endswith("/index.html") else ""
        return f"{self.field}: {self.value}{wildcard}"


def _lines(text: str) -> Iterator[_Rule]:
    for number, line in enumerate(text.splitlines(), 1):
        if found := _LINE.match(line.partition("#")[0]):
            field = {"u": "user-agent", "a": "allow", "d": "disallow", "c": "crawl-delay"}[found[1][0].lower()]
            yield _Rule(number, field, found[2].strip())


def _rules_for_us(text: str) -> list[_Rule]:
    groups: dict[str, list[_Rule]] = {}
    agents: set[str] = set()
    group_has_rules = False
    for rule in _lines(text):
        if rule.field != "user-agent":
            group_has_rules = True
            for agent in agents:
                groups[agent].append(rule)
            continue
        if group_has_rules:
            agents, group_has_rules = set(), False
        agent = _AGENT.findall(rule.value.lower())[0]
        if agent in (PRODUCT_TOKEN, "*"):
            agents.add(agent)
            groups.setdefault(agent, [])
    return groups.get(PRODUCT_TOKEN, groups.get("*", []))


class Robots:
    def __init__(self, text: str = "") -> None:
        if len(text) > MAX_ROBOTS_CHARACTERS:
            text = text[:MAX_ROBOTS_CHARACTERS].rpartition("\n")[0]
        self.text = text
        self._rules = _rules_for_us(text)
        self._protego = _parse(rule.for_protego() for rule in self._rules)
        self.crawl_delay = self._protego.crawl_delay(PRODUCT_TOKEN) or 0.0

    @cached_property
    def sitemaps(self) -> list[str]:
        return list(Protego.parse(self.text).sitemaps)

    def forbids(self, address: str) -> str | None:
        """The line that disallows the address, if one does."""
        if _allows(self._protego, address):
            return None
        pattern = self._disallowed.match(address) or ""
        return f"line {self._line_of.get(pattern)}: Disallow: {pattern}"

    @cached_property
    def _line_of(self) -> dict[str, int]:
        return {rule.value: rule.line for rule in reversed(self._rules) if rule.field == "disallow"}

    @cached_property
    def _disallowed(self) -> Patterns:
        return Patterns(self._line_of)
