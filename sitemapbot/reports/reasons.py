"""Each reason in words: what it means, and what would change it."""

from typing import NamedTuple

from sitemapbot.rules.page import MAX_PAGE_BYTES
from sitemapbot.rules.reasons import Reason
from sitemapbot.rules.urls import MAX_URL_LENGTH


class Explanation(NamedTuple):
    meaning: str
    way_out: str


_LET_IN = "Ask the site's owner to let sitemapbot in, or set user_agent or headers to something that they allow."
_LOG_IN = 'Start from a public page, or send a session\'s cookie with headers=\'{"Cookie": "..."}\'.'

EXPLANATIONS = {
    Reason.OFFSITE: Explanation("on another host", "Crawl that host by itself, or name it as public_url."),
    Reason.TOO_LONG: Explanation(
        f"longer than the {MAX_URL_LENGTH:,} characters that a sitemap allows",
        "Link to a shorter URL, or shorten this one with drop_params.",
    ),
    Reason.EXCLUDED: Explanation("matches exclude", "Change exclude."),
    Reason.NOT_INCLUDED: Explanation("does not match include", "Widen include, or start from a page inside it."),
    Reason.ROBOTS: Explanation(
        "disallowed by robots.txt", "Change robots.txt or, if the site's owner agrees, set robots=false."
    ),
    Reason.LOGOUT: Explanation("a logout link", "Such links are never followed; a real page needs another URL."),
    Reason.ASSET: Explanation("an image, media, font or archive file", "Only HTML pages are listed."),
    Reason.NOFOLLOW: Explanation("linked only with nofollow", "Add a plain link, or set follow_nofollow=true."),
    Reason.MAX_DEPTH: Explanation("deeper than max_depth", "Raise max_depth."),
    Reason.MAX_PAGES: Explanation("past max_pages", "Raise max_pages."),
    Reason.TRAP: Explanation(
        "part of an endless family of URLs", "Link to it from an ordinary page, or set cut_traps=false."
    ),
    Reason.NOT_FETCHED: Explanation(
        "not fetched by the spider that the add-on recorded", "Have that spider follow the link, or crawl the site."
    ),
    Reason.UNKNOWN_HOST: Explanation("unknown host name", "Check the spelling, and this machine's DNS."),
    Reason.CONNECTION: Explanation("the connection failed", "Check the scheme and port, and that the site is up."),
    Reason.CERTIFICATE: Explanation(
        "the certificate cannot be trusted",
        "Name its issuer with ca_file=FILE, or skip the check with insecure=true.",
    ),
    Reason.TIMEOUT: Explanation("no answer in time", "Try again later, or raise timeout."),
    Reason.SERVER_ERROR: Explanation("a server error", "Try again later, or see the server's log."),
    Reason.THROTTLED: Explanation("refused as too many requests", "Try again later, with a longer delay."),
    Reason.CHALLENGE: Explanation("a bot challenge in place of the page", _LET_IN),
    Reason.FORBIDDEN: Explanation("forbidden", _LET_IN),
    Reason.RENDERING: Explanation(
        "the browser could not finish the page",
        "Try again later, or see what fails in a browser's console. Exclude a broken URL that the page does not need.",
    ),
    Reason.UNAUTHORIZED: Explanation("needs a password", "Give the right one with auth=user:password."),
    Reason.NOT_FOUND: Explanation("not found", "Correct the URL, or restore the page."),
    Reason.STATUS: Explanation("an answer other than 200", "Have the server answer 200 with the page."),
    Reason.REDIRECT: Explanation("a redirect", "Its target is listed in its place, if that can be listed."),
    Reason.NOT_HTML: Explanation(
        "not HTML", "Only pages served as text/html are listed, and documents with documents=true."
    ),
    Reason.TOO_LARGE: Explanation(
        f"over {MAX_PAGE_BYTES // 2**20} MiB, or nested too deeply", "Make the page smaller, or split it."
    ),
    Reason.NOINDEX: Explanation("marked noindex", "Remove noindex from its meta element or X-Robots-Tag header."),
    Reason.LOGIN: Explanation("a login page", _LOG_IN),
    Reason.SOFT_404: Explanation(
        "the same as the site's answer for a missing page", "Restore the page, or set cut_traps=false."
    ),
    Reason.CANONICAL: Explanation("names another page as canonical", "Have it name itself as canonical."),
    Reason.CANONICAL_OFFSITE: Explanation(
        "names a canonical on another host", "If this is a copy of that host, name it as public_url."
    ),
    Reason.DUPLICATE: Explanation(
        "a duplicate of another page", "Give it content of its own, or have it name itself as canonical."
    ),
    Reason.UNLISTED: Explanation("matches unlisted", "Change unlisted."),
}


def rule_of(reason: str, detail: str) -> str:
    return EXPLANATIONS[Reason(reason)].meaning + (f" ({detail})" if detail else "")
