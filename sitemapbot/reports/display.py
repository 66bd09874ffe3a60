"""How every page shows a URL, a reason and a time. The macros in `templates/parts.html` are built on this."""

import re
from functools import lru_cache

from ada_url import idna_to_unicode
from jinja2 import ChoiceLoader, Environment, PackageLoader, PrefixLoader, StrictUndefined
from markupsafe import Markup

from sitemapbot.reasons import Reason, meaning_of
from sitemapbot.text import ago, one_line, plural, readable

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")
_BETWEEN_SEGMENTS = re.compile(r"((?:[/?&=]|%[0-9A-F]{2})+)")
_URL_IN_WORDS = re.compile(r"(https?://\S+|(?<=\s)/\S+)")
_FULL_TIME = re.compile(r"(?<!\S)[\d-]{10}T[\d:]{8}\+00:00")
_REASON = re.compile(rf"(^was |(?<= \()|(?<=\d) )({'|'.join(Reason)})(?=[,)]|$)")
_WITH_ESCAPES = re.compile(r"%\S+")


def short_url(url: str, site: str = "") -> str:
    """As people write it, and only its path if it is on the site."""
    return readable(url.removeprefix(site) if url.startswith(f"{site}/") else url)


def site_name(site: str) -> str:
    """With its host in the host's own script. Not for other hosts, which could pass for the site that way."""
    return one_line(re.sub(r"xn--[\w-]+", lambda label: idna_to_unicode(label[0]), site))


def segments(url: str) -> Markup:
    """They run from left to right, and each reads in its own direction. Else /a/b in Arabic would look like /b/a."""
    parts = _BETWEEN_SEGMENTS.split(url)
    return Markup().join(
        Markup("<bdi>{}</bdi>").format(part) if _RIGHT_TO_LEFT.search(part) else part for part in parts
    )


@lru_cache(maxsize=1000)
def sentence(message: str) -> str:
    text = _WITH_ESCAPES.sub(lambda word: readable(word[0]), message)
    text = _FULL_TIME.sub(lambda time: moment(time[0]), text)
    return text if text.startswith(("http", "robots.txt", "lastmod", "hreflang")) else text[:1].upper() + text[1:]


def in_words(stored: str) -> str:
    """Changes and problems are stored with their reasons' names."""
    if stored.startswith("not reached before"):
        return "not reached before the crawl stopped"
    leads = {"was ": "was left out: ", " ": ": ", "": ""}
    return _REASON.sub(lambda found: leads[found[1]] + meaning_of(found[2]), stored)


def with_urls(text: str) -> Markup:
    parts = _URL_IN_WORDS.split(text)
    return Markup().join(segments(part) if at % 2 else part for at, part in enumerate(parts))


def words(message: str) -> Markup:
    """A message as a sentence, with any URLs and times in it shown as those are."""
    return with_urls(sentence(message))


def moment(date: str) -> str:
    """A stored time, which is in UTC, to the minute. A day stays a day."""
    return f"{date[:10]} {date[11:16]} UTC" if "T" in date else date


def templates(package: str) -> Environment:
    """A package's own templates, and those of the reports as `shared/NAME`."""
    loader = ChoiceLoader([PackageLoader(package), PrefixLoader({"shared": PackageLoader("sitemapbot.reports")})])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    filters = (
        ago,
        in_words,
        meaning_of,
        moment,
        plural,
        readable,
        segments,
        sentence,
        short_url,
        site_name,
        with_urls,
        words,
    )
    environment.filters |= {each.__name__: each for each in filters} | {"number": "{:,}".format}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment
