"""A folder of built files, given as `url`."""

import os
import re
from pathlib import Path, PurePath
from typing import Any

from sitemapbot.errors import OptionsError, named, use
from sitemapbot.options.stated_url import NotStatedError, stated_url
from sitemapbot.options.values import parse_web_url
from sitemapbot.text import one_line

INDEX_FILES = ("index.html", "index.htm")
RULES_FILE = "_redirects"

_MOST_RULE_BYTES = 10 * 2**20
_A_COPY = "https://folder.invalid"
_ONLY_A_PATH = re.compile(r"[.~\\]|/(?!/)|[A-Za-z]:[\\/](?!/)")
_HOST = re.compile(r"$|//|[^/\\]*[.:]|localhost(?:/|$)", re.I)


def folder_named(typed: object, base: Path = Path()) -> Path | None:
    """None for a web address. A word such as `public` could be either, and is a folder if it holds a start page."""
    if not isinstance(typed, str | PurePath) or "\0" in (text := str(typed).strip()):
        return None
    is_a_path = isinstance(typed, PurePath) or _ONLY_A_PATH.match(text)
    if not is_a_path and _HOST.match(text):
        return None
    path = Path(os.path.realpath(base / os.path.expanduser(text)))  # noqa: PTH111 - pathlib raises for an unknown user
    return path if is_a_path or any(map(_has_a_start_page, (path, base / Path(text).parts[0]))) else None


def _has_a_start_page(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in (*INDEX_FILES, RULES_FILE))  # noqa: PTH113 - pathlib may raise


def as_its_site(folder: Path, values: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """The options that crawl the folder under the URL where it is served; and what in it states that, if not given."""
    name = one_line(str(folder), 300)
    try:
        next(folder.iterdir(), None)
    except OSError as error:
        raise OptionsError(
            f"Cannot read the folder {name}: {error.strerror}. "
            "Name a folder of built files, or a web address such as https://example.com/.",
            option="url",
        ) from None
    if not _has_a_start_page(folder):
        what = f"The folder {name} has no index.html to start from. Name the built site's folder, or a web address."
        raise OptionsError(what, option="url")
    if (rules := folder / RULES_FILE).is_file() and (
        rules.stat().st_size > _MOST_RULE_BYTES or not os.access(rules, os.R_OK)
    ):
        what = f"Cannot read {RULES_FILE} in {name}: it must be readable, and at most {_MOST_RULE_BYTES // 2**20} MiB."
        raise OptionsError(what, option="url")
    try:
        url, stated_by = (values["public_url"], "") if values.get("public_url") else stated_url(folder)
    except NotStatedError as error:
        raise OptionsError(
            f"The folder {name} needs the web address where it is served, as in ",
            *(use("public_url", "https://example.com"), f". {one_line(str(error), 400)}."),
        ) from None
    return _where_it_is_served(values | {"public_url": url}), stated_by


def without_its_folder(values: dict[str, Any]) -> dict[str, Any]:
    """Options that name the same store, whether or not the folder is there. They are not for crawling."""
    if not (folder_named(values.get("url")) and values.get("public_url")):
        return values
    values = _where_it_is_served(values)
    return values | {"url": _A_COPY + values["url"].removeprefix(values["public_url"])}


def _where_it_is_served(values: dict[str, Any]) -> dict[str, Any]:
    try:
        url = parse_web_url(str(values["public_url"]))
        if url.search:
            raise ValueError("takes no query")
    except ValueError as error:
        raise OptionsError("Bad value for ", named("public_url"), f": {error}.") from None
    home = url.pathname.rstrip("/") + "/"
    # A host's other paths are other sites, each with a store of its own.
    own_part = {} if home == "/" or values.get("include") else {"include": [home]}
    return values | {"url": url.origin + home, "public_url": url.origin} | own_part
