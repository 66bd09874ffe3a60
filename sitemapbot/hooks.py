"""Names the part of a user's Scrapy project that an error comes from."""

from traceback import walk_tb
from types import FrameType

from sitemapbot.errors import Code, SitemapError
from sitemapbot.text import one_line

_LIBRARIES = ("scrapy", "twisted")
_OF_NO_DOWNLOAD = ("CloseSpider", "DropItem", "NotSupported")


def hook_error(hook: str, fault: str | BaseException) -> SitemapError:
    what = one_line(fault if isinstance(fault, str) else f"raised {fault!r}")
    return SitemapError(f"Nothing was published: {hook} {what}.", code=Code.HOOK)


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def hook_behind(error: BaseException) -> str | None:
    """The pipeline's, middleware's or subclass's method that raised it, unless our own code did."""
    hook = None
    for frame, _ in walk_tb(error.__traceback__):
        code = frame.f_code
        is_a_hook = code.co_name.startswith("process_") or (code.co_name == "parse" and "response" in code.co_varnames)
        if _package(frame) == "sitemapbot":
            hook = None
        elif is_a_hook and not hook and _package(frame) not in _LIBRARIES:
            hook = f"{frame.f_globals.get('__name__')}.{code.co_qualname}"
    return hook


def is_raised_by_us(error: BaseException) -> bool:
    return [_package(frame) for frame, _ in walk_tb(error.__traceback__)][-1:] == ["sitemapbot"]


def is_of_the_network(error: BaseException) -> bool:
    """A middleware that downloads by itself raises these, and that is no mistake of its own."""
    if isinstance(error, OSError):
        return error.filename is None
    return type(error).__module__.partition(".")[0] in _LIBRARIES and type(error).__name__ not in _OF_NO_DOWNLOAD


def dropped_by(error: BaseException) -> str:
    """A verdict's detail, for a DropItem or an IgnoreRequest."""
    return one_line(": ".join(filter(None, (hook_behind(error), str(error)))))
