"""Each option's type, default and help, once."""

import difflib
import ipaddress
import json
import re
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote

from ada_url import URL
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from sitemapbot import __version__
from sitemapbot.config import with_config_and_environment
from sitemapbot.errors import OptionsError

_SCRAPYD_ARGUMENTS = ("_job", "_version")
HAS_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def _is_loopback(hostname: str) -> bool:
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
    if candidate != typed and _is_loopback(url.hostname):
        return URL("http" + candidate.removeprefix("https"))
    return url


def _web_url(typed: str) -> str:
    url = parse_web_url(typed)
    return url.origin + url.pathname + url.search


def parse_origin(typed: str) -> str:
    url = parse_web_url(typed)
    if url.pathname != "/" or url.search:
        raise ValueError(f"takes a scheme and host with no path, such as {url.origin}")
    return url.origin


def _words(value: object) -> object:
    return value.split() if isinstance(value, str) else value


def _pattern(pattern: str) -> str:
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


def _json_object(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError('must be a JSON object, such as {"Accept-Language": "de"}') from None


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


def _url_or_path(typed: str) -> str:
    return _web_url(typed) if HAS_SCHEME.match(typed) else _local_path(typed)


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
LocalPath = Annotated[str, Field(min_length=1), AfterValidator(_local_path)]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], BeforeValidator(_words)]
Names = Annotated[tuple[Annotated[str, AfterValidator(_parameter_name)], ...], BeforeValidator(_words)]
Headers = Annotated[dict[str, SecretStr], BeforeValidator(_json_object), AfterValidator(_headers)]


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    url: WebUrl = Field(description="Where to start. Without a scheme: https, or http for a loopback host.")
    output: LocalPath = Field(
        "sitemap.xml", description="The file to write. `%(host)s` is filled in; `-` is standard output."
    )
    sitemap_url: WebUrl | None = Field(
        None, description="Where `output` will be served, if not at the site's root under its own name."
    )
    state: LocalPath | None = Field(
        None, description="The folder that remembers sites between runs, if not the user's state folder."
    )
    config: LocalPath | None = Field(None, description="A TOML file of options. Those given directly win over it.")
    from_sitemap: Annotated[bool | Annotated[str, AfterValidator(_url_or_path)], Field(union_mode="left_to_right")] = (
        Field(False, description="Also start from the site's existing sitemaps, or from the URL or file named.")
    )
    max_pages: int | None = Field(None, ge=1, description="List at most this many pages, the shallowest.")
    max_depth: int | None = Field(None, ge=0, description="Go at most this many clicks from the start page.")
    include: Patterns = Field((), description="Crawl only URLs that match one of these patterns.")
    exclude: Patterns = Field((), description="Never fetch URLs that match one of these patterns.")
    unlisted: Patterns = Field((), description="Follow the links of matching pages, but do not list them.")
    drop_params: Names = Field(
        (), description="Query parameters to remove, besides the built-in ones. `*` is a wildcard."
    )
    public_url: Annotated[str, AfterValidator(parse_origin)] | None = Field(
        None, description="Crawl a local or staging copy, and write this origin."
    )
    robots: bool = Field(True, description="Obey robots.txt.")
    follow_nofollow: bool = Field(False, description="Follow links that are marked nofollow.")
    cut_traps: bool = Field(True, description="Stop at endless families of URLs, and leave out soft 404s.")
    concurrency: int = Field(8, ge=1, le=256, description="The most requests in flight.")
    delay: float = Field(0, ge=0, le=3600, description="The fewest seconds between two requests.")
    timeout: float = Field(30, gt=0, le=3600, description="The most seconds for one request.")
    user_agent: Annotated[str, Field(min_length=1), AfterValidator(_one_line)] = Field(
        f"sitemapbot/{__version__}", description="The User-Agent header."
    )
    headers: Headers = Field({}, description="Request headers, as a JSON object. Sent only to the site.")
    auth: Annotated[SecretStr, AfterValidator(_credentials)] | None = Field(
        None, description="`user:password` for HTTP Basic authentication. Sent only to the site."
    )
    ca_file: Annotated[Path, AfterValidator(_certificates)] | None = Field(
        None, description="A PEM file of the certificates to trust, in place of the system's."
    )
    insecure: bool = Field(False, description="Do not verify the site's certificate.")
    urls_per_file: int = Field(50_000, ge=1, le=50_000, description="Split under an index past this many.")
    gzip: bool = Field(False, description="Write the URLs to gzipped parts, with `output` as their index.")
    lastmod: Literal["date", "datetime", "none"] = Field(
        "date", description="Write lastmod as a `date`, as a `datetime`, or `none` at all."
    )
    content: Annotated[str, AfterValidator(_selector)] | None = Field(
        None, description="A CSS selector for the main content, where it is not found automatically."
    )
    force: bool = Field(False, description="Publish even if the guard would hold the sitemap back.")
    fresh: bool = Field(False, description="Start anew rather than resume an unfinished run.")

    @model_validator(mode="before")
    @classmethod
    def _take_credentials_from_url(cls, values: dict[str, Any]) -> dict[str, Any]:
        try:
            url = parse_web_url(str(values.get("url")))
        except ValueError:
            return values  # the field's own check reports it
        if not (url.username or url.password):
            return values
        return values | {"auth": f"{unquote(url.username)}:{unquote(url.password)}"}

    @classmethod
    def parse(cls, arguments: Mapping[str, object]) -> Self:
        """Reads arguments, over the environment, over `config`. No message repeats a value: it may be a secret."""
        arguments = with_config_and_environment(arguments)
        # A shell variable that is not set leaves `name=`, which switches an optional thing off.
        optional = {
            name for name, field in cls.model_fields.items() if field.default in (None, {}) or name == "from_sitemap"
        }
        given = {
            name: value
            for name, value in arguments.items()
            if name not in _SCRAPYD_ARGUMENTS and not (value == "" and name in optional)
        }
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = (_describe(str(e["loc"][0]), e["type"], e["msg"]) for e in error.errors())
            raise OptionsError(" ".join(dict.fromkeys(faults))) from None


# For help texts: each group begins at the option named.
GROUPS = {
    "url": "Site and files",
    "from_sitemap": "What is crawled",
    "concurrency": "Requests",
    "urls_per_file": "The sitemap",
    "force": "This run",
}


def _describe(name: str, kind: str, message: str) -> str:
    if kind == "extra_forbidden":
        nearest = difflib.get_close_matches(name.lower(), Options.model_fields, n=1, cutoff=0)[0]
        return f"There is no option {name!r}. Did you mean {nearest}?"
    if kind == "missing":
        return "The option url is required, as in url=https://example.com/."
    message = message.removeprefix("Value error, ")
    return f"Bad value for {name}: {message[0].lower()}{message[1:]}."
