import re

import pytest

from sitemapbot import __version__
from sitemapbot.errors import OptionsError
from sitemapbot.options import Options, as_typed
from tests.support.crawls import ROOT


def parse(**arguments):
    return Options.parse({"url": "example.com", **arguments})


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.com", "https://example.com/"),
        ("  Example.COM/Docs#top\n", "https://example.com/Docs"),
        ("example.com:8443", "https://example.com:8443/"),
        ("//example.com/a", "https://example.com/a"),
        ("localhost:8000", "http://localhost:8000/"),
        ("localhost:443", "http://localhost:443/"),
        ("127.0.0.2:8000/a?b", "http://127.0.0.2:8000/a?b"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("https://localhost", "https://localhost/"),
        ("bücher.example", "https://xn--bcher-kva.example/"),
    ],
)
def test_a_url_as_people_type_it(typed, url):
    assert parse(url=typed).url == url


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("max_page", "5", "Did you mean max_pages"),
        ("max-depth", "5", "Did you mean max_depth"),
        ("url", "file:///etc/passwd", "http:// or https://"),
        ("url", "/var/www", "web address"),
        ("url", "http:/example.com", "web address"),
        ("url", "", "web address"),
        ("max_pages", "0", "max_pages: must be at least 1"),
        ("max_pages", "1,000", "max_pages: must be a whole number"),
        ("delay", "nan", "delay"),
        ("urls_per_file", "50001", "50000"),
        ("gzip", "maybe", "must be true or false"),
        ("lastmod", "time", "'date', 'datetime' or 'none'"),
        ("exclude", "admin", "starts with / or"),
        ("exclude", "/a,/b", "with spaces"),
        ("exclude", "/a#b", "cannot hold #"),
        ("state", "~no-such-user/state", "unknown user"),
        ("from_sitemap", "ftp://example.com/map", "http:// or https://"),
        ("output", "https://example.com/sitemap.xml", "use sitemap_url"),
        ("formats", "xml pdf", "'html' or 'llms'"),
        ("url_priority", "1.5", "must be at most 1"),
        ("overrides", '[{"pattern": "/a", "priority": 1}]', "in 'priority' of number 1"),
        ("indexnow", "short", "8 to 128"),
        ("drop_params", "a,b", "separated by spaces"),
        ("public_url", "https://example.com/blog", "no path"),
        ("headers", "Cookie: a=b", "JSON object"),
        ("headers", '{"A": "b\\r\\nC: d"}', "line break"),
        ("user_agent", "a\nb", "line break"),
        ("ca_file", "/no/such.pem", "cannot read PEM"),
        ("content", "div[", "not a CSS selector"),
    ],
)
def test_a_bad_value_is_named(name, value, message):
    with pytest.raises(OptionsError, match=re.escape(message)):
        parse(**{name: value})


@pytest.mark.parametrize(
    "arguments",
    [{"auth": "s3cret"}, {"headers": '{"A": ["s3cret"]}'}, {"headers": "s3cret"}, {"url": "ftp://u:s3cret@x"}],
)
def test_a_refusal_repeats_no_secret(arguments):
    with pytest.raises(OptionsError) as refusal:
        parse(**arguments)
    assert "s3cret" not in str(refusal.value)


def test_credentials_in_the_url_become_auth():
    options = parse(url="https://user:p%40ss@example.com/")
    assert (options.url, options.auth.get_secret_value()) == ("https://example.com/", "user:p@ss")
    assert "p@ss" not in repr(options)


def test_lists_empty_values_and_scrapyd_arguments():
    options = parse(exclude=" /a\n/b* ", max_pages="", _job="1", _version="2")
    assert (options.exclude, options.max_pages) == (("/a", "/b*"), None)


def test_the_manual_describes_each_option_as_the_model_does():
    rows = re.findall(r"^\| `(\w+)` \| (.*?) \| (.*) \|$", (ROOT / "docs/options.md").read_text(), re.M)

    def default(field):
        typed = "" if field.is_required() else as_typed(field.default).replace(__version__, "VERSION")
        return f"`{typed}`" if typed else "required" if field.is_required() else "none"

    assert rows == [(name, default(field), field.description) for name, field in Options.model_fields.items()]
