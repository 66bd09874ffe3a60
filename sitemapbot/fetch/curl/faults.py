"""Turns libcurl's errors into Scrapy's, which decide what is retried."""

import errno
import os
from collections.abc import Mapping

import pycurl
from scrapy import exceptions

from sitemapbot.fetch.curl.multi import Outcome
from sitemapbot.reasons import OLD_PROTOCOL, WANTS_A_CERTIFICATE

NO_HANDSHAKE = "no TLS handshake"
NOT_TLS = f"{NO_HANDSHAKE}; it may be plain http://"
OTHER_HOST = "it is for another host name"
NO_INTERMEDIATE = "the server sends no intermediate certificate, and its own is not issued by a trusted root"
UNKNOWN_ISSUER = "its issuer is unknown"

# By the words of OpenSSL, and of Windows.
_CERTIFICATE_FAULTS = {
    OTHER_HOST: ("subject name", "host name", "hostname", "wrong_principal"),
    "it has expired": ("expired", "not_time_valid"),
    "it is not valid yet": ("not yet valid",),
    "it is self-signed, or its issuer is unknown": ("self-signed", "self signed"),
    UNKNOWN_ISSUER: ("issuer", "untrusted", "chain is incomplete"),
}
_HANDSHAKE_FAULTS = {
    NOT_TLS: ("wrong version number", "packet length too long", "record layer failure", "invalid_token"),
    WANTS_A_CERTIFICATE: ("certificate required",),
    OLD_PROTOCOL: ("alert protocol version", "unsupported protocol"),
    f"{NO_HANDSHAKE}; the server does not know this host name": ("unrecognized name",),
    f"{NO_HANDSHAKE}; the server refused it": ("alert",),
    f"{NO_HANDSHAKE}; the server hung up": ("unexpected eof", "reset by peer", "ssl_error_syscall"),
}
# nginx and Apache let the connection through, and explain in the page of a 400.
_TOLD_FAULTS = {
    WANTS_A_CERTIFICATE: ("no required ssl certificate",),
    "that port wants https://": ("plain http request was sent to https", "speaking plain http"),
}


class CertificateError(exceptions.DownloadFailedError):
    pass


def _named(faults: Mapping[str, tuple[str, ...]], message: str) -> str | None:
    return next((fault for fault, words in faults.items() if any(word in message.lower() for word in words)), None)


def handshake_fault(message: str) -> str:
    return _named(_HANDSHAKE_FAULTS, message) or f"{NO_HANDSHAKE}; {message}"


def tls_fault_told_in(body: bytes) -> str | None:
    return _named(_TOLD_FAULTS, body.decode("latin-1"))


def error_for(outcome: Outcome, os_error: int) -> Exception:
    match outcome.code:
        case pycurl.E_OPERATION_TIMEDOUT:
            return exceptions.DownloadTimeoutError(outcome.message)
        case pycurl.E_COULDNT_RESOLVE_HOST | pycurl.E_COULDNT_RESOLVE_PROXY:
            return exceptions.CannotResolveHostError(outcome.message)
        case pycurl.E_COULDNT_CONNECT if os_error == errno.ECONNREFUSED:
            return exceptions.DownloadConnectionRefusedError(outcome.message)
        case pycurl.E_COULDNT_CONNECT if os_error:  # libcurl's own words hold a time, and so differ on every run
            return exceptions.DownloadFailedError(os.strerror(os_error))
        case pycurl.E_PEER_FAILED_VERIFICATION:
            return CertificateError(_named(_CERTIFICATE_FAULTS, outcome.message) or outcome.message)
        case pycurl.E_SSL_CONNECT_ERROR:
            return exceptions.DownloadFailedError(handshake_fault(outcome.message))
    return exceptions.DownloadFailedError(outcome.message or "the answer ended within its headers")
