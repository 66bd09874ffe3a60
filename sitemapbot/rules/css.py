"""CSS searches through one engine. selectolax would build a new one for every document."""

from selectolax.lexbor import LexborCSSSelector, LexborNode

_engine = LexborCSSSelector()  # type: ignore[no-untyped-call]


def select(node: LexborNode, selector: str) -> list[LexborNode]:
    """The node itself may be among the matches."""
    return _engine.find(selector, node)


def select_first(node: LexborNode, selector: str) -> LexborNode | None:
    return next(iter(select(node, selector)), None)
