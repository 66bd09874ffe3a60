"""The pieces of an address that a redirect may have made up for one visitor."""

import re
from collections.abc import Collection

_PIECE = re.compile(r"[^/;?&]+")
_RANDOM = re.compile(r"(?<![^\W_])(?=[A-Za-z]*\d)[A-Za-z0-9]{8}|[A-Za-z]{16}|[0-9a-f]{4}-[0-9a-f]{4}")
_CLOCK = re.compile(r"[^=]+=1[789]\d{8}(?:\d{3}|\.\d+)?")


def pieces(address: str) -> set[str]:
    """Its path's segments, and its parameters as `name=value`."""
    return set(_PIECE.findall(address))


def without(address: str, tokens: Collection[str]) -> str:
    path, _, query = address.partition("?")
    path = re.sub(r"[/;]([^/;]+)", lambda piece: "" if piece[1] in tokens else piece[0], path) or "/"
    query = "&".join(pair for pair in query.split("&") if pair not in tokens)
    return f"{path}?{query}" if query else path


def is_same_but_for(address: str, target: str, tokens: Collection[str]) -> bool:
    """A token at the end of a path may bring a slash along."""
    rest = without(target, tokens)
    return rest == address or (bool(tokens) and rest.rstrip("/") == address.rstrip("/"))


def additions(address: str, target: str) -> set[str]:
    """What the target adds, if it is the address and no more than that."""
    added = pieces(target) - pieces(address)
    return added if is_same_but_for(address, target, added) else set()


def possible_tokens(address: str, target: str) -> set[str]:
    """New pieces that look random, and any parameter that is only added."""
    added = additions(address, target)
    new = pieces(target) - pieces(address)
    return {piece for piece in new if looks_random(piece.rpartition("=")[2] or piece) or ("=" in piece and added)}


def looks_random(value: str) -> bool:
    return _RANDOM.search(value) is not None


def is_clock(piece: str) -> bool:
    """A Unix time, which two requests in one second would not show to be a token."""
    return _CLOCK.fullmatch(piece) is not None
