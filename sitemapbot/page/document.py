"""HTML to the tree that a browser shows: shadow roots attached, and streamed parts in their places."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapbot.page.markup import select
from sitemapbot.page.parser import TooCostlyError, parse_html

_MAX_SHADOW_DEPTH = 32
_MAX_NODES_SEARCHED = 500_000
# A place is an empty template, and its id names the part: B:1 or P:1 waits for S:1, and pl-1 for 1.
_PLACE_FOR_A_SEGMENT = re.compile(r"[BP](?=:\w+$)")


def parse(html: str) -> LexborHTMLParser:
    # With scripting off, a <noscript><img> in the head would end the head early.
    tree = parse_html(html, scripting=True)
    templates = tree.tags("template")
    for _ in range(_MAX_SHADOW_DEPTH):
        roots = list(filter(_is_shadow_root, templates))
        if not roots:
            break
        for root in roots:
            _attach(root)
        templates = tree.tags("template")
    if any(template.id for template in templates):
        _place_streamed_parts(tree)
    return tree


def _is_shadow_root(template: LexborNode) -> bool:
    return template.attrs.sget("shadowrootmode").lower() in ("open", "closed")


def _inside(node: LexborNode) -> LexborNode:
    """What holds the node's children."""
    return next(iter(node.template_fragments()), node) if node.tag == "template" else node


def _children(node: LexborNode) -> list[LexborNode]:
    children, child = [], node.first_child
    while child is not None:
        children.append(child)
        child = child.next
    return children


def _attach(template: LexborNode) -> None:
    """A child of the host that no slot takes stays where it is, so that no link is lost."""
    host, shadow = template.parent, _children(_inside(template))
    assert host is not None
    slots: dict[str, LexborNode] = {}
    for node in shadow:
        for found in select(node, "slot") if node.is_element_node else ():
            slots.setdefault(found.attrs.sget("name"), found)
    filled = set()
    for child in _children(host):
        name = child.attrs.sget("slot") if child.is_element_node else ""
        if child.tag == "template" or child.is_empty_text_node or (slot := slots.get(name)) is None:
            continue
        if name not in filled:
            filled.add(name)
            for default in _children(slot):
                default.decompose(recursive=False)
        slot.insert_child(child, move=True)
    for node in shadow:
        template.insert_before(node, move=True)
    template.decompose(recursive=False)


def _place_streamed_parts(tree: LexborHTMLParser) -> None:
    """A server that streams sends a stand-in first, and later the part itself, hidden, for a script to move."""
    by_id = {node.id: node for node in tree.css("[id]")}
    places = tree.tags("template")
    budget = iter(range(_MAX_NODES_SEARCHED))
    for place in places:
        name = place.id or ""
        part_name = _PLACE_FOR_A_SEGMENT.sub("S", name).removeprefix("pl-")
        if part_name == name or _inside(place).first_child or (part := by_id.pop(part_name, None)) is None:
            continue
        if _is_within(place, part, budget):
            continue
        for node in _stand_in(place, budget):
            node.decompose(recursive=False)
        for node in _children(_inside(part)):
            place.insert_before(node, move=True)
            if part.tag == "template" and node.is_element_node:  # what it held was not in the tree
                places += select(node, "template")


def _spend(budget: Iterator[int]) -> None:
    """Each place may search all of its ancestors and siblings."""
    if next(budget, None) is None:
        raise TooCostlyError("its streamed parts would take too long to put in place")


def _is_within(node: LexborNode | None, other: LexborNode, budget: Iterator[int]) -> bool:
    while node is not None and node.mem_id != other.mem_id:
        _spend(budget)
        node = node.parent
    return node is not None


def _stand_in(place: LexborNode, budget: Iterator[int]) -> list[LexborNode]:
    """What follows the place, up to the comment that closes it."""
    opens = place.prev is not None and place.prev.comment_content == "$?"
    nodes: list[LexborNode] = []
    depth, node = 0, place.next
    while node is not None:
        _spend(budget)
        comment = node.comment_content or ""
        if comment == place.id or (opens and comment == "/$" and not depth):
            return nodes
        depth += comment.startswith("$") - (comment == "/$")
        nodes.append(node)
        node = node.next
    return []
