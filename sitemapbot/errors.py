"""Errors and warnings as values. Each has a stable code, and its message names the cause and the way out."""

import shlex
from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum, auto
from typing import Literal, NamedTuple, NotRequired, Self, cast

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

Level = Literal["error", "warning"]
Audience = Literal["log", "command", "web"]


class ExitCode(IntEnum):
    PUBLISHED = 0
    FAILED = 1
    BAD_OPTIONS = 2
    HELD_BACK = 3
    ALERT = 4
    INTERRUPTED = 130


class Code(StrEnum):
    """The names are public, so they never change. docs/problems.md explains each."""

    # Before the crawl.
    BAD_OPTION = auto()
    BAD_SETTING = auto()
    BAD_CONFIG = auto()
    NOT_INSTALLED = auto()
    # Finding the site.
    UNREACHABLE = auto()
    PROXY = auto()
    COOKIES = auto()
    LOGIN_NOT_SENT = auto()
    START_PAGE = auto()
    GATE = auto()
    OTHER_SITE = auto()
    UNENCRYPTED = auto()
    ROBOTS_TXT = auto()
    UNREADABLE_SITEMAP = auto()
    PROBE_FAILED = auto()
    # The crawl.
    INTERRUPTED = auto()
    SITE_REFUSES = auto()
    HOOK = auto()
    WORKER = auto()
    UNEXPECTED = auto()
    # What it found.
    NOTHING_LISTED = auto()
    SHRUNK = auto()
    EROSION = auto()
    NEWLY_NOINDEX = auto()
    NEWLY_DISALLOWED = auto()
    NEWLY_BROKEN = auto()
    ALERT = auto()
    MANY_FAILURES = auto()
    FAILED_URLS = auto()
    KEPT_FAILING = auto()
    CLOCK = auto()
    NOFOLLOW = auto()
    GOOGLEBOT = auto()
    JAVASCRIPT = auto()
    SAME_AS_MISSING = auto()
    HASH_ROUTES = auto()
    BAD_CANONICAL = auto()
    SELECTOR_MISSED = auto()
    MARKUP = auto()
    SAME_PRIORITY = auto()
    EMPTY_SECTION = auto()
    STAMP = auto()
    GIT = auto()
    # Writing.
    OUTPUT = auto()
    FOREIGN_FILE = auto()
    OTHER_SITEMAP = auto()
    SHARED_OUTPUT = auto()
    OTHER_HOSTS = auto()
    OTHER_OUTPUT = auto()
    INDEXNOW = auto()
    RESULT_FILE = auto()
    NOTIFY = auto()
    # The store.
    STORE = auto()
    STORE_BUSY = auto()
    STORE_UNREACHABLE = auto()
    STORE_DAMAGED = auto()
    STORE_NEWER = auto()
    NO_CRAWL = auto()
    STALE = auto()
    # The web server.
    BAD_REQUEST = auto()
    NOT_ALLOWED = auto()
    SERVER_BUSY = auto()
    SERVER = auto()
    # What `check` finds.
    BAD_FILE = auto()
    BAD_ENTRY = auto()
    NOT_LISTABLE = auto()
    LOST_URL = auto()
    BAD_PLAN = auto()


class Phrase(NamedTuple):
    """Words that depend on who reads them, as each `Audience` gets them."""

    log: str
    command: str
    web: str
    """Also for the report: neither reader knows the crawler's machine, or the names of reasons."""
    option: str | None = None
    value: str | None = None
    """What it advises for the option. An example in capitals, such as FILE, is for the reader to replace."""
    parts: "tuple[str | Phrase, ...]" = ()
    """Of a clause, the words that it is made of."""


Words = tuple[str | Phrase, ...]


def use(option: str, value: str) -> Phrase:
    """Advice to set an option: `force=true`, which on the command line is `--force`."""
    flag = option.replace("_", "-")
    as_flag = {"true": f"--{flag}", "false": f"--no-{flag}"}.get(value, f"--{flag} {value}")
    return Phrase(f"{option}={value}", as_flag, f"{option}={value}", option, value)


def named(option: str) -> Phrase:
    return Phrase(option, option, option, option)


def advice(*words: str | Phrase) -> Phrase:
    """A clause about an option. Where that option is refused it is left out, so the message is whole without it."""
    option = next(part.option for part in words if isinstance(part, Phrase))
    return Phrase(worded(words, "log"), worded(words, "command"), worded(words, "web"), option, parts=words)


def crawl_of(url: str) -> Phrase:
    by_scrapy = f"run: scrapy crawl sitemap -a {shlex.quote(f'url={url}')}"
    by_command = f"run: sitemapbot crawl {shlex.quote(url)}"
    return Phrase(by_scrapy, by_command, f"start from {url}", "url", parts=("start from ", use("url", url)))


def off_the_web(*words: str | Phrase, instead: str = "") -> Phrase:
    """Advice that a client of the web server cannot follow."""
    options = (part.option for part in words if isinstance(part, Phrase))
    return Phrase(worded(words, "log"), worded(words, "command"), instead, next(options, None))


def worded(words: Iterable[str | Phrase], audience: Audience = "log") -> str:
    return "".join(part if isinstance(part, str) else getattr(part, audience) for part in words)


class ProblemJson(TypedDict):
    code: str
    level: Level
    message: str
    option: NotRequired[str]
    url: NotRequired[str]


class StoredProblem(ProblemJson):
    plain: NotRequired[str]
    """The message as the report gives it, where that differs."""


@dataclass(frozen=True)
class Problem:
    code: Code
    level: Level
    message: str
    option: str | None = None
    """The option at fault, or the one that would mend it."""
    url: str | None = None
    words: Words = field(default=(), repr=False, compare=False)

    @classmethod
    def of(cls, level: Level, code: Code, words: Words, option: str | None, url: str | None) -> Self:
        mentioned = (part.option for part in words if isinstance(part, Phrase) and part.option)
        return cls(code, level, worded(words), option or next(mentioned, None), url, words)

    def to(self, audience: Audience) -> Self:
        return replace(self, message=worded(self.words, audience).rstrip() or self.message)

    def without(self, options: Container[str]) -> Self:
        """Less its advice on those options."""
        words = tuple(part for part in self.words if isinstance(part, str) or part.option not in options)
        if words == self.words:
            return self
        problem = self.of(self.level, self.code, words, None if self.option in options else self.option, self.url)
        return replace(problem, message=problem.message.rstrip())

    def as_warning(self, before: str = "") -> Self:
        """For an error that the run outlives."""
        return self.of("warning", self.code, (before, *self.words), self.option, self.url)

    def as_json(self) -> ProblemJson:
        return cast(ProblemJson, {name: str(value) for name, value in vars(self).items() if value and name != "words"})

    def as_stored(self) -> StoredProblem:
        plain = worded(self.words, "web").rstrip()
        return cast(StoredProblem, self.as_json() | ({} if plain == self.message else {"plain": plain}))

    def __str__(self) -> str:
        return f"{self.message} [{self.code}]"


def warning(*words: str | Phrase, code: Code, option: str | None = None, url: str | None = None) -> Problem:
    return Problem.of("warning", code, words, option, url)


class SitemapError(Exception):
    """The run failed, and the sitemap on disk is as it was."""

    exit_code = ExitCode.FAILED

    def __init__(self, *words: str | Phrase, code: Code, option: str | None = None, url: str | None = None) -> None:
        super().__init__(worded(words))
        self.problem = Problem.of("error", code, words, option, url)
        self.problems = [self.problem]
        """Several options can be wrong at once."""

    def without(self, options: Container[str]) -> Self:
        """Takes out its advice on those options. What it says of a bad option is no advice."""
        if self.problem.code is not Code.BAD_OPTION:
            self.problems = [problem.without(options) for problem in self.problems]
            self.problem, self.args = self.problems[0], (" ".join(problem.message for problem in self.problems),)
        return self

    def hiding(self, pairs: Collection[str]) -> Self:
        """With the values of those parameters taken out of the URLs that it names."""

        def hidden(text: str) -> str:
            for pair in pairs:
                text = text.replace(pair, f"{pair.partition('=')[0]}=...")
            return text

        problem = self.problem
        words = (hidden(p) if isinstance(p, str) else Phrase(*map(hidden, p[:3])) for p in problem.words)  # type: ignore[arg-type]
        return type(self)(*words, code=problem.code, url=problem.url and hidden(problem.url)) if pairs else self

    def as_json(self, audience: Audience) -> dict[str, object]:
        problems = [problem.to(audience).as_json() for problem in self.problems]
        return {"error": self.problem.to(audience).message, "problems": problems}


class OptionsError(SitemapError):
    exit_code = ExitCode.BAD_OPTIONS

    def __init__(
        self, *words: str | Phrase, code: Code = Code.BAD_OPTION, option: str | None = None, url: str | None = None
    ) -> None:
        super().__init__(*words, code=code, option=option, url=url)

    @classmethod
    def of_all(cls, errors: Iterable["OptionsError"]) -> Self:
        problems = list(dict.fromkeys(error.problem for error in errors))
        joined = cls(*[part for problem in problems for part in (" ", *problem.words)][1:], option=problems[0].option)
        joined.problems = problems
        return joined


class HeldBackError(SitemapError):
    exit_code = ExitCode.HELD_BACK


class InterruptedRunError(SitemapError):
    exit_code = ExitCode.INTERRUPTED

    def __init__(self, message: str) -> None:
        super().__init__(message, code=Code.INTERRUPTED)
