"""Finds how little of the user's login opens the start page. A sitemap lists what a stranger can see.

Cookies that were copied from a browser to pass an age wall hold its user's session too, and a preview key may
show drafts. What is not sent can neither open a private page nor change one.
"""

import re
from collections.abc import Awaitable, Callable, Collection
from typing import Any, NamedTuple

from pydantic import SecretStr

from sitemapbot.errors import Code, Problem, advice, use, warning
from sitemapbot.options import Options
from sitemapbot.options.access import is_a_login_header, only_cookies, read_cookies
from sitemapbot.text import one_line
from sitemapbot.urls.spelling import path_of
from sitemapbot.urls.tokens import looks_random, without

_SECRET_NAME = re.compile(r"token|secret|preview|bypass|passw|auth(?!or)|sess|logged|remember|jwt|(?:key|sid)$", re.I)


class Key(NamedTuple):
    """One part of a login."""

    option: str
    name: str
    """Of a header or a cookie. For `url`, the parameter with its value."""


def parameters_in(url: str) -> list[str]:
    return list(filter(None, url.partition("?")[2].split("&")))


def is_named_like_a_secret(pair: str) -> bool:
    return _SECRET_NAME.search(pair.partition("=")[0]) is not None


def may_be_a_secret(pair: str, url: str, links: Collection[str] = ()) -> bool:
    """A random value is one, unless the start page's `links` show that it names a record among others."""
    name, _, value = pair.partition("=")
    beside = (link for link in links if url.partition("?")[0].endswith(path_of(link)))
    has_others = any(other != pair and other.startswith(f"{name}=") for link in beside for other in parameters_in(link))
    return is_named_like_a_secret(pair) or (looks_random(value) and not has_others)


def _with_one_jar(options: Options) -> Options:
    """A Cookie header is as many keys as it has cookies."""
    name = next((name for name in options.headers if name.lower() == "cookie"), None)
    if name is None or options.cookies:
        return options
    try:
        read_cookies(options.headers[name].get_secret_value())
    except ValueError:
        return options
    headers = {other: value for other, value in options.headers.items() if other != name}
    return options.model_copy(update={"headers": headers, "cookies": options.headers[name]})


def keys_of(options: Options, in_the_url: Collection[str]) -> list[Key]:
    """The likeliest sessions first: where either of two keys opens the site, the later one is kept."""
    options = _with_one_jar(options)
    cookies = read_cookies(options.cookies.get_secret_value()) if options.cookies else []
    cookies.sort(key=lambda cookie: (not _SECRET_NAME.search(cookie.name), -len(cookie.value)))
    return [
        *dict.fromkeys(Key("cookies", cookie.name) for cookie in cookies),
        *(Key("headers", name) for name in options.headers if is_a_login_header(name)),
        *(Key("url", pair) for pair in in_the_url),
        *([Key("auth", "")] if options.auth else []),
    ]


def leaving_out(options: Options, keys: Collection[Key]) -> Options:
    options = _with_one_jar(options)
    text = options.cookies.get_secret_value() if options.cookies else ""
    text = text and only_cookies(text, lambda name: Key("cookies", name) not in keys)
    update: dict[str, Any] = {
        "url": without_parameters(options.url, [key.name for key in keys if key.option == "url"]),
        "cookies": SecretStr(text) if text else None,
        "headers": {name: value for name, value in options.headers.items() if Key("headers", name) not in keys},
        "auth": None if Key("auth", "") in keys else options.auth,
    }
    return options.with_other_login(**update)


def without_parameters(url: str, pairs: Collection[str]) -> str:
    path, mark, query = url.partition("?")
    return path + without(f"/{mark}{query}", pairs)[1:]


async def needless(keys: list[Key], opens_without: Callable[[list[Key]], Awaitable[bool]]) -> list[Key]:
    """A lone key is tried twice, so that one bad moment of an open site does not have it sent."""
    if not keys or await opens_without(keys):
        return keys
    spare: list[Key] = []
    for key in keys:
        if await opens_without([*spare, key]):
            spare.append(key)
    return spare


def not_sent(keys: list[Key]) -> Problem:
    names = {"cookies": "the cookie {}", "headers": "the header {}", "url": "the parameter {}", "auth": "auth"}
    what = one_line(", ".join(names[key.option].format(key.name.partition("=")[0]) for key in keys), 200)
    return warning(
        f"Not sent, since the start page opens without: {what}. What only the login shows is left out as private.",
        advice(" To list that too, set ", use("list_private", "true"), "."),
        code=Code.LOGIN_NOT_SENT,
    )
