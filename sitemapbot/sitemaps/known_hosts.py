"""Checks an SSH server's key by ~/.ssh/known_hosts. paramiko's own reader fails on a marker, and knows no wildcard."""

from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import paramiko


def _matches(patterns: str, host: str) -> bool:
    if patterns.startswith("|1|"):
        with suppress(ValueError, AssertionError):  # paramiko asserts the salt's length
            return paramiko.HostKeys.hash_host(host, patterns) == patterns
    names = patterns.lower().replace("[", "[[]").split(",")
    matching = [name for name in names if fnmatchcase(host, name.removeprefix("!"))]
    return bool(matching) and not any(name.startswith("!") for name in matching)


class KnownHost(paramiko.MissingHostKeyPolicy):
    """A client that has loaded no keys asks this about every server, before it sends a login."""

    def __init__(self, host: str, port: int) -> None:
        self._scan = f"ssh-keyscan -p {port} {host}"
        self._keys: list[tuple[str, str, str]] = []
        """Each one's marker, type and value."""
        path, name = Path("~/.ssh/known_hosts").expanduser(), host if port == 22 else f"[{host}]:{port}"
        for line in path.read_text("utf-8-sig", "replace").splitlines() if path.exists() else ():
            fields = line.split()
            marker = fields.pop(0) if fields and fields[0].startswith(("@", "#")) else ""
            if len(fields) >= 3 and marker[:1] != "#" and _matches(fields[0], name):
                self._keys.append((marker, fields[1], fields[2]))

    def transport(self, connection: Any, /, **options: Any) -> paramiko.Transport:
        """One that asks first for the types of key that are known."""
        transport = paramiko.Transport(connection, **options)
        known = {kind for marker, kind, _ in self._keys if not marker}
        security = transport.get_security_options()
        security.key_types = sorted(
            security.key_types, key=lambda kind: ("ssh-rsa" if kind.startswith("rsa-") else kind) not in known
        )
        return transport

    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        markers = {marker for marker, _, _ in self._keys}
        its_markers = {marker for marker, _, value in self._keys if value == key.get_base64()}
        if "@revoked" in its_markers:
            why = "has a key that ~/.ssh/known_hosts marks as revoked"
        elif "" in its_markers:
            return
        elif "" in markers:
            why = "has another key than the one in ~/.ssh/known_hosts. Connect with sftp to see why"
        elif "@cert-authority" in markers:
            why = f"has no key of its own in ~/.ssh/known_hosts, and certificates are not read. Add one: {self._scan}"
        else:
            why = "is not in ~/.ssh/known_hosts. Connect to it once with sftp"
        raise paramiko.SSHException(f"{hostname} {why}")
