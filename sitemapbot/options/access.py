"""Logins, and the values of `cookies` and `proxy`. No message repeats any part of one."""

import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote_to_bytes

from ada_url import URL
from pydantic import AfterValidator, SecretStr

from sitemapbot.options.values import is_loopback

_MAX_CHARACTERS = 4 * 2**20
_MAX_HEADER_CHARACTERS = 64 * 1024

_IS_TEXT = re.compile(r"\s*(cookie:|[\[{])|[^=/\\]*=|.*[\t\n]", re.I)
_PAIR = re.compile(r"""([^\s\x00-\x1f\x7f=;"']+) *= *([^\x00-\x1f\x7f;]*)""")
# The standard library's reader wants a header line, and repeats a bad line, with its secret, in a warning.
_LINE = re.compile(
    r"(?P<hidden>#HttpOnly_)?\.?(?P<host>[^\t]+?)(?::\d+)?\t(?P<below>TRUE|FALSE)\t(?P<path>[^\t]*)\t"
    r"(?P<secure>TRUE|FALSE)\t(?P<expires>-?\d+(?:\.\d+)?(?:E\+?\d+)?|)\t"
    r"(?P<name>[^\x00-\x1f\x7f;]*)(?:\t(?P<value>[^\x00-\x1f\x7f]*))?\t*",
    re.I,
)
_PROXY = re.compile(r"(?:(\w+)://)?(?:(.*)@)?(\[[\da-fA-F:.]+\]|[\w.-]+)(?::(\d{1,5}))?/?")
_SAYS_NOT_WHO = re.compile(
    r"accept|sec-|x-forwarded-(?:proto|host)$|(?:host|user-agent|from|referer|cache-control)$", re.I
)
SOCKS = ("socks4", "socks4a", "socks5", "socks5h")
SOCKS_PORT = 1080


@dataclass(frozen=True, slots=True)
class GivenCookie:
    name: str
    value: str = field(repr=False)
    host: str | None = None
    """None for whichever is crawled."""
    with_subdomains: bool = False
    path: str = "/"
    is_secure: bool = False
    is_http_only: bool = False
    expires: float = 0
    """Above 0, unless it lasts for the session."""

    def is_for_host(self, host: str) -> bool:
        return self.host in (None, host) or (self.with_subdomains and host.endswith(f".{self.host}"))

    def is_for(self, url: URL) -> bool:
        """By RFC 6265. As in browsers, loopback counts as secure."""
        is_in_path = url.pathname == self.path or url.pathname.startswith(self.path.removesuffix("/") + "/")
        is_safe = not self.is_secure or url.protocol == "https:" or is_loopback(url.hostname)
        return self.is_for_host(url.hostname.strip("[]")) and is_in_path and is_safe


def is_a_login(option: str, value: object) -> bool:
    """For an option with the trait LOGIN, as it was given."""
    if option == "headers":
        with suppress(ValueError, RecursionError):
            value = json.loads(value) if isinstance(value, str) else value
        if isinstance(value, dict):
            return any(is_a_login_header(str(name)) for name in value)
    return bool(value)


def names_a_cookie_file(typed: str) -> bool:
    return not _IS_TEXT.match(typed)


def read_cookies(text: str) -> list[GivenCookie]:
    """From a Cookie header's value, or from what a cookies.txt holds."""
    lines = [(number, line.strip(" \r")) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line.strip() and not re.match("#(?!HttpOnly_)", line)]
    if not lines:
        raise ValueError("holds no cookie")
    if re.match(r"""\s*(\{|\[\s*([{\]]|$))""", lines[0][1]):
        raise ValueError("is JSON. Export the cookies in Netscape format (cookies.txt), or give 'name=value; ...'")
    cookies = [_in_line(line) for _, line in lines]
    if len(lines) == 1 and cookies[0] is None and "\t" not in lines[0][1]:
        return _in_header(lines[0][1])
    if None in cookies:
        raise ValueError(
            f"line {lines[cookies.index(None)][0]} is not a line of a Netscape cookies.txt, which has domain, TRUE or "
            "FALSE, path, TRUE or FALSE, expiry, name and value, with tabs between"
        )
    return [cookie for cookie in cookies if cookie and cookie.name]


def only_cookies(text: str, is_wanted: Callable[[str], bool]) -> str:
    """The same form, with the cookies whose names are wanted. Empty if there are none."""
    if lines := [(line, cookie) for line in text.split("\n") if (cookie := _in_line(line.strip(" \r")))]:
        return "".join(f"{line}\n" for line, cookie in lines if is_wanted(cookie.name) and not line.startswith("# "))
    return "; ".join(f"{cookie.name}={cookie.value}" for cookie in read_cookies(text) if is_wanted(cookie.name))


def is_a_login_header(name: str) -> bool:
    return not _SAYS_NOT_WHO.match(name)


def _in_line(line: str) -> GivenCookie | None:
    fields = line.split("\t") if "\t" in line else line.split(maxsplit=6)  # pasting may turn tabs into spaces
    if len(line) > _MAX_HEADER_CHARACTERS or not (found := _LINE.fullmatch("\t".join(map(str.strip, fields)))):
        return None
    return GivenCookie(
        name=found["name"],
        value=found["value"] or "",
        host=found["host"].lower().strip("[]"),
        with_subdomains=found["below"].upper() == "TRUE",
        path=found["path"] or "/",
        is_secure=found["secure"].upper() == "TRUE",
        is_http_only=bool(found["hidden"]),
        expires=float(found["expires"] or 0),
    )


def _in_header(header: str) -> list[GivenCookie]:
    if len(header) > _MAX_HEADER_CHARACTERS:
        raise ValueError("is over 64 KiB")
    parts = list(filter(None, map(str.strip, re.sub("(?i)^cookie:", "", header).split(";"))))
    pairs = list(map(_PAIR.fullmatch, parts)) or [None]
    if None in pairs:
        raise ValueError(f"must be 'name=value; name=value', and part {pairs.index(None) + 1} is not")
    return [GivenCookie(pair[1], pair[2]) for pair in pairs if pair]


def _text_of(path: str) -> str:
    # What is taken for a path may be a cookie's value without its name.
    file = path if path.lower().endswith((".txt", ".json")) else "a file of that name"
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig") as opened:
            return opened.read(_MAX_CHARACTERS + 1) + "\n"  # with a line break, it is never taken for a path again
    except UnicodeError:
        raise ValueError("the file is not UTF-8 text. Save it as UTF-8, in Netscape format") from None
    except (OSError, RuntimeError, ValueError) as error:
        why = getattr(error, "strerror", "not a path")
        raise ValueError(f"is not 'name=value; ...', and {file} cannot be read: {why}") from None


def _cookies(typed: SecretStr) -> SecretStr:
    """A file is read once, here, so that every worker has the same cookies."""
    text = typed.get_secret_value()
    if len(text := _text_of(text) if names_a_cookie_file(text) else text) > _MAX_CHARACTERS + 1:
        raise ValueError("is over 4 MiB. Export only the site's cookies")
    if re.search("[\ud800-\udfff]", text):
        raise ValueError("is not UTF-8 text")
    read_cookies(text)
    return SecretStr(text)


@dataclass(frozen=True, slots=True)
class Proxy:
    scheme: str
    host: str
    port: int
    authorization: bytes | None = field(default=None, repr=False)
    """The value for Proxy-Authorization."""

    @property
    def login(self) -> tuple[bytes, bytes]:
        user, _, password = b64decode((self.authorization or b"").removeprefix(b"Basic ")).partition(b":")
        return user, password

    def __str__(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


def read_proxy(typed: str) -> Proxy:
    """The default scheme and ports are libcurl's."""
    if not (found := _PROXY.fullmatch(typed.strip())) or not 0 < int(found[4] or 1) < 2**16:
        raise ValueError("must be a URL such as http://user:password@host:3128 or socks5h://host:1080")
    scheme, login = (found[1] or "http").lower(), found[2]
    if scheme not in ("http", "https", *SOCKS):
        raise ValueError(f"must start with http://, https:// or one of {', '.join(f'{kind}://' for kind in SOCKS)}")
    authorization = (
        b"Basic " + b64encode(unquote_to_bytes(os.fsencode(login + ":" * (":" not in login)))) if login else None
    )
    return Proxy(
        scheme, found[3].strip("[]"), int(found[4] or (443 if scheme == "https" else SOCKS_PORT)), authorization
    )


def _proxy(typed: SecretStr) -> SecretStr:
    read_proxy(typed.get_secret_value())
    return typed


Cookies = Annotated[SecretStr, AfterValidator(_cookies)]
ProxyUrl = Annotated[SecretStr, AfterValidator(_proxy)]
