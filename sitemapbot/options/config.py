"""Options from a TOML file, for one site or for several."""

import io
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from urllib.parse import unquote

from ada_url import URL
from pydantic.fields import FieldInfo
from w3lib.encoding import read_bom

from sitemapbot.errors import Code, OptionsError
from sitemapbot.options.access import names_a_cookie_file
from sitemapbot.options.folder import folder_named
from sitemapbot.options.traits import PATH, SECRET, about
from sitemapbot.options.values import parse_web_url
from sitemapbot.text import one_line

_MAX_CHARACTERS = 1024 * 1024
_MAX_SITES = 5000
_BACKSLASH = (
    "In double quotes, a backslash begins an escape. Write a Windows path in single quotes: 'C:\\site\\map.xml'."
)
_WAYS_OUT = {
    r'"[^"]*\\': _BACKSLASH,
    "[\u2018-\u201e\u00ab\u00bb]": 'Use straight quotation marks, as in "text".',
    "[\u00a0\u200b\u3000\ufeff]": "The line holds an invisible character, or a space that is not a plain one.",
    r"(?i)=\s*(true|false|yes|no|on|off)\s*(#|$)": "A switch is true or false, in small letters.",
    r"^\s*(;|//)": "A comment begins with #.",
    r"^\s*[\w-]+\s*(:|=\s*\[?\s*[^\s\"'\[{])": 'Write each option as name = "text", name = 5 or name = ["a", "b"].',
}
"""By what the line that is not TOML holds."""

Values = dict[str, object]


def _refusal(message: str, option: str = "config") -> OptionsError:
    return OptionsError(message, code=Code.BAD_CONFIG, option=option)


def _read(path: Path) -> str:
    with path.open("rb") as file:
        encoding, _ = read_bom(file.peek(4))  # PowerShell's > writes UTF-16
        return io.TextIOWrapper(file, encoding or "utf-8").read(_MAX_CHARACTERS + 1).removeprefix("\ufeff")


@lru_cache(1)
def _read_pipe(path: Path, _inode: int) -> str:
    """A command looks at its config several times, and `--config <(...)` can be read only once."""
    return _read(path)


def _load(path: Path) -> dict[str, object]:
    try:
        text = _read_pipe(path, path.stat().st_ino) if path.is_fifo() else _read(path)
        if len(text) > _MAX_CHARACTERS:
            raise _refusal(f"The config {path} is over 1 MiB.")
        return tomllib.loads(text)
    except OSError as error:
        raise _refusal(f"Cannot read the config {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise _refusal(f"The config {path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _refusal(f"The config {path} is not valid TOML: {error}.{_way_out(text, str(error))}") from None


def _way_out(text: str, error: str) -> str:
    """It never shows the line, which may hold a secret."""
    if "overwrite" in error:
        return " An option is given twice. Give it once, with a list if it takes several values."
    at = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(at[1]) - 1 if at else -1][:2000]
    return next((f" {way_out}" for sign, way_out in _WAYS_OUT.items() if re.search(sign, line)), "")


def _is_path(name: str, value: object) -> bool:
    if name == "cookies" and not names_a_cookie_file(str(value)):
        return False
    is_text = isinstance(value, str) and "://" not in value and not value.startswith("~")
    return is_text and str(value).lower() not in ("", "-", "true", "false")


@dataclass(frozen=True)
class Variable:
    """What `auth_env = "NAME"` makes of `auth`. It is read only by a command that needs that secret."""

    name: str

    def read(self, option: str) -> str:
        if value := os.environ.get(self.name):
            return value
        # Anything else may be the secret itself, in the wrong place.
        shown = f" {self.name}" if re.fullmatch(r"[A-Z_][A-Z\d_]*", self.name) else ""
        raise OptionsError(f"The environment variable{shown} that {option}_env names is unset or empty.", option=option)


@dataclass(frozen=True)
class Config:
    path: Path = Path()
    defaults: Values = field(default_factory=dict)
    sites: list[Values] = field(default_factory=list)
    """The [[site]] tables."""

    @cached_property
    def hosts(self) -> set[str]:
        return hosts_of(self.defaults, *self.sites)

    def name_of(self, number: int) -> str:
        """Counted from 1. Fit for a message: it holds no password."""
        url = _parsed(self.sites[number - 1].get("url")) or _parsed(self.sites[number - 1].get("public_url"))
        return f"site {number}{f' ({url.origin}{url.pathname})' if url else ''} of the config {self.path}"

    def site_for(self, typed: str, include: object = None) -> Values:
        """The table on that URL's host; of several, the one with that `include`, or that fits the URL best."""
        if not self.sites or (not typed and len(self.sites) == 1):
            return next(iter(self.sites), {})
        if not typed:
            what = f"The config {self.path} has {len(self.sites)} sites. Name one by its URL"
            raise _refusal(f"{what}, or crawl them all with sitemapbot crawl --config.", "url")
        best = [site for site in self.sites if _holds(site.get("url"), typed)] or self._nearest(typed, include)
        if len(best) != 1:
            where = url.origin if (url := _parsed(typed)) else "that place"
            what = f"several sites at {where}. Pick one by its include" if best else f"no site at {where}"
            raise _refusal(f"The config {self.path} has {what}.", "url")
        return best[0]

    def _nearest(self, typed: str, include: object) -> list[Values]:
        asked, found = _parsed(typed), dict[tuple[int, ...], list[Values]]()
        for site, name in product(self.sites, ("url", "public_url")):
            if asked and (url := _parsed(site.get(name))) and _host(url) == _host(asked):
                patterns = _patterns((self.defaults | site).get("include"))
                is_picked = bool(include) and patterns == _patterns(include)
                found.setdefault((name == "url", is_picked, *_fit(asked, url, patterns)), []).append(site)
        return found[max(found)] if found else []


def _patterns(typed: object) -> set[str]:
    return set(map(str, typed) if isinstance(typed, list | tuple) else str(typed or "").split())


def _fit(asked: URL, start: URL, include: set[str]) -> tuple[bool, bool, int]:
    """Whether a site starts there, whether it includes it, and how much of the path it names."""
    path = unquote(asked.pathname)
    holding = [prefix for pattern in include if path.startswith(prefix := re.split(r"[*$]", unquote(pattern))[0])]
    above = unquote(start.pathname) if asked.pathname.startswith(start.pathname) else ""
    return asked.pathname == start.pathname, bool(holding or not include), max(map(len, [above, *holding]))


def _parsed(typed: object) -> URL | None:
    try:
        return parse_web_url(typed) if isinstance(typed, str) else None
    except ValueError:
        return None


def _holds(url: object, typed: str) -> bool:
    return isinstance(url, Path) and (path := folder_named(typed)) is not None and path.is_relative_to(url)


def _host(url: URL) -> str:
    return url.host.removeprefix("www.")


def hosts_of(*tables: Mapping[str, object]) -> set[str]:
    """Those that their `url`s send requests to. A folder has none."""
    urls = (table.get("url") for table in tables)
    return {_host(parsed) for url in urls if not folder_named(url) and (parsed := _parsed(url))}


def read_config(typed: str, fields: Mapping[str, FieldInfo]) -> Config:
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 - pathlib raises for an unknown user
    values = _load(path)
    sites = values.pop("site", [])
    if not (isinstance(sites, list) and all(isinstance(site, dict) for site in sites)):
        raise _refusal(f"In the config {path}, each site begins with a line [[site]], in double brackets.")
    if len(sites) > _MAX_SITES:
        raise _refusal(f"The config {path} has over {_MAX_SITES:,} sites.")
    config = Config(path, values, sites)
    _settle(values, path, f"the config {path}", fields)
    for number, site in enumerate(sites, 1):
        _settle(site, path, config.name_of(number), fields)
    return config


def _note_variables(values: Values, where: str, fields: Mapping[str, FieldInfo]) -> None:
    for name, info in fields.items():
        if (key := f"{name}_env") in values and SECRET in about(info).traits:
            if name in values:
                raise _refusal(f"In {where}, give {name} or {key}, not both.", name)
            values[name] = Variable(str(values.pop(key)))


def _settle(values: Values, path: Path, where: str, fields: Mapping[str, FieldInfo]) -> None:
    _note_variables(values, where, fields)
    for name, value in values.items():
        info = fields.get(name)
        is_tables = isinstance(value, list) and any(isinstance(item, dict) for item in value)
        if (isinstance(value, dict) and not (info and isinstance(info.default, dict))) or (is_tables and not info):
            way_out = "Options go at the top of the file, or under [[site]]."
            raise _refusal(f"In {where}, [{one_line(name, 50)}] cannot be a table. {way_out}")
        if name == "jobs":
            raise _refusal(f"In {where}, jobs is no option of a site. Give it as the flag --jobs.")
        if info and isinstance(value, bool) and info.annotation in (int, float, int | None):
            raise _refusal(f"In {where}, {name} must be a number.", name)
        _refuse_strays(name, value, where, fields)
        if info and (PATH in about(info).traits or name == "url"):
            settled = [_from_folder(path.parent, name, each, where) for each in _items(value)]
            values[name] = settled if isinstance(value, list) else settled[0]


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _from_folder(folder: Path, name: str, value: object, where: str) -> object:
    """So that a path means the same from cron as from a shell."""
    if name != "cookies" and isinstance(value, str) and re.search(r"[\b\t\n\f\r]", value.strip()):
        raise _refusal(f"In {where}, {name} holds a control character. {_BACKSLASH}", name)
    if name == "url":
        return folder_named(value, folder) or value
    return str(folder / str(value)) if _is_path(name, value) else value


def _refuse_strays(table: str, value: object, where: str, fields: Mapping[str, FieldInfo]) -> None:
    """In TOML, every line below a heading such as [headers] belongs to it."""
    for key, held in (pair for each in _items(value) if isinstance(each, dict) for pair in each.items()):
        info = None if key == "user-agent" else fields.get(key.replace("-", "_").removesuffix("_env"))
        if info is None or (table == "overrides" and key in ("url_priority", "changefreq")):
            continue
        takes_a_path = PATH in about(info).traits or about(info).metavar == "PATTERN" or key == "url"
        if table == "sections" and not takes_a_path and str([*_items(held), ""][0]).startswith(("/", "*")):
            continue  # news = "/news/"
        what = f"In {where}, the option {key} is below [{table}], which makes it a part of that table."
        if_meant = {
            "headers": f" If a header is meant, write it {key.capitalize()}.",
            "sections": f' If a section is meant, write them as text: sections = "{key}=/{key}/ ...".',
        }
        raise _refusal(f"{what} Move it above that line.{if_meant.get(table, '')}")
