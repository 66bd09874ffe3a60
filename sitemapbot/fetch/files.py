"""Fetches the files that are not pages: robots.txt and sitemaps."""

from collections.abc import Awaitable, Callable

from scrapy import Request
from scrapy.http import Response

from sitemapbot.fetch.failures import page_for_failure
from sitemapbot.fetch.fetcher import redirect_target
from sitemapbot.fetch.visitor import exact_request
from sitemapbot.middlewares.cookies import JAR, NO_COOKIES, Jar, jar_after
from sitemapbot.middlewares.html_only import ANY_TYPE
from sitemapbot.reasons import FAILURES, Reason, reason_for_status, rule_of
from sitemapbot.sitemaps.reading import MAX_READ_BYTES, UnreadableSitemapError
from sitemapbot.urls.addresses import may_become, origin_of
from sitemapbot.urls.redirects import follow

Download = Callable[[Request], Awaitable[Response]]

_MAX_REDIRECTS = 5


class FetchError(UnreadableSitemapError):
    def __init__(self, url: str, reason: Reason, detail: str) -> None:
        super().__init__(rule_of(reason, detail))
        self.url, self.reason, self.detail = url, reason, detail
        self.may_pass = reason in FAILURES - {Reason.FORBIDDEN}


async def fetch_file(
    download: Download,
    url: str,
    origin: str,
    headers: dict[str, str],
    onward: Callable[[str], str | None] = str,
    jar: Jar = NO_COOKIES,
) -> Response:
    """Follows a redirect to where `onward` says. `headers` and cookies go only to the site at `origin`."""

    async def ask(url: str) -> Response:
        nonlocal jar
        # Whatever a start redirect may change, this may too, but only to https.
        is_site = url.startswith((f"{origin}/", "https:")) and may_become(origin, origin_of(url))
        request = exact_request(url, headers if is_site else {})
        request.meta.update({ANY_TYPE: True, JAR: jar if is_site else None, "download_maxsize": MAX_READ_BYTES})
        try:
            response = await download(request)
        except Exception as error:
            page = page_for_failure(error)
            raise FetchError(url, page.reason or Reason.CONNECTION, page.detail) from error
        if is_site and response.request:
            jar = jar_after(response)
        return response

    def leads_to(response: Response) -> str | None:
        target = redirect_target(response)
        return onward(target) if target else None

    return (await follow(url, ask, leads_to, _MAX_REDIRECTS))[-1]


async def fetch_sitemap(
    download: Download,
    url: str,
    origin: str,
    headers: dict[str, str],
    jar: Jar = NO_COOKIES,
    onward: Callable[[str], str | None] | None = None,
) -> Response:
    def on_its_host(target: str) -> str | None:
        return target if may_become(origin_of(url), origin_of(target)) else None

    response = await fetch_file(download, url, origin, headers, onward or on_its_host, jar)
    if target := redirect_target(response):
        raise FetchError(url, Reason.REDIRECT, f"to {target}")
    if response.status != 200:
        raise FetchError(
            url,
            reason_for_status(response.status, has_retry_after=b"Retry-After" in response.headers),
            f"HTTP {response.status}",
        )
    return response
