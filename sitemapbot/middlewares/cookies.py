"""Keeps the site's cookies for the length of the run.

Scrapy's own middleware downloads the public suffix list at the first cookie. That list keeps one site
from setting cookies for another, and this jar only ever meets one site.
"""

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

_OWN_COOKIES = "sitemapbot_own_cookies"
_HTTP_ONLY = ("HttpOnly", "httponly", "HTTPOnly", "httpOnly", "Httponly", "HTTPONLY")


class CookiesMiddleware:
    def __init__(self) -> None:
        self._jar = CookieJar()
        self._is_empty = True

    def process_request(self, request: Request) -> None:
        if self._is_empty or request.meta.get("dont_merge_cookies"):
            return
        # Kept aside, so that a retry can tell the user's own cookies from the jar's.
        own: bytes = request.meta.setdefault(_OWN_COOKIES, request.headers.get(b"Cookie") or b"")
        request.headers.pop(b"Cookie", None)
        self._jar.add_cookie_header(request)
        if own:
            pairs = [pair.strip() for pair in (request.headers.get(b"Cookie") or b"").split(b";") + own.split(b";")]
            by_name = {pair.partition(b"=")[0]: pair for pair in pairs if pair}
            request.headers[b"Cookie"] = b"; ".join(by_name.values())

    def for_scripts(self, url: str) -> dict[str, str]:
        """What `document.cookie` would hold at that URL."""
        request = Request(url)
        self._jar.add_cookie_header(request)
        pairs = (pair.partition("=") for pair in (request.headers.get(b"Cookie") or b"").decode().split("; "))
        hidden = {cookie.name for cookie in self._jar if any(map(cookie.has_nonstandard_attr, _HTTP_ONLY))}
        return {name: value for name, _, value in pairs if name and name not in hidden}

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers and not request.meta.get("dont_merge_cookies"):
            self._jar.extract_cookies(response, request)
            self._is_empty = False
        return response
