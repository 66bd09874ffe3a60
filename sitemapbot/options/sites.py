"""The options of each [[site]] in a config."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sitemapbot.errors import Code, OptionsError, Problem
from sitemapbot.options import Options, layered, options_with, refuse_shared_logins
from sitemapbot.options.access import names_a_cookie_file
from sitemapbot.options.config import Config
from sitemapbot.options.folder import without_its_folder
from sitemapbot.options.traits import PATH


class SiteOptions(NamedTuple):
    name: str
    """Where it is in the config."""
    options: Options
    fault: OptionsError | None = None
    """Of a file or folder that it names. Then `options` serve only to record that."""


def _named(name: str, problem: Problem) -> OptionsError:
    return OptionsError(f"In {name}: ", *problem.words, code=problem.code, option=problem.option)


def _site(name: str, values: dict[str, object]) -> SiteOptions:
    if "url" not in values:
        raise OptionsError('It has no url. Add a line such as url = "https://example.com/".', option="url")
    try:
        return SiteOptions(name, Options.parse(values))
    except OptionsError as error:
        # A file may go missing any night, which is no reason to leave the other sites alone.
        faulty, others = {problem.option for problem in error.problems}, without_its_folder(values)
        files = faulty & {*options_with(PATH)} - {"state", "output"}
        if not names_a_cookie_file(str(values.get("cookies"))):
            files.discard("cookies")
        if faulty - files - ({"url"} if others != values else set()):
            raise
        return SiteOptions(name, Options.parse({key: others[key] for key in others.keys() - files}), error)


def sites_of(config: Config, arguments: Mapping[str, object]) -> list[SiteOptions]:
    """Raises every mistake at once. One that all sites share is told once, as it is at the top or in a flag."""
    if "url" in config.defaults:
        what = f"The config {config.path} has [[site]] tables, so url goes in each of those, and not at the top."
        raise OptionsError(what, code=Code.BAD_CONFIG, option="url")
    sites, mistakes = [], dict[Problem, list[int]]()
    for number, table in enumerate(config.sites, 1):
        refuse_shared_logins(config, table, arguments)
        try:
            sites.append(_site(config.name_of(number), layered(config, table, arguments) | {"config": ""}))
        except OptionsError as error:
            for problem in error.problems:
                mistakes.setdefault(problem, []).append(number)
    if mistakes:
        raise OptionsError.of_all(_placed(config, arguments, mistakes))
    return sites


def _placed(
    config: Config, arguments: Mapping[str, object], mistakes: Mapping[Problem, list[int]]
) -> Iterator[OptionsError]:
    for problem, numbers in mistakes.items():
        for number in numbers:
            if problem.option in arguments:
                yield _named("the command", problem)
            elif problem.option in config.defaults and problem.option not in config.sites[number - 1]:
                yield _named(f"the top of the config {config.path}", problem)
            else:
                yield _named(config.name_of(number), problem)
