"""A private ProFTPD on loopback, which speaks FTP, FTPS or SFTP."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import paramiko
import trustme

from tests.support.crawls import wait_until

PROGRAM = shutil.which("proftpd", path=f"{os.defpath}{os.pathsep}/usr/sbin")
MODULES = Path("/usr/lib/proftpd")
IS_INSTALLED = bool(PROGRAM) and (MODULES / "mod_sftp.so").exists()

_PASSWORD_HASH = "$6$sitemapbot$JzV9xc5Q5z9iYKKcSYFs9UNMAa7tgfJv3tFa/dVdIWyZkfgvNDO9KiKTTcpXogxo0LBj6pPVyIL.i91yl3TDk/"
_CONFIG = """
ModulePath {modules}
ServerType standalone
DefaultAddress 127.0.0.1
SocketBindTight on
Port {port}
PidFile {folder}/pid
ScoreboardFile {folder}/scoreboard
DelayEngine off
DelayTable none
WtmpLog off
UseIPv6 off
UseReverseDNS off
AuthOrder mod_auth_file.c
AuthUserFile {folder}/users
RequireValidShell off
UseFtpUsers off
"""
_PROTOCOLS = {
    "ftp": "",
    "ftps": """
LoadModule mod_tls.c
TLSEngine on
TLSRequired on
TLSRSACertificateFile {folder}/key
TLSRSACertificateKeyFile {folder}/key
""",
    "sftp": """
LoadModule mod_sftp.c
SFTPEngine on
SFTPHostKey {folder}/key
""",
}


class Proftpd:
    """`home` holds what a client needs to trust it: `ca.pem`, or `.ssh/known_hosts`."""

    def __init__(self, scheme, home, settings=""):
        self.folder = folder = Path(tempfile.mkdtemp(prefix="ftp"))  # the server's user cannot enter pytest's
        folder.chmod(0o711)
        self.www = folder / "root" / "w w"
        self.www.parent.mkdir()
        user, group = (65534, 65534) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
        os.chown(self.www.parent, user, group)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.uri = f"{scheme}://user:s3cret%2F%40@127.0.0.1:{self._port}{self.www.parent}/w%20w/sitemap.xml"
        (folder / "users").write_text(f"user:{_PASSWORD_HASH}:{user}:{group}::{self.www.parent}:/bin/sh\n")
        (folder / "users").chmod(0o600)
        self._make_key(scheme, home)
        config = (_CONFIG + _PROTOCOLS[scheme]).format(modules=MODULES, folder=folder, port=self._port)
        (folder / "config").write_text(config + settings)
        with (folder / "log").open("w") as log:
            self._process = subprocess.Popen([PROGRAM, "--nodaemon", "-c", folder / "config"], stdout=log, stderr=log)
        wait_until(lambda: "STARTUP" in (folder / "log").read_text() and self._listens(), self._process)
        assert self._process.poll() is None, (folder / "log").read_text()

    def _make_key(self, scheme, home):
        (home / ".ssh").mkdir(parents=True)
        if scheme == "sftp":
            key = paramiko.ECDSAKey.generate()
            key.write_private_key_file(self.folder / "key")
            (home / ".ssh/known_hosts").write_text(f"[127.0.0.1]:{self._port} {key.get_name()} {key.get_base64()}\n")
        elif scheme == "ftps":
            authority = trustme.CA(key_type=trustme.KeyType.RSA)
            authority.cert_pem.write_to_path(home / "ca.pem")
            certificate = authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)
            certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "key")

    def _listens(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self._port)) == 0

    def stop(self):
        self._process.terminate()
        self._process.wait(30)
        shutil.rmtree(self.folder)
