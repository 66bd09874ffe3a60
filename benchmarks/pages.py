"""The HTML of the generated sites. Page 0 is the start page, and every page belongs in the sitemap."""

import secrets
import time
from collections.abc import Iterable
from functools import cache
from random import Random

_SYLLABLES = "ba de fi go hu ka le mi no pu".split()
_SPELLING = str.maketrans(dict(zip("0123456789", _SYLLABLES, strict=True)))
_MENU, _CHILDREN, _RELATED = 60, 12, 8


def path(number: int) -> str:
    return f"/catalogue/{_SYLLABLES[number % 10]}/{number}" if number else "/"


def shop(number: int, pages: int) -> str:
    """About 22 KB and 80 links. The last level has no children, so its pages link to other products instead."""
    first_child = number * _CHILDREN + 1
    children = range(first_child, min(first_child + _CHILDREN, pages))
    others = Random(number).choices(range(pages), k=_CHILDREN + _RELATED - len(children))
    content = f"{_description(number % 50)}{_list(children)}"
    return _document(number, content, f"{_menu(pages)}<aside>{_list(others)}</aside>")


def chain(number: int, pages: int) -> str:
    """Each page links only to the next."""
    return _document(number, _description(number % 50) + _list([number + 1] if number + 1 < pages else []))


def wide(number: int, pages: int) -> str:
    """The start page links to all the others, with 100 bytes a link."""
    links = (f'<p><a href="{path(n)}">{_name(n)}</a> '.ljust(96, ".") + "</p>" for n in range(1, pages))
    return _document(number, "" if number else "".join(links))


def _name(number: int) -> str:
    """A word of the page's own, because pages that differ only in digits look like a trap."""
    return str(number).translate(_SPELLING)


def _list(numbers: Iterable[int]) -> str:
    return "<ul>" + "".join(f'<li><a class="product" href="{path(n)}"><b>{_name(n)}</b></a>' for n in numbers) + "</ul>"


@cache
def _menu(pages: int) -> str:
    return f"<nav>{_list(n % pages for n in range(_MENU))}</nav>"


@cache
def _description(seed: int) -> str:
    random = Random(seed)
    return "\n".join(f"<p>{' '.join(map(_name, random.sample(range(100, 1000), 23)))}</p>" for _ in range(100))


def _document(number: int, content: str, navigation: str = "") -> str:
    """The token and the clock change with every answer, and the main content never."""
    name, token = _name(number), secrets.token_hex(8)
    return f"""<!DOCTYPE html>
<html lang="en">
<head><title>{name}</title><script nonce="{token}">window.session = "{token}"</script></head>
<body>{navigation}<main><h1>All about {name}</h1>{content}</main><footer>{time.ctime()}</footer></body>
</html>"""
