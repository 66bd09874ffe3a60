"""Keeps a process that crawls for strangers out of private networks."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import Any

import pycurl

Network = IPv4Network | IPv6Network

ALLOWED_SETTING = "SITEMAPBOT_ALLOWED_NETWORKS"
_NAT64 = IPv6Network("64:ff9b::/96")


class PrivateAddressError(Exception):
    pass


def guard_settings(allowed: Sequence[Network]) -> dict[str, object]:
    return {
        ALLOWED_SETTING: list(allowed),
        "HTTPPROXY_ENABLED": False,  # a proxy would connect for us, to an address that we never see
    }


def may_connect(host: str, allowed: Sequence[Network] = ()) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return False  # a name would be resolved after this check
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    is_special = address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    return (address.is_global and not is_special) or any(address in network for network in allowed)


class Guard:
    """Opens every socket of one download, after names are resolved and whatever led to the request.

    A resolver could hide such addresses too, but the failure would then read "unknown host name".
    """

    def __init__(self, allowed: Sequence[Network]) -> None:
        self._allowed = allowed
        self.has_refused = False

    def open_socket(self, purpose: int, address: Any) -> socket.socket | int:
        if may_connect(address.addr[0], self._allowed):
            return socket.socket(address.family, address.socktype, address.protocol)
        self.has_refused = True
        return int(pycurl.SOCKET_BAD)
