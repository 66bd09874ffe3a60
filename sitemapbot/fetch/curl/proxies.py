"""Tells a proxy's failure from the site's."""

from scrapy import Request, exceptions
from scrapy.http import Response

from sitemapbot.errors import Code, SitemapError, advice, named
from sitemapbot.fetch.curl.faults import NO_HANDSHAKE, CertificateError
from sitemapbot.fetch.curl.route import proxy_of
from sitemapbot.options.access import Proxy
from sitemapbot.text import one_line

WANTS_A_LOGIN = (401, 407)
_SITE_NOT_REACHED = (500, 502, 503, 504)


class ProxyError(SitemapError, exceptions.DownloadFailedError):
    """It is retried as any failed download is. Then it ends the run, because it says nothing of the page."""

    def __init__(self, proxy: Proxy, cause: Exception | int | str) -> None:
        self.what = f"The proxy {proxy} failed: {one_line(_in_words(cause)).rstrip('.')}."
        way_out = advice(" Check it, and the option ", named("proxy"), " or the variables http_proxy and https_proxy.")
        super().__init__(self.what, way_out, code=Code.PROXY)


def _in_words(cause: Exception | int | str) -> str:
    """A number is the status of the proxy's own answer."""
    match cause:
        case int() if cause in WANTS_A_LOGIN:
            return f"it wants the right user name and password (HTTP {cause})"
        case int() if cause in _SITE_NOT_REACHED:
            return f"it opened no tunnel (HTTP {cause}), perhaps because it cannot reach the site"
        case int():
            return f"it refused a tunnel to the site (HTTP {cause})"
        case exceptions.CannotResolveHostError():
            return "its host name is unknown"
        case exceptions.DownloadConnectionRefusedError():
            return "it refused the connection"
        case exceptions.DownloadTimeoutError() | TimeoutError():
            return "it did not answer in time"
        case CertificateError():
            return f"its certificate cannot be trusted ({cause})"
    return str(cause).replace(NO_HANDSHAKE, f"{NO_HANDSHAKE} with it")


def proxys_fault(request: Request, answer: Response | Exception) -> ProxyError | None:
    """For a handler other than ours, which tells less."""
    if (proxy := proxy_of(request)) is None:
        return None
    if isinstance(answer, Response):
        return ProxyError(proxy, answer.status) if answer.status == 407 else None
    if type(answer).__name__ == "TunnelError":  # importing it would load all of Twisted's client
        return ProxyError(proxy, "it refused a tunnel to the site")
    is_not_reached = isinstance(answer, exceptions.CannotResolveHostError | exceptions.DownloadConnectionRefusedError)
    return ProxyError(proxy, answer) if is_not_reached else None


class ProxyFaultMiddleware:
    """Only in a project with a download handler of its own, and after the retries."""

    def process_response(self, request: Request, response: Response) -> Response:
        self.process_exception(request, response)
        return response

    def process_exception(self, request: Request, exception: Response | Exception) -> None:
        if error := proxys_fault(request, exception):
            raise error
