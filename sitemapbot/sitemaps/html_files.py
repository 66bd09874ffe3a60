"""A sitemap as a page for visitors."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from jinja2 import Environment, StrictUndefined

from sitemapbot.errors import OptionsError
from sitemapbot.sitemaps.batch import Batch
from sitemapbot.sitemaps.xml import OUR_MARK
from sitemapbot.text import one_line
from sitemapbot.urls.branches import LANGUAGE, Branches, branches, name_of

LINKS_PER_PAGE = 2000


class Link(NamedTuple):
    url: str
    title: str
    lastmod: str | None


class Section(NamedTuple):
    heading: str
    url: str
    """Where it begins."""
    size: int


Page = tuple[str, str, str | None]
"""Its address, title and lastmod."""
Sections = dict[str, list[Link]]


def _as_people_sort(text: str) -> list[str | int]:
    """Whatever the case and the accents, and 9 before 10."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", letters))]


def _grouped(pages: Iterable[Page], tree: Branches, language: str = "") -> Iterator[tuple[str, list[Page]]]:
    """By the folders into which the site, or one language of it, branches. The rest come first, and languages last."""
    by_name = defaultdict(list)
    for page in pages:
        by_name[name_of(tree.of(page[0]))].append(page)
    rest = by_name.pop("", []) + by_name.pop(language, [])
    rest += [by_name.pop(name)[0] for name in list(by_name) if len(by_name[name]) == 1]
    if rest:
        yield language, rest
    for name in sorted(by_name, key=lambda name: (bool(LANGUAGE.fullmatch(name)), _as_people_sort(name))):
        if language:
            yield f"{language}/{name}", by_name[name]
        elif LANGUAGE.fullmatch(name):
            yield from _grouped(by_name[name], branches(page[0] for page in by_name[name]), name)
        else:
            yield name, by_name[name]


def _heading(name: str) -> str:
    """A language keeps its code: /uk/ and /it/ may be no language at all."""
    first, _, folder = name.partition("/")
    code, folder = (first.upper(), folder) if LANGUAGE.fullmatch(first) else ("", name)
    words = re.sub("[-_]", " ", folder)
    return ": ".join(filter(None, [code, words[:1].upper() + words[1:]]))


def _laid_out(pages: Iterable[Page], origin: str, tree: Branches) -> list[Sections]:
    """The sections of each file. One may go on in the next."""
    laid_out, placed = list[Sections](), 0
    for name, group in _grouped(pages, tree):
        links = (Link(origin + address, title or one_line(unquote(address)), date) for address, title, date in group)
        for link in sorted(links, key=lambda link: (_as_people_sort(link.title), link.url)):
            if placed % LINKS_PER_PAGE == 0:
                laid_out.append({})
            laid_out[-1].setdefault(name, []).append(link)
            placed += 1
    return laid_out


def _contents(laid_out: list[Sections], names: list[str]) -> dict[str, Section]:
    contents: dict[str, Section] = {}
    for sections, file in zip(laid_out, names, strict=True):
        for name, links in sections.items():
            section = contents.get(name) or Section(_heading(name), f"{file}#{quote(name)}", 0)
            contents[name] = section._replace(size=section.size + len(links))
    return contents


class HtmlPages:
    def __init__(self, template: str | None) -> None:
        """Tries the template at once, so that a fault in it shows before the crawl."""
        source = Path(template).expanduser() if template else files(__package__) / "templates" / "sitemap.html"
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        self._name = template
        try:
            self._template = environment.from_string(source.read_text(encoding="utf-8-sig"))
        except Exception as error:
            raise OptionsError(f"Cannot use the html_template {template}: {error}.", option="html_template") from None
        next(self._rendered([{"": [Link("https://example.com/", "Home", None)]}], "https://example.com", ["a.html"]))

    def _rendered(self, laid_out: list[Sections], origin: str, names: list[str]) -> Iterator[bytes]:
        pages = list(map(quote, names))
        shared = {"site": origin, "pages": pages, "contents": _contents(laid_out, pages)}
        for number, sections in enumerate(laid_out, 1):
            try:
                html = self._template.render(shared, sections=sections, number=number)
            except Exception as error:  # a user's template can raise anything
                what = f"Cannot use the html_template {self._name}: {error}."
                raise OptionsError(what, option="html_template") from None
            yield f"{html}\n".encode()

    def write(self, batch: Batch, stem: str, pages: Iterable[Page], origin: str, tree: Branches) -> None:
        batch.retire(rf"{re.escape(stem)}-\d+\.html")
        laid_out = _laid_out(pages, origin, tree)
        names = [f"{stem}.html", *islice(batch.free_names(stem, ".html", first=2), len(laid_out) - 1)]
        first = next(rendered := self._rendered(laid_out, origin, names))
        for name, html in zip(names[1:], rendered, strict=True):
            batch.add(name, [html, OUR_MARK])
        batch.add(names[0], [first, OUR_MARK])
