import random

import pytest

from sitemapbot.crawl.signatures import job_signature, readers_for
from sitemapbot.errors import OptionsError
from sitemapbot.middlewares.cookies import users_jar
from sitemapbot.options import Options
from sitemapbot.options.access import read_proxy
from sitemapbot.urls.addresses import Site
from sitemapbot.web.requests import options_from

FILE = """# Netscape HTTP Cookie File

#HttpOnly_.example.com\tTRUE\t/\tTRUE\t0\tsession\ta=b
example.com\tFALSE\t/\tFALSE\t4102444800.5\tbare\t
www.example.com:8000\tFALSE\t/docs\tFALSE\t\twww\t"é 1"
example.com\tFALSE\t/\tFALSE\t1000\texpired\t1
.other.example\tTRUE\t/\tFALSE\t0\tother\t1
.ample.com\tTRUE\t/\tFALSE\t0\tsuffix\t1
"""


def parse(**arguments):
    return Options.parse({"url": "example.com", **arguments})


def sent(options, url="https://example.com/"):
    return users_jar(options).header_for(url).decode()


@pytest.mark.parametrize("typed", ["a=1; b=/x=", " Cookie: a=1;b = /x=; ", "cookie:a=1; b=/x=\r\n"])
def test_a_string_as_people_paste_it(typed, tmp_path):
    (tmp_path / "saved").write_text(typed)
    assert sent(parse(cookies=typed)) == sent(parse(cookies=tmp_path / "saved")) == "a=1; b=/x="


@pytest.mark.parametrize(
    "text", [FILE, "\ufeff" + FILE.replace("\n", "\r\n"), FILE.partition("\n\n")[2], FILE.replace("\n", "\r")]
)
def test_a_file_sends_each_cookie_where_a_browser_would(text, tmp_path):
    (tmp_path / "cookies.txt").write_bytes(text.encode())
    options = Options.parse(parse(cookies=tmp_path / "cookies.txt").model_dump(exclude_unset=True))  # as the API does
    assert sent(options) == "session=a=b; bare="
    assert sent(options, "http://example.com/") == "bare="
    assert sent(options, "https://www.example.com/docs/a") == 'www="é 1"; session=a=b'
    assert sent(options, "https://www.example.com/docs2") == "session=a=b"
    assert users_jar(options).for_scripts("https://example.com/") == {"bare": ""}


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("cookies", "s3cret", "is not 'name=value; ...', and a file of that name cannot be read"),
        ("cookies", "none.txt", "none.txt cannot be read: No such file"),
        ("cookies", "a=s3cret; HttpOnly", "part 2 is not"),
        ("cookies", "a=s3cret\r\nX-Other: 1", "line 1 is not"),
        ("cookies", '[\n{"name": "a", "value": "s3cret"}]', "is JSON"),
        ("cookies", FILE + "a\ts3cret\texample.com\t/", "line 9 is not"),
        ("cookies", "# Netscape HTTP Cookie File\n", "holds no cookie"),
        pytest.param("cookies", "a=" + "s3cret" * 20_000, "over 64 KiB", id="long"),
        ("cookies", "a=s3cret\udce9", "not UTF-8"),
        ("proxy", "ftp://me:s3cret@host", "must start with http://"),
        ("proxy", "host:3128:me:s3cret", "must be a URL"),
        ("proxy", "http://me:s3cret", "must be a URL"),
        ("proxy", "http://me:s3cret@host:99999", "must be a URL"),
    ],
)
def test_a_refusal_names_the_cause_and_no_secret(name, value, says):
    with pytest.raises(OptionsError, match=says) as refusal:
        parse(**{name: value})
    assert "s3cret" not in str(refusal.value)


def test_no_text_breaks_a_header():
    shuffle, pieces = random.Random(1), [*"\t\t\r\n\0 ;=#é", "a=b", "example.com\tTRUE\t/\tFALSE\t0\t", "Cookie:"]
    for _ in range(500):
        try:
            options = parse(cookies="".join(shuffle.choices(pieces, k=shuffle.randint(1, 5))) + "\n")
        except OptionsError:
            continue
        assert sent(options).isprintable()


def test_in_a_config_only_a_file_is_relative(tmp_path):
    (tmp_path / "cookies.txt").write_text(FILE, encoding="utf-8")
    for value, header in [("cookies.txt", "session=a=b; bare="), ("a=b/c", "a=b/c")]:
        (tmp_path / "site.toml").write_text(f'cookies = "{value}"')
        assert sent(parse(config=tmp_path / "site.toml")) == header


def test_the_web_api_takes_text_and_neither_a_file_nor_a_proxy(tmp_path, monkeypatch):
    monkeypatch.setenv("SITEMAPBOT_PROXY", "proxy.invalid")
    (tmp_path / "cookies.txt").write_text("a=1")
    options = options_from({"url": "example.com", "cookies": FILE}, 10)
    assert (sent(options), options.proxy) == ("session=a=b; bare=", None)
    for name, value in [("cookies", str(tmp_path / "cookies.txt")), ("proxy", "proxy.invalid")]:
        with pytest.raises(OptionsError, match=name):
            options_from({"url": "example.com", name: value}, 10)


def test_signatures_know_only_whether_there_are_cookies():
    def signatures(**given):
        return readers_for(Site("https://example.com"), parse(**given)), job_signature(parse(**given))

    assert signatures(cookies="a=1") == signatures(cookies="b=2") != signatures() == signatures(proxy="proxy.invalid")


@pytest.mark.parametrize(
    ("typed", "shown", "login"),
    [
        ("host", "http://host:1080", (b"", b"")),
        (" HTTPS://me:p%25@/:x@host/", "https://host:443", (b"me", b"p%@/:x")),
        ("socks5h://me@[::1]:9050", "socks5h://[::1]:9050", (b"me", b"")),
    ],
)
def test_a_proxy_as_people_type_it(typed, shown, login):
    assert (str(read_proxy(typed)), read_proxy(typed).login) == (shown, login)
