"""The ways in which a run ends badly. Each message names the cause and the way out."""

from enum import IntEnum


class ExitCode(IntEnum):
    PUBLISHED = 0
    FAILED = 1
    BAD_OPTIONS = 2
    HELD_BACK = 3
    INTERRUPTED = 130


class SitemapError(Exception):
    """The run failed, and the sitemap on disk is as it was."""

    exit_code = ExitCode.FAILED


class OptionsError(SitemapError):
    exit_code = ExitCode.BAD_OPTIONS


class HeldBackError(SitemapError):
    exit_code = ExitCode.HELD_BACK


class InterruptedRunError(SitemapError):
    exit_code = ExitCode.INTERRUPTED
