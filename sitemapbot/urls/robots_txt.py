"""robots.txt by RFC 9309, and the user's patterns, which share its syntax.

Protego reads each line and does the matching. Three things are done here, where it departs from the RFC: choosing the
group (it would let one for `sitemap` bind `sitemapbot`, and an unknown line part two agents), ranking the rules (it
counts a `?` as three characters), and keeping apart the escapes that it would take for something else.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, unquote

from protego import Protego
from protego import _protego as parser

PRODUCT_TOKEN = "sitemapbot"
MAX_ROBOTS_CHARACTERS = 1024 * 1024

_GOOGLEBOT = "googlebot"
_FIELDS = {
    **dict.fromkeys(parser._USER_AGENT_DIRECTIVE, "user-agent"),
    **dict.fromkeys(parser._ALLOW_DIRECTIVE, "allow"),
    **dict.fromkeys(parser._DISALLOW_DIRECTIVE, "disallow"),
    **dict.fromkeys(parser._CRAWL_DELAY_DIRECTIVE, "crawl-delay"),
}
_AGENT = re.compile(r"\*(?!\S)|[a-z_-]*")
_LITERAL_START = re.compile(r"[A-Za-z0-9/_.-]*")
_LINE_END = re.compile(r"\r\n?|\n")
_ESCAPE_OR_NON_ASCII = re.compile(r"%[0-9A-Fa-f]{2}|[^\x00-\x7f]+")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
# Protego reads %3F as the start of a query, and all bytes that are not UTF-8 as the same one.
_MISREAD_ESCAPE = re.compile(r"%(?=2[3-6]|3[DF]|[89A-F][0-9A-F])")


def _one_spelling(text: str) -> str:
    def respell(found: re.Match[str]) -> str:
        if not found[0].isascii():
            return quote(found[0], errors="replace")
        character = unquote(found[0])
        return character if _UNRESERVED.match(character) else found[0].upper()

    return text if text.isascii() and "%" not in text else _ESCAPE_OR_NON_ASCII.sub(respell, text)


def _for_protego(text: str) -> str:
    """Escaped twice, an escape is left alone. Here `$` is only a character."""
    text = _one_spelling(text).replace("$", "%24")
    return _MISREAD_ESCAPE.sub("%25", text) if "%" in text else text


def _matcher(patterns: Iterable[str]) -> Protego:
    lines = ["User-agent: *"]
    for pattern in patterns:
        path, mark, query = _for_protego(pattern.removesuffix("$")).partition("?")
        anchor = "$" * pattern.endswith("$")
        # In a query, a slash and its escape are the same.
        for spelling in {query, query.replace("/", "%2F"), query.replace("%2F", "/")}:
            lines.append(f"Disallow: {path}{mark}{spelling}{anchor}")
    return Protego.parse("\n".join(lines))


def _matches(matcher: Protego, spelt_for_protego: str) -> bool:
    # Protego wants a whole URL: it would read the start of //a/b as a host.
    return not matcher.can_fetch("http://site" + spelt_for_protego, PRODUCT_TOKEN)


def _length(pattern: str) -> int:
    return len(_one_spelling(pattern))


class Patterns:
    """Prefix patterns with `*` and `$`, matched against path and query."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = list(patterns)
        self._any = _matcher(self._patterns)

    def __bool__(self) -> bool:
        return bool(self._patterns)

    @cached_property
    def _longest_first(self) -> list[tuple[str, str, Protego]]:
        return [
            (pattern, _LITERAL_START.findall(pattern)[0], _matcher([pattern]))
            for pattern in sorted(self._patterns, key=_length, reverse=True)
        ]

    def match(self, address: str) -> str | None:
        """The longest pattern that matches."""
        if not self._patterns or not _matches(self._any, address := _for_protego(address)):
            return None
        for pattern, literal_start, matcher in self._longest_first:
            if address.startswith(literal_start) and _matches(matcher, address):
                return pattern
        return None


class _Rule(NamedTuple):
    line: int
    field: str
    value: str


def _lines(text: str) -> Iterator[_Rule]:
    for number, line in enumerate(_LINE_END.split(text), 1):
        name, value = parser._extract_directive(line.partition("#")[0].strip()) or ("", "")
        if name in _FIELDS:
            yield _Rule(number, _FIELDS[name], value)


def has_rules(text: str) -> bool:
    """Whether it is a robots.txt at all, for whichever agent."""
    text = text[:MAX_ROBOTS_CHARACTERS]
    names_an_agent = any(rule.field == "user-agent" for rule in _lines(text))
    return names_an_agent or any(url.lower().startswith(("http", "/")) for url in Protego.parse(text).sitemaps)


def _groups(text: str) -> dict[str, list[_Rule]]:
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
        if agent in (PRODUCT_TOKEN, _GOOGLEBOT, "*"):
            agents.add(agent)
            groups.setdefault(agent, [])
    return groups


class _Group:
    def __init__(self, rules: list[_Rule]) -> None:
        self._line_of = {rule.value: rule.line for rule in reversed(rules) if rule.field == "disallow" and rule.value}
        self._disallowed = Patterns(self._line_of)
        self._allowed = Patterns(rule.value for rule in rules if rule.field == "allow" and rule.value)

    def forbids(self, address: str) -> str | None:
        """The longest rule wins, and Allow wins a tie."""
        pattern = self._disallowed.match(address)
        if pattern is None or _length(self._allowed.match(address) or "") >= _length(pattern):
            return None
        return f"line {self._line_of[pattern]}: Disallow: {pattern}"


class Robots:
    def __init__(self, text: str = "") -> None:
        if len(text) > MAX_ROBOTS_CHARACTERS:
            text = text[:MAX_ROBOTS_CHARACTERS].rpartition("\n")[0]
        self.text = text
        groups = _groups(text)
        ours, googlebots = (groups.get(agent, groups.get("*", [])) for agent in (PRODUCT_TOKEN, _GOOGLEBOT))
        self.googlebot_has_other_rules = googlebots != ours
        self._ours = _Group(ours)
        self._googlebots = _Group(googlebots) if self.googlebot_has_other_rules else self._ours
        delays = [f"Crawl-delay: {rule.value}" for rule in ours if rule.field == "crawl-delay"]
        self.crawl_delay = Protego.parse("\n".join(["User-agent: *", *delays])).crawl_delay(PRODUCT_TOKEN) or 0.0

    @cached_property
    def sitemaps(self) -> list[str]:
        return list(Protego.parse(self.text).sitemaps)

    def forbids(self, address: str) -> str | None:
        """The line that disallows the address, if one does."""
        return self._ours.forbids(address)

    def forbids_googlebot(self, address: str) -> str | None:
        """The same for Googlebot, by its own group or else that of `*`."""
        return self._googlebots.forbids(address)
