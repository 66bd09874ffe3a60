"""The step of action.yml that crawls. Its inputs come from the environment."""

import logging
import os
import secrets
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

from sitemapbot.api import Options, OptionsError, Result, crawl
from sitemapbot.cli.stores import open_site
from sitemapbot.errors import Code, SitemapError, warning
from sitemapbot.options import with_config_and_environment
from sitemapbot.options.folder import folder_named
from sitemapbot.options.repeats import added_up
from sitemapbot.reports.formats import FORMATS
from sitemapbot.reports.report import report
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.urls.addresses import origin_of

_INPUTS = ("url", "public_url", "output", "previous", "fail_on")
_FIRST_DEPLOY = "If the site serves no sitemap yet, give the step `previous: false` for its first deploy."


def _inputs() -> dict[str, object]:
    values = {name: [text] for name in _INPUTS if (text := os.environ[f"INPUT_{name.upper()}"].strip())}
    for number, line in enumerate(map(str.strip, os.environ["INPUT_OPTIONS"].splitlines()), 1):
        if line and not line.startswith("#"):
            name, has_value, value = line.partition("=")
            # The line is not quoted, since a mistyped one may hold a secret.
            if not has_value or (name := name.strip().replace("-", "_")) not in Options.model_fields:
                raise OptionsError(f"Line {number} of options must be NAME=VALUE, with the name of an option.")
            values.setdefault(name, []).append(value.strip())
            if added_up(name, values[name]) is None:
                raise OptionsError(f"Line {number} of options gives {name} a second value, and it takes only one.")
    return {name: added_up(name, texts) for name, texts in values.items()}


def _options(scratch: Path) -> Options:
    """The defaults suit a build, which starts with no state and no old sitemap."""
    given = _inputs()
    named = with_config_and_environment(given)
    defaults = {"output": (folder_named(named.get("url")) or Path()) / "sitemap.xml", "state": scratch / "state"}
    given |= {name: value for name, value in defaults.items() if name not in named}
    if given.get("previous") == "false":
        return Options.parse(given | {"previous": ""})
    options = Options.parse(given)
    if options.previous or not options.public_url:  # a live site is asked for its own
        return options
    return Options.parse(given | {"previous": Destination(options).served_at(origin_of(options.site))})


def _run(scratch: Path) -> tuple[Result, dict[str, object]]:
    options = _options(scratch)
    result = crawl(options)
    if not (summary := result.summary):
        if any(problem.option == "previous" for problem in result.problems):
            return result.warned_of(warning(_FIRST_DEPLOY, code=Code.UNREADABLE_SITEMAP)), {}
        return result, {}
    with open_site(str(options.folder or options.url), {"state": options.state, "include": options.include}) as history:
        (page := scratch / "report.html").write_text(FORMATS["html"](report(history)), encoding="utf-8")
    counts = {"pages": summary.listed, "broken-links": summary.broken_links}
    return result, {"sitemap": summary.files[0], "report": page, **counts}


def _job_summary(result: Result) -> Iterator[str]:
    yield from result.summary.lines() if result.summary else ["The sitemap was left as it was."]
    yield from (f"Broken link: {link}" for link in (result.summary.broken_examples if result.summary else ()))
    yield from (f"{problem.level.title()}: {problem}" for problem in result.problems)


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def main() -> int:
    logging.basicConfig(level=logging.INFO, format="%(message)s", stream=sys.stdout)
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)  # the log quotes the site, which must not command the runner
    try:
        result, outputs = _run(Path(tempfile.mkdtemp(prefix="sitemapbot-", dir=os.environ["RUNNER_TEMP"])))
    except SitemapError as error:
        result, outputs = Result.of(error), {}
    finally:
        print(f"::{token}::", flush=True)
    for problem in result.problems:
        message = str(problem).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
        print(f"::{'error' if problem.code == 'alert' else problem.level}::{message}")
    as_code = textwrap.indent("\n".join(_job_summary(result)), "    ")  # so a site's words stay text
    _append("GITHUB_STEP_SUMMARY", f"### Sitemap: {result.outcome.replace('_', ' ')}\n\n{as_code}\n")
    outputs["outcome"] = result.outcome
    _append("GITHUB_OUTPUT", "".join(f"{name}<<{token}\n{value}\n{token}\n" for name, value in outputs.items()))
    return result.exit_code


if __name__ == "__main__":
    sys.exit(main())
