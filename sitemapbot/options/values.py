"""The kinds of value that options take, each with its check."""

import ipaddress
import json
import re
import ssl
from pathlib import Path, PurePath
from typing import Annotated, Literal

from ada_url import URL
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

HAS_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
POSTGRES_URL = re.compile(r"postgres(?:ql)?://")
STANDARD_INPUT = "-"
_DEPTH_SCALE = (1.0, 0.85, 0.8, 0.75)
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def is_loopback(hostname: str) -> bool:
    try:
        return ipaddress.ip_address(hostname.strip("[]")).is_loopback
    except ValueError:
        return hostname == "localhost" or hostname.endswith(".localhost")


def parse_web_url(typed: str) -> URL:
    typed = typed.strip()
    candidate = typed if HAS_SCHEME.match(typed) else "https://" + typed.removeprefix("//")
    # Without the second test, a file's path or "http:/host" would pass for a host name.
    if not URL.can_parse(candidate) or re.match(r"/(?!/)|\.|https?(:|//)(?!//)", typed, re.I):
        raise ValueError("must be a web address such as https://example.com/")
    url = URL(candidate)
    if url.protocol not in ("http:", "https:"):
        raise ValueError("must start with http:// or https://")
    if candidate != typed and is_loopback(url.hostname):
        return URL("http" + candidate.removeprefix("https"))
    return url


def _web_url(typed: str) -> str:
    url = parse_web_url(typed)
    return url.origin + url.pathname + url.search


def _web_url_or_path(typed: str) -> str:
    origin = "https://site" if re.match(r"\s*/(?!/)", typed) else ""
    return _web_url(origin + typed.strip()).removeprefix(origin)


def parse_origin(typed: str) -> str:
    url = parse_web_url(typed)
    if url.pathname != "/" or url.search:
        raise ValueError(f"takes a scheme and host with no path, such as {url.origin}")
    return url.origin


def _words(value: object) -> object:
    return value.split() if isinstance(value, str) else value


def check_pattern(pattern: str) -> str:
    if not pattern.startswith(("/", "*")):
        raise ValueError("a pattern is matched against path and query, so it starts with / or *")
    if "#" in pattern:
        raise ValueError("URLs lose their fragment, so a pattern cannot hold #")
    if ",/" in pattern or pattern.endswith(","):
        raise ValueError("separate patterns with spaces; for a comma that is part of a path, write %2C")
    return pattern


def _parameter_name(name: str) -> str:
    if re.search(r"[,=&?]", name):
        raise ValueError("takes parameter names separated by spaces, such as 'sort ref'")
    return name


def _from_json(example: str) -> BeforeValidator:
    def parse(value: object) -> object:
        try:
            return json.loads(value or "[]") if isinstance(value, str) else value
        except (ValueError, RecursionError):
            raise ValueError(f"must be a JSON {example}") from None

    return BeforeValidator(parse)


def _one_line(value: str) -> str:
    if _CONTROL.search(value):
        raise ValueError("must not hold a line break or another control character")
    return value


def _headers(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise ValueError("a header's name must be one word, with no colon")
        _one_line(value.get_secret_value())
    return headers


def _credentials(value: SecretStr) -> SecretStr:
    if ":" not in value.get_secret_value():
        raise ValueError("must be user:password")
    return value


def _local_path(typed: str) -> str:
    if HAS_SCHEME.match(typed):
        raise ValueError("must be a path on this machine")
    try:
        Path(typed).expanduser()
    except RuntimeError:
        raise ValueError("begins with the home folder of an unknown user") from None
    return _one_line(typed)


def _state(typed: str) -> str:
    if not POSTGRES_URL.match(typed):
        if HAS_SCHEME.match(typed):
            raise ValueError("must be a folder on this machine, or a postgresql:// URL")
        return _local_path(typed)
    # Otherwise a piece of the password would be taken for the host, and shown in an error.
    if not re.fullmatch(r"\w+://(?:[^@/]*@)?[^@?]*(?:\?[\w%]+=.*)?", typed):
        raise ValueError("in its user name or password, write @ as %40 and / as %2F")
    return _one_line(typed)


def _storage(typed: str) -> str:
    if typed.lower().startswith(("http://", "https://")):
        raise ValueError("is where the file is written; for where it is served, use sitemap_url")
    return _one_line(typed) if HAS_SCHEME.match(typed) else _local_path(typed)


def in_lower_case(value: object) -> object:
    """For a word that is one of a few."""
    return value.strip().lower() if isinstance(value, str) else value


def _formats(value: object) -> object:
    text = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return text.lower().replace(",", " ").split()


def _scale(value: object) -> object:
    if in_lower_case(value) == "depth":
        return _DEPTH_SCALE
    return [value] if isinstance(value, int | float) else _words(value)


def _indexnow_key(key: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[A-Za-z0-9-]{8,128}", key.get_secret_value()):
        raise ValueError("must be 8 to 128 letters, digits and hyphens")
    return key


def _url_or_path(typed: str) -> str:
    return _web_url(typed) if HAS_SCHEME.match(typed) else _local_path(typed)


def _source(typed: str) -> str:
    return STANDARD_INPUT if typed == "/dev/stdin" else _url_or_path(typed)


def _sources(value: object, check: ValidatorFunctionWrapHandler) -> object:
    """One source stays as it is, so that a list of one means the same."""
    items = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(item, bool | int | str | PurePath) and item != "" for item in items):
        raise ValueError("takes true, false, a URL, a file or -, or a list of them")
    try:
        sources = tuple(dict.fromkeys(check(str(item)) for item in items))
    except ValidationError as error:
        raise next(fault["ctx"]["error"] for fault in error.errors() if fault["type"] == "value_error") from None
    if len(sources) > 1 and False in sources:
        raise ValueError("cannot be false and name a source too")
    return sources if len(sources) > 1 else next(iter(sources), None)


def _certificates(path: Path) -> Path:
    path = Path(_local_path(str(path))).expanduser()
    try:
        ssl.create_default_context(cafile=path)
    except OSError as error:
        raise ValueError(f"cannot read PEM certificates from {path}: {error.strerror}") from None
    return path


def _selector(selector: str) -> str:
    try:
        LexborHTMLParser("").css(selector)
    except SelectolaxError:
        raise ValueError("is not a CSS selector") from None
    return selector


WebUrl = Annotated[str, AfterValidator(_web_url)]
WebUrlOrPath = Annotated[str, AfterValidator(_web_url_or_path)]
LocalPath = Annotated[str, Field(min_length=1), AfterValidator(_local_path)]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(check_pattern)], ...], BeforeValidator(_words)]
Names = Annotated[tuple[Annotated[str, AfterValidator(_parameter_name)], ...], BeforeValidator(_words)]
Headers = Annotated[
    dict[str, SecretStr], _from_json('object, such as {"Accept-Language": "de"}'), AfterValidator(_headers)
]
Scale = Annotated[tuple[Annotated[float, Field(ge=0, le=1)], ...], BeforeValidator(_scale)]
Changefreq = Literal["always", "hourly", "daily", "weekly", "monthly", "yearly", "never"]
Formats = Annotated[tuple[Literal["xml", "txt", "html", "llms"], ...], BeforeValidator(_formats), Field(min_length=1)]
DateSource = Literal["page", "feed", "api", "sitemap", "header", "changes", "published"]
DateSources = Annotated[tuple[DateSource, ...], BeforeValidator(_formats), Field(min_length=1)]
Storage = Annotated[str, Field(min_length=1), AfterValidator(_storage)]
StateLocation = Annotated[str, Field(min_length=1), AfterValidator(_state)]
Origin = Annotated[str, AfterValidator(parse_origin)]
Line = Annotated[str, Field(min_length=1), AfterValidator(_one_line)]
Pattern = Annotated[str, AfterValidator(check_pattern)]
Credentials = Annotated[SecretStr, AfterValidator(_credentials)]
Certificates = Annotated[Path, AfterValidator(_certificates)]
Selector = Annotated[str, AfterValidator(_selector)]
IndexNowKey = Annotated[SecretStr, AfterValidator(_indexnow_key)]
Location = Annotated[str, AfterValidator(_url_or_path)]
_Source = Annotated[bool | Annotated[str, AfterValidator(_source)], Field(union_mode="left_to_right")]
UrlSources = Annotated[_Source | tuple[_Source, ...], WrapValidator(_sources)]
FromJson = _from_json('list, such as [{"pattern": "/news/", "changefreq": "daily"}]')
