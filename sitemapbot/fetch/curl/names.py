"""Looks names up with Scrapy's resolver, so that its cache and a project's own resolver apply to libcurl too."""

import asyncio
from functools import lru_cache
from ipaddress import ip_address
from typing import Any

from scrapy.exceptions import CannotResolveHostError


class _Receiver:
    """Twisted's `IResolutionReceiver`."""

    def __init__(self) -> None:
        self.found: asyncio.Future[list[str]] = asyncio.get_running_loop().create_future()
        self._addresses: list[str] = []

    def resolutionBegan(self, resolution: object) -> None:
        pass

    def addressResolved(self, address: Any) -> None:
        self._addresses.append(address.host)

    def resolutionComplete(self) -> None:
        if not self.found.done():
            self.found.set_result(self._addresses)


@lru_cache(256)
def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


async def look_up(host: str, port: int, seconds: float) -> str:
    """An entry for libcurl's `RESOLVE`."""
    from twisted.internet import reactor

    try:
        host.encode("idna")
    except UnicodeError:  # the resolver would never answer
        raise CannotResolveHostError(f"{host} is not a host name") from None
    if host.removesuffix(".").endswith(".localhost"):  # by RFC 6761, which a system's resolver may not know
        return f"{host}:{port}:127.0.0.1,[::1]"
    receiver = _Receiver()
    reactor.nameResolver.resolveHostName(receiver, host, port)
    found = receiver.found
    addresses = found.result() if found.done() else await asyncio.wait_for(found, seconds)
    if not addresses:
        raise CannotResolveHostError(f"no address for {host}")
    return f"{host}:{port}:" + ",".join(f"[{address}]" if ":" in address else address for address in addresses)
