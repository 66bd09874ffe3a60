"""Names the reason for a download that gave no answer."""

import logging
from collections.abc import Iterator

from scrapy import exceptions
from service_identity import VerificationError

from sitemapbot.fetch.curl.faults import NO_HANDSHAKE, OTHER_HOST, CertificateError
from sitemapbot.fetch.curl.private import PrivateAddressError
from sitemapbot.fetch.curl.proxies import ProxyError
from sitemapbot.hooks import dropped_by, hook_behind, hook_error, is_of_the_network, is_raised_by_us
from sitemapbot.middlewares.html_only import NotHtml
from sitemapbot.page.facts import Page
from sitemapbot.reasons import Reason
from sitemapbot.scrapy_internals import unpacks_too_large
from sitemapbot.text import one_line

logger = logging.getLogger(__name__)


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    nested = [failure.value for failure in getattr(error, "reasons", ())]  # Twisted's own way to chain
    for cause in filter(None, [error.__cause__, *nested]):
        yield from _causes(cause)


def page_for_failure(error: BaseException) -> Page[str]:
    """Raises a proxy's failure and a mistake in the project's code, which are not the page's."""
    if isinstance(error, ProxyError):
        raise error
    if (hook := hook_behind(error)) and not (isinstance(error, exceptions.IgnoreRequest) or is_of_the_network(error)):
        logger.error("An error in %s", hook, exc_info=error)
        raise hook_error(hook, error)
    if isinstance(error, NotHtml):
        return Page(200, Reason.NOT_HTML, one_line(str(error), 100))
    reason, detail = _classify(error)
    return Page(0, reason, one_line(detail))


def _classify(error: BaseException) -> tuple[Reason, str]:
    if isinstance(error, exceptions.DownloadTimeoutError):
        return Reason.TIMEOUT, ""
    if isinstance(error, exceptions.DownloadCancelledError) or unpacks_too_large(error):
        return Reason.TOO_LARGE, ""
    if isinstance(error, exceptions.IgnoreRequest) and not is_raised_by_us(error):
        return Reason.DROPPED, dropped_by(error)
    if isinstance(error, exceptions.CannotResolveHostError):
        return Reason.UNKNOWN_HOST, ""
    if isinstance(error, exceptions.DownloadConnectionRefusedError):
        return Reason.CONNECTION, "connection refused"
    if isinstance(error, PrivateAddressError):
        return Reason.PRIVATE_ADDRESS, ""
    if isinstance(error, CertificateError):
        return Reason.CERTIFICATE, str(error)
    if isinstance(error, exceptions.ResponseDataLossError):
        return Reason.CONNECTION, "the answer was cut short"
    return _classify_by_causes(list(_causes(error)))


def _classify_by_causes(causes: list[BaseException]) -> tuple[Reason, str]:
    """The add-on, and a project with a handler of its own, download through Twisted."""
    innermost = str(causes[-1])
    if any(isinstance(cause, VerificationError) for cause in causes):
        return Reason.CERTIFICATE, OTHER_HOST
    if "certificate verify failed" in innermost:
        return Reason.CERTIFICATE, "it has expired, or its issuer is unknown"
    if "SSL routines" in innermost:
        return Reason.CONNECTION, NO_HANDSHAKE
    return Reason.CONNECTION, innermost or type(causes[-1]).__name__
