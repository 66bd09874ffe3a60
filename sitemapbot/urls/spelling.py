"""One spelling for each URL: resolved as a browser would, and fit for a sitemap."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from urllib.parse import quote, unquote

from ada_url import join_url

_WEB_URL = re.compile(r"(https?://)(?:[^/@]*@)?([^/]+)([^?#]*)(?:\?([^#]*))?")
_NEEDS_ESCAPING = re.compile(r"%[0-9A-Fa-f]{2}|[^A-Za-z0-9._~!$&'()*+,;=:@/?-]")
_SESSION_IN_PATH = re.compile(r";(?i:jsessionid|phpsessid)=[^/;]*|/\((?:[ASXF]\([\w-]+\))+\)(?=/)")
NON_ASCII = re.compile(r"[^\x00-\x7f]+")

_TRACKING = """
    utm_* mtm_* hsa_* pk_campaign pk_kwd pk_source pk_medium pk_content gclid gclsrc dclid gbraid wbraid
    gad_source gad_campaignid srsltid fbclid msclkid yclid twclid ttclid igshid li_fat_id mc_cid mc_eid
    _ga _gl _hsenc _hsmi __hstc __hssc __hsfp mkt_tok
"""
_SESSION = "phpsessid jsessionid aspsessionid* cfid cftoken oscsid zenid"
_RETURN_ADDRESS = "redirect_to returnurl return_url returnto return_to"
# These names also number real pages (?sid=12, ?next=40), so the value has to agree.
_SESSION_OR_RETURN_BY_VALUE = re.compile(
    r"(?:sid|sessid|sessionid|session_id)=[0-9a-z]{24,}$|(?:next|return|destination)=(?:/|%2F|https?[:%])", re.I
)


def _escape(match: re.Match[str]) -> str:
    found = match[0]
    return found.upper() if len(found) == 3 else quote(found, safe="")


def _encode_query(href: str, encoding: str) -> str:
    """A browser sends a query in the page's own encoding; ada-url would use UTF-8."""
    before, mark, query = href.partition("?")
    query = NON_ASCII.sub(lambda run: quote(run[0], encoding=encoding, errors="xmlcharrefreplace"), query)
    return before + mark + query


def resolve(href: str, base: str, encoding: str = "utf-8") -> tuple[str, str] | None:
    """The origin, and the path with its query; None unless the link is a valid http(s) URL."""
    if not href.isascii() and not encoding.startswith("utf"):
        href = _encode_query(href, encoding)
    try:
        parts = _WEB_URL.match(join_url(base, href))
    except ValueError:
        return None
    if parts is None:
        return None
    scheme, host, path, query = parts.groups()
    return scheme + host, _NEEDS_ESCAPING.sub(_escape, f"{path}?{query}" if query else path)


def whole_url(href: str, base: str | None = None) -> str:
    """In its one spelling. Empty unless it is a valid http(s) URL."""
    return "".join(resolve(href, base or href) or ())


def name_matcher(names: Iterable[str]) -> Callable[[str], object]:
    """For parameters' names. Brackets are common in those, so they are not a wildcard."""
    globs = [fnmatch.translate(unquote(name).replace("[", "[[]")) for name in names]
    match = re.compile("|".join(globs) or "(?!)", re.I).match
    return lambda name: match(unquote(name))


class NoiseFilter:
    """Removes tracking, session and return-address parameters, and the user's own."""

    def __init__(self, drop_params: Iterable[str] = (), keep_params: Iterable[str] = ()) -> None:
        self._is_noise = name_matcher([*_TRACKING.split(), *_SESSION.split(), *_RETURN_ADDRESS.split(), *drop_params])
        self._is_kept = name_matcher(keep_params)

    def clean(self, path_and_query: str) -> str:
        path, _, query = path_and_query.partition("?")
        if ";" in path or "))/" in path:
            # Parsed again, because what is left of a segment may be "..".
            path = join_url("http://site", "http://site" + _SESSION_IN_PATH.sub("", path)).removeprefix("http://site")
        if query:
            query = "&".join(pair for pair in query.split("&") if self._keeps(pair))
        return f"{path}?{query}" if query else path

    def _keeps(self, pair: str) -> bool:
        name = pair.partition("=")[0]
        return not (self._is_noise(name) or _SESSION_OR_RETURN_BY_VALUE.match(pair)) or bool(self._is_kept(name))


def path_of(address: str) -> str:
    return address.partition("?")[0]


def folder_of(url: str) -> str:
    """With its final slash."""
    return path_of(url).rpartition("/")[0] + "/"
