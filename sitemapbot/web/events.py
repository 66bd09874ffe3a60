"""What the API answers, and the lines that it streams."""

from pathlib import Path
from typing import Literal
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field

from sitemapbot.errors import Code, Level, Problem, ProblemJson
from sitemapbot.reasons import meaning_of
from sitemapbot.reports.result import Stop, Summary

ZIP_NAME = "sitemap.zip"


class _Model(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Fix(BaseModel):
    label: str
    option: str | None = Field(description="If null, crawl again as it was.")
    value: str | None = Field(description="Crawl again with this. If null, the user has to choose it.")
    change: Literal["set", "add", "remove"] = Field(default="set", description="Patterns are added or removed.")


class Note(BaseModel):
    code: str = Field(description="A problem's code, a reason, or `existing_sitemap`.")
    level: Level
    message: str
    fixes: list[Fix]


class Refusal(BaseModel):
    error: str
    field: str | None
    problems: list[ProblemJson]
    notes: list[Note] = Field(description="The problems in the form's words.")


class CrawlState(BaseModel):
    id: str
    url: str
    running: bool
    total: int = Field(description="The `page` events so far.")
    pages: int | None = Field(description="Those listed. Null until there is a sitemap.")
    events: str = Field(description="Where to follow it.")


class PageEvent(_Model):
    """A page that may be listed. Duplicates and canonicals are settled only at the end."""

    type: Literal["page"] = "page"
    loc: str
    title: str
    total: int


class LeftOut(_Model):
    reason: str
    count: int
    meaning: str
    example: str


class EndEvent(_Model):
    """The sitemap is ready."""

    type: Literal["end"] = "end"
    pages: int
    stop: Stop
    left_out: list[LeftOut]
    warnings: list[str]
    problems: list[ProblemJson]
    built_by_javascript: bool = Field(description="If so, ask again with `render` set to `auto`.")
    robots_line: str | None = Field(description="The line that the site's robots.txt lacks.")
    existing_sitemap: str | None = Field(description="One that robots.txt names, and that this crawl did not read.")
    files: list[str] = Field(description="Where to get each file. The first is the sitemap, or its index.")
    download: str = Field(description="Where to get the only file, or a zip of them all.")
    report: str


class ErrorEvent(_Model):
    """There is no sitemap."""

    type: Literal["error"] = "error"
    message: str
    problems: list[ProblemJson]


Event = PageEvent | EndEvent | ErrorEvent


def end_event(summary: Summary, problems: list[Problem], path: str) -> EndEvent:
    left_out = [
        LeftOut(reason=reason, count=count, meaning=meaning_of(reason), example=summary.examples[reason])
        for reason, count in summary.left_out.items()
    ]
    files = [f"{path}/{quote(Path(file).name)}" for file in summary.files]
    return EndEvent(
        pages=summary.listed,
        stop=summary.stop,
        left_out=left_out,
        warnings=[problem.to("web").message for problem in summary.problems],
        problems=[problem.as_json() for problem in problems],
        built_by_javascript=any(problem.code is Code.JAVASCRIPT for problem in problems),
        robots_line=summary.robots_line,
        existing_sitemap=summary.existing_sitemap,
        files=files,
        download=files[0] if len(files) == 1 else f"{path}/{ZIP_NAME}",
        report=f"{path}/report.html",
    )


def error_event(problems: list[Problem]) -> ErrorEvent:
    return ErrorEvent(message=problems[0].message, problems=[problem.as_json() for problem in problems])
