"""What an option says of itself. Whatever treats some options differently asks for a trait, not for their names."""

from dataclasses import dataclass
from enum import Flag, auto
from typing import Any

from pydantic import Field
from pydantic.fields import FieldInfo


class Trait(Flag):
    WEB = auto()
    """A client of the web server may set it."""
    ANY_SITE = auto()
    """The web page carries it on to the next site. Without this, an option belongs to the site that it was set for."""
    SECRET = auto()
    """It can come from the environment, and reaches neither log nor store."""
    LOGIN = auto()
    """It is a secret that the site is sent, so two hosts never share it."""
    PATH = auto()
    """In a config file, it is relative to that file."""
    CRAWL = auto()
    """It changes what is crawled, so an unfinished run is resumed only with the same value."""
    READING = auto()
    """It changes what a page is read as, so pages are fetched in full once when it changes."""
    VERDICT = auto()
    """It is stored with each run, for `why`."""
    FETCHING = auto()
    """It says what is fetched or how, which under the add-on is the spider's business."""
    OWN = auto()
    """The workers of one run may differ in it."""
    CHECK = auto()
    """It is a flag of `sitemapbot check` too."""
    FINDS_STORE = auto()
    """It is a flag of the commands that read a store."""


WEB, ANY_SITE, SECRET, LOGIN, PATH, CRAWL, READING, VERDICT, FETCHING, OWN, CHECK, FINDS_STORE = Trait


@dataclass(frozen=True)
class About:
    traits: Trait
    metavar: str
    setting: str | None
    """The Scrapy setting that means the same."""
    group: str | None
    """The heading in the help text that begins at this option."""


def option(
    description: str,
    traits: Trait,
    *,
    metavar: str = "N",
    setting: str | None = None,
    group: str | None = None,
    **checks: Any,
) -> Any:
    field = Field(description=description, **checks)
    field.metadata.append(About(traits, metavar, setting, group))
    return field


def about(field: FieldInfo) -> About:
    return next(item for item in field.metadata if isinstance(item, About))
