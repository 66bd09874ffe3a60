"""Names the reason for a download that gave no answer."""

from collections.abc import Iterator

from scrapy import exceptions

from sitemapbot.middlewares.html_only import NotHtml
from sitemapbot.rules.page import Page
from sitemapbot.rules.reasons import Reason
from sitemapbot.rules.text import one_line


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    nested = [failure.value for failure in getattr(error, "reasons", ())]  # Twisted's own way to chain
    for cause in filter(None, [error.__cause__, *nested]):
        yield from _causes(cause)


def page_for_failure(error: BaseException) -> Page[str]:
    if isinstance(error, NotHtml):
        return Page(200, Reason.NOT_HTML, one_line(str(error), 100))
    reason, detail = _classify(error)
    return Page(0, reason, one_line(detail))


def _classify(error: BaseException) -> tuple[Reason, str]:
    causes = list(_causes(error))
    names = {type(cause).__name__ for cause in causes}
    innermost = str(causes[-1])
    if isinstance(error, exceptions.DownloadTimeoutError):
        return Reason.TIMEOUT, ""
    if isinstance(error, exceptions.DownloadCancelledError) or "_DecompressionMaxSizeExceeded" in names:
        return Reason.TOO_LARGE, ""
    if isinstance(error, exceptions.CannotResolveHostError):
        return Reason.UNKNOWN_HOST, ""
    if isinstance(error, exceptions.DownloadConnectionRefusedError):
        return Reason.CONNECTION, "connection refused"
    if "VerificationError" in names:
        return Reason.CERTIFICATE, "it is for another host name"
    if "certificate verify failed" in innermost:
        return Reason.CERTIFICATE, "it has expired, or its issuer is unknown"
    if "SSL routines" in innermost:
        return Reason.CONNECTION, "no TLS handshake; the site may be plain http://"
    if isinstance(error, exceptions.ResponseDataLossError):
        return Reason.CONNECTION, "the answer was cut short"
    return Reason.CONNECTION, innermost or type(causes[-1]).__name__
