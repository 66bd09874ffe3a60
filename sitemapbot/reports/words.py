"""What the report says, for a reader who owns the site and has never run the crawler."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sitemapbot.errors import Code, worded
from sitemapbot.reasons import EXPLANATIONS, Reason


class Fault(NamedTuple):
    noun: str
    advice: str


# Of two that affect as many pages, the earlier comes first.
FAULTS = {
    "failing": Fault("failing page", "Find the cause in the server's log, before they leave the sitemap."),
    "broken_links": Fault("broken link", "Correct or remove each link, or restore what it leads to."),
    "canonical_faults": Fault(
        "canonical fault", "Give each page one canonical, in its head, that names a working page."
    ),
    "duplicates": Fault("duplicate", "Redirect each copy to its original, or have it name the original as canonical."),
    "orphans": Fault("orphan", "Link to each from a related page, or take it off the site."),
    "markup_faults": Fault("markup fault", "Complete the markup, so that search engines can use it."),
    "redirects": Fault("redirect", "Edit the pages that link to them, to link straight to where each one ends."),
    "traps": Fault("trap", "Remove the links that lead on for ever, or disallow them in robots.txt."),
}
WOULD_GO = "See why for each. Mend the cause or, if they are meant to go, publish with the option force."

# An explanation says how to get a URL listed. For these, that is seldom what its owner wants.
_ADVICE = {
    Reason.OFFSITE: "Nothing: a sitemap lists only its own host.",
    Reason.ROBOTS: "If search engines should find it, allow it in robots.txt.",
    Reason.LOGOUT: "Nothing: such links are never followed.",
    Reason.MAY_ACT: "Nothing: such links are never followed.",
    Reason.PRIVATE: "Nothing, unless it should be public.",
    Reason.ASSET: "Nothing: only pages are listed.",
    Reason.NOT_HTML: "Nothing, unless it is a page: then serve it as text/html.",
    Reason.NOFOLLOW: "If search engines should find it, link to it without nofollow.",
    Reason.NOINDEX: "If search engines should find it, remove noindex from its meta element or X-Robots-Tag header.",
    Reason.LOGIN: "Nothing, unless it should be public.",
    Reason.UNAUTHORIZED: "Nothing, unless it should be public.",
    Reason.FORBIDDEN: "If it should be public, have the server or its firewall let crawlers in.",
    Reason.CHALLENGE: "Have the site's bot protection let crawlers in.",
    Reason.CERTIFICATE: "Renew the site's certificate, or complete its chain.",
    Reason.REDIRECT: "Link straight to where it leads.",
    Reason.NOT_FOUND: "Correct the links to it, or restore it.",
    Reason.SOFT_404: "Restore the page, or have it answer 404 and remove the links to it.",
    Reason.CANONICAL: "Nothing, unless it is a page of its own: then have it name itself.",
    Reason.CANONICAL_OFFSITE: "Unless the original really is on that host, have it name itself as canonical.",
    Reason.DUPLICATE: "Redirect it to the original, or give it content of its own.",
    Reason.VIEW: "Nothing, unless it is a page of its own: then give it words of its own.",
    Reason.EMPTY: "If search engines should find it, give it more text.",
    Reason.TRAP: FAULTS["traps"].advice,
    Reason.EXCLUDED: "Nothing, unless the option exclude is too wide.",
    Reason.NOT_INCLUDED: "Nothing, unless the option include is too narrow.",
    Reason.UNLISTED: "Nothing, unless the option unlisted is too wide.",
    Reason.MAX_DEPTH: "Crawl again with a higher limit of depth.",
    Reason.MAX_PAGES: "Crawl again with a higher limit of pages.",
}

OUTCOMES = {
    "published": "Published",
    "held_back": "Held back",
    "failed": "Failed",
    "interrupted": "Interrupted",
    "bad_options": "Failed to start",
    "unfinished": "Not finished",
}
STOPS = {
    "stopped": "Stopped before the end of the site",
    "time_limit": "Stopped at the time limit",
    "max_pages": "Stopped at the limit of pages",
    "max_depth": "Stopped at the limit of depth",
}
FAMILIES = {
    "pages": "Real pages",
    "views": "Views of other pages",
    "noise": "The same pages under other URLs",
    "unlistable": "Nothing that can be listed",
}

MARKUP = {"videos": "Faults in videos", "hreflang": "Faults in language links", "news": "Faults in news articles"}
"""By the option that looks for them."""

# These are about the crawler's machine and set-up, and their messages name its files and services.
_NOT_OF_THE_SITE = {
    *(Code.BAD_OPTION, Code.BAD_SETTING, Code.BAD_CONFIG, Code.NOT_INSTALLED, Code.PROXY, Code.COOKIES),
    *(Code.HOOK, Code.WORKER, Code.UNEXPECTED, Code.INDEXNOW, Code.RESULT_FILE, Code.NOTIFY),
    *(Code.OUTPUT, Code.FOREIGN_FILE, Code.OTHER_SITEMAP, Code.SHARED_OUTPUT, Code.OTHER_OUTPUT),
    *(Code.STORE, Code.STORE_BUSY, Code.STORE_UNREACHABLE, Code.STORE_DAMAGED, Code.STORE_NEWER),
}
_OUR_FAULT = "The cause was on the crawler's side, not the site's. Its log says more."


def advice_for(reason: str) -> str:
    return _ADVICE.get(Reason(reason)) or worded(EXPLANATIONS[Reason(reason)].way_out, "web")


def for_the_owner(stored: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, str]]:
    for problem in stored:
        message = problem.get("plain", problem["message"])
        if problem["code"] in _NOT_OF_THE_SITE:
            message = _OUR_FAULT if problem["level"] == "error" else ""
        if message:
            yield {"code": problem["code"], "level": problem["level"], "message": message}
