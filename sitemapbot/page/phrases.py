"""What tells a page from a view, a form or an empty state: its own words, its gist and its forms."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote, unquote_plus
from zlib import crc32

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapbot.page.content import BLOCK_BREAK, Content, media_urls
from sitemapbot.page.digests import digest, pack, unpack
from sitemapbot.page.facts import Mark
from sitemapbot.page.images import is_icon
from sitemapbot.page.markup import select
from sitemapbot.site.addresses import Site
from sitemapbot.site.families import parameters_of, without_numbers
from sitemapbot.site.file_types import ASSET_EXTENSIONS, extension_of
from sitemapbot.site.urls import path_of

PROSE = 100
"""So many bytes of text, less its spaces, are more than a notice."""

_SPACE = b" \t\n\r\f"
_DIGIT = re.compile(rb"[0-9]")
_NUMBER = re.compile(r"(?<![0-9])[0-9]{1,12}(?![0-9])")
_NEARBY = 10
_MOST_PHRASES = 64
_A_LINE, _AROUND_A_FORM = 100, 400
_FEW_LINKS = 3
_CONTACT = re.compile(r"\d\D{0,3}\d\D{0,3}\d|\d\d? \w+ ?\w*,|\w@\w")  # a telephone, a street or a mailbox


def pack_phrases(content: Content, address: str, site: Site, base: str) -> bytes:
    """Each block that could be the page's own, with its size. A short one with a digit or the URL in it is not."""
    values = " ".join(map(unquote_plus, parameters_of(address).values())).lower()
    echoes = [word.encode() for word in re.findall(r"[^\W_]{2,}", values)]
    of_links = set(_blocks(BLOCK_BREAK.join(link.text(separator=BLOCK_BREAK) for link in content.link_nodes)))
    sizes = {
        crc32(block): len(block)
        for block in _blocks(content.text)
        if block not in of_links
        and (len(block) >= PROSE or not (_DIGIT.search(block) or any(map(block.lower().__contains__, echoes))))
        and any(map(str.isalpha, block.decode()))
    }
    # An image in a link is another page's thumbnail, unless the link only enlarges it.
    leading_on = (link for link in content.link_nodes if extension_of(link.attrs.sget("href")) not in ASSET_EXTENSIONS)
    thumbnails = {image.mem_id for link in leading_on for image in select(link, "img, source")} if content.media else ()
    own_media = media_urls(
        [node for node in content.media_nodes if node.mem_id not in thumbnails and not is_icon(node)], site, base
    )
    sizes |= {crc32(source.encode()): PROSE for source in own_media}
    largest = sorted(sizes.items(), key=lambda phrase: -phrase[1])[:_MOST_PHRASES]
    return pack([number for phrase in largest for number in phrase])


def unpack_phrases(packed: bytes) -> Iterator[tuple[int, int]]:
    numbers = unpack(packed)
    return zip(numbers[::2], numbers[1::2], strict=True)


def _blocks(text: str) -> Iterator[bytes]:
    return filter(None, text.encode().translate(None, _SPACE).split(BLOCK_BREAK.encode()))


def gist_of(content: Content, beside: str, address: str) -> int:
    """The same for "Nothing at /a" and "Nothing at /b", and for "Page 7: no posts" and "Page 8: no posts"."""
    text, path = f"{beside}{BLOCK_BREAK}{content.text}", path_of(address)
    if path != "/" or path != address:
        forms = {form for whole in (address, path, path[1:]) for form in (whole, unquote(whole))}
        name = [path.rstrip("/").rpartition("/")[2], *parameters_of(address).values()][-1]
        forms |= {name, unquote_plus(name)} if len(name) > 2 and not name.isdecimal() else set()
        for form in sorted(forms, key=len, reverse=True):
            if form and form in text:
                text = re.sub(rf"(?<!\w){re.escape(form)}(?![\w/])|(?<=\d){re.escape(form)}", "\1", text)
    if numbers := list(map(int, _NUMBER.findall(address))):
        text = _NUMBER.sub(
            lambda found: "" if any(abs(int(found[0]) - n) <= _NEARBY for n in numbers) else found[0], text
        )
    own = without_numbers(path)
    links = (link for link in content.links if without_numbers(link) != own)
    return digest(*_blocks(text), b"", "\n".join([*content.media, *links]).encode())


def emptiness(content: Content) -> int:
    """The marks of a page that may be no more than a form or an empty state."""
    if not content.is_shorter_than(_AROUND_A_FORM if content.fields else _A_LINE):
        return 0
    if any(len(block) >= PROSE for block in _blocks(content.text)):  # a paragraph, where a form has only labels
        return 0
    if _CONTACT.search(content.text) or any(not is_icon(node) for node in content.media_nodes):
        return 0
    if any(link.attrs.sget("href").startswith(("mailto:", "tel:")) for link in content.link_nodes):
        return 0
    if len(set(content.links)) > _FEW_LINKS:
        return 0
    return Mark.LITTLE_BUT_A_FORM if content.fields else Mark.BARE


def form_of(fields: list[LexborNode]) -> int | None:
    """The same wherever one form appears."""
    return digest(*sorted({field.attrs.sget("name").encode() for field in fields})) if fields else None


def pack_actions(tree: LexborHTMLParser, address: str, address_of: Callable[[str], str | None]) -> bytes:
    """The other paths that the page's forms are sent to, and the folders above them."""
    actions = {path_of(address_of(action) or "") for form in tree.tags("form") if (action := form.attrs.get("action"))}
    own = path_of(address).rstrip("/")
    paths = {"/".join(action.split("/")[:end]).rstrip("/") for action in actions for end in range(2, 6)}
    return pack(
        sorted(action_key(path) for path in paths if path.startswith("/") and not f"{own}/".startswith(f"{path}/"))
    )


def action_key(address: str) -> int:
    return crc32(path_of(address).rstrip("/").encode())
