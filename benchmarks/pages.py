"""The HTML of the generated sites. Page 0 is the start page, and every page belongs in the sitemap."""

import json
import secrets
import time
from collections.abc import Callable, Iterable
from functools import cache
from random import Random

_SYLLABLES = "ba de fi go hu ka le mi no pu".split()
_SPELLING = str.maketrans(dict(zip("0123456789", _SYLLABLES, strict=True)))
_MENU, _CHILDREN, _RELATED = 60, 12, 8


def path(number: int) -> str:
    return f"/catalogue/{_SYLLABLES[number % 10]}/{number}" if number else "/"


def query(number: int) -> str:
    return f"/product.php?id={number}" if number else "/"


def shop(number: int, pages: int) -> str:
    """About 22 KB and 80 links. The last level has no children, so its pages link to other products instead."""
    children, others = _neighbours(number, pages)
    content = f"{_description(number % 50)}{_list(children)}"
    return _document(number, content, f"{_menu(pages, path)}<aside>{_list(others)}</aside>")


def dynamic(number: int, pages: int) -> str:
    """The shop as a script serves it: ids and tracking in queries, two views of each list, and figures in the text."""
    children, others = _neighbours(number, pages)
    random, day = Random(number), f"2024-{1 + number % 12:02}-{1 + number % 28:02}"
    price = f"{random.uniform(5, 500):.2f}"
    product = {"@type": "Product", "name": _name(number), "dateModified": day, "offers": {"price": price}}
    measures = "".join(f"<tr><th>{_name(n)}<td>{random.uniform(1, 200):.1f} cm" for n in range(10, 22))
    sizes = "".join(f"<p>{_name(n)} holds {n} litres, and weighs {n * 37:,} g.</p>" for n in range(20, 40))
    orders = "".join(f'<a href="?id={number}&amp;sort={by}">By {by}</a>' for by in ("name", "price"))
    content = f"""<script type="application/ld+json">{json.dumps(product)}</script>
<img src="/photos/{number}.jpg?w=800" alt=""><p class="price">${price}</p><p>Last updated: {day}</p>
<p>{" ".join(map(_name, random.sample(range(1000, 10_000), 23)))}</p><table>{measures}</table>{sizes}
{_description(number % 50)}{orders if number and children else ""}{_list(children, query)}"""
    related = _list(others, lambda other: f"/product.php?id={other}&amp;utm_source={number}" if other else "/")
    return _document(number, content, f"{_menu(pages, query)}<aside>{related}</aside>")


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


def _neighbours(number: int, pages: int) -> tuple[range, list[int]]:
    first_child = number * _CHILDREN + 1
    children = range(first_child, min(first_child + _CHILDREN, pages))
    return children, Random(number).choices(range(pages), k=_CHILDREN + _RELATED - len(children))


def _list(numbers: Iterable[int], href: Callable[[int], str] = path) -> str:
    return "<ul>" + "".join(f'<li><a class="product" href="{href(n)}"><b>{_name(n)}</b></a>' for n in numbers) + "</ul>"


@cache
def _menu(pages: int, href: Callable[[int], str]) -> str:
    return f"<nav>{_list((n % pages for n in range(_MENU)), href)}</nav>"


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
