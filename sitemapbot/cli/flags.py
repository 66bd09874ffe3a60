"""Flags, made from the options model."""

import re
from collections.abc import Collection, Mapping
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from sitemapbot.config import SECRET_VARIABLES
from sitemapbot.options import GROUPS, Options

_METAVARS = {
    "url": "URL",
    "output": "FILE",
    "config": "FILE",
    "ca_file": "FILE",
    "state": "FOLDER|URL",
    "from_sitemap": "[URL|FILE]",
    "headers": "JSON",
    "auth": "USER:PASSWORD",
    "content": "SELECTOR",
    "drop_params": "NAME",
    "user_agent": "TEXT",
    "delay": "SECONDS",
    "timeout": "SECONDS",
    "formats": "FORMAT",
    "html_template": "FILE",
    "news": "NAME",
    "url_priority": "depth|NUMBERS",
    "changefreq": "WORD",
    "overrides": "JSON",
    "indexnow": "KEY",
}
_AS_ARGUMENT = re.compile(rf"(?<= )({'|'.join(Options.model_fields)})=(true\b|false\b)?")
_SCRAPY_COMMAND = re.compile(r"scrapy crawl sitemap -a ('?)url=")


def _flag(name: str, field: FieldInfo) -> click.Option:
    flag, text = name.replace("_", "-"), (field.description or "").replace("`", "")
    if name in SECRET_VARIABLES:
        text += f" Or set {SECRET_VARIABLES[name]}."
    if not field.is_required() and field.default not in (None, False, (), {}):
        default = " ".join(field.default) if isinstance(field.default, tuple) else field.default
        text += f"  [default: {'on' if default is True else default}]"
    # Values stay text, and a flag that is not given stays None: the model does all the checking.
    if field.annotation is bool:
        return click.Option([f"--{flag}/--no-{flag}"], default=None, help=text)
    if get_origin(field.annotation) is Literal:
        return click.Option([f"--{flag}"], type=click.Choice(get_args(field.annotation)), help=text)
    is_list = isinstance(field.default, tuple) and name not in ("url_priority", "overrides")
    metavar = _METAVARS.get(name, "PATTERN" if is_list else "URL" if name.endswith("url") else "N")
    extra: dict[str, Any] = {"is_flag": False, "flag_value": "true"} if name == "from_sitemap" else {}
    if metavar in ("FILE", "FOLDER|URL"):
        extra["type"] = click.Path(readable=False)  # for shell completion
    names = [f"--{flag}", "-o"] if name == "output" else [f"--{flag}"]
    return click.Option(names, metavar=metavar, multiple=is_list, help=text + " Can be repeated." * is_list, **extra)


def flags_for(names: Collection[str]) -> list[click.Parameter]:
    return [_flag(name, field) for name, field in Options.model_fields.items() if name in names]


def _words(values: tuple[str, ...]) -> list[str]:
    """A list may be repeated flags or one quoted string; a space inside a path is part of it."""
    return [
        word for value in values for word in re.split(r"\s+(?=[/*])" if "/" in value else r"\s+", value.strip()) if word
    ]


def given(values: Mapping[str, Any]) -> dict[str, object]:
    """What was on the command line, as spider arguments."""
    return {
        name: _words(value) if isinstance(value, tuple) else value
        for name, value in values.items()
        if value is not None and value != ()
    }


def in_flags(message: str) -> str:
    """Rewrites advice such as `force=true` for the command line."""

    def as_flag(found: re.Match[str]) -> str:
        return f"--{'no-' * (found[2] == 'false')}{found[1].replace('_', '-')}{'' if found[2] else ' '}"

    return _AS_ARGUMENT.sub(as_flag, _SCRAPY_COMMAND.sub(r"sitemapbot crawl \1", message))


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        group_of, group = {}, ""
        for name in Options.model_fields:
            group_of[name] = group = GROUPS.get(name, group)
        rows: dict[str, list[tuple[str, str]]] = {title: [] for title in (*GROUPS.values(), "Printing")}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                rows[group_of.get(parameter.name or "", "Printing")].append(record)
        for title, records in rows.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=26)
