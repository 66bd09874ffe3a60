"""The lines that `/api/crawl` streams."""

import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from sitemapbot.reports.reasons import EXPLANATIONS
from sitemapbot.reports.summary import Summary
from sitemapbot.rules.reasons import Reason

Cut = Literal["stopped", "time_limit"]

ZIP_NAME = "sitemap.zip"

_BUILT_BY_JAVASCRIPT = "This site looks built by JavaScript"
_COMMAND = re.compile(r"run: scrapy crawl sitemap -a '?url=(\S+?)'?$")


class _Model(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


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
    stop: Literal["finished", "max_pages", "max_depth", Cut]
    left_out: list[LeftOut]
    warnings: list[str]
    built_by_javascript: bool = Field(description="If so, ask again with `render` set to `auto`.")
    robots_line: str | None = Field(description="The line that the site's robots.txt lacks.")
    files: list[str] = Field(description="Where to get each file. The first is the sitemap, or its index.")
    download: str = Field(description="Where to get the only file, or a zip of them all.")
    report: str


class ErrorEvent(_Model):
    """There is no sitemap."""

    type: Literal["error"] = "error"
    message: str


Event = PageEvent | EndEvent | ErrorEvent


def end_event(summary: Summary, path: str, cut: Cut | None) -> EndEvent:
    """A crawl that was cut short says that it met `max_pages`, so `cut` stands in for that."""
    left_out = [
        LeftOut(reason=cut, count=count, meaning="not reached before the stop", example=summary.examples[reason])
        if cut and reason is Reason.MAX_PAGES
        else LeftOut(reason=reason, count=count, meaning=EXPLANATIONS[reason].meaning, example=summary.examples[reason])
        for reason, count in summary.left_out.items()
    ]
    files = [f"{path}/{Path(file).name}" for file in summary.files]
    return EndEvent(
        pages=summary.listed,
        stop=cut if cut and summary.stop == "max_pages" else summary.stop,
        left_out=left_out,
        warnings=summary.warnings,
        built_by_javascript=any(warning.startswith(_BUILT_BY_JAVASCRIPT) for warning in summary.warnings),
        robots_line=summary.robots_line,
        files=files,
        download=files[0] if len(files) == 1 else f"{path}/{ZIP_NAME}",
        report=f"{path}/report.html",
    )


def error_event(message: str, folder: Path) -> ErrorEvent:
    """A client has no use for the server's paths, or for a command to type."""
    message = re.sub(
        rf"; the new sitemap is at {re.escape(str(folder))}.*?\. If it is right", ". To accept that", message
    )
    return ErrorEvent(message=_COMMAND.sub(r"start from \1", message.replace(str(folder), "")))
