"""Why a URL is not listed: each reason's name, its meaning, and what would change it."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from sitemapbot.errors import Code, OptionsError, Phrase, SitemapError, advice, named, off_the_web, use
from sitemapbot.text import counted

# The limits behind `too_large` and `too_long`.
MAX_PAGE_BYTES = 32 * 1024 * 1024

MAX_URL_LENGTH = 2047


class Reason(StrEnum):
    # Known from the URL or the link, with no request.
    OFFSITE = "offsite"
    TOO_LONG = "too_long"
    EXCLUDED = "excluded"
    NOT_INCLUDED = "not_included"
    ROBOTS = "robots"
    LOGOUT = "logout"
    MAY_ACT = "may_act"
    ASSET = "asset"
    NOFOLLOW = "nofollow"
    MAX_DEPTH = "max_depth"
    MAX_PAGES = "max_pages"
    STOPPED = "stopped"
    TIME_LIMIT = "time_limit"
    TRAP = "trap"
    NOT_FETCHED = "not_fetched"
    ERROR_PAGE = "error_page"
    OWN_FILE = "own_file"
    # No answer, or one that may be different tomorrow.
    UNKNOWN_HOST = "unknown_host"
    CONNECTION = "connection"
    PRIVATE_ADDRESS = "private_address"
    CERTIFICATE = "certificate"
    TIMEOUT = "timeout"
    SERVER_ERROR = "server_error"
    THROTTLED = "throttled"
    CHALLENGE = "challenge"
    FORBIDDEN = "forbidden"
    RENDERING = "rendering"
    BROKEN = "broken"
    # What the answer says.
    UNAUTHORIZED = "unauthorized"
    NOT_FOUND = "not_found"
    STATUS = "status"
    REDIRECT = "redirect"
    NOT_HTML = "not_html"
    BROKEN_ASSET = "broken_asset"
    TOO_LARGE = "too_large"
    NOINDEX = "noindex"
    LOGIN = "login"
    # Settled by comparing pages, or by the user's options.
    PRIVATE = "private"
    SOFT_404 = "soft_404"
    CANONICAL = "canonical"
    CANONICAL_OFFSITE = "canonical_offsite"
    DUPLICATE = "duplicate"
    VIEW = "view"
    EMPTY = "empty"
    UNLISTED = "unlisted"
    DROPPED = "dropped"


# These do not replace what is known of a page. A 403 is temporary only in a long row of them.
FAILURES = frozenset(
    {
        Reason.UNKNOWN_HOST,
        Reason.CONNECTION,
        Reason.PRIVATE_ADDRESS,
        Reason.CERTIFICATE,
        Reason.TIMEOUT,
        Reason.SERVER_ERROR,
        Reason.THROTTLED,
        Reason.CHALLENGE,
        Reason.FORBIDDEN,
        Reason.RENDERING,
        Reason.BROKEN,
    }
)

# Each ends a crawl before its links do. Of several, the first is the one that is told.
LIMITS = (Reason.STOPPED, Reason.TIME_LIMIT, Reason.MAX_PAGES, Reason.MAX_DEPTH)
USERS_OWN = frozenset({Reason.EXCLUDED, Reason.NOT_INCLUDED, Reason.UNLISTED, *LIMITS})


# Beside 429: Twitter's and Shopify's own, a shared host's bandwidth limit, and "overloaded".
RATE_LIMITS = (420, 429, 430, 509, 529)


def is_refusal(status: int, *, has_retry_after: bool) -> bool:
    """Whether the server asks to be left alone for a while."""
    return status == 503 or status in RATE_LIMITS or (has_retry_after and status >= 400 and status not in (404, 410))


def reason_for_status(status: int, *, has_retry_after: bool = False) -> Reason:
    """For any status but 200 that is not a redirect with a target."""
    if status != 503 and is_refusal(status, has_retry_after=has_retry_after):
        return Reason.THROTTLED
    if status >= 500 or status == 408:
        return Reason.SERVER_ERROR
    return {
        401: Reason.UNAUTHORIZED,
        403: Reason.FORBIDDEN,
        404: Reason.NOT_FOUND,
        410: Reason.NOT_FOUND,
    }.get(status, Reason.STATUS)


class Explanation:
    def __init__(self, meaning: str, *way_out: str | Phrase) -> None:
        self.meaning, self.way_out = meaning, way_out


_LET_IN = (
    "Ask the site's owner to let sitemapbot in",
    advice(
        *(", or set ", named("user_agent"), ", ", named("cookies")),
        *(" or ", named("headers"), " to something that they allow"),
    ),
    ".",
)
_IF_IT_IS_A_PAGE = "If it is only a page, name its whole address, with $ at the end, in ", named("keep"), "."
SEND_COOKIE = use("cookies", "'name=value; ...'")

EXPLANATIONS = {
    Reason.OFFSITE: Explanation(
        "on another host", "Crawl that host by itself, or name it as ", named("public_url"), "."
    ),
    Reason.TOO_LONG: Explanation(
        f"longer than the {MAX_URL_LENGTH:,} characters that a sitemap allows",
        *("Link to a shorter URL, or shorten this one with ", named("drop_params"), "."),
    ),
    Reason.EXCLUDED: Explanation("matches exclude", "Change ", named("exclude"), "."),
    Reason.NOT_INCLUDED: Explanation(
        "does not match include", "Widen ", named("include"), ", or start from a page inside it."
    ),
    Reason.ROBOTS: Explanation(
        "disallowed by robots.txt",
        "Change robots.txt or, if the site's owner agrees, set ",
        use("robots", "false"),
        ".",
    ),
    Reason.LOGOUT: Explanation("a link that would end the login", *_IF_IT_IS_A_PAGE),
    Reason.MAY_ACT: Explanation("a link that may change the site", *_IF_IT_IS_A_PAGE),
    Reason.PRIVATE: Explanation(
        "hidden from visitors who have no login", "To list such pages too, set ", use("list_private", "true"), "."
    ),
    Reason.ASSET: Explanation("an image, script, style, media, font or archive file", "Only HTML pages are listed."),
    Reason.NOFOLLOW: Explanation(
        "linked only with nofollow", "Add a plain link", advice(", or set ", use("follow_nofollow", "true")), "."
    ),
    Reason.MAX_DEPTH: Explanation("deeper than max_depth", advice("Raise ", named("max_depth"), ".")),
    Reason.MAX_PAGES: Explanation("past max_pages", "Raise ", named("max_pages"), "."),
    Reason.STOPPED: Explanation("not reached before the stop", "Let the crawl run to its end."),
    Reason.TIME_LIMIT: Explanation(
        "not reached before the stop", "Crawl one section", off_the_web(", or use the command"), "."
    ),
    Reason.TRAP: Explanation(
        "part of an endless family of URLs", "Link to it from an ordinary page, or name it in ", named("keep"), "."
    ),
    Reason.NOT_FETCHED: Explanation(
        "not fetched by the spider that the add-on recorded", "Have that spider follow the link, or crawl the site."
    ),
    Reason.ERROR_PAGE: Explanation("an error page that nothing links to", "If it is a real page, link to it."),
    Reason.OWN_FILE: Explanation("a sitemap that sitemapbot writes", "A folder's own sitemap is never listed."),
    Reason.UNKNOWN_HOST: Explanation(
        "unknown host name", "Check the spelling", off_the_web(", and this machine's DNS"), "."
    ),
    Reason.CONNECTION: Explanation("the connection failed", "Check the scheme and port, and that the site is up."),
    Reason.PRIVATE_ADDRESS: Explanation(
        "it is a private address, which this server is not allowed to crawl", "Ask its operator to allow that network."
    ),
    Reason.CERTIFICATE: Explanation(
        "the certificate cannot be trusted",
        advice(
            off_the_web("Name its issuer with ", use("ca_file", "FILE"), ", or", instead="If you trust the site,"),
            *(" skip the check with ", use("insecure", "true"), "."),
        ),
    ),
    Reason.TIMEOUT: Explanation("no answer in time", "Try again later", advice(", or raise ", named("timeout")), "."),
    Reason.SERVER_ERROR: Explanation("a server error", "Try again later, or see the server's log."),
    Reason.THROTTLED: Explanation(
        "refused as too many requests", "Try again later", advice(", with a longer ", named("delay")), "."
    ),
    Reason.CHALLENGE: Explanation("a bot challenge in place of the page", *_LET_IN),
    Reason.FORBIDDEN: Explanation("forbidden", *_LET_IN),
    Reason.RENDERING: Explanation(
        "the browser could not finish the page",
        "Try again later, or see what fails in a browser's console. Exclude a broken URL that the page does not need.",
    ),
    Reason.BROKEN: Explanation(
        "a blank, cut or error page with a healthy status", "Open it in a browser, and see the server's error log."
    ),
    Reason.UNAUTHORIZED: Explanation(
        "needs a password",
        advice("Give the right one with ", use("auth", "user:password"), ", or a session with ", SEND_COOKIE, "."),
    ),
    Reason.NOT_FOUND: Explanation("not found", "Correct the URL, or restore the page."),
    Reason.BROKEN_ASSET: Explanation(
        "a file that cannot be loaded", "Restore the file and let anyone read it, or correct the pages that name it."
    ),
    Reason.STATUS: Explanation("an answer other than 200", "Have the server answer 200 with the page."),
    Reason.REDIRECT: Explanation("a redirect", "Its target is listed in its place, if that can be listed."),
    Reason.NOT_HTML: Explanation(
        "not HTML", "Only pages served as text/html are listed, and documents with ", use("documents", "true"), "."
    ),
    Reason.TOO_LARGE: Explanation(
        f"over {MAX_PAGE_BYTES // 2**20} MiB, or nested too deeply", "Make the page smaller, or split it."
    ),
    Reason.NOINDEX: Explanation("marked noindex", "Remove noindex from its meta element or X-Robots-Tag header."),
    Reason.LOGIN: Explanation(
        "a login page",
        "Start from a public page",
        advice(", or log in with a browser, and give its Cookie header as ", SEND_COOKIE),
        ". If it is an ordinary page, name it in ",
        named("keep"),
        ".",
    ),
    Reason.SOFT_404: Explanation(
        "the same as the site's answer for a missing page",
        "Restore the page or, if it is one, name it in ",
        named("keep"),
        ".",
    ),
    Reason.CANONICAL: Explanation("names another page as canonical", "Have it name itself as canonical."),
    Reason.CANONICAL_OFFSITE: Explanation(
        "names a canonical on another host", "If this is a copy of that host, name it as ", named("public_url"), "."
    ),
    Reason.DUPLICATE: Explanation(
        "a duplicate of another page", "Give it content of its own, or name it in ", named("keep"), "."
    ),
    Reason.VIEW: Explanation("a view of another page", "Give it words of its own, or name it in ", named("keep"), "."),
    Reason.EMPTY: Explanation("a file that is no whole page", "If it is one, link to it."),
    Reason.UNLISTED: Explanation("matches unlisted", "Change ", named("unlisted"), "."),
    Reason.DROPPED: Explanation("dropped by the Scrapy project's own code", "Change that code."),
}


# In place of the meanings that name an option.
_PLAINER = {
    Reason.EXCLUDED: "excluded by the crawl's settings",
    Reason.NOT_INCLUDED: "outside the part that was crawled",
    Reason.UNLISTED: "kept out by the crawl's settings",
    Reason.MAX_DEPTH: "deeper than the crawl's limit",
    Reason.MAX_PAGES: "past the crawl's limit of pages",
}
_MEANINGS: dict[str, str] = {reason: _PLAINER.get(reason, each.meaning) for reason, each in EXPLANATIONS.items()}


def meaning_of(reason: str, detail: str = "") -> str:
    return _MEANINGS[reason] + (f" ({detail})" if detail else "")


def told(reason: str, sentence: str = "{}") -> Phrase:
    """A reason by its name or, on the web and in the report, by its meaning."""
    by_name = sentence.format(reason)
    return Phrase(by_name, by_name, sentence.format(meaning_of(reason)))


def tally(counts: Mapping[Any, int]) -> Phrase:
    """How many there are of each reason. A key that is no reason is words already."""
    meanings = (f"{counts[key]:,}: {_MEANINGS.get(key, key)}" for key in sorted(counts, key=lambda key: -counts[key]))
    return Phrase(counted(counts), counted(counts), "; ".join(meanings))


UNLISTABLE_CANONICAL = "the canonical cannot be listed ({})"
_DETAILS = {phrase.log: phrase for phrase in (told(reason, UNLISTABLE_CANONICAL) for reason in Reason)}


def told_detail(detail: str) -> Phrase:
    """A verdict's detail is stored by name."""
    return _DETAILS.get(detail) or Phrase(detail, detail, detail)


def rule_of(reason: str, detail: str) -> str:
    return EXPLANATIONS[Reason(reason)].meaning + (f" ({detail})" if detail else "")


_NO_ANSWER = (Reason.UNKNOWN_HOST, Reason.CONNECTION, Reason.PRIVATE_ADDRESS, Reason.CERTIFICATE, Reason.TIMEOUT)


def cannot_start(url: str, reason: Reason, detail: str) -> SitemapError:
    """For a start page, or its robots.txt, that cannot be used."""
    kind = OptionsError if reason in (Reason.EXCLUDED, Reason.TOO_LONG) else SitemapError
    code = Code.UNREACHABLE if reason in _NO_ANSWER else Code.ROBOTS_TXT if reason is Reason.ROBOTS else Code.START_PAGE
    way_out = EXPLANATIONS[reason].way_out
    if reason is Reason.UNKNOWN_HOST and "." not in (host := url.split("/")[2]):
        way_out = (*way_out, off_the_web(f" If you meant a folder, write ./{host}"))
    return kind(f"Cannot crawl {url}: {rule_of(reason, detail)}. ", *way_out, code=code, url=url)
