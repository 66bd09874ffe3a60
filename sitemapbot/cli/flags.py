"""Flags, most of them made from the options model, and the printing that they choose."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from itertools import chain
from typing import Any, Literal, NamedTuple, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from sitemapbot.errors import Problem, SitemapError
from sitemapbot.options import Options, as_typed, options_with, variable_for, with_config_and_environment
from sitemapbot.options.access import is_a_login
from sitemapbot.options.config import hosts_of
from sitemapbot.options.repeats import LISTS_OF_WORDS, REPEATABLE, added_up, only_the_last
from sitemapbot.options.traits import LOGIN, SECRET, about

_PATH = click.Path(readable=False)  # for shell completion

json_flag = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
quiet_flag = click.option("--quiet", "-q", is_flag=True, help="Print only warnings and failures.")
max_age_flag = click.option(
    "--max-age", metavar="TIME", help="When a sitemap is overdue, such as 36h or 2d, if not by its site's own rhythm."
)


def warn_of_repeats(command: click.Command, arguments: list[str]) -> None:
    """Click keeps only the last of a flag, so the line is read once more as if each could be repeated."""
    flags = {flag.name: flag for flag in command.params if isinstance(flag, click.Option)}
    repeatable: list[click.Parameter] = [copy(flag) for flag in flags.values()]
    for each in repeatable:
        each.multiple = True
    twin = click.Command(None, params=repeatable)
    found = twin.make_parser(click.Context(twin, resilient_parsing=True)).parse_args(list(arguments))[0]
    for name, flag in flags.items():
        values = list(map(str, found.get(name or "", ())))
        if len(set(values)) > 1 and name and (not flag.multiple or (name in REPEATABLE and not added_up(name, values))):
            warn(only_the_last(name, flag.opts[0], len(values)))


def warn(problem: Problem) -> None:
    click.echo(f"Warning: {problem}", err=True)


def _flag(name: str, field: FieldInfo) -> click.Option:
    flag, text, metavar = name.replace("_", "-"), (field.description or "").replace("`", ""), about(field).metavar
    if SECRET in about(field).traits:
        text += f" Or set {variable_for(name)}."
    if not field.is_required() and field.default:
        text += f"  [default: {'on' if field.default is True else as_typed(field.default)}]"
    # Values stay text, and a flag that is not given stays None: the model does all the checking.
    if field.annotation is bool:
        return click.Option([f"--{flag}/--no-{flag}"], default=None, help=text)
    if get_origin(field.annotation) is Literal:
        return click.Option(
            [f"--{flag}"], type=click.Choice(get_args(field.annotation), case_sensitive=False), help=text
        )
    is_list = name in REPEATABLE
    is_also_a_switch = metavar.startswith("[")
    extra: dict[str, Any] = {"is_flag": False, "flag_value": "true"} if is_also_a_switch else {}
    if metavar in ("FILE", "FOLDER|URL"):
        extra["type"] = _PATH
    names = [f"--{flag}", "-o"] if name == "output" else [f"--{flag}"]
    return click.Option(names, metavar=metavar, multiple=is_list, help=text + " Can be repeated." * is_list, **extra)


def flags_for(names: Collection[str]) -> list[click.Parameter]:
    return [_flag(name, field) for name, field in Options.model_fields.items() if name in names]


def _words(values: tuple[str, ...]) -> list[str]:
    """A list may be repeated flags or one quoted string; a space inside a path is part of it."""
    words = (re.split(r"\s+(?=[/*])" if "/" in value else r"\s+", value.strip()) for value in values)
    return list(filter(None, chain(*words)))


def _as_one(name: str, values: tuple[str, ...]) -> object:
    return _words(values) if name in LISTS_OF_WORDS else added_up(name, values) or values[-1]


def given(values: Mapping[str, Any]) -> dict[str, object]:
    """What was on the command line, as spider arguments."""
    return {
        name: _as_one(name, value) if isinstance(value, tuple) else value
        for name, value in values.items()
        if value is not None and value != ()
    }


class WithConfig(NamedTuple):
    """For `check` and `compare`, whose URL is not the config's."""

    values: dict[str, object]
    site: str | None
    """The config's own."""
    secrets_for: str | None
    """A config's secrets belong to its own site."""
    logins: list[str]
    """The options whose login is the config's."""

    @classmethod
    def of(cls, flags: Mapping[str, object], about_url: str | None) -> "WithConfig":
        values = with_config_and_environment(flags, about_url) | {"config": ""}
        place: dict[str, object] = {name: values[name] for name in ("url", "public_url") if name in values}
        site = Options.parse(place).url if "url" in place else None
        direct = {name: flags.get(name, os.environ.get(variable_for(name))) for name in options_with(LOGIN)}
        logins = [name for name in direct if values.get(name) != direct[name] and is_a_login(name, values.get(name))]
        return cls(values, site, site if flags.keys().isdisjoint(direct) else None, logins)

    def values_for(self, url: str | None) -> dict[str, object]:
        """For when the logins go to `url`: on another host, less the config's own."""
        is_elsewhere = self.site and hosts_of({"url": url}) != hosts_of({"url": self.site})
        return self.values | dict.fromkeys(self.logins if is_elsewhere else (), "")


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        group_of, group = {}, ""
        for name, field in Options.model_fields.items():
            group_of[name] = group = about(field).group or group
        rows: dict[str, list[tuple[str, str]]] = {title: [] for title in (*group_of.values(), "Printing")}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                rows[(group_of | {"jobs": "This run"}).get(parameter.name or "", "Printing")].append(record)
        for title, records in rows.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=26)


def print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


@contextmanager
def failures_as_json(as_json: bool) -> Iterator[None]:
    try:
        yield
    except SitemapError as error:
        if as_json:
            print_json(error.as_json("command"))
        raise


def print_result(data: object, lines: Iterable[str]) -> None:
    """The data as JSON or, if there is none, the lines."""
    if data is not None:
        print_json(data)
        return
    for line in lines:
        click.echo(line)
