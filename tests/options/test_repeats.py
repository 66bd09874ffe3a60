"""No flag that is given twice is dropped in silence."""

import click
import pytest

from sitemapbot.cli.flags import given
from sitemapbot.cli.main import main
from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from sitemapbot.options.repeats import REPEATABLE


def options(*flags):
    name, command, arguments = main.resolve_command(click.Context(main), ["crawl", "--url=example.com", *flags])
    values = command.make_context(name, arguments).params
    return Options.parse(given({name: values[name] for name in Options.model_fields}))


@pytest.mark.parametrize("command", main.commands)
def test_every_flag_adds_up_or_warns(command, capsys):
    for flag in main.commands[command].params:
        if isinstance(flag, click.Option) and (flag.secondary_opts or not flag.is_flag):
            name = flag.opts[0]
            twice = [name, *flag.secondary_opts] if flag.is_flag else [name, "secret1", flag.opts[-1], "secret2"]
            main.resolve_command(click.Context(main), [command, *twice])
            said = capsys.readouterr().err
            adds_up = flag.multiple and flag.name not in ("cookies", "headers", "overrides")  # not with these values
            assert (f"{name} is given 2 times" in said) != adds_up and "secret" not in said, name
            assert flag.multiple or flag.name not in REPEATABLE


def test_what_adds_up(capsys):
    found = options(
        *("--cookies=a=1", "--cookies=b=2; c=3", '--headers={"A": "1"}', '--headers={"B": "2"}'),
        *('--overrides=[{"pattern": "/a"}]', '--overrides=[{"pattern": "/b"}]', "--delay=1", "--delay=1"),
        *("--lastmod-from=page", "--lastmod-from=feed", "--from-sitemap", "--from-sitemap=my urls.csv"),
        *("--from-sitemap=/a.xml https://example.com/b.xml", "--from-sitemap", "-", "--changefreq=Weekly"),
    )
    assert (found.cookies.get_secret_value(), list(found.headers)) == ("a=1; b=2; c=3", ["A", "B"])
    assert ([each.pattern for each in found.overrides], found.lastmod_from) == (["/a", "/b"], ("page", "feed"))
    assert found.from_sitemap == (True, "my urls.csv", "/a.xml", "https://example.com/b.xml", "-")
    assert capsys.readouterr().err == ""
    assert list(options('--headers={"A": "1"}', '--headers={"a": "2"}').headers) == ["a"]
    assert "--headers is given 2 times" in capsys.readouterr().err
    with pytest.raises(OptionsError, match="cannot be false and"):
        options("--from-sitemap=false", "--from-sitemap=a.xml")
