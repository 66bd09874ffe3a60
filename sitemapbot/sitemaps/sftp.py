"""A folder on an SSH server. Not through fsspec, which reads no known_hosts and so cannot check the server's key."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, unquote

import paramiko

from sitemapbot.sitemaps.folder import WORLD_READABLE
from sitemapbot.sitemaps.known_hosts import KnownHost
from sitemapbot.sitemaps.reading import MAX_READ_BYTES
from sitemapbot.sitemaps.storage import TIMEOUT_SECONDS, FileServer


class SftpStorage(FileServer):
    REFUSAL = OSError

    def __init__(self, uri: SplitResult) -> None:
        self._client = paramiko.SSHClient()
        try:
            self._connect(uri)
            self.enter(uri.path, self._sftp.chdir, lambda folder: self._sftp.mkdir(folder, 0o755))
        except BaseException:
            self.close()  # or its thread would live on
            raise

    def _connect(self, uri: SplitResult) -> None:
        host, port = uri.hostname or "", uri.port or 22
        self._client.set_missing_host_key_policy(known := KnownHost(host, port))
        password = unquote(uri.password) if uri.password else None
        self._client.connect(
            host,
            port,
            unquote(uri.username) if uri.username else None,
            password,
            allow_agent=password is None,
            look_for_keys=password is None,
            timeout=TIMEOUT_SECONDS,
            channel_timeout=TIMEOUT_SECONDS,
            transport_factory=known.transport,
        )
        self._sftp = self._client.open_sftp()
        if channel := self._sftp.get_channel():
            channel.settimeout(TIMEOUT_SECONDS)

    def names(self) -> set[str]:
        return set(self._sftp.listdir())

    def read(self, name: str) -> bytes:
        with self._sftp.open(name, "rb") as file:
            size = min(file.stat().st_size or 0, MAX_READ_BYTES + 1)
            file.prefetch(size)
            return bytes(file.read(size))

    def upload(self, staged: Path, name: str) -> None:
        self._sftp.put(str(staged), name)
        with suppress(OSError):  # not every server has modes
            self._sftp.chmod(name, (self._sftp.stat(name).st_mode or 0) & 0o777 | WORLD_READABLE)

    def rename(self, old: str, new: str) -> None:
        try:
            self._sftp.posix_rename(old, new)
        except OSError:  # it is an extension. The protocol's own rename does not replace a file.
            self._sftp.rename(old, new)

    def remove(self, name: str) -> None:
        self._sftp.remove(name)

    def close(self) -> None:
        self._client.close()
