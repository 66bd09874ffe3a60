import itertools
import os

import pytest

from sitemapbot.errors import OptionsError
from sitemapbot.options import Options

TEXT = 'url = "example.com"\nmax_pages = 5\nexclude = ["/é", "/b"]\noutput = "www/map.xml"\n[headers]\nA = "b"\n'


@pytest.fixture
def parse(tmp_path):
    def run(content, **arguments):
        (tmp_path / "site.toml").write_bytes(content)
        return Options.parse({"config": str(tmp_path / "site.toml"), **arguments})

    return run


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n"), "\n\n" + TEXT.replace("\n", " \r")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_as_people_save_it(parse, tmp_path, text, encoding):
    options = parse(text.encode(encoding).replace(b"\xff\xfe" * 2, b"\xff\xfe"))
    assert (options.max_pages, options.exclude, options.output) == (5, ("/é", "/b"), str(tmp_path / "www/map.xml"))
    assert options.headers["A"].get_secret_value() == "b"


def test_words_in_any_case_and_a_list_of_sources(parse, tmp_path):
    words = 'changefreq = "Weekly"\nlastmod = "DateTime"\nformats = ["XML"]\nurl_priority = "Depth"\n'
    rest = 'from_sitemap = [true, "a.csv", "-"]\n[[overrides]]\npattern = "/"\nchangefreq = "DAILY"'
    options = parse((words + rest).encode(), url="example.com")
    assert (options.changefreq, options.lastmod, options.formats) == ("weekly", "datetime", ("xml",))
    assert (options.overrides[0].changefreq, options.url_priority[0]) == ("daily", 1)
    assert options.from_sitemap == (True, str(tmp_path / "a.csv"), "-")
    assert Options.parse(options.model_dump(exclude_unset=True)).from_sitemap == options.from_sitemap


def test_arguments_win_over_the_environment_and_that_over_the_file(parse, monkeypatch):
    monkeypatch.setenv("SITEMAPBOT_AUTH", "from:environment")
    content = b'url = "example.com"\nauth = "from:file"\nmax_pages = 5\ngzip = true'
    assert parse(content).auth.get_secret_value() == "from:environment"
    options = parse(content, auth="from:argument", max_pages="", gzip="false")
    assert (options.auth.get_secret_value(), options.max_pages, options.gzip) == ("from:argument", None, False)
    assert parse(content, url="https://from:url@example.com").auth.get_secret_value() == "from:url"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'url = "example.com"\nauth = user:s3cret', "not valid TOML.*line 2"),
        (TEXT.encode("cp1252"), "Save it as UTF-8"),
        (b'url = "example.com"\nmax-pages = 1', "Did you mean max_pages"),
        (b'url = "example.com"\nmax_pages = true', "max_pages"),
        (b'[sitemapbot]\nurl = "example.com"', r"\[sitemapbot\].*top of the file"),
        (b'[[sites]]\nurl = "example.com"', r"\[sites\].*under \[\[site\]\]"),
        (b'[site]\nurl = "example.com"', "double brackets"),
        (b'[[site]]\nurl = "a.example"\n[[site]]\nurl = "b.example"', "has 2 sites. Name one"),
        (b"#" * 2_000_000, "over 1 MiB"),
        (TEXT.encode() + b'exclude = "/s3cret"', r"option exclude is below \[headers\].*Move it above"),
        (b'[[site]]\nurl = "a.example"\n[site.headers]\nauth_env = "s3cret"', r"site 1 .*auth_env is below"),
        (b'[sections]\nnews = "/news/"\nexclude = ["/x"]', r"option exclude is below \[sections\]"),
        (b'[sections]\noutput = "/var/www/map.xml"', "option output is below"),
        (b"[sections]\nimages = true", "option images is below"),
        (b'[[overrides]]\npattern = "/"\nchangefreq = "daily"\ngzip = true', "option gzip is below"),
        (rb'output = "C:\Users\s3cret\map.xml"', "line 1.*Windows path in single quotes"),
        (rb'url = "C:\temp\build"', "url holds a control character.*single quotes"),
        ("auth = \u201cme:s3cret\u201d".encode(), "straight quotation marks"),
        (b"gzip = True\n", "true or false, in small letters"),
        (b"url: example.com", 'name = "text"'),
        (b'exclude = "/a"\nexclude = "/b"', "given twice"),
    ],
    ids=itertools.count(),
)
def test_a_bad_file_is_named(parse, content, message):
    with pytest.raises(OptionsError, match=message) as refusal:
        parse(content)
    assert "s3cret" not in str(refusal.value)


def test_from_a_pipe_however_often_a_command_looks_at_it():
    for pages in (5, 6):
        reading, writing = os.pipe()
        with os.fdopen(writing, "w") as pipe:
            pipe.write(f'url = "example.com"\nmax_pages = {pages}')
        with os.fdopen(reading):
            assert [Options.parse({"config": f"/dev/fd/{reading}"}).max_pages for _ in range(2)] == [pages] * 2


def test_an_option_spelt_as_a_flag_is_no_header(tmp_path):
    (config := tmp_path / "site.toml").write_text('url = "example.com"\n[headers]\nuser-agent = "a"\n')
    assert set(Options.parse({"config": config}).headers) == {"user-agent"}
    config.write_text(config.read_text() + 'public-url = "https://example.org"')
    with pytest.raises(OptionsError, match=r"public-url is below \[headers\]"):
        Options.parse({"config": config})
