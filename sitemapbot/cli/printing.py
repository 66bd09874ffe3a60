"""Results go to standard output, as lines or as JSON."""

import json
from collections.abc import Iterable

import click

json_flag = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
quiet_flag = click.option("--quiet", "-q", is_flag=True, help="Print only warnings and failures.")


def print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


def print_result(data: object, lines: Iterable[str]) -> None:
    """The data as JSON or, if there is none, the lines."""
    if data is not None:
        print_json(data)
        return
    for line in lines:
        click.echo(line)
