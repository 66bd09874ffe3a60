"""Where a request goes and what it says there, spelt as the request spells it."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.exceptions import UnsupportedURLSchemeError
from scrapy.utils.httpobj import urlparse_cached

from sitemapbot.options.access import SOCKS, SOCKS_PORT, Proxy

PROXY_SETTING = "SITEMAPBOT_PROXY_OPTION"

_PORTS = {"http": 80, "https": 443}
_NO_LINE_BREAKS = bytes.maketrans(b"\r\n\0", b"   ")


@dataclass(slots=True)
class Route:
    scheme: str
    authority: str
    target: str
    """For the request line."""
    host: str
    port: int
    proxy: Proxy | None = None
    is_forwarded: bool = False
    """The proxy reads the request and answers it. Otherwise it only carries the bytes."""


def proxy_of(request: Request) -> Proxy | None:
    """As Scrapy's middleware leaves it, from the environment or from a project."""
    if not (given := request.meta.get("proxy")):
        return None
    url = urlsplit(given if "//" in given else f"//{given}")
    scheme = url.scheme if url.scheme in ("https", *SOCKS) else "http"
    port = url.port or _PORTS.get(scheme, SOCKS_PORT)
    return Proxy(scheme, url.hostname or "", port, request.headers.get(b"Proxy-Authorization"))


def route_of(request: Request, proxy: Proxy | None) -> Route:
    url = urlparse_cached(request)
    if url.scheme not in _PORTS:
        raise UnsupportedURLSchemeError(f"Unsupported URL scheme '{url.scheme}'")
    authority = url.netloc.rpartition("@")[2]
    rest = request.url.partition("#")[0][len(f"{url.scheme}://{url.netloc}") :]
    target = rest if rest.startswith("/") else f"/{rest}"
    if is_forwarded := proxy is not None and proxy.scheme not in SOCKS and url.scheme == "http":
        target = f"http://{authority}{target}"
    return Route(url.scheme, authority, target, url.hostname or "", url.port or _PORTS[url.scheme], proxy, is_forwarded)


def header_lines(request: Request) -> list[bytes]:
    """Without the proxy's credentials, which the site must not see."""
    return [
        header_line(name, value)
        for name, values in request.headers.items()
        if name != b"Proxy-Authorization"
        for value in values
    ]


def header_line(name: bytes, value: bytes) -> bytes:
    return (name + b": " + value).translate(_NO_LINE_BREAKS).rstrip()
