"""Bytes to text, and the fence around reading one answer."""

from collections.abc import Iterator
from contextlib import contextmanager

from w3lib.encoding import html_to_unicode

from sitemapbot.text import one_line


class UnreadableError(Exception):
    pass


@contextmanager
def contained() -> Iterator[None]:
    """For code that does not await. A panic in a library's Rust code is no `Exception`, so nothing else stops it."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise UnreadableError(one_line(f"it could not be read ({type(error).__name__}: {error})", 200)) from error


def decode(content_type: str | None, body: bytes, url: str | None = None) -> tuple[str, str]:
    """The encoding, and the text."""
    with contained():
        return html_to_unicode(content_type, body, url=url)
