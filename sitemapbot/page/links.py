"""The links, canonicals and meta elements of one HTML document."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapbot.page.claims import DateLink, date_link
from sitemapbot.page.directives import is_canonical
from sitemapbot.page.facts import Mark
from sitemapbot.page.parser import parse_html
from sitemapbot.urls.actions import command_in

_FOLLOWED_RELATIONS = frozenset({"next", "prev", "previous", "canonical"})
_OF_AN_ACTION = re.compile(r"confirm|click$|^data-(?:turbo-|ajax-)?method$|hx-(?:post|put|patch|delete)$")
_METHODS = ("post", "put", "patch", "delete")
_ASKS = re.compile(r"confirm\w*\s*\(")
_ICON = re.compile(r"(?:fa|bi|icon|glyphicon|dashicons|btn)-(\S+)")


@dataclass
class Links:
    """Each collection is a dict for its order: first in the page, first here."""

    sends_a_login: bool = False
    followed: dict[str | None, None] = field(default_factory=dict)
    nofollow: dict[str | None, None] = field(default_factory=dict)
    acting: dict[str | None, bool] = field(default_factory=dict)
    """True where its GET is what acts, so that no other link on the page makes it safe."""
    canonicals: dict[str | None, None] = field(default_factory=dict)
    canonical_faults: int = 0
    """As marks."""
    alternates: dict[str | None, None] = field(default_factory=dict)
    versions: list[tuple[str, str]] = field(default_factory=list)
    """Each hreflang as written, with its address."""
    for_dates: dict[DateLink, None] = field(default_factory=dict)

    def add_relation(
        self, attributes: Mapping[str, str | None], address_of: Callable[[str], str | None], *, in_head: bool
    ) -> None:
        """One `link` element, or one entry of a Link header."""
        if "type" in attributes and (link := date_link(attributes, address_of)):
            self.for_dates[link] = None
        href = attributes.get("href")
        relations = (attributes.get("rel") or "").lower().split()
        is_alternate = bool(attributes.get("hreflang"))
        if "canonical" in relations and is_canonical(attributes):
            self._add_canonical(href and address_of(href), in_head=in_head)
        if not href or not (is_alternate or _FOLLOWED_RELATIONS.intersection(relations)):
            return
        address = address_of(href)
        (self.nofollow if "nofollow" in relations else self.followed)[address] = None
        if is_alternate:
            self.alternates[address] = None
        if is_alternate and address and in_head and "alternate" in relations:
            self.versions.append((attributes["hreflang"] or "", address))

    def _add_canonical(self, address: str | None, *, in_head: bool) -> None:
        if address and in_head:
            self.canonicals[address] = None
        else:
            self.canonical_faults |= Mark.CANONICAL_IN_BODY if address else Mark.CANONICAL_INVALID

    def add_document(self, tree: LexborHTMLParser, address_of: Callable[[str], str | None]) -> None:
        self._add_links(tree.tags("a"), "href", address_of)
        self._add_links(tree.tags("area"), "href", address_of)
        self._add_links(tree.tags("iframe") if tree.body else tree.tags("frame"), "src", address_of)
        for node in tree.tags("link"):
            self.add_relation(node.attributes, address_of, in_head=_is_in_head(node))
        fallbacks = [node.text() for node in tree.tags("noscript" if tree.body else "noframes")]
        # The parser, like a browser that runs scripts, leaves these as text; their links are real.
        if "href" in (fallback := "".join(fallbacks)).lower():
            self._add_links(parse_html(fallback).tags("a"), "href", address_of)

    def _add_links(self, nodes: list[LexborNode], attribute: str, address_of: Callable[[str], str | None]) -> None:
        for node in nodes:
            attributes = node.attributes
            if href := attributes.get(attribute) or attributes.get("xlink:href"):
                names = _of_actions(tuple(attributes)) if len(attributes) > 1 else None
                action = _action_of(attributes, names) if names else None
                if action or (self.sends_a_login and _is_a_command(node, href)):
                    self.acting[address_of(href)] = action == "confirm"
                    continue
                relations = attributes.get("rel")
                is_nofollow = relations and "nofollow" in relations.lower().replace(",", " ").split()
                (self.nofollow if is_nofollow else self.followed)[address_of(href)] = None


@lru_cache(maxsize=256)
def _of_actions(names: tuple[str, ...]) -> list[str]:
    return list(filter(_OF_AN_ACTION.search, names))


def _action_of(attributes: Mapping[str, str | None], names: list[str]) -> Literal["method", "confirm"] | None:
    """The address of a link that names another method is often a page as well."""
    values = {name: (attributes[name] or "").lower() for name in names}
    if any(("hx-" in name and "confirm" not in name) or value in _METHODS for name, value in values.items()):
        return "method"
    asks = (_ASKS.search(value) if name.endswith("click") else "confirm" in name for name, value in values.items())
    return "confirm" if any(asks) else None


def _is_a_command(link: LexborNode, href: str) -> bool:
    """By its words or, for an icon, by what that is called."""
    names = [text := link.text(separator=" ").strip(), link.attrs.get("title"), link.attrs.get("aria-label")]
    for node in link.traverse() if not any(map(str.isalpha, text)) else ():
        icons = (icon.replace("trash", "delete") for icon in _ICON.findall(node.attrs.sget("class")))
        names += node.attrs.get("alt"), node.attrs.get("title"), *icons
    return any(command_in(name, href) for name in names if name)


def _is_in_head(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag == "head"
