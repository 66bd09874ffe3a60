"""Each option's type, default, help and traits, once."""

import difflib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote

from pydantic import (
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    ValidationError,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)
from pydantic.fields import FieldInfo

from sitemapbot import __version__
from sitemapbot.errors import Code, OptionsError, named, use
from sitemapbot.options.access import Cookies, ProxyUrl, is_a_login, is_a_login_header
from sitemapbot.options.alerts import AppriseUrls, Conditions
from sitemapbot.options.config import Config, Variable, hosts_of, read_config
from sitemapbot.options.folder import as_its_site, folder_named
from sitemapbot.options.publishing import SectionPatterns, Share
from sitemapbot.options.starts import StartUrls, on_another_host, with_one_url
from sitemapbot.options.traits import (
    ANY_SITE,
    CHECK,
    CRAWL,
    FETCHING,
    FINDS_STORE,
    LOGIN,
    OWN,
    PATH,
    READING,
    SECRET,
    VERDICT,
    WEB,
    Trait,
    about,
    option,
)
from sitemapbot.options.values import (
    Certificates,
    Changefreq,
    Credentials,
    DateSources,
    Formats,
    FromJson,
    Headers,
    IndexNowKey,
    Line,
    LocalPath,
    Location,
    Names,
    Origin,
    Pattern,
    Patterns,
    Scale,
    Selector,
    StateLocation,
    Storage,
    UrlSources,
    WebUrl,
    WebUrlOrPath,
    in_lower_case,
    parse_web_url,
)

SCRAPYD_ARGUMENTS = ("_job", "_version")
# In place of pydantic's own words.
_PLAINER = {
    r"^Value error, ": "",
    r"^Input should be( a valid)? integer.*": "must be a whole number",
    r"^Input should be a (valid|finite) number.*": "must be a number",
    r"^Input should be a valid boolean.*": "must be true or false",
    r"^Input should be a valid string": "must be text",
    r"^Input should be a valid (tuple|list)": "must be a list",
    r"^Input should be a valid dictionary.*": "must be a JSON object",
    r"^Input should be greater than or equal to": "must be at least",
    r"^Input should be less than or equal to": "must be at most",
    r"^Input should be": "must be",
    r"^\w+ should have at least 1 .*": "must not be empty",
}


class Override(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    pattern: Pattern
    url_priority: Scale = ()
    changefreq: Changefreq | None = None

    _any_case = field_validator("changefreq", mode="before")(in_lower_case)


class Options(BaseModel):
    """What a crawl can be told."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    url: WebUrl = option(
        "Where to start, or a folder of built files. Without a scheme: https, or http for a loopback host.",
        WEB | CRAWL,
        metavar="URL",
        group="Site and files",
    )
    output: Storage = option(
        "The file or storage URI to write. `%(host)s` is filled in; `-` is standard output.",
        PATH | OWN,
        metavar="FILE",
        default="sitemap.xml",
        repr=False,
    )
    sitemap_url: WebUrlOrPath | None = option(
        "The URL or path of `output`, if it is not at the site's root under its name.", WEB, metavar="URL", default=None
    )
    state: StateLocation | None = option(
        "The folder or `postgresql://` URL that remembers sites, if not the user's state folder.",
        PATH | OWN | FINDS_STORE,
        metavar="FOLDER|URL",
        default=None,
        repr=False,
    )
    config: LocalPath | None = option(
        "A TOML file of options. Those given directly win over it.",
        OWN | CHECK | FINDS_STORE,
        metavar="FILE",
        default=None,
    )
    start_urls: StartUrls = option(
        "Further pages of the site to start from, as URLs or paths. With no `url`, the first is that.",
        WEB | CRAWL | FETCHING,
        metavar="URL",
        group="What is crawled",
        default=(),
    )
    from_sitemap: UrlSources | None = option(
        "Also start from sitemaps or tables: URLs, files, `-`, or `true` for the site's own (the default, if any).",
        WEB | CRAWL | PATH | FETCHING,
        metavar="[URL|FILE]",
        default=None,
    )
    max_pages: int | None = option(
        "List at most this many pages, the shallowest.", WEB | ANY_SITE | CRAWL, default=None, ge=1
    )
    max_depth: int | None = option(
        "Go at most this many clicks from the start page.",
        WEB | ANY_SITE | CRAWL | FETCHING | VERDICT,
        setting="DEPTH_LIMIT",
        default=None,
        ge=0,
    )
    include: Patterns = option(
        "Crawl only URLs that match one of these patterns.",
        WEB | CRAWL | VERDICT | FINDS_STORE,
        metavar="PATTERN",
        default=(),
    )
    exclude: Patterns = option(
        "Never fetch URLs that match one of these patterns.", WEB | CRAWL | VERDICT, metavar="PATTERN", default=()
    )
    unlisted: Patterns = option(
        "Follow the links of matching pages, but do not list them.",
        WEB | CRAWL | VERDICT,
        metavar="PATTERN",
        default=(),
    )
    keep: Patterns = option(
        "Never take matching pages for a view, duplicate, soft 404, trap, login page or wall.",
        WEB | CRAWL | VERDICT,
        metavar="PATTERN",
        default=(),
    )
    drop_params: Names = option(
        "Query parameters to remove, besides the built-in ones. `*` is a wildcard.",
        WEB | READING | VERDICT | CHECK,
        metavar="NAME",
        default=(),
    )
    keep_params: Names = option(
        "Query parameters that make pages, and so are never taken for views or removed. `*` is a wildcard.",
        WEB | READING | CRAWL | VERDICT | CHECK,
        metavar="NAME",
        default=(),
    )
    public_url: Origin | None = option(
        "Crawl a folder, or a local or staging copy, and write this origin.", WEB | READING, metavar="URL", default=None
    )
    robots: bool = option("Obey robots.txt.", WEB | CRAWL | CHECK, setting="ROBOTSTXT_OBEY", default=True)
    follow_nofollow: bool = option("Follow links that are marked nofollow.", WEB | CRAWL | FETCHING, default=False)
    cut_traps: bool = option(
        "Learn what is a view, a trap or a soft 404, and leave those out.", WEB | CRAWL, default=True
    )
    check_assets: bool = option(
        "Report missing images, scripts and styles as broken links. Always on for a folder.",
        WEB | ANY_SITE | FETCHING,
        default=False,
    )
    render: Literal["never", "auto", "always"] = option(
        "Read pages in Chromium: `never`, `always`, or `auto` for those that look empty without scripts.",
        WEB | ANY_SITE | READING | FETCHING | CHECK,
        default="never",
    )
    concurrency: int = option(
        "The most requests in flight.",
        WEB | ANY_SITE | FETCHING | CHECK,
        setting="CONCURRENT_REQUESTS_PER_DOMAIN",
        group="Requests",
        default=8,
        ge=1,
        le=256,
    )
    workers: int = option("The processes that share the crawl on this machine.", OWN | FETCHING, default=1, ge=1, le=64)
    delay: float = option(
        "The fewest seconds between two requests.",
        WEB | ANY_SITE | OWN | FETCHING | CHECK,
        metavar="SECONDS",
        setting="DOWNLOAD_DELAY",
        default=0,
        ge=0,
        le=3600,
    )
    timeout: float = option(
        "The most seconds for one request.",
        WEB | ANY_SITE | OWN | FETCHING | CHECK,
        metavar="SECONDS",
        setting="DOWNLOAD_TIMEOUT",
        default=30,
        gt=0,
        le=3600,
    )
    user_agent: Line = option(
        "The User-Agent header.",
        WEB | READING | FETCHING | CHECK,
        metavar="TEXT",
        setting="USER_AGENT",
        default=f"sitemapbot/{__version__}",
    )
    headers: Headers = option(
        "Request headers, as a JSON object. Sent only to the site.",
        WEB | READING | SECRET | LOGIN | OWN | FETCHING | CHECK,
        metavar="JSON",
        default={},
    )
    auth: Credentials | None = option(
        "`user:password` for HTTP Basic authentication. Sent only to the site.",
        WEB | READING | SECRET | LOGIN | OWN | FETCHING | CHECK,
        metavar="USER:PASSWORD",
        default=None,
    )
    cookies: Cookies | None = option(
        "`name=value; ...`, or a Netscape cookies.txt. Sent only to the site.",
        WEB | READING | SECRET | LOGIN | PATH | OWN | FETCHING | CHECK,
        metavar="TEXT|FILE",
        default=None,
    )
    list_private: bool = option(
        "Send the whole login even where the site opens without it, and list what it shows.",
        WEB | READING | FETCHING,
        default=False,
    )
    proxy: ProxyUrl | None = option(
        "The http, https or socks proxy for every request, with any `user:password@`.",
        SECRET | OWN | FETCHING | CHECK,
        metavar="URL",
        default=None,
    )
    ca_file: Certificates | None = option(
        "A PEM file of the certificates to trust, in place of the system's.",
        PATH | OWN | FETCHING | CHECK,
        metavar="FILE",
        default=None,
    )
    insecure: bool = option("Do not verify the site's certificate.", WEB | FETCHING | CHECK, default=False)
    urls_per_file: int = option(
        "Split under an index past this many.", WEB | ANY_SITE, group="The sitemap", default=50_000, ge=1, le=50_000
    )
    sections: SectionPatterns = option(
        "Give each section a sitemap of its own: names with patterns, as in `blog=/blog/ shop=/p/`, or `auto`.",
        WEB,
        metavar="NAME=PATTERN",
        default={},
    )
    gzip: bool = option("Write the URLs to gzipped parts, with `output` as their index.", WEB | ANY_SITE, default=False)
    lastmod: Literal["date", "datetime", "none"] = option(
        "Write lastmod as a `date`, as a `datetime`, or `none` at all.", WEB | ANY_SITE | VERDICT, default="date"
    )
    lastmod_from: DateSources = option(
        "The sources of dates to use. One that is named alone is taken at its word.",
        WEB | VERDICT,
        metavar="SOURCE",
        default=("page", "feed", "api", "sitemap", "header", "changes"),
    )
    lastmod_selector: Selector | None = option(
        "A CSS selector for the element that holds a page's modified date.",
        WEB | READING,
        metavar="SELECTOR",
        default=None,
    )
    git: LocalPath | None = option(
        "Date each page by the last commit of its source in this folder.", PATH, metavar="DIR", default=None
    )
    previous: Location | None = option(
        "The last sitemap, to take dates from when there is no state, if it is not at `output` or on the site.",
        PATH | FETCHING,
        metavar="URL|FILE",
        default=None,
    )
    content: Selector | None = option(
        "A CSS selector for the main content, where it is not found automatically.",
        WEB | READING | CHECK,
        metavar="SELECTOR",
        default=None,
    )
    formats: Formats = option(
        "Any of `xml`, `txt`, `html` and `llms`. The others go beside `output`.",
        WEB | ANY_SITE,
        metavar="FORMAT",
        default=("xml",),
    )
    html_template: LocalPath | None = option(
        "A Jinja template for the `html` format.", PATH | OWN, metavar="FILE", default=None
    )
    robots_txt: bool = option(
        "Add or correct the `Sitemap:` line of the robots.txt beside a local `output`.", OWN, default=False
    )
    images: bool = option(
        "List the images of each page's main content.", WEB | ANY_SITE | READING, group="Extensions", default=False
    )
    videos: bool = option("List each page's videos.", WEB | ANY_SITE | READING, default=False)
    hreflang: bool = option("List each page's language versions.", WEB | ANY_SITE | READING, default=False)
    documents: bool = option("List PDFs and office files too.", WEB | ANY_SITE | READING, default=False)
    news: Line | None = option(
        "The publication's name. Writes a news sitemap of the last two days.",
        WEB | READING,
        metavar="NAME",
        default=None,
    )
    url_priority: Scale = option(
        "`depth`, a number from 0 to 1, or one number each for 0, 1, 2, ... path segments.",
        WEB | ANY_SITE,
        metavar="depth|NUMBERS",
        default=(),
    )
    changefreq: Changefreq | None = option(
        "The `changefreq` of every page.", WEB | ANY_SITE, metavar="WORD", default=None
    )
    overrides: Annotated[tuple[Override, ...], FromJson] = option(
        "A `url_priority` or `changefreq` for the pages that match a `pattern`.", WEB, metavar="JSON", default=()
    )
    indexnow: IndexNowKey | None = option(
        "An IndexNow key. After publishing, submit the URLs that have changed.",
        SECRET | OWN,
        metavar="KEY",
        group="This run",
        default=None,
    )
    guard: Share | None = option(
        "Hold back a sitemap that would lose over this share (`10%`) of its URLs, or a section's. Unset, 25%.",
        WEB,
        metavar="SHARE",
        default=None,
    )
    force: bool = option("Publish even if the guard would hold the sitemap back.", WEB, default=False)
    overwrite: bool = option(
        "Replace an HTML or news sitemap, or an llms.txt, that something else wrote.", OWN, default=False
    )
    revisit: int = option(
        "Fetch every page at least once in this many runs, and sooner when there is a reason.",
        FETCHING,
        default=1,
        ge=1,
        le=90,
    )
    fresh: bool = option("Resume no unfinished run, and fetch every page in full.", OWN | FETCHING, default=False)
    fail_on: Conditions = option(
        "Publish, but exit 4, when one of these holds: `removed>5`, `removed>2%`, `broken_links>0`, a problem's code.",
        OWN,
        metavar="CONDITION",
        default=(),
    )
    notify: AppriseUrls = option(
        "Apprise URLs to tell when a run does not publish, when `fail_on` holds, and when it recovers.",
        SECRET | OWN,
        metavar="APPRISE_URL",
        default=(),
    )

    @property
    def site(self) -> str:
        """As its owner knows it. The query is left out, since it may hold a key."""
        url = parse_web_url(self.url)
        return (self.public_url or url.origin) + url.pathname

    @property
    def url_sources(self) -> tuple[bool | str, ...]:
        """What `from_sitemap` asks for. True stands for the site's own sitemap."""
        return self.from_sitemap if isinstance(self.from_sitemap, tuple) else (*filter(None, [self.from_sitemap]),)

    _any_case = field_validator("render", "lastmod", "changefreq", mode="before")(in_lower_case)
    _was_given_a_login: bool = False
    _sends_a_url_key: bool = False

    @property
    def sends_a_login(self) -> bool:
        return bool(self.auth or self.cookies or self._sends_a_url_key or any(map(is_a_login_header, self.headers)))

    @property
    def has_login(self) -> bool:
        """Whether one was given, however much of it is sent."""
        return self.sends_a_login or self._was_given_a_login

    def with_other_login(self, *, sends_a_url_key: bool = False, **values: object) -> Self:
        options = self.model_copy(update=values)
        options._was_given_a_login, options._sends_a_url_key = True, sends_a_url_key
        return options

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

    @field_validator("start_urls")
    @classmethod
    def _are_of_the_site(cls, further: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if "url" in info.data and (host := on_another_host(info.data["url"], further)):
            raise ValueError(f"{host} is another host, and a sitemap is of one. Crawl each by itself")
        return further

    _folder: Path | None = None
    _url_stated_by: str = ""

    @model_validator(mode="wrap")
    @classmethod
    def _take_folder_from_url(cls, values: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not (isinstance(values, dict) and (folder := folder_named(values.get("url")))):
            return validate(values)
        values, stated_by = as_its_site(folder, values)
        options = validate(values | {"check_assets": True})
        options._folder, options._url_stated_by = folder, stated_by
        return options

    @property
    def url_stated_by(self) -> str:
        """What in the folder `public_url` was taken from."""
        return self._url_stated_by

    @property
    def folder(self) -> Path | None:
        """The one that was given as `url`, which is then where the folder is served."""
        return self._folder

    @field_serializer("url")
    def _url_as_given(self, url: str) -> str:
        return str(self._folder or url)

    @field_serializer("public_url")
    def _public_url_as_given(self, origin: str | None) -> str | None:
        return self.url if self._folder else origin

    @classmethod
    def parse(cls, arguments: Mapping[str, object]) -> Self:
        """Reads arguments, over the environment, over `config`. No message repeats a value: it may be a secret."""
        arguments = with_one_url(with_config_and_environment(with_one_url(arguments)))
        # A shell variable that is not set leaves `name=`, which switches an optional thing off.
        optional = {name for name, field in cls.model_fields.items() if _is_optional(field)}
        given = {
            name: str(value) if isinstance(value, PurePath) and name != "url" else value
            for name, value in arguments.items()
            if name not in SCRAPYD_ARGUMENTS and not (value == "" and name in optional)
        }
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise OptionsError.of_all(_describe(e["loc"], e["type"], e["msg"]) for e in error.errors()) from None


def options_with(trait: Trait) -> list[str]:
    return [name for name, field in Options.model_fields.items() if trait in about(field).traits]


def variable_for(secret: str) -> str:
    return f"SITEMAPBOT_{secret.upper()}"


def as_typed(default: object) -> str:
    """A default as a user would write it; empty for none."""
    if isinstance(default, tuple | dict):
        return " ".join(default)
    return "" if default is None else str(default).lower() if isinstance(default, bool) else str(default)


def with_config_and_environment(arguments: Mapping[str, object], about_url: str | None = None) -> dict[str, object]:
    """Of a config's several sites it takes the one that the argument `url` is on, or else `about_url`."""
    if not (typed := arguments.get("config")):
        return layered(Config(), {}, arguments)
    config = read_config(str(typed), Options.model_fields)
    site = config.site_for(str(arguments.get("url") or about_url or ""), arguments.get("include"))
    own = {**site, **arguments} | ({"url": site["url"]} if "url" in site else {})
    refuse_shared_logins(config, own, {})
    return layered(config, {}, own)


def refuse_shared_logins(config: Config, own: Mapping[str, object], flags: Mapping[str, object]) -> None:
    """Among several hosts, a login has to say whose it is. `own` is given for one site, and `flags` for all."""
    for name in options_with(LOGIN):
        if name in flags:
            source, value, hosts = f"--{name}", flags[name], config.hosts
        elif name in own:
            continue
        elif value := os.environ.get(variable_for(name)):
            source, hosts = variable_for(name), config.hosts
        else:
            source, value, hosts = f"{name} at its top", config.defaults.get(name), config.hosts | hosts_of(own)
        if len(hosts) > 1 and is_a_login(name, value):
            what = f"The config {config.path} is used for several hosts, and {source} would send one secret to each."
            way_out = f'Give each site a [[site]] table, with its own {name} or {name}_env = "VARIABLE".'
            raise OptionsError(f"{what} {way_out}", code=Code.BAD_CONFIG, option=name)


def layered(config: Config, site: Mapping[str, object], arguments: Mapping[str, object]) -> dict[str, object]:
    """A site's own secret is never replaced by one that is meant for all."""
    secrets = {name: secret for name in options_with(SECRET) if (secret := os.environ.get(variable_for(name)))}
    values = {**config.defaults, **secrets, **site, **arguments}
    return {name: value.read(name) if isinstance(value, Variable) else value for name, value in values.items()}


def switched_off(trait: Trait) -> dict[str, object]:
    """Arguments that keep those secrets from being taken from a config or the environment."""
    return dict.fromkeys(options_with(trait), "")


def _is_optional(field: FieldInfo) -> bool:
    return field.default in (None, {})


def bad_value(name: str, fault: str) -> OptionsError:
    end = "" if fault.endswith("?") or "Run: " in fault else "."
    return OptionsError("Bad value for ", named(name), f": {fault}{end}")


def no_such_option(name: str, known: Iterable[str]) -> OptionsError:
    by_lower_case = {option.lower(): option for option in known}
    nearest = by_lower_case[difflib.get_close_matches(name[:50].lower(), by_lower_case, n=1, cutoff=0)[0]]
    return OptionsError(f"There is no option {name[:50]!r}. Did you mean {nearest}?", option=name)


def _describe(place: tuple[int | str, ...], kind: str, message: str) -> OptionsError:
    name = str(place[0])
    for words, plainer in _PLAINER.items():
        message = re.sub(words, plainer, message)
    if name == "overrides" and len(place) > 2:
        where = f"in {place[2]!r} of number {int(place[1]) + 1}"
        return OptionsError(f"Bad value for overrides, {where}: {message.lower()}.", option=name)
    if kind == "extra_forbidden":
        return no_such_option(name, Options.model_fields)
    if kind == "missing":
        return OptionsError("The option url is required, as in ", use("url", "https://example.com/"), ".")
    return bad_value(name, message[0].lower() + message[1:])
