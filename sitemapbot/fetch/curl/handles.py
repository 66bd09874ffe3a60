"""Sets libcurl's options: how to connect, and what to ask."""

from hashlib import sha256

import pycurl
from scrapy import Request
from scrapy.settings import BaseSettings

from sitemapbot.fetch.curl.route import Route, header_line, header_lines
from sitemapbot.options.access import SOCKS, Proxy
from sitemapbot.trust import CA_FILE_SETTING, find_roots, trust, trust_for_proxy

BUFFER_BYTES = 128 * 1024
_LONGEST_MILLISECONDS = 2**31 - 1
_CURLS_OWN_HEADERS = (b"Accept", b"Content-Type", b"Expect", b"User-Agent")


class Handles:
    def __init__(self, settings: BaseSettings) -> None:
        verifies = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        self._roots = find_roots(settings[CA_FILE_SETTING]) if verifies else None
        self._bind_address = settings["DOWNLOAD_BIND_ADDRESS"]

    def connecting(self, request: Request, route: Route, seconds: float) -> pycurl.Curl:
        curl = pycurl.Curl()
        curl.setopt(pycurl.URL, f"{route.scheme}://{route.authority}/")  # it would respell the rest
        curl.setopt(pycurl.NOSIGNAL, True)
        milliseconds = int(min(max(1, seconds * 1000), _LONGEST_MILLISECONDS))
        curl.setopt(pycurl.TIMEOUT_MS, milliseconds)
        curl.setopt(pycurl.CONNECTTIMEOUT_MS, milliseconds)
        curl.setopt(pycurl.PROXY, str(route.proxy or ""))  # even an empty one: reading the environment is Scrapy's job
        if route.proxy:
            self._set_proxy(curl, route.proxy)
        if route.scheme == "https":
            trust(curl, self._roots)
        if bind := request.meta.get("bindaddress") or self._bind_address:
            host, port = (bind, 0) if isinstance(bind, str) else bind
            curl.setopt(pycurl.INTERFACE, f"host!{host}")
            curl.setopt(pycurl.LOCALPORT, port)
        return curl

    def _set_proxy(self, curl: pycurl.Curl, proxy: Proxy) -> None:
        curl.setopt(pycurl.NOPROXY, "")
        if proxy.authorization and proxy.scheme in SOCKS:
            user, password = proxy.login
            curl.setopt(pycurl.PROXYUSERNAME, user)
            curl.setopt(pycurl.PROXYPASSWORD, password)
        elif proxy.authorization:
            curl.setopt(pycurl.PROXYHEADER, [header_line(b"Proxy-Authorization", proxy.authorization)])
            # The header is what is sent. The name only keeps a tunnel from being reused with other credentials.
            curl.setopt(pycurl.PROXYUSERNAME, sha256(proxy.authorization).hexdigest())
        if proxy.scheme == "https":
            trust_for_proxy(curl, self._roots)


def set_question(curl: pycurl.Curl, request: Request, route: Route) -> None:
    """Unless told to, libcurl follows no redirect, unpacks nothing and keeps no cookies."""
    curl.setopt(pycurl.REQUEST_TARGET, route.target)
    curl.setopt(pycurl.BUFFERSIZE, BUFFER_BYTES)
    # To libcurl, "Name:" leaves a header out, and "Name;" sends it empty.
    lines = [line if b": " in line else line[:-1] + b";" for line in header_lines(request)]
    given = {name for name, values in request.headers.items() if values}
    curl.setopt(pycurl.HTTPHEADER, lines + [name + b":" for name in _CURLS_OWN_HEADERS if name not in given])
    if request.method == "HEAD":
        curl.setopt(pycurl.NOBODY, True)
    elif request.method != "GET" or request.body:
        curl.setopt(pycurl.POSTFIELDS, request.body)
        curl.setopt(pycurl.CUSTOMREQUEST, request.method)
