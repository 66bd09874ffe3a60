"""What a check found."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sitemapbot.errors import Code, Level
from sitemapbot.text import one_line, plural

MOST_OF_A_KIND = 1000
SHOWN_OF_A_KIND = 20
MANY_ALIKE = 5
"""From this many, what dates, URLs or targets have in common is no accident."""


class Place(NamedTuple):
    file: str
    line: int


@dataclass(frozen=True, order=True)
class Finding:
    file: str
    line: int
    level: Level
    message: str
    value: str
    """The URL or text at fault."""
    code: Code


class Findings:
    """All are counted. Of those with the same message, the first thousand are kept."""

    def __init__(self) -> None:
        self.kept: list[Finding] = []
        self.files = self.urls = self.total = 0
        self._counts: Counter[tuple[Level, str]] = Counter()

    def add(self, level: Level, code: Code, place: Place, message: str, value: str = "") -> None:
        message = one_line(message)
        self.total += 1
        self._counts[level, message] += 1
        if self._counts[level, message] <= MOST_OF_A_KIND:
            self.kept.append(Finding(one_line(place.file), place.line, level, message, one_line(value), code))

    def count(self, level: Level) -> int:
        return sum(count for (of_level, _), count in self._counts.items() if of_level == level)

    def as_json(self) -> dict[str, object]:
        counts = {"errors": self.count("error"), "warnings": self.count("warning")}
        return {
            "files": self.files,
            "urls": self.urls,
            **counts,
            "findings": [vars(finding) for finding in sorted(self.kept)],
        }

    def lines(self) -> Iterator[str]:
        shown: Counter[tuple[Level, str]] = Counter()
        for found in sorted(self.kept):
            shown[found.level, found.message] += 1
            if shown[found.level, found.message] <= SHOWN_OF_A_KIND:
                value = f": {found.value}" if found.value else ""
                yield f"{found.file}:{found.line}: {found.level}: {found.message}{value}"
        for (level, message), count in self._counts.items():
            if count > SHOWN_OF_A_KIND:
                yield f"and {count - SHOWN_OF_A_KIND:,} more: {level}: {message}"
        yield (
            f"{plural(self.count('error'), 'error')} and {plural(self.count('warning'), 'warning')} "
            f"in {plural(self.urls, 'URL')} of {plural(self.files, 'file')}."
        )


@dataclass(frozen=True)
class Notes:
    """Adds findings under one code."""

    findings: Findings
    code: Code

    def add(self, level: Level, place: Place, message: str, value: str = "") -> None:
        self.findings.add(level, self.code, place, message, value)

    def error(self, place: Place, message: str, value: str = "") -> None:
        self.add("error", place, message, value)

    def warning(self, place: Place, message: str, value: str = "") -> None:
        self.add("warning", place, message, value)
