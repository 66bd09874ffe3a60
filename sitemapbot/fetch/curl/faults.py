"""Turns libcurl's errors into Scrapy's, which decide what is retried."""

import errno
import os

import pycurl
from scrapy import exceptions

from sitemapbot.fetch.curl.multi import Outcome

NO_HANDSHAKE = "no TLS handshake; the site may be plain http://"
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


class CertificateError(exceptions.DownloadFailedError):
    pass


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
            said = outcome.message.lower()
            faults = (fault for fault, words in _CERTIFICATE_FAULTS.items() if any(word in said for word in words))
            return CertificateError(next(faults, outcome.message))
        case pycurl.E_SSL_CONNECT_ERROR:
            return exceptions.DownloadFailedError(NO_HANDSHAKE)
    return exceptions.DownloadFailedError(outcome.message or "the answer ended within its headers")
