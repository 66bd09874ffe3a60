"""Tells libcurl which certificates to trust. A wheel's libcurl cannot know where this system keeps them."""

import os
import re
import ssl
import sys
from dataclasses import dataclass
from pathlib import Path

import certifi
import pycurl

CA_FILE_SETTING = "SITEMAPBOT_CA_FILE"

_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",  # Debian, Ubuntu, Alpine, Arch
    "/etc/pki/tls/certs/ca-bundle.crt",  # Fedora, RHEL
    "/etc/ssl/ca-bundle.pem",  # SUSE
    "/etc/ssl/cert.pem",  # macOS, BSD
)


@dataclass(frozen=True)
class Roots:
    file: str | None
    """None for the store of Windows."""
    folder: str | None = None
    """With one, libcurl reads `file` anew for every connection."""
    with_native_store: bool = False


def _is_schannel() -> bool:
    """Whether Windows itself does the TLS. A backend in brackets is built in, but not in use."""
    return re.search(r"(?<!\()Schannel", pycurl.version) is not None


def find_roots(ca_file: Path | str | None) -> Roots:
    if ca_file:
        return Roots(str(ca_file))
    paths = ssl.get_default_verify_paths()  # which obeys SSL_CERT_FILE and SSL_CERT_DIR
    if _is_schannel():  # any file would hide the store
        return Roots(paths.cafile if "SSL_CERT_FILE" in os.environ else None)
    bundle = next((path for path in (paths.cafile, *_BUNDLES) if path and Path(path).is_file()), None)
    needs_folder = bundle is None or "SSL_CERT_FILE" in os.environ or "SSL_CERT_DIR" in os.environ
    return Roots(bundle or certifi.where(), paths.capath if needs_folder else None, sys.platform in ("win32", "darwin"))


def trust(curl: pycurl.Curl, roots: Roots | None) -> None:
    """With no roots, it trusts anyone."""
    _trust(curl, roots, "")


def trust_for_proxy(curl: pycurl.Curl, roots: Roots | None) -> None:
    _trust(curl, roots, "PROXY_")


def _trust(curl: pycurl.Curl, roots: Roots | None, prefix: str) -> None:
    def set_option(name: str, value: int | bytes | None) -> None:
        curl.setopt(getattr(pycurl, prefix + name), value)

    set_option("SSL_VERIFYPEER", int(bool(roots)))
    set_option("SSL_VERIFYHOST", 2 * bool(roots))
    if roots is None:
        return
    if roots.file:
        set_option("CAINFO", os.fsencode(roots.file))
    if not _is_schannel():  # which refuses even None
        set_option("CAPATH", os.fsencode(roots.folder) if roots.folder else None)
    native = pycurl.SSLOPT_NATIVE_CA if roots.with_native_store else 0
    set_option("SSL_OPTIONS", native | pycurl.SSLOPT_NO_REVOKE)  # only Windows would ask, and fail offline
