"""On PYTHONPATH, this is the resolver of a server and of its crawls. It asks nobody."""

import socket

_real = socket.getaddrinfo
_ANSWERS = {"public.test": ["127.0.0.2"], "inside.test": ["127.0.0.1"], "localhost": ["127.0.0.1"]}
_ANSWERS["turncoat.test"] = ["127.0.0.2", "127.0.0.1"]


def _getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
    addresses = _ANSWERS.get(host, [host])
    return [row for one in addresses for row in _real(one, port, family, type, proto, flags | socket.AI_NUMERICHOST)]


socket.getaddrinfo = _getaddrinfo
