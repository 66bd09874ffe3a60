"""`sitemapbot check`."""

import sys
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import click

from sitemapbot.check.audit import Audit
from sitemapbot.check.findings import Findings, Notes
from sitemapbot.check.outcomes import Outcomes, Row
from sitemapbot.check.plan import Plan, parse_columns
from sitemapbot.cli.flags import WithConfig, failures_as_json, flags_for, given, json_flag, print_result, quiet_flag
from sitemapbot.cli.saving import output_path, save_csv
from sitemapbot.errors import Code, ExitCode, OptionsError, Problem, SitemapError
from sitemapbot.options import Options, options_with
from sitemapbot.options.config import Config, read_config
from sitemapbot.options.traits import CHECK
from sitemapbot.options.values import HAS_SCHEME, parse_origin, parse_web_url
from sitemapbot.tables.table import TABLE_ENDINGS, form_of
from sitemapbot.urls.addresses import origin_of


@click.command(params=flags_for(options_with(CHECK)))
@click.argument("sitemap", metavar="FILE_OR_URL", type=click.Path(readable=False))
@click.option(
    "--live", is_flag=True, help="Fetch each URL: should a sitemap list it, or does it redirect as a table plans?"
)
@click.option(
    "--against",
    metavar="NEW_ORIGIN",
    help="With --live: does each URL still answer there, or redirect permanently to a live page? "
    "It is also the site of a table's paths.",
)
@click.option("--columns", metavar="OLD[,NEW]", help="A table's columns, such as B,D, where they are ambiguous.")
@click.option("--sheet", metavar="NAME", help="A workbook's sheet, where several hold URLs.")
@click.option(
    "--output", "-o", type=click.Path(), help="For a table, or with --against: a .csv with a row for each URL."
)
@quiet_flag
@json_flag
def check(
    sitemap: str,
    live: bool,
    against: str | None,
    columns: str | None,
    sheet: str | None,
    output: str | None,
    quiet: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Audit anyone's sitemap, or check a redirect plan.

    A sitemap is XML, an index, gzip or text. A plan is a table of old URLs, or of old and new ones, and needs --live.
    Exits 1 if there are errors; warnings alone leave it 0.
    """
    with failures_as_json(as_json):
        path = output_path(output, (".csv",), sitemap)
        done = _Check(sitemap, live, against, quiet, given(flags)).run(columns, sheet, wants_rows=bool(path))
    findings, failure = done.findings, done.failure
    done.outcomes.report(Notes(findings, Code.LOST_URL))
    if path and not failure:
        try:
            save_csv(path, Row._fields, done.outcomes.rows(), quiet=quiet)
        except SitemapError as error:
            failure = error
    if as_json or findings.kept or not (quiet or failure):
        problems = [*(failure.problems if failure else ()), *done.warnings]
        data = findings.as_json() | (failure.as_json("command") if failure else {})
        data["problems"] = [problem.to("command").as_json() for problem in problems]
        print_result(data if as_json else None, findings.lines())
    if failure:
        raise failure
    if findings.count("error"):
        sys.exit(ExitCode.FAILED.value)


@dataclass
class _Done:
    findings: Findings
    outcomes: Outcomes
    failure: SitemapError | None = None
    """What kept the check from its end."""
    warnings: list[Problem] = field(default_factory=list)


class _Check:
    def __init__(self, name: str, live: bool, against: str | None, quiet: bool, flags: dict[str, object]) -> None:
        if against and not live:
            raise OptionsError("--against makes requests, so it needs --live.")
        try:
            self._against = parse_origin(against) if against else None
        except ValueError as error:
            raise OptionsError(f"--against {error}.") from None
        self._typed_url = name if HAS_SCHEME.match(name) else None
        self._auth = Options.parse({"url": against}).auth if against and "@" in against else None
        self._flags, self._live, self._quiet = flags, live, quiet
        self._sites = read_config(str(flags["config"]), Options.model_fields) if flags.get("config") else Config()
        self._path, self._url = Path(name), self._typed_url and Options.parse({"url": name}).url
        # Which of several sites a file is about is known only once it has been read.
        self._site = None
        if self._url or len(self._sites.sites) < 2:
            self._settings(self._url)  # a bad option is refused even if no request is made
            self._site = self._config(self._url).site

    def _config(self, about: str | None) -> WithConfig:
        with suppress(OptionsError):  # the server that is asked may have a table of its own
            about = self._against if self._against and self._sites.site_for(self._against) else about
        return WithConfig.of(self._flags, about)

    def _settings(self, about: str | None) -> tuple[Options, str | None]:
        """With the site that their logins go to."""
        config = self._config(about if self._url or len(self._sites.sites) > 1 else None)
        has_a_login = self._typed_url and parse_web_url(self._typed_url).username
        secrets_for = self._against or (None if has_a_login else config.secrets_for) or about
        # A config's patterns say what to crawl, and have no bearing on someone's sitemap.
        everything = {"include": "", "exclude": "", "unlisted": "", "public_url": ""}
        options = Options.parse(config.values_for(secrets_for) | everything | {"url": self._typed_url or "localhost"})
        return options.model_copy(update={"auth": self._auth} if self._auth else {}), secrets_for

    def run(self, columns: str | None, sheet: str | None, *, wants_rows: bool) -> _Done:
        # With --against, a text sitemap has rows to write too, and is still audited.
        is_meant = bool(columns or sheet) or (wants_rows and not self._against)
        form, is_named_so = "other" if self._url else form_of(self._path), self._path.suffix.lower() in TABLE_ENDINGS
        if self._live and (form == "table" or (form != "other" and (is_meant or is_named_so))):
            return self._plan(parse_columns(columns) if columns else None, sheet)
        if (form == "table" and is_named_so) or (form != "other" and is_meant):
            raise OptionsError(f"To check {self._path} as a redirect plan, add --live.")
        if is_meant and (self._url or self._path.is_file()):
            flag = "--columns" if columns else "--sheet" if sheet else ""
            what = f"{flag} is for a table in a file" if flag else "-o is for a table in a file, or for --against"
            raise OptionsError(f"{what}. For a sitemap's findings, use --json.")
        return self._audit()

    def _audit(self) -> _Done:
        audit = Audit(self._url or self._path, datetime.now(UTC))
        # A sitemap plans no targets, so any permanent way to a live page will do.
        done = _Done(audit.findings, Outcomes(ignored=["chain"]))
        if not self._url:
            audit.read_files()
        about = self._url or (audit.main_origin() if self._live else None)
        if not about:
            audit.finish()
            return done
        from sitemapbot.spiders.check import check_sitemap

        work = partial(check_sitemap, audit, self._url, self._live, self._against, done.outcomes)
        self._fetch(work, about, done)
        if done.failure and not audit.findings.files:
            raise done.failure
        return done

    def _plan(self, columns: list[int] | None, sheet: str | None) -> _Done:
        site = self._against or (self._site and origin_of(self._site))
        plan, done = Plan(self._path, columns, site, sheet), _Done(Findings(), Outcomes())
        from sitemapbot.spiders.check import check_plan

        self._fetch(partial(check_plan, plan, self._against, done.outcomes), plan.origin, done)
        if done.failure and not done.outcomes.count:
            raise done.failure
        done.findings.files, done.findings.urls = 1, done.outcomes.count
        for place, what, text in plan.skipped():
            done.findings.add("warning", Code.BAD_PLAN, place, what, text)
        return done

    def _fetch(self, work: partial[Any], about: str | None, done: _Done) -> None:
        from sitemapbot.cli import console

        done.failure, done.warnings = console.check(work, *self._settings(about), quiet=self._quiet)
