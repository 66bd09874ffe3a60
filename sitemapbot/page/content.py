"""A page's main content: what is left when the site's furniture is taken away."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapbot.page.images import sources
from sitemapbot.page.markup import select, select_first
from sitemapbot.page.places import Place, Placed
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
_SIGNS_OF_CONTENT = "h1, main ~ main, article, textarea, [hidden], [style*='display:none'], [style*='display: none']"
_TYPED = ("", "text", "email", "search", "password", "tel", "url")
_PARAGRAPH = 100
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
    link_nodes: list[LexborNode]
    fields: list[LexborNode]
    """Those that are filled in by typing."""
    selector_missed: bool
    placed: Placed
    """The same text."""
    urls: list[tuple[Place, str]]
    """The media, then the links."""
    queries: list[tuple[Place, str]]
    """Of the links."""

    @property
    def has_password_field(self) -> bool:
        return any(field.attrs.sget("type").lower() == "password" for field in self.fields)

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


def _is_left_open(html: str, node: LexborNode) -> bool:
    """Without its end tag, an element swallows all that follows it in its parent."""
    following = node.next
    while following is not None and (following.is_empty_text_node or following.is_comment_node):
        following = following.next
    if following is not None or node.tag not in ("nav", "aside", "header"):
        return False
    return _lacks_an_end_tag(html, node.tag)


@lru_cache(maxsize=3)
def _lacks_an_end_tag(html: str, tag: str) -> bool:
    return html.count(f"<{tag}>") + html.count(f"<{tag} ") > html.count(f"</{tag}")


def _default_root(tree: LexborHTMLParser, is_left_open: Callable[[LexborNode], bool]) -> LexborNode | None:
    body = tree.body
    if body is None:
        return tree.css_first("frameset")
    shown = (main for main in tree.tags("main") if "hidden" not in main.attrs)
    if main := next(shown, None) or select_first(body, "[role=main]"):
        return main
    _remove(body, _SITE_HEADER_AND_FOOTER, is_left_open)
    _remove(body, _NAMED_FURNITURE, _holds_the_page)
    return body


def media_urls(nodes: list[LexborNode], site: Site, base: str) -> Iterator[str]:
    for node in nodes:
        attributes = node.attributes
        if attributes.get("width") in _TINY and attributes.get("height") in _TINY:
            continue  # a tracking pixel
        for source in filter(None, sources(node)):
            if resolved := resolve(source, base):
                origin, path_and_query = resolved
                is_file = extension_of(path_and_query) in ASSET_EXTENSIONS
                rest = path_of(path_and_query) if is_file else _without_noise(path_and_query)
                yield rest if site.owns(origin) else origin + rest
            else:
                yield source


def text_beside(tree: LexborHTMLParser, content: Content) -> str:
    """All of the page's text but its links, if that suggests that the short `content` is not the real one.

    Takes the tree apart.
    """
    if (body := tree.body) is None:
        return ""
    _remove(body, "script, style, a, select, button")
    unseen = [fragment.text() for fragment in body.template_fragments()]
    text = " ".join([body.text(separator=" "), *unseen])
    found = "".join(content.text.replace(BLOCK_BREAK, "").split())
    signs = ("".join(part.split()) for part in [*unseen, *(node.text() for node in select(body, _SIGNS_OF_CONTENT))])
    is_elsewhere = any(sign not in found for sign in signs) or len("".join(text.split())) > len(found) + _PARAGRAPH
    return text if is_elsewhere else ""


def main_content(
    tree: LexborHTMLParser,
    html: str,
    selector: str | None,
    site: Site,
    base: str,
    address_of: Callable[[str], str | None],
) -> Content:
    """Takes the tree apart, so read everything else from it first."""
    selected = _selected(tree, selector) if selector else []
    is_left_open = partial(_is_left_open, html)
    roots = selected or list(filter(None, [_default_root(tree, is_left_open)]))
    placed = Placed()
    nodes: list[LexborNode] = []
    link_nodes: list[LexborNode] = []
    fields: list[LexborNode] = []
    for root in roots:
        _remove(root, _FURNITURE, is_left_open)
        _remove(root, _ROTATING, _holds_the_page)
        fields += (node for node in select(root, "input, textarea") if node.attrs.sget("type").lower() in _TYPED)
        nodes += select(root, _MEDIA)
        _remove(root, _NOT_TEXT)
        placed.add(root)
        link_nodes += select(root, "a[href]")
    links, queries = [], []
    for link in link_nodes:
        href = link.attrs.sget("href").strip()
        if href and href[0] not in "#?" and (address := address_of(href)):
            links.append((placed.of_attribute(link, "href"), path_of(address)))
        elif href.startswith(("mailto:", "tel:")):
            queries.append((placed.of_attribute(link, "href"), href))
        if "?" in href and (query := _without_noise(f"/?{href.partition('#')[0].partition('?')[2]}")[1:]):
            queries.append((placed.of_attribute(link, "query"), query))
    media = [(placed.of_attribute(node, "src"), url) for node in nodes for url in media_urls([node], site, base)]
    return Content(
        *(BLOCK_BREAK.join(placed.texts), [url for _, url in media], nodes, [path for _, path in links], link_nodes),
        *(fields, bool(selector and not selected), placed, media + links, queries),
    )
