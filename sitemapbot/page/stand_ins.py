"""What a server sends in place of a page: a bot challenge, or word that the page is missing."""

import re
from collections.abc import Container

from sitemapbot.page.document import parse
from sitemapbot.page.shells import EMPTY_ROOT

_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha")
_TITLE = re.compile(
    r"<title>\s*(Just a moment(\.\.\.|…)|Attention Required! \| Cloudflare|Pardon Our Interruption"
    r"|DDoS-Guard|Making sure you.{1,6}re not a bot!|Checking your browser before [^<]{0,60})\s*</title>",
    re.I,
)
# Ordinary pages load these scripts too, so they count only in a refusal.
_SCRIPT = re.compile(r"_cf_chl_opt|_Incapsula_Resource|px-captcha|captcha-delivery\.com|awswaf\.com")
_ANUBIS = re.compile(r"""<script[^<>]{0,200}(?:id=["']?anubis_challenge|/\.within\.website/x/cmd/anubis/)""")
_FRAMED_BLOCK = re.compile(r"<iframe[^<>]{0,200}/_Incapsula_Resource")
# A wall may begin in the middle of a crawl, where no made-up URL gives it away.
_ONLY_IN_A_CHALLENGE = re.compile(
    r"_cf_chl_opt|sucuri_cloudproxy|bm-verify|sec-if-cpt-container|/_fs-ch-\w+/assets/|/go-away/|/\.basedflare/"
    r"|Your support ID is:? \d"
)
_REFUSES = re.compile(r"\b(?:access|request|URL|you) (?:is |was |ha(?:s|ve) been )?(?:denied|blocked|rejected)\b", re.I)
_REFERENCE = re.compile(r"\d[\da-f.-]{11}", re.I)
_TASK = re.compile(
    r"challenge(?!-platform)|captcha|turnstile|altcha|proof.?of.?work|(?<![a-z.])pow(?![a-z])|difficulty", re.I
)
_HASHES = re.compile(r"subtle\.digest|sha-?256\w*\(|new Worker\(", re.I)
_SETS_A_COOKIE = re.compile(r"document\.cookie\s*=[^=]")
_COMES_BACK = re.compile(r"location\.(?:reload|replace|assign)\s*\(|location(?:\.href)?\s*=[^=]|\.submit\(\)")

SAYS_NOT_FOUND = re.compile(
    r"\b404\b|\bnot[ _-]?found\b|\b(?:could ?n.t|can.t|not) (?:be )?f(?:ou|i)nd"
    r"|\bdoes(?:n.t| not) exist|\bno such page",
    re.I,
)


def is_challenge(status: int, header_names: Container[str], html: str) -> bool:
    if any(name in header_names for name in _HEADERS) or _TITLE.match(html, html.find("<title>", 0, 4000)):
        return True
    if html.find("anubis", 0, 100_000) >= 0 and _ANUBIS.search(html, 0, 100_000):
        return True
    if _FRAMED_BLOCK.search(html, 0, 4000):
        return True
    if 300 < status < 400 and "location" not in header_names and "<script" in html:  # only the script knows the way
        return True
    return status in (202, 403, 405) and _SCRIPT.search(html, 0, 100_000) is not None


def refuses_a_visit(text: str) -> bool:
    """For a brief page that leads nowhere: whether it is a firewall's, which gives a reference to complain with."""
    return bool(_REFUSES.search(text) and _REFERENCE.search(text))


def sets_a_task(html: str, *, noindex: bool) -> bool:
    """For a brief page that leads nowhere: whether its scripts have the browser earn its way in."""
    if _ONLY_IN_A_CHALLENGE.search(html):
        return True
    works = _HASHES.search(html) is not None
    if not (noindex or works) or EMPTY_ROOT.search(html):
        return False
    tree = parse(html)
    code = " ".join(node.html or "" for node in tree.tags("script"))
    comes_back, sets_a_cookie = bool(_COMES_BACK.search(code)), bool(_SETS_A_COOKIE.search(code))
    if not noindex:  # an app's shell has to do more to be taken for one
        return comes_back and (sets_a_cookie or bool(_TASK.search(code))) and tree.css_first("button") is None
    # An app may load a vendor's script, but it has one of its own too.
    sources = filter(None, (node.attrs.get("src") for node in tree.tags("script")))
    has_its_own = any(not (_TASK.search(source) or _SCRIPT.search(source)) for source in sources)
    if not has_its_own and (_TASK.search(code) or (_SCRIPT.search(html) and not tree.tags("title"))):
        return True
    has_no_controls = tree.css_first("button, input, [onclick]") is None
    return comes_back and (works or ((sets_a_cookie or bool(_TASK.search(code))) and has_no_controls))
