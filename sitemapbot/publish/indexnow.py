"""Tells search engines which URLs have changed, by the IndexNow protocol."""

import json
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import accumulate
from math import ceil
from urllib.parse import urlsplit

import pycurl

from sitemapbot.errors import Code, warning
from sitemapbot.options import Options
from sitemapbot.options.access import read_proxy
from sitemapbot.reports.result import Summary
from sitemapbot.store.listed import Unsent
from sitemapbot.text import one_line, plural
from sitemapbot.trust import Roots, find_roots, trust, trust_for_proxy

ENDPOINT = "https://api.indexnow.org/indexnow"
URLS_PER_REQUEST = 10_000

_MOST_BYTES = 1024
_REFUSALS = {
    400: "the request was malformed",
    403: "the key was not accepted",
    422: "the URLs do not belong to the key's host",
    429: "there were too many requests",
}


class NotSentError(Exception):
    """Its message never holds the key."""


class IndexNow:
    def __init__(self, key: str, origin: str, endpoint: str, options: Options) -> None:
        self._key = key
        self._origin = origin
        self._endpoint = endpoint
        self._options = options
        self._users_roots = None if options.insecure else find_roots(options.ca_file)

    def _ask(self, url: str, body: bytes | None, roots: Roots | None) -> tuple[int, bytes]:
        options, start = self._options, bytearray()
        with closing(pycurl.Curl()) as curl:
            curl.setopt(pycurl.URL, url)
            curl.setopt(pycurl.NOSIGNAL, True)
            curl.setopt(pycurl.TIMEOUT_MS, ceil(1000 * options.timeout))
            curl.setopt(pycurl.USERAGENT, options.user_agent.encode())
            curl.setopt(pycurl.WRITEFUNCTION, lambda chunk: start.extend(chunk[: _MOST_BYTES - len(start)]))
            if body:
                curl.setopt(pycurl.POSTFIELDS, body)
                curl.setopt(pycurl.HTTPHEADER, ["Content-Type: application/json; charset=utf-8", "Expect:"])
            if options.proxy:
                proxy = read_proxy(options.proxy.get_secret_value())
                curl.setopt(pycurl.PROXY, str(proxy))
                curl.setopt(pycurl.NOPROXY, "")
                curl.setopt(pycurl.PROXYUSERNAME, proxy.login[0] or None)
                curl.setopt(pycurl.PROXYPASSWORD, proxy.login[1] or None)
            trust(curl, roots)
            trust_for_proxy(curl, self._users_roots)
            try:
                curl.perform()
            except pycurl.error:
                why = re.sub(r"'\S*@", "'", one_line(curl.errstr())).replace(self._key, "KEY")  # it may quote a proxy
                raise NotSentError(f"no answer{' through the proxy' * bool(options.proxy)} ({why})") from None
            return curl.getinfo(pycurl.RESPONSE_CODE), bytes(start)

    def find_key_folder(self) -> str:
        """The highest on the way to the start page that has the key file, which vouches for the URLs below it."""
        steps = urlsplit(self._options.url).path.rstrip("/").split("/")
        folders = list(accumulate(f"{step}/" for step in steps))
        for folder in folders:
            status, body = self._ask(f"{self._origin}{folder}{self._key}.txt", None, self._users_roots)
            if status == 200 and body.decode("utf-8-sig", "replace").strip() == self._key:
                return folder
        places = " or ".join(f"{self._origin}{folder}KEY.txt" for folder in folders[:2])
        raise NotSentError(f"{places} must be served, with the key as its name and its only content")

    def submit(self, key_folder: str, addresses: Sequence[str]) -> None:
        message = {
            "host": self._origin.partition("://")[2],
            "key": self._key,
            "keyLocation": f"{self._origin}{key_folder}{self._key}.txt",
            "urlList": [self._origin + address for address in addresses],
        }
        status, body = self._ask(self._endpoint, json.dumps(message).encode(), find_roots(None))
        if status == 403 and b"SiteVerificationNotCompleted" in body:
            raise NotSentError("the new key is still being verified, so there is nothing to mend")
        if status not in (200, 202):
            raise NotSentError(f"{_REFUSALS.get(status, 'the endpoint failed')} (HTTP {status})")


def announce(unsent: Unsent, origin: str, endpoint: str, options: Options, summary: Summary) -> Summary:
    """A failure is a warning: the sitemap is in place."""
    assert options.indexnow is not None
    service, sent = IndexNow(options.indexnow.get_secret_value(), origin, endpoint, options), 0
    try:
        folder = service.find_key_folder()
        while addresses := unsent.first(URLS_PER_REQUEST, below=folder):
            service.submit(folder, addresses)
            unsent.mark_sent(addresses)
            sent += len(addresses)
        if unsent.count():
            raise NotSentError(f"the key file covers only {origin}{folder}, so serve it at {origin}/KEY.txt too")
    except NotSentError as error:
        what = f"IndexNow: {error}. {plural(unsent.count(), 'URL')} will go with the next run."
        summary = summary.warned_of(warning(what, code=Code.INDEXNOW, option="indexnow"))
    return replace(summary, submitted=sent)
