"""A page's main content: what is left when the site's furniture is taken away."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapbot.page.markup import select, select_first
from sitemapbot.site.addresses import Site
from sitemapbot.site.file_types import ASSET_EXTENSIONS, extension_of
from sitemapbot.site.urls import NoiseFilter, path_of, resolve

BLOCK_BREAK = "\0"  # the HTML parser lets no NUL into text

_FURNITURE = "nav, aside, [role=navigation], [role=complementary], [role=banner], [role=contentinfo]"
_NOT_TEXT = "script, style, noscript, noframes, input, select, textarea, button, iframe"
_MEDIA = "img, iframe, frame, video, audio, source, embed, object"
# Pages older than landmarks name their furniture instead.
_NAMED_FURNITURE = "#header, #footer, .footer, #sidebar, .sidebar, #nav, #navigation"
_ROTATING = ".related, .related-posts, .related-products, .recommended, .also-viewed, .recently-viewed"
_SITE_HEADER_AND_FOOTER = ":is(header, footer):not(article *, section *)"
_COUNTED_CHARACTERS = 1000
_TINY = ("0", "1", "2")
# Not the site's own filter: a change of `drop_params` must not change any page's content.
_without_noise = NoiseFilter().clean


def _collapsed_length(text: str) -> int:
    return len(" ".join(text.replace(BLOCK_BREAK, " ").split(maxsplit=_COUNTED_CHARACTERS // 2)))


@dataclass(frozen=True)
class Content:
    text: str
    """Its text nodes, with BLOCK_BREAK between them."""
    media: list[str]
    media_nodes: list[LexborNode]
    links: list[str]
    has_password_field: bool
    selector_missed: bool

    @cached_property
    def _length(self) -> int:
        # The beginning of a long text is nearly always enough.
        beginning = _collapsed_length(self.text[: 2 * _COUNTED_CHARACTERS])
        return beginning if beginning >= _COUNTED_CHARACTERS else _collapsed_length(self.text)

    def is_shorter_than(self, characters: int) -> bool:
        """With spaces collapsed."""
        assert characters <= _COUNTED_CHARACTERS
        return self._length < characters


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) is not None:
        yield parent
        node = parent


def _selected(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    matches = {node.mem_id: node for node in tree.css(selector)}
    return [node for node in matches.values() if not any(up.mem_id in matches for up in _ancestors(node))]


def _remove(root: LexborNode, selector: str, keep: Callable[[LexborNode], bool] | None = None) -> None:
    for node in select(root, selector):
        if node.mem_id != root.mem_id and not (keep and keep(node)):
            node.decompose(recursive=False)


def _holds_the_page(node: LexborNode) -> bool:
    """A wrapper may be called "sidebar" only because it has one."""
    return select_first(node, "h1, #content, .content") is not None


def _default_root(tree: LexborHTMLParser) -> LexborNode | None:
    body = tree.body
    if body is None:
        return tree.css_first("frameset")
    shown = (main for main in tree.tags("main") if "hidden" not in main.attrs)
    if main := next(shown, None) or select_first(body, "[role=main]"):
        return main
    _remove(body, _SITE_HEADER_AND_FOOTER)
    _remove(body, _NAMED_FURNITURE, _holds_the_page)
    return body


def _media(nodes: list[LexborNode], site: Site, base: str) -> Iterator[str]:
    for node in nodes:
        attributes = node.attributes
        if attributes.get("width") in _TINY and attributes.get("height") in _TINY:
            continue  # a tracking pixel
        source = next(filter(None, map(attributes.get, ("data-src", "src", "data", "data-srcset", "srcset"))), "")
        if resolved := source and resolve(source, base):
            origin, path_and_query = resolved
            is_file = extension_of(path_and_query) in ASSET_EXTENSIONS
            source = path_of(path_and_query) if is_file else _without_noise(path_and_query)
            yield source if site.owns(origin) else origin + source
        elif source:
            yield source


def main_content(
    tree: LexborHTMLParser,
    selector: str | None,
    site: Site,
    base: str,
    address_of: Callable[[str], str | None],
) -> Content:
    """Takes the tree apart, so read everything else from it first."""
    selected = _selected(tree, selector) if selector else []
    roots = selected or list(filter(None, [_default_root(tree)]))
    texts: list[str] = []
    nodes: list[LexborNode] = []
    links: list[str] = []
    has_password_field = False
    for root in roots:
        _remove(root, _FURNITURE)
        _remove(root, _ROTATING, _holds_the_page)
        has_password_field |= select_first(root, "input[type=password i]") is not None
        nodes += select(root, _MEDIA)
        _remove(root, _NOT_TEXT)
        texts.append(root.text(separator=BLOCK_BREAK))
        for link in select(root, "a[href]"):
            href = link.attrs.sget("href").strip()
            if href and href[0] not in "#?" and (address := address_of(href)):
                links.append(path_of(address))
    media = list(_media(nodes, site, base))
    return Content(BLOCK_BREAK.join(texts), media, nodes, links, has_password_field, bool(selector and not selected))
