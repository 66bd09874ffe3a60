"""The `sitemapbot` command and its subcommands."""

import io
import sys
from typing import Any

import click
from click.shell_completion import get_completion_class

from sitemapbot import __version__
from sitemapbot.cli.check import check
from sitemapbot.cli.compare import compare
from sitemapbot.cli.crawl import crawl
from sitemapbot.cli.flags import warn_of_repeats
from sitemapbot.cli.history import diff, history, report, why
from sitemapbot.cli.serve import serve
from sitemapbot.cli.status import status
from sitemapbot.errors import ExitCode, SitemapError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a title may not fit the terminal's encoding
        try:
            return super().invoke(ctx)
        except SitemapError as error:
            for problem in error.problems:
                click.echo(f"Error: {problem.to('command')}", err=True)
            sys.exit(error.exit_code.value)
        except KeyboardInterrupt:
            sys.exit(ExitCode.INTERRUPTED.value)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            warn_of_repeats(command, arguments)
        return name, command, arguments

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that makes Tab complete commands and flags.

    For bash, add this to ~/.bashrc: eval "$(sitemapbot completion bash)"
    """
    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(main, {}, "sitemapbot", "_SITEMAPBOT_COMPLETE").source())


@click.group(
    cls=_Commands,
    commands=[crawl, status, why, history, diff, report, check, compare, serve, completion],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, message="sitemapbot %(version)s")
def main() -> None:
    """Crawl a site from outside, and write the sitemap that its owner would have written."""
