"""A page's videos, from its own markup alone."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from html import unescape
from typing import Any, TypedDict, cast

from selectolax.lexbor import LexborNode

from sitemapbot.page.dates import Clock
from sitemapbot.page.images import lazy_source
from sitemapbot.page.markup import select
from sitemapbot.text import one_line

MAX_VIDEOS = 100

_YOUTUBE = re.compile(
    r"https?://(?:www\.)?(?:youtube(?:-nocookie)?\.com/(?:embed/|watch\?v=)|youtu\.be/)"
    r"(?!videoseries|live_stream)([\w-]{11})(?![\w-])"
)
_VIMEO = re.compile(r"https?://(?:player\.vimeo\.com/video|vimeo\.com)/(\d+)")
_DURATION = re.compile(r"P(?:0Y0M)?(?:0D)?T(?:(\d{1,6})H)?(?:(\d{1,6})M)?(?:(\d{1,6})(?:\.\d+)?S)?", re.ASCII)
_LOCATIONS = ("content_loc", "player_loc")
_LONGEST = {"title": 100, "description": 2048}

Found = dict[str, str | None]


class Video(TypedDict, total=False):
    """The keys are the sitemap's elements, in its order."""

    thumbnail_loc: str
    title: str
    description: str
    content_loc: str
    player_loc: str
    duration: str
    publication_date: str


def _text(value: object) -> str | None:
    """JSON-LD may give a list, or an object with a URL, where one string is meant."""
    value = value[0] if isinstance(value, list) and value else value
    value = value.get("url") or value.get("contentUrl") if isinstance(value, dict) else value
    return value if isinstance(value, str) else None


def _seconds(duration: str | None) -> str | None:
    parts = _DURATION.fullmatch(duration or "")
    seconds = (
        sum(int(part or 0) * unit for part, unit in zip(parts.groups(), (3600, 60, 1), strict=True)) if parts else 0
    )
    return str(seconds) if 1 <= seconds <= 28_800 else None


def _from_json_ld(entities: Iterable[dict[str, Any]], clock: Clock) -> Iterator[Found]:
    for entity in entities:
        inner = entity.get("video")
        for video in (entity, *(inner if isinstance(inner, list) else [inner])):
            if isinstance(video, dict) and "VideoObject" in str(video.get("@type")):
                yield {
                    "thumbnail_loc": _text(video.get("thumbnailUrl") or video.get("thumbnail")),
                    "title": unescape(_text(video.get("name")) or ""),
                    "description": unescape(_text(video.get("description")) or ""),
                    "content_loc": _text(video.get("contentUrl")),
                    "player_loc": _text(video.get("embedUrl")),
                    "duration": _seconds(_text(video.get("duration"))),
                    "publication_date": clock.past(_text(video.get("uploadDate"))),
                }


def _from_open_graph(meta: Mapping[str, str], title: str) -> Iterator[Found]:
    if href := meta.get("og:video:secure_url") or meta.get("og:video:url") or meta.get("og:video"):
        is_file = meta.get("og:video:type", "").startswith("video/") or re.search(r"\.(mp4|webm|m4v|mov|ogv)\b", href)
        yield {
            "thumbnail_loc": meta.get("og:image"),
            "title": meta.get("og:title") or title,
            "content_loc" if is_file else "player_loc": href,
            "duration": _seconds(f"PT{meta.get('og:video:duration') or meta.get('video:duration')}S"),
        }


def _source_of(node: LexborNode) -> str | None:
    return lazy_source(node.attributes) or node.attributes.get("src")


def _from_elements(
    media: Iterable[LexborNode],
    described: Container[str | None],
    title: str,
    description: str | None,
    address_of: Callable[[str], str | None],
) -> Iterator[Found]:
    for node in media:
        attributes = node.attributes
        href = _source_of(node)
        name = attributes.get("title") or attributes.get("aria-label") or title
        # An element has no place for a description of its own.
        named: Found = {"title": name, "description": description or name}
        if node.tag == "video":
            hrefs = list(filter(None, [href, *map(_source_of, select(node, "source"))]))
            # Of several encodings, the one that richer markup names, so that the two are merged.
            href = next((href for href in hrefs if address_of(href) in described), next(iter(hrefs), None))
            yield named | {"thumbnail_loc": attributes.get("poster"), "content_loc": href}
        elif node.tag == "iframe" and _identity(player := address_of(href or "") or "") != player:
            yield named | {"player_loc": href}


def _identity(address: str) -> str:
    """The same for every way of embedding one hosted video."""
    hosted = _YOUTUBE.match(address) or _VIMEO.match(address)
    return hosted[1] if hosted else address


def page_videos(
    entities: Iterable[dict[str, Any]],
    meta: Mapping[str, str],
    media: Iterable[LexborNode],
    title: str,
    own_address: str,
    address_of: Callable[[str], str | None],
    clock: Clock,
) -> tuple[list[Video], list[str]]:
    """The videos that have all that a sitemap needs, and what the others lack."""
    description = meta.get("og:description") or meta.get("description")
    rich = [*_from_json_ld(entities, clock), *_from_open_graph(meta, title)]
    described = {address_of(href) for found in rich for key in _LOCATIONS if (href := found.get(key))}
    embedded = list(_from_elements(media, described, title, description, address_of))
    if len(rich) == len(embedded) == 1 and not described:  # one describes the video, and the other places it
        rich[0] |= {key: embedded[0].get(key) for key in _LOCATIONS}
    merged: list[dict[str, str]] = []
    by_identity: dict[str, dict[str, str]] = {}
    for found in (*rich, *embedded)[:MAX_VIDEOS]:
        video = _with_player_for_watch_page(_cleaned(found, own_address, address_of))
        identities = [_identity(video[key]) for key in _LOCATIONS if key in video]
        known = next((by_identity[identity] for identity in identities if identity in by_identity), None)
        if known is None:
            merged.append(known := {})
        known.update(video | known)  # the richer sources come first, and win
        by_identity |= dict.fromkeys(identities, known)
    videos, faults = [], []
    for video in merged:
        location = video.get("content_loc") or video.get("player_loc")
        if youtube := _YOUTUBE.match(video.get("player_loc", "")):
            video.setdefault("thumbnail_loc", f"https://i.ytimg.com/vi/{youtube[1]}/hqdefault.jpg")
        video = _cleaned({"description": description}, own_address, address_of) | video
        lacking = [key.removesuffix("_loc") for key in ("thumbnail_loc", "title", "description") if key not in video]
        if lacking or not location:
            faults.append(f"{location or 'a video'} has no {' and no '.join(lacking or ['location of its own'])}")
        else:
            videos.append(cast("Video", {key: video[key] for key in Video.__annotations__ if key in video}))
    return videos, faults


def _with_player_for_watch_page(video: dict[str, str]) -> dict[str, str]:
    """A `content_loc` must be a media file, and a host's page for the video is none."""
    location = video.get("content_loc", "")
    for host, player in ((_YOUTUBE, "https://www.youtube.com/embed/"), (_VIMEO, "https://player.vimeo.com/video/")):
        if hosted := host.match(location):
            del video["content_loc"]
            video.setdefault("player_loc", player + hosted[1])
    return video


def _cleaned(found: Found, own_address: str, address_of: Callable[[str], str | None]) -> dict[str, str]:
    values = {
        key: address_of(value) if key.endswith("_loc") else one_line(value, _LONGEST.get(key, 100))
        for key, value in found.items()
        if value and value.strip()
    }
    return {
        key: value for key, value in values.items() if value and not (key.endswith("_loc") and value == own_address)
    }
