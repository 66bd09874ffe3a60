"""The page's fields. Every option that a request may set has one, so the page can follow any advice about them."""

from types import NoneType
from typing import Literal, NamedTuple, get_args, get_origin

from sitemapbot.options import Options, as_typed, options_with
from sitemapbot.options.traits import ANY_SITE, SECRET
from sitemapbot.web.requests import ALLOWED, ceilings

# A label, and an example.
_WORDS = {
    "url": ("Site address", ""),
    "max_pages": ("Most pages", ""),
    "max_depth": ("Most clicks deep", "No limit"),
    "delay": ("Seconds between requests", ""),
    "exclude": ("Skip these paths", "/search /cart"),
    "include": ("Only these paths", "/blog/"),
    "render": ("Use a browser", ""),
    "public_url": ("Live address of a copy", "https://example.com"),
    "auth": ("The site's login", "user:password"),
    "urls_per_file": ("Pages in one file", "50,000"),
    "images": ("Images", ""),
    "videos": ("Videos", ""),
    "hreflang": ("Language versions", ""),
    "documents": ("PDFs and office files", ""),
    "robots": ("Obey robots.txt", ""),
    "from_sitemap": ("Read the site's present sitemap", ""),
    "insecure": ("Accept any certificate", ""),
    "start_urls": ("Also start from", "/offer /jobs/"),
    "keep": ("Always pages", "/contact /shop?cat="),
    "sitemap_url": ("Will be served at", "https://example.com/maps/sitemap.xml"),
    "unlisted": ("Follow, but do not list", "/tag/"),
    "drop_params": ("Parameters to remove", "sort ref"),
    "keep_params": ("Parameters to keep", "id page"),
    "follow_nofollow": ("Nofollow links", ""),
    "cut_traps": ("Skip views and traps", ""),
    "check_assets": ("Look for missing images, scripts and styles", ""),
    "concurrency": ("Requests at once", ""),
    "timeout": ("Seconds to wait", ""),
    "headers": ("Request headers", '{"Accept-Language": "de"}'),
    "cookies": ("Cookies", "name=value; other=value"),
    "list_private": ("List what only the login shows", ""),
    "sections": ("Sections", "blog=/blog/ shop=/p/"),
    "gzip": ("Compress the files", ""),
    "lastmod": ("Form of dates", ""),
    "lastmod_from": ("Sources of dates", ""),
    "lastmod_selector": ("Where a page shows its date", ".updated"),
    "content": ("Main content", "#content"),
    "news": ("News publication", ""),
    "url_priority": ("Priority", "depth"),
    "changefreq": ("Change frequency", ""),
    "overrides": ("Overrides", '[{"pattern": "/news/", "changefreq": "daily"}]'),
}
_DESCRIPTIONS = {
    "cookies": "The Cookie header of a browser that is logged in. Sent only to the site.",
    "start_urls": "Pages of the site that no link leads to.",
}
_CHOICES = {
    "render": {"never": "Never", "auto": "For pages that look empty", "always": "For every page"},
    "from_sitemap": {"": "If it has its own", "true": "Always", "false": "Never"},  # its URL has a second field
}
_NOT_SHOWN = {"guard"}  # nothing holds the page's crawl back


class Field(NamedTuple):
    name: str
    label: str
    kind: str
    """`checkbox`, `select`, `number` or `text`."""
    default: str
    example: str
    description: str
    choices: dict[str, str]
    is_secret: bool
    suits_any_site: bool


def label_of(option: str) -> str:
    return _WORDS[option][0] if option in _WORDS else option.replace("_", " ").capitalize()


def shown(option: str, value: str) -> str:
    """A value as its field shows it."""
    return _CHOICES.get(option, {"true": "on", "false": "off"}).get(value, value)


def _choices(annotation: object) -> tuple[str, ...]:
    """Empty unless it takes nothing else."""
    arguments = get_args(annotation)
    if arguments[1:] == (NoneType,):
        return _choices(arguments[0])
    return arguments if get_origin(annotation) is Literal else ()


def _field(name: str, most: int | None) -> Field:
    option = Options.model_fields[name]
    choices = _CHOICES.get(name) or {choice: shown(name, choice) for choice in _choices(option.annotation)}
    is_number = option.annotation in (int, float, int | None, float | None)
    kind = (
        "checkbox" if isinstance(option.default, bool) else "select" if choices else "number" if is_number else "text"
    )
    default = "" if option.is_required() else as_typed(option.default)
    example = _WORDS.get(name, ("", ""))[1] or default or (f"{most:,}" if most else "")
    description = (option.description or "").replace("`output`", "the sitemap").replace("`", "")
    description = _DESCRIPTIONS.get(name, description)
    is_secret, suits_any_site = name in options_with(SECRET), name in options_with(ANY_SITE)
    return Field(name, label_of(name), kind, default, example, description, choices, is_secret, suits_any_site)


def fields(max_pages: int) -> dict[str, Field]:
    return {name: _field(name, ceilings(max_pages).get(name)) for name in ALLOWED if name not in _NOT_SHOWN}
