"""Each option's type, default and help, once."""

import difflib
from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from sitemapbot import __version__
from sitemapbot.config import with_config_and_environment
from sitemapbot.errors import OptionsError
from sitemapbot.values import (
    Certificates,
    Changefreq,
    Credentials,
    Formats,
    FromJson,
    Headers,
    IndexNowKey,
    Line,
    LocalPath,
    Names,
    Origin,
    Pattern,
    Patterns,
    Scale,
    Selector,
    StateLocation,
    Storage,
    SwitchOrLocation,
    WebUrl,
    parse_web_url,
)

SCRAPYD_ARGUMENTS = ("_job", "_version")


class Override(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    pattern: Pattern
    url_priority: Scale = ()
    changefreq: Changefreq | None = None


class Options(BaseModel):
    """What a crawl can be told."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    url: WebUrl = Field(description="Where to start. Without a scheme: https, or http for a loopback host.")
    output: Storage = Field(
        default="sitemap.xml",
        repr=False,
        description="The file or storage URI to write. `%(host)s` is filled in; `-` is standard output.",
    )
    sitemap_url: WebUrl | None = Field(
        default=None, description="Where `output` will be served, if not at the site's root under its own name."
    )
    state: StateLocation | None = Field(
        default=None,
        repr=False,
        description="The folder or `postgresql://` URL that remembers sites, if not the user's state folder.",
    )
    config: LocalPath | None = Field(
        default=None, description="A TOML file of options. Those given directly win over it."
    )
    from_sitemap: SwitchOrLocation = Field(
        default=False, description="Also start from the site's existing sitemaps, or from the URL or file named."
    )
    max_pages: int | None = Field(default=None, ge=1, description="List at most this many pages, the shallowest.")
    max_depth: int | None = Field(default=None, ge=0, description="Go at most this many clicks from the start page.")
    include: Patterns = Field(default=(), description="Crawl only URLs that match one of these patterns.")
    exclude: Patterns = Field(default=(), description="Never fetch URLs that match one of these patterns.")
    unlisted: Patterns = Field(default=(), description="Follow the links of matching pages, but do not list them.")
    drop_params: Names = Field(
        default=(), description="Query parameters to remove, besides the built-in ones. `*` is a wildcard."
    )
    public_url: Origin | None = Field(default=None, description="Crawl a local or staging copy, and write this origin.")
    robots: bool = Field(default=True, description="Obey robots.txt.")
    follow_nofollow: bool = Field(default=False, description="Follow links that are marked nofollow.")
    cut_traps: bool = Field(default=True, description="Stop at endless families of URLs, and leave out soft 404s.")
    render: Literal["never", "auto", "always"] = Field(
        default="never",
        description="Read pages in Chromium: `never`, `always`, or `auto` for those that look empty without scripts.",
    )
    concurrency: int = Field(default=8, ge=1, le=256, description="The most requests in flight.")
    workers: int = Field(default=1, ge=1, le=64, description="The processes that share the crawl on this machine.")
    delay: float = Field(default=0, ge=0, le=3600, description="The fewest seconds between two requests.")
    timeout: float = Field(default=30, gt=0, le=3600, description="The most seconds for one request.")
    user_agent: Line = Field(default=f"sitemapbot/{__version__}", description="The User-Agent header.")
    headers: Headers = Field(default={}, description="Request headers, as a JSON object. Sent only to the site.")
    auth: Credentials | None = Field(
        default=None, description="`user:password` for HTTP Basic authentication. Sent only to the site."
    )
    ca_file: Certificates | None = Field(
        default=None, description="A PEM file of the certificates to trust, in place of the system's."
    )
    insecure: bool = Field(default=False, description="Do not verify the site's certificate.")
    urls_per_file: int = Field(default=50_000, ge=1, le=50_000, description="Split under an index past this many.")
    gzip: bool = Field(default=False, description="Write the URLs to gzipped parts, with `output` as their index.")
    lastmod: Literal["date", "datetime", "none"] = Field(
        default="date", description="Write lastmod as a `date`, as a `datetime`, or `none` at all."
    )
    content: Selector | None = Field(
        default=None, description="A CSS selector for the main content, where it is not found automatically."
    )
    formats: Formats = Field(
        default=("xml",), description="Any of `xml`, `txt` and `html`. The others go beside `output`."
    )
    html_template: LocalPath | None = Field(default=None, description="A Jinja template for the `html` format.")
    images: bool = Field(default=False, description="List the images of each page's main content.")
    videos: bool = Field(default=False, description="List each page's videos.")
    hreflang: bool = Field(default=False, description="List each page's language versions.")
    documents: bool = Field(default=False, description="List PDFs and office files too.")
    news: Line | None = Field(
        default=None, description="The publication's name. Writes a news sitemap of the last two days."
    )
    url_priority: Scale = Field(
        default=(), description="`depth`, a number from 0 to 1, or one number each for 0, 1, 2, ... path segments."
    )
    changefreq: Changefreq | None = Field(default=None, description="The `changefreq` of every page.")
    overrides: Annotated[tuple[Override, ...], FromJson] = Field(
        default=(), description="A `url_priority` or `changefreq` for the pages that match a `pattern`."
    )
    indexnow: IndexNowKey | None = Field(
        default=None, description="An IndexNow key. After publishing, submit the URLs that have changed."
    )
    force: bool = Field(default=False, description="Publish even if the guard would hold the sitemap back.")
    fresh: bool = Field(default=False, description="Start anew rather than resume an unfinished run.")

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
            name: str(value) if isinstance(value, PurePath) else value
            for name, value in arguments.items()
            if name not in SCRAPYD_ARGUMENTS and not (value == "" and name in optional)
        }
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = (_describe(e["loc"], e["type"], e["msg"]) for e in error.errors())
            raise OptionsError(" ".join(dict.fromkeys(faults))) from None


# For help texts: each group begins at the option named.
GROUPS = {
    "url": "Site and files",
    "from_sitemap": "What is crawled",
    "concurrency": "Requests",
    "urls_per_file": "The sitemap",
    "images": "Extensions",
    "indexnow": "This run",
}


def _describe(place: tuple[int | str, ...], kind: str, message: str) -> str:
    name = str(place[0])
    if name == "overrides" and len(place) > 2:
        return f"Bad value for overrides, in {place[2]!r} of number {int(place[1]) + 1}: {message.lower()}."
    if kind == "extra_forbidden":
        nearest = difflib.get_close_matches(name.lower(), Options.model_fields, n=1, cutoff=0)[0]
        return f"There is no option {name!r}. Did you mean {nearest}?"
    if kind == "missing":
        return "The option url is required, as in url=https://example.com/."
    message = message.removeprefix("Value error, ")
    return f"Bad value for {name}: {message[0].lower()}{message[1:]}."
