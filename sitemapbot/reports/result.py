"""How a run ended: one value for the API, the signal, `--json` and a job's result file."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from sitemapbot.errors import ExitCode, SitemapError
from sitemapbot.reports.summary import Summary
from sitemapbot.rules.reasons import Reason


@dataclass(frozen=True)
class Result:
    exit_code: int
    error: str | None = None
    """The cause and the way out, unless it published."""
    summary: Summary | None = None
    """What it published."""

    @classmethod
    def of(cls, ending: Summary | SitemapError) -> Self:
        if isinstance(ending, SitemapError):
            return cls(ending.exit_code.value, error=str(ending))
        return cls(ExitCode.PUBLISHED.value, summary=ending)

    @property
    def outcome(self) -> str:
        """`published`, `failed`, `bad_options`, `held_back` or `interrupted`."""
        return ExitCode(self.exit_code).name.lower()

    def as_json(self) -> dict[str, Any]:
        details = asdict(self.summary) if self.summary else {"error": self.error}
        return {"outcome": self.outcome, "exit_code": self.exit_code, **details}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        if "error" in data:
            return cls(data["exit_code"], error=data["error"])
        fields = {name: data[name] for name in Summary.__dataclass_fields__}
        for name in ("left_out", "examples"):
            fields[name] = {Reason(reason): value for reason, value in data[name].items()}
        return cls(data["exit_code"], summary=Summary(**fields))
