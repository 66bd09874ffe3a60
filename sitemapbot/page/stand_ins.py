"""What a server sends in place of a page: a bot challenge, or word that the page is missing."""

import re
from collections.abc import Container

_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha")
_TITLE = re.compile(
    r"<title>\s*(Just a moment(\.\.\.|…)|Attention Required! \| Cloudflare|Pardon Our Interruption"
    r"|DDoS-Guard|Making sure you.{1,6}re not a bot!|Checking your browser before [^<]{0,60})\s*</title>",
    re.I,
)
# Ordinary pages load these scripts too, so they count only in a refusal.
_SCRIPT = re.compile(r"_cf_chl_opt|_Incapsula_Resource|px-captcha|captcha-delivery\.com|awswaf\.com")

SAYS_NOT_FOUND = re.compile(
    r"\b404\b|\bnot[ _-]?found\b|\b(?:could ?n.t|can.t|not) (?:be )?f(?:ou|i)nd"
    r"|\bdoes(?:n.t| not) exist|\bno such page",
    re.I,
)


def is_challenge(status: int, header_names: Container[str], html: str) -> bool:
    if any(name in header_names for name in _HEADERS) or _TITLE.match(html, html.find("<title>", 0, 4000)):
        return True
    return status in (202, 403, 405) and _SCRIPT.search(html, 0, 100_000) is not None
