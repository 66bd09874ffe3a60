"""Tells search engines which URLs have changed, by the IndexNow protocol."""

import json
import ssl
from collections.abc import Sequence
from dataclasses import replace
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, HTTPSHandler, Request, build_opener

from sitemapbot.errors import (
    Code,
    warning,
)
from sitemapbot.options import Options
from sitemapbot.reports.result import Summary
from sitemapbot.store.listed import Unsent
from sitemapbot.text import one_line, plural

ENDPOINT = "https://api.indexnow.org/indexnow"
URLS_PER_REQUEST = 10_000

_REFUSALS = {
    400: "the request was malformed",
    403: "the key was not accepted",
    422: "the URLs do not belong to the key's host",
    429: "there were too many requests",
}


class NotSentError(Exception):
    """Its message never holds the key."""


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class IndexNow:
    def __init__(self, key: str, origin: str, endpoint: str, options: Options) -> None:
        self._key = key
        self._origin = origin
        self._endpoint = endpoint
        self._options = options

    def _ask(self, url: str, body: bytes | None, tls: ssl.SSLContext) -> tuple[int, bytes]:
        headers = {"User-Agent": self._options.user_agent, "Content-Type": "application/json; charset=utf-8"}
        try:
            opener = build_opener(_NoRedirects, HTTPSHandler(context=tls))
            with opener.open(Request(url, body, headers), timeout=self._options.timeout) as response:
                return response.status, response.read(1024)
        except HTTPError as error:
            return error.code, b""
        except (OSError, HTTPException, ValueError) as error:
            raise NotSentError(f"no answer ({one_line(str(error)).replace(self._key, 'KEY')})") from None

    def check_key_file(self) -> None:
        tls = ssl.create_default_context(cafile=self._options.ca_file)
        if self._options.insecure:
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        status, body = self._ask(f"{self._origin}/{self._key}.txt", None, tls)
        if status != 200 or body.decode("utf-8-sig", "replace").strip() != self._key:
            raise NotSentError(f"{self._origin}/KEY.txt must be served, with the key as its name and its only content")

    def submit(self, addresses: Sequence[str]) -> None:
        message = {
            "host": self._origin.partition("://")[2],
            "key": self._key,
            "keyLocation": f"{self._origin}/{self._key}.txt",
            "urlList": [self._origin + address for address in addresses],
        }
        status, _ = self._ask(self._endpoint, json.dumps(message).encode(), ssl.create_default_context())
        if status not in (200, 202):
            raise NotSentError(f"{_REFUSALS.get(status, 'the endpoint failed')} (HTTP {status})")


def announce(unsent: Unsent, origin: str, endpoint: str, options: Options, summary: Summary) -> Summary:
    """A failure is a warning: the sitemap is in place."""
    assert options.indexnow is not None
    service, sent = IndexNow(options.indexnow.get_secret_value(), origin, endpoint, options), 0
    try:
        service.check_key_file()
        while addresses := unsent.first(URLS_PER_REQUEST):
            service.submit(addresses)
            unsent.mark_sent(addresses)
            sent += len(addresses)
    except NotSentError as error:
        what = f"IndexNow: {error}. {plural(unsent.count(), 'URL')} will go with the next run."
        summary = summary.warned_of(warning(what, code=Code.INDEXNOW, option="indexnow"))
    return replace(summary, submitted=sent)
