"""Sets libcurl's options: how to connect, and what to ask."""

import os
from hashlib import sha256

import pycurl
from scrapy import Request
from scrapy.settings import BaseSettings

from sitemapbot.transport.route import Route, header_line, header_lines
from sitemapbot.transport.trust import CA_FILE_SETTING, find_roots

_BUFFER_BYTES = 128 * 1024
_LONGEST_MILLISECONDS = 2**31 - 1
_CURLS_OWN_HEADERS = (b"Accept", b"Content-Type", b"Expect", b"User-Agent")


class Handles:
    def __init__(self, settings: BaseSettings) -> None:
        self._verifies = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        self._roots = find_roots(settings[CA_FILE_SETTING])
        self._bind_address = settings["DOWNLOAD_BIND_ADDRESS"]

    def connecting(self, request: Request, route: Route, seconds: float) -> pycurl.Curl:
        curl = pycurl.Curl()
        curl.setopt(pycurl.URL, f"{route.scheme}://{route.authority}/")  # it would respell the rest
        curl.setopt(pycurl.NOSIGNAL, True)
        milliseconds = int(min(max(1, seconds * 1000), _LONGEST_MILLISECONDS))
        curl.setopt(pycurl.TIMEOUT_MS, milliseconds)
        curl.setopt(pycurl.CONNECTTIMEOUT_MS, milliseconds)
        curl.setopt(pycurl.PROXY, route.proxy)  # even an empty one: reading the environment is Scrapy's job
        if route.proxy:
            self._set_proxy(curl, request, route)
        if route.scheme == "https":
            self._set_trust(curl)
        if bind := request.meta.get("bindaddress") or self._bind_address:
            host, port = (bind, 0) if isinstance(bind, str) else bind
            curl.setopt(pycurl.INTERFACE, f"host!{host}")
            curl.setopt(pycurl.LOCALPORT, port)
        return curl

    def _set_trust(self, curl: pycurl.Curl) -> None:
        if not self._verifies:
            trust_anyone(curl)
            return
        curl.setopt(pycurl.CAINFO, os.fsencode(self._roots.file))
        curl.setopt(pycurl.CAPATH, self._roots.folder and os.fsencode(self._roots.folder))
        native = pycurl.SSLOPT_NATIVE_CA if self._roots.with_native_store else 0
        curl.setopt(pycurl.SSL_OPTIONS, native | pycurl.SSLOPT_NO_REVOKE)  # only Windows would ask, and fail offline

    def _set_proxy(self, curl: pycurl.Curl, request: Request, route: Route) -> None:
        curl.setopt(pycurl.NOPROXY, "")
        if credentials := request.headers.get(b"Proxy-Authorization"):
            curl.setopt(pycurl.PROXYHEADER, [header_line(b"Proxy-Authorization", credentials)])
            # The header is what is sent. The name only keeps a tunnel from being reused with other credentials.
            curl.setopt(pycurl.PROXYUSERNAME, sha256(credentials).hexdigest())
        if route.proxy.startswith("https:"):
            curl.setopt(pycurl.PROXY_CAINFO, os.fsencode(self._roots.file))
            curl.setopt(pycurl.PROXY_CAPATH, self._roots.folder and os.fsencode(self._roots.folder))
            curl.setopt(pycurl.PROXY_SSL_VERIFYPEER, int(self._verifies))
            curl.setopt(pycurl.PROXY_SSL_VERIFYHOST, 2 * self._verifies)


def trust_anyone(curl: pycurl.Curl) -> None:
    curl.setopt(pycurl.SSL_VERIFYPEER, 0)
    curl.setopt(pycurl.SSL_VERIFYHOST, 0)


def set_question(curl: pycurl.Curl, request: Request, route: Route) -> None:
    """Unless told to, libcurl follows no redirect, unpacks nothing and keeps no cookies."""
    curl.setopt(pycurl.REQUEST_TARGET, route.target)
    curl.setopt(pycurl.BUFFERSIZE, _BUFFER_BYTES)
    # To libcurl, "Name:" leaves a header out, and "Name;" sends it empty.
    lines = [line if b": " in line else line[:-1] + b";" for line in header_lines(request)]
    given = {name for name, values in request.headers.items() if values}
    curl.setopt(pycurl.HTTPHEADER, lines + [name + b":" for name in _CURLS_OWN_HEADERS if name not in given])
    if request.method == "HEAD":
        curl.setopt(pycurl.NOBODY, True)
    elif request.method != "GET" or request.body:
        curl.setopt(pycurl.POSTFIELDS, request.body)
        curl.setopt(pycurl.CUSTOMREQUEST, request.method)
