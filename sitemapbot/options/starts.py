"""Several start URLs: the first is `url`, and the others are further start pages of the same site."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Annotated

from pydantic import BeforeValidator

from sitemapbot.options.values import WebUrlOrPath, parse_web_url

_BETWEEN_URLS = re.compile(r",?\s+|,(?=https?://)")
_BEFORE_A_URL = re.compile(r",?\s+(?=https?://)")  # a folder's name may have spaces


def _split(value: object) -> object:
    texts = [value] if isinstance(value, str) else value
    if isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts):
        return [url for text in texts for url in _BETWEEN_URLS.split(text) if url]
    return value


StartUrls = Annotated[tuple[WebUrlOrPath, ...], BeforeValidator(_split)]


def names_a_start(arguments: Mapping[str, object]) -> bool:
    return any(map(arguments.get, ("url", "start_urls", "config")))


def with_one_url(arguments: Mapping[str, object]) -> dict[str, object]:
    urls, further = arguments.get("url") or (), _split(arguments.get("start_urls") or ())
    urls = _BEFORE_A_URL.split(urls) if isinstance(urls, str) else urls
    if not (isinstance(urls, Sequence) and isinstance(further, Sequence) and (urls or further)):
        return dict(arguments)
    first, *others = chain(urls, further)
    return {**arguments, "url": first} | ({"start_urls": others} if others or further else {})


def on_another_host(url: str, further: tuple[str, ...]) -> str | None:
    def host(url: str) -> str:
        return parse_web_url(url).host.removeprefix("www.")

    return next((host(other) for other in further if not other.startswith("/") and host(other) != host(url)), None)
