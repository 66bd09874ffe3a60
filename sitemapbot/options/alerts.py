"""The values of `fail_on` and `notify`."""

import difflib
import logging
import operator
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator, SecretStr

from sitemapbot.errors import Code
from sitemapbot.installation import needs_extra
from sitemapbot.reasons import Reason

COUNTS = ("listed", "added", "changed", "removed", "broken_links")
_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_CONDITION = re.compile(r"(\w+)(?:([<>]=?)([0-9]{1,12}(?:\.[0-9]+)?)(%?))?")
_LOGGERS_OF_URLS = ("apprise", "urllib3")


class Condition(NamedTuple):
    """A problem's code, or a count with its bound."""

    name: str
    comparison: str
    bound: float
    is_share: bool

    @classmethod
    def of(cls, text: str) -> "Condition":
        if not (parts := _CONDITION.fullmatch(text)):
            raise ValueError("takes conditions such as 'removed>5', 'removed>2%' or a problem's code")
        name, comparison, bound, percent = parts.groups("")
        names = [*COUNTS, *Reason]
        if name not in (names if comparison else list(Code)):
            if name in names:
                raise ValueError(f"{name} needs a bound, and in a shell quotes, as in '{name}>0'")
            if name in list(Code):
                raise ValueError(f"{name} is a problem's code, and takes no bound")
            (nearest,) = difflib.get_close_matches(name[:50], names if comparison else [*Code, *names], 1, 0)
            raise ValueError(f"there is no count or problem {name[:50]!r}. Did you mean {nearest}?")
        return cls(name, comparison, float(bound or 0), bool(percent))

    def holds(self, count: int, whole: int) -> bool:
        compare = _COMPARISONS[self.comparison]
        return bool(compare(100 * count, self.bound * whole) if self.is_share else compare(count, self.bound))


def _conditions(value: object) -> object:
    text = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", " ".join(text.lower().split()))
    conditions = re.sub(r" ?([<>]=?) ?| (%)", r"\1\2", text).replace(",", " ").split()
    for condition in conditions:
        Condition.of(condition)
    return tuple(dict.fromkeys(conditions))


@contextmanager
def urls_kept_from_the_log() -> Iterator[None]:
    """Apprise and its HTTP client log the URLs that they use, and a webhook's path is its password."""
    loggers = [logging.getLogger(name) for name in _LOGGERS_OF_URLS]
    propagated = [logger.propagate for logger in loggers]
    for logger in loggers:
        logger.propagate = False
    try:
        yield
    finally:
        for logger, did in zip(loggers, propagated, strict=True):
            logger.propagate = did


def _urls(value: object) -> object:
    # A space or a comma may be part of a URL, as in a list of recipients.
    typed = [value] if isinstance(value, str) else value
    if not isinstance(typed, list | tuple):
        return value
    texts = (text.get_secret_value() if isinstance(text, SecretStr) else str(text) for text in typed)
    return [url for text in texts for url in re.split(r"[\s,]+(?=\w+://)", text.strip()) if url]


def _known_to_apprise(urls: tuple[SecretStr, ...]) -> tuple[SecretStr, ...]:
    for number, url in enumerate(urls, 1):
        try:
            from apprise import Apprise
        except ImportError:
            raise ValueError(needs_extra("notify")) from None
        with urls_kept_from_the_log():
            if Apprise.instantiate(url.get_secret_value()) is None:
                examples = (
                    "mailtos://user:password@example.com, slack://TOKEN/#channel or, for a webhook, jsons://host/path"
                )
                raise ValueError(f"its URL number {number} is not one that Apprise knows, such as {examples}")
    return urls


Conditions = Annotated[tuple[str, ...], BeforeValidator(_conditions)]
AppriseUrls = Annotated[tuple[SecretStr, ...], BeforeValidator(_urls), AfterValidator(_known_to_apprise)]
