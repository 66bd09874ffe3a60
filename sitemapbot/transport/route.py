"""Where a request goes and what it says there, spelt as the request spells it."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.exceptions import UnsupportedURLSchemeError
from scrapy.utils.httpobj import urlparse_cached

_PORTS = {"http": 80, "https": 443}
_NO_LINE_BREAKS = bytes.maketrans(b"\r\n\0", b"   ")


@dataclass(frozen=True, slots=True)
class Route:
    scheme: str
    authority: str
    target: str
    """For the request line."""
    host: str
    """With `port`, what is connected to: the proxy, if there is one."""
    port: int
    proxy: str = ""

    @property
    def is_tunnelled(self) -> bool:
        return bool(self.proxy) and self.scheme == "https"


def route_of(request: Request) -> Route:
    url = urlparse_cached(request)
    if url.scheme not in _PORTS:
        raise UnsupportedURLSchemeError(f"Unsupported URL scheme '{url.scheme}'")
    authority = url.netloc.rpartition("@")[2]
    rest = request.url.partition("#")[0][len(f"{url.scheme}://{url.netloc}") :]
    target = rest if rest.startswith("/") else f"/{rest}"
    if not (given := request.meta.get("proxy")):
        return Route(url.scheme, authority, target, url.hostname or "", url.port or _PORTS[url.scheme])
    proxy = urlsplit(given if "//" in given else f"//{given}")
    scheme = "https" if proxy.scheme == "https" else "http"
    host, port = proxy.hostname or "", proxy.port or _PORTS[scheme]
    if url.scheme == "http":
        target = f"http://{authority}{target}"
    return Route(url.scheme, authority, target, host, port, f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}")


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
