"""Why a URL is not listed. The names are stored, logged and exported, so they never change."""

from enum import StrEnum


class Reason(StrEnum):
    # Known from the URL or the link, with no request.
    OFFSITE = "offsite"
    TOO_LONG = "too_long"
    EXCLUDED = "excluded"
    NOT_INCLUDED = "not_included"
    ROBOTS = "robots"
    LOGOUT = "logout"
    ASSET = "asset"
    NOFOLLOW = "nofollow"
    MAX_DEPTH = "max_depth"
    MAX_PAGES = "max_pages"
    TRAP = "trap"
    NOT_FETCHED = "not_fetched"
    # No answer, or one that may be different tomorrow.
    UNKNOWN_HOST = "unknown_host"
    CONNECTION = "connection"
    CERTIFICATE = "certificate"
    TIMEOUT = "timeout"
    SERVER_ERROR = "server_error"
    THROTTLED = "throttled"
    CHALLENGE = "challenge"
    FORBIDDEN = "forbidden"
    RENDERING = "rendering"
    # What the answer says.
    UNAUTHORIZED = "unauthorized"
    NOT_FOUND = "not_found"
    STATUS = "status"
    REDIRECT = "redirect"
    NOT_HTML = "not_html"
    TOO_LARGE = "too_large"
    NOINDEX = "noindex"
    LOGIN = "login"
    # Settled by comparing pages, or by the user's options.
    SOFT_404 = "soft_404"
    CANONICAL = "canonical"
    CANONICAL_OFFSITE = "canonical_offsite"
    DUPLICATE = "duplicate"
    UNLISTED = "unlisted"


# A fault does not replace what is known of a page. A 403 passes only in a long row of them.
FAULTS = frozenset(
    {
        Reason.UNKNOWN_HOST,
        Reason.CONNECTION,
        Reason.CERTIFICATE,
        Reason.TIMEOUT,
        Reason.SERVER_ERROR,
        Reason.THROTTLED,
        Reason.CHALLENGE,
        Reason.FORBIDDEN,
        Reason.RENDERING,
    }
)

USERS_OWN = frozenset({Reason.EXCLUDED, Reason.NOT_INCLUDED, Reason.UNLISTED, Reason.MAX_DEPTH, Reason.MAX_PAGES})


def reason_for_status(status: int) -> Reason:
    """For any status but 200 that is not a redirect with a target."""
    if status >= 500 or status == 408:
        return Reason.SERVER_ERROR
    return {
        401: Reason.UNAUTHORIZED,
        403: Reason.FORBIDDEN,
        404: Reason.NOT_FOUND,
        410: Reason.NOT_FOUND,
        429: Reason.THROTTLED,
    }.get(status, Reason.STATUS)
