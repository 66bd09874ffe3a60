import json

import pytest
from click.testing import CliRunner

from sitemapbot.cli.main import main
from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from sitemapbot.options.config import read_config
from sitemapbot.options.sites import sites_of
from sitemapbot.store.store import state_of, store_key

TEXT = """max_pages = 5
output = "%(host)s.xml"

[[site]]
url = "a.example"
auth = "own:secret"
[site.headers]
A = "b"

[[site]]
url = "https://www.b.example/blog/"
include = "/blog/"
output = "blog.xml"
max_pages = 7

[[site]]
url = "b.example"
"""


@pytest.fixture
def save(tmp_path):
    def run(text):
        (tmp_path / "sites.toml").write_bytes(text.encode())
        return str(tmp_path / "sites.toml")

    return run


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_a_flag_wins_over_a_site_and_that_over_the_environment_and_the_top(save, text, tmp_path, monkeypatch):
    monkeypatch.setenv("SITEMAPBOT_AUTH", "for:all")
    text = text.replace('"a.example"', '"b.example/a/"')
    sites = [site.options for site in sites_of(read_config(save(text), Options.model_fields), {"gzip": True})]
    assert [(each.max_pages, each.gzip, each.auth.get_secret_value(), [*each.headers]) for each in sites] == [
        (5, True, "own:secret", ["A"]),
        (7, True, "for:all", []),
        (5, True, "for:all", []),
    ]
    assert sites[1].output == str(tmp_path / "blog.xml")


def test_a_folder_that_is_missing_tonight_is_the_fault_of_its_site_alone(save, tmp_path):
    config = save(f'{TEXT}[[site]]\nurl = "./public"\npublic_url = "https://c.example/docs/"')
    *others, missing = sites_of(read_config(config, Options.model_fields), {"state": str(tmp_path)})
    assert "Cannot read the folder" in str(missing.fault) and not any(site.fault for site in others)
    (tmp_path / "public").mkdir()
    (tmp_path / "public/index.html").touch()
    built = Options.parse({"config": config, "url": "c.example", "state": str(tmp_path)})
    assert (built.folder, built.site, missing.options.site) == (tmp_path / "public", *["https://c.example/docs/"] * 2)
    assert store_key(state_of(built), built) == store_key(state_of(built), missing.options)


def test_a_url_picks_its_site(save):
    def most(url):
        return Options.parse({"config": save(TEXT), "url": url}).max_pages

    assert [most("http://b.example/blog/post"), most("www.b.example/shop"), most("a.example")] == [7, 5, 5]
    with pytest.raises(OptionsError, match=r"no site at https://c\.example"):
        most("c.example")


def test_of_sites_on_one_host_include_decides(save):
    tables = [("/", "/shop/"), ("/", "/é/*.html"), ("/en/", "/blog/"), ("/", "")]
    site = '[[site]]\nurl = "a.example{}"\ninclude = "{}"\nmax_pages = {}\n'
    config = save("".join(site.format(*table, number) for number, table in enumerate(tables, 1)))

    def picked(path, **given):
        return Options.parse({"config": config, "url": f"a.example{path}", **given}).max_pages

    assert list(map(picked, ["/shop/1", "/é/a.html", "/blog/1", "/en/", "/about", "/"])) == [1, 2, 3, 3, 4, 4]
    assert picked("/", include=["/shop/"]) == 1


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("max_pages = 7", "max_page = 7", ["site 2 (https://www.b.example/blog/)", "'max_page'"]),
        ("max_pages = 7", "max_pages = true", ["site 2 (", "max_pages must be a number"]),
        ("max_pages = 5", 'max_pages = "many"', ["the top of the config", "Bad value for max_pages"]),
        ('"own:secret"', '"secret"', ["site 1 (https://a.example/)", "Bad value for auth"]),
        ("max_pages = 7", 'cookies = "sid=secret; broken"', ["site 2 (", "Bad value for cookies"]),
        ('auth = "own:secret"', 'auth_env = "own:secret"', ["site 1 (", "variable that auth_env names is unset"]),
        ('auth = "own:secret"', 'auth = "own:secret"\nauth_env = "A"', ["site 1 (", "auth or auth_env, not both"]),
        ("max_pages = 5", "jobs = 2", ["the flag --jobs"]),
        ('url = "b.example"', "", ["site 3 of", "no url"]),
        ('url = "b.example"', 'url = "ftp://me:secret@b.example"', ["site 3 of", "Bad value for url"]),
        ("max_pages = 5", 'url = "c.example"', ["url goes in each"]),
        ("%(host)s.xml", "sitemap.xml", ["site 1 (https://a.example/) and site 3 (", "one output"]),
        ("blog.xml", "x/../a.example.xml", ["site 1 (https://a.example/) and site 2 (", "one output"]),
        ('include = "/blog/"', "", ["and site 3 (", "one history"]),
        ("blog.xml", "-", ["site 2 (", "standard output"]),
    ],
)
def test_a_mistake_names_the_site_and_the_key_before_anything_is_crawled(save, tmp_path, old, new, says):
    config, state = save(TEXT.replace(old, new)), tmp_path / "state"
    ran = CliRunner().invoke(main, ["crawl", "--config=none", f"--config={config}", f"--state={state}", "--json"])
    (problem,) = json.loads(ran.stdout)["problems"]
    assert ran.exit_code == 2 and all(words in problem["message"] for words in says), ran.stderr
    assert "secret" not in ran.output and not state.exists()
    assert ran.stderr.startswith("Warning: --config is given 2 times, and only the last is read")
