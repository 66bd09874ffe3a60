"""A folder on an FTP server, with or without TLS.

Not through fsspec, which takes any error for "no such file", uploads in pieces that servers refuse, and checks no
certificate.
"""

import ftplib
import socket
import ssl
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, unquote

from sitemapbot.sitemaps.reading import MAX_READ_BYTES
from sitemapbot.sitemaps.storage import TIMEOUT_SECONDS, FileServer


class _FtpOverTls(ftplib.FTP_TLS):
    def ntransfercmd(self, cmd: str, rest: int | str | None = None) -> tuple[socket.socket, int | None]:
        """ProFTPD and vsftpd take data only in the TLS session of the commands."""
        data, size = ftplib.FTP.ntransfercmd(self, cmd, rest)
        assert isinstance(self.sock, ssl.SSLSocket)
        return self.context.wrap_socket(data, server_hostname=self.host, session=self.sock.session), size


class FtpStorage(FileServer):
    REFUSAL = ftplib.error_perm

    def __init__(self, uri: SplitResult) -> None:
        is_secure = uri.scheme == "ftps"
        self._ftp = ftp = _FtpOverTls(context=ssl.create_default_context()) if is_secure else ftplib.FTP()
        ftp.connect(uri.hostname or "", uri.port or ftplib.FTP_PORT, TIMEOUT_SECONDS)
        ftp.login(unquote(uri.username or ""), unquote(uri.password or ""))
        if isinstance(ftp, _FtpOverTls):
            ftp.prot_p()
        self.enter(uri.path, ftp.cwd, ftp.mkd)

    def names(self) -> set[str]:
        with suppress(ftplib.error_perm):  # not every server knows MLSD
            return {name.rpartition("/")[2] for name, _ in self._ftp.mlsd()} - {".", ".."}
        try:
            return {name.rpartition("/")[2] for name in self._ftp.nlst()}
        except (ftplib.error_perm, ftplib.error_temp) as error:
            if "no files found" not in str(error).lower():  # how some list an empty folder
                raise
            return set()

    def read(self, name: str) -> bytes:
        if "\r" in name or "\n" in name:  # an index can name anything
            raise FileNotFoundError(name)
        data = bytearray()
        try:
            self._ftp.retrbinary(f"RETR {name}", lambda block: data.extend(block[: MAX_READ_BYTES + 1 - len(data)]))
        except ftplib.error_perm as error:  # 550 also stands for "not allowed" and "in use"
            raise FileNotFoundError(str(error)) from error
        return bytes(data)

    def upload(self, staged: Path, name: str) -> None:
        with staged.open("rb") as file:
            self._ftp.storbinary(f"STOR {name}", file)

    def rename(self, old: str, new: str) -> None:
        self._ftp.rename(old, new)

    def remove(self, name: str) -> None:
        self._ftp.delete(name)

    def close(self) -> None:
        self._ftp.close()
