"""A page's main content: what is left when the site's furniture is taken away."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapbot.page.content import FIELD, IMAGE, LINK, LINKED, PROSE, SHORT
from sitemapbot.page.images import is_icon, lazy_source, sources
from sitemapbot.page.markup import select, select_first
from sitemapbot.page.places import IN_A_LINK, ROOT, Place, Placed
from sitemapbot.urls.addresses import Site
from sitemapbot.urls.file_types import ASSET_EXTENSIONS, extension_of
from sitemapbot.urls.spelling import NoiseFilter, path_of, resolve
from sitemapbot.urls.variants import without_numbers

BLOCK_BREAK = "\0"  # the HTML parser lets no NUL into text

_FURNITURE = "nav, aside, [role=navigation], [role=complementary], [role=banner], [role=contentinfo]"
_NOT_TEXT = "script, style, noscript, noframes, input, select, textarea, button, iframe"
_MEDIA = "img, iframe, frame, video, audio, source, embed, object"
# Pages older than landmarks name their furniture instead.
_NAMED_FURNITURE = "#header, #footer, .footer, #sidebar, .sidebar, #nav, #navigation"
_ROTATING = ".related, .related-posts, .related-products, .recommended, .also-viewed, .recently-viewed"
_BREADCRUMBS = ".breadcrumb, .breadcrumbs"
_BUTTONS = "button, input[type=submit], input[type=image]"
_IN_A_STYLE = re.compile(r"""url\(\s*["']?([^"')]+)""")
_SITE_HEADER_AND_FOOTER = ":is(header, footer):not(article *, section *)"
_SIGNS_OF_CONTENT = "h1, main ~ main, article, textarea, [hidden], [style*='display:none'], [style*='display: none']"
_TYPED = ("", "text", "email", "search", "password", "tel", "url")
_TINY = ("0", "1", "2")
# Not the site's own filter: a change of `drop_params` must not change any page's content.
_without_noise = NoiseFilter().clean


Piece = tuple[Place, str, int]
"""A block while it is still text, with its kind."""


@dataclass
class MainPart:
    placed: Placed
    media: list[str]
    media_nodes: list[LexborNode]
    links: list[str]
    link_nodes: list[LexborNode]
    fields: list[LexborNode]
    """Those that are filled in by typing."""
    forms: list[int]
    """For each field, a number for its form."""
    selector_missed: bool
    has_a_button: bool
    urls: list[Piece]
    """The media, then the links."""
    queries: list[Piece]
    """Of the links."""
    asides: list[str]

    @cached_property
    def text(self) -> str:
        """Its text nodes, with BLOCK_BREAK between them."""
        return BLOCK_BREAK.join(self.placed.texts)

    @cached_property
    def size(self) -> int:
        """With spaces collapsed. Past a short page's, it is only a bound."""
        size, texts = -1, iter(self.placed.texts)
        while size < SHORT and (text := next(texts, None)) is not None:
            size += len(" ".join([*text.split(maxsplit=SHORT), ""]))
        return max(0, size) + sum(map(len, texts))

    @property
    def has_a_sign_in_form(self) -> bool:
        """A password field alone, under a paragraph about it, is a tool."""
        if not any(map(_is_a_password, self.fields)):
            return False
        return len(self.fields) > 1 or self.has_a_button or all(len(text) < PROSE for text in self.placed.texts)

    @property
    def form(self) -> list[Piece]:
        """One block for the fields of the forms that ask for a password, and then one for the others."""
        signing_in = {form for form, field in zip(self.forms, self.fields, strict=True) if _is_a_password(field)}
        groups: tuple[set[str], set[str]] = set(), set()
        for form, field in zip(self.forms, self.fields, strict=True):
            groups[form not in signing_in].add(field.attrs.sget("name"))
        return [(ROOT, f"<{' '.join(sorted(names))}>", FIELD) for names in groups if names]


def _is_a_password(field: LexborNode) -> bool:
    return field.attrs.sget("type").lower() == "password"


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


def _main(tree: LexborHTMLParser) -> LexborNode | None:
    return next((main for main in tree.tags("main") if "hidden" not in main.attrs), None) or tree.css_first(
        "[role=main]"
    )


def _default_root(tree: LexborHTMLParser, is_left_open: Callable[[LexborNode], bool]) -> LexborNode | None:
    body = tree.body
    if body is None:
        return tree.css_first("frameset")
    if main := _main(tree):
        return main
    _remove(body, _SITE_HEADER_AND_FOOTER, is_left_open)
    _remove(body, _NAMED_FURNITURE, _holds_the_page)
    return body


def _media_url(source: str, site: Site, base: str) -> str:
    if (resolved := resolve(source, base)) is None:
        return source
    origin, path_and_query = resolved
    is_file = extension_of(path_and_query) in ASSET_EXTENSIONS
    rest = path_of(path_and_query) if is_file else _without_noise(path_and_query)
    return rest if site.owns(origin) else origin + rest


def _is_a_pixel(node: LexborNode) -> bool:
    return node.attrs.get("width") in _TINY and node.attrs.get("height") in _TINY


def _painted(root: LexborNode, is_short: bool) -> Iterator[tuple[LexborNode, str]]:
    """Images in styles and, where they may be all that the page has, in data attributes."""
    for node in select(root, "[style*='url(']"):
        yield from ((node, url) for url in _IN_A_STYLE.findall(node.attrs.sget("style")))
    for node in select(root, "div, span, section, figure, li") if is_short else ():
        if extension_of(url := lazy_source(node.attributes, is_image=True)) in ASSET_EXTENSIONS:
            yield node, url


def _kind_of_image(node: LexborNode, place: Place, own_path: str, address_of: Callable[[str], str | None]) -> int:
    """One in a link is another page's thumbnail, unless the link only enlarges it or goes on in its gallery."""
    if is_icon(node):
        return LINKED
    link = next((up for up in _ancestors(node) if up.tag == "a"), None) if place.key & IN_A_LINK else None
    target = path_of((link and address_of(link.attrs.sget("href"))) or own_path)
    return (
        IMAGE
        if without_numbers(target) == without_numbers(own_path) or extension_of(target) in ASSET_EXTENSIONS
        else LINKED
    )


def _asides(root: LexborNode) -> list[str]:
    """Their text, less links. It tells pages apart, though it moves no date. A page's heading may be in a header."""
    texts: list[str] = []
    for aside in select(root, "aside, header:not(body > *):has(h1)"):
        linked = {
            node.mem_id for link in select(aside, "a, script, style, select") for node in link.traverse(True, True)
        }
        nodes = (node for node in aside.traverse(True, True) if node.mem_id not in linked)
        texts += filter(None, (node.text_content for node in nodes))
    return texts


def text_beside(tree: LexborHTMLParser, content: MainPart) -> str:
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
    is_elsewhere = any(sign not in found for sign in signs) or len("".join(text.split())) > len(found) + PROSE
    return text if is_elsewhere else ""


def main_part(
    tree: LexborHTMLParser,
    html: str,
    selector: str | None,
    site: Site,
    place: tuple[str, str],
    address_of: Callable[[str], str | None],
) -> MainPart:
    """Takes the tree apart, so read everything else from it first. `place` is the page's address and base URL."""
    selected = _selected(tree, selector) if selector else []
    asides = [] if selected or tree.body is None else _asides(_main(tree) or tree.body)
    is_left_open = partial(_is_left_open, html)
    roots = selected or list(filter(None, [_default_root(tree, is_left_open)]))
    placed, has_a_button = Placed(), False
    nodes: list[LexborNode] = []
    painted: list[tuple[LexborNode, str]] = []
    link_nodes: list[LexborNode] = []
    fields: list[LexborNode] = []
    forms: list[int] = []
    for root in roots:
        _remove(root, _FURNITURE, is_left_open)
        _remove(root, f"{_ROTATING}, {_BREADCRUMBS}", _holds_the_page)
        fields += (node for node in select(root, "input, textarea") if node.attrs.sget("type").lower() in _TYPED)
        forms += (next((up.mem_id for up in _ancestors(node) if up.tag == "form"), 0) for node in fields[len(forms) :])
        has_a_button |= bool(fields and select_first(root, _BUTTONS))
        nodes += select(root, _MEDIA)
        _remove(root, _NOT_TEXT)
        placed.add(root)
        painted += _painted(root, sum(map(len, placed.texts)) < SHORT)
        link_nodes += select(root, "a[href]")
    links, queries = [], []
    for link in link_nodes:
        href = link.attrs.sget("href").strip()
        if href and href[0] not in "#?" and (address := address_of(href)):
            links.append((placed.of_attribute(link, "href"), path_of(address), LINK))
        elif href.startswith(("mailto:", "tel:")):
            queries.append((placed.of_attribute(link, "href"), href, LINK))
        if "?" in href and (query := _without_noise(f"/?{href.partition('#')[0].partition('?')[2]}")[1:]):
            queries.append((placed.of_attribute(link, "query"), query, LINK))
    media = []
    for node, source in [*((n, source) for n in nodes if not _is_a_pixel(n) for source in sources(n)), *painted]:
        if source and not source.startswith("#"):
            at = placed.of_attribute(node, "src")
            media.append(
                (at, _media_url(source, site, place[1]), _kind_of_image(node, at, path_of(place[0]), address_of))
            )
    return MainPart(
        *(placed, [url for _, url, _ in media], nodes, [path for _, path, _ in links], link_nodes, fields, forms),
        *(bool(selector and not selected), has_a_button, media + links, queries, asides),
    )
