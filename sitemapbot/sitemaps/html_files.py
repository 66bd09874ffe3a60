"""A sitemap as a page for visitors."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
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
from sitemapbot.urls.branches import Branches, branches, name_of

LINKS_PER_PAGE = 2000


class Link(NamedTuple):
    url: str
    title: str
    lastmod: str | None


Pages = Iterable[tuple[str, str, str | None]]
"""Each one's address, title and lastmod."""


def _sections(pages: Pages, origin: str, tree: Branches) -> dict[str, list[Link]]:
    """By the folders into which the site branches. Pages above them, and those alone in one, come first under ""."""
    by_folder = defaultdict(list)
    for address, title, lastmod in pages:
        link = Link(origin + address, title or one_line(unquote(address)), lastmod)
        by_folder[name_of(tree.of(address))].append(link)
    top = [links[0] for folder, links in by_folder.items() if folder and len(links) == 1]
    sections = {"": by_folder.pop("", []) + top} | {name: links for name, links in by_folder.items() if len(links) > 1}
    return {name: links for name, links in sections.items() if links}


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
        self._render([("/", "Home", None)], "https://example.com", branches([]), ["sitemap.html"], 1)

    def _render(self, pages: Pages, origin: str, tree: Branches, names: list[str], number: int) -> bytes:
        sections = _sections(pages, origin, tree)
        try:
            html = self._template.render(site=origin, sections=sections, pages=list(map(quote, names)), number=number)
        except Exception as error:  # a user's template can raise anything
            raise OptionsError(f"Cannot use the html_template {self._name}: {error}.", option="html_template") from None
        return f"{html}\n".encode()

    def write(self, batch: Batch, stem: str, pages: Pages, count: int, origin: str, tree: Branches) -> None:
        """The pages come in the sitemap's order."""
        batch.retire(rf"{re.escape(stem)}-\d+\.html")
        further = islice(batch.free_names(stem, ".html", first=2), math.ceil(count / LINKS_PER_PAGE) - 1)
        names, pages = [f"{stem}.html", *further], iter(pages)
        first = self._render(islice(pages, LINKS_PER_PAGE), origin, tree, names, 1)
        for number, name in enumerate(names[1:], 2):
            batch.add(name, [self._render(islice(pages, LINKS_PER_PAGE), origin, tree, names, number), OUR_MARK])
        batch.add(names[0], [first, OUR_MARK])
