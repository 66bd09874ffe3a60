"""An agency keeps its clients' sites in one config, and no client's login may reach another's site."""

import json
from base64 import b64encode

import pytest

from sitemapbot import api
from tests.stories import test_many_sites
from tests.support.pages import Reply, page
from tests.support.sitemaps import sitemap_of

BASIC = f"Basic {b64encode(b'anna:hunter2').decode()}"


@pytest.fixture
def clients(serve):
    sites = serve(), serve()
    for site in sites:
        site.routes = {"/*": page(), "/robots.txt": Reply(404), "/map.xml": Reply(body=sitemap_of(site.origin, "/"))}
    return sites


def config(folder, top, *tables):
    """The sites are open, so without `list_private` no login would be sent."""
    return test_many_sites.config(folder, f"list_private = true\n{top}", *tables)


def sent(site, header="Authorization"):
    return {request.headers[header] for request in site.requests}


@pytest.mark.parametrize(
    ("top", "flags", "env", "source"),
    [
        ("", [], {"SITEMAPBOT_AUTH": "anna:hunter2"}, "SITEMAPBOT_AUTH"),
        ("", ["--cookies=id=hunter2"], {}, "--cookies"),
        ("", ['--headers={"Accept": "*/*", "X-Token": "hunter2"}'], {}, "--headers"),
        ('headers = { X-Token = "hunter2" }', [], {}, "headers at its top"),
        ('auth_env = "LOGIN"', [], {"LOGIN": "anna:hunter2"}, "auth at its top"),
    ],
)
def test_a_login_for_all_is_refused_before_any_request(clients, sitemapbot, top, flags, env, source):
    first, second = clients
    flag = config(sitemapbot.folder, top, (first.origin, ""), (second.origin, ""))
    # A flag beside a URL is for that site, but the others do not say whose they are.
    picked = [] if flags else [("crawl", second.origin), ("check", f"{second.origin}/map.xml")]
    for command in [("crawl", *flags), *picked]:
        log = sitemapbot(*command, flag, env=env, exits=2).log
        assert log.count(source) == 1 and "[bad_config]" in log and "hunter2" not in log
    assert first.requests == second.requests == []


def test_scrapy_and_python_refuse_it_too(clients, crawl, tmp_path):
    first, second = clients
    config(tmp_path, 'cookies = "id=hunter2"', (first.origin, ""), (second.origin, ""))
    options = {"config": tmp_path / "sites.toml", "url": second.origin}
    assert "cookies at its top" in crawl(**options, exits=2).log
    with pytest.raises(api.OptionsError, match="cookies at its top"):
        api.crawl(options)
    assert second.requests == []


def test_each_site_takes_its_secrets_from_the_variables_that_it_names(clients, sitemapbot):
    first, second = clients
    tables = (first.origin, 'auth_env = "A_LOGIN"'), (second.origin, 'headers_env = "B_HEADERS"')
    flag = config(sitemapbot.folder, 'headers = { Accept-Language = "de" }', *tables)
    env = {"A_LOGIN": "anna:hunter2", "B_HEADERS": json.dumps({"X-Token": "hunter3"})}

    log = sitemapbot("crawl", flag, env=env | {"B_HEADERS": ""}, exits=2).log
    assert "In site 2 (" in log and "B_HEADERS that headers_env names is unset or empty" in log
    log += sitemapbot("crawl", flag, env=env | {"A_LOGIN": "hunter2"}, exits=2).log
    assert "Bad value for auth" in log and first.requests == second.requests == []

    log += sitemapbot("crawl", flag, env=env).log
    # One site needs only its own variables, and reading a store needs none.
    log += sitemapbot("compare", f"{first.origin}/map.xml", flag, env={"A_LOGIN": env["A_LOGIN"]}).log
    for command in (["status"], ["why", f"{first.origin}/"]):
        sitemapbot(*command, flag, env={"SITEMAPBOT_COOKIES": "id=1"})
    assert (sent(first), sent(first, "X-Token"), sent(first, "Accept-Language")) == ({BASIC}, {None}, {"de"})
    assert (sent(second), sent(second, "X-Token")) == ({None}, {"hunter3"})
    files = [path for path in sitemapbot.folder.rglob("*") if path.is_file()]
    assert "hunter" not in log and not any(b"hunter" in path.read_bytes() for path in files)


def test_a_login_that_can_reach_only_one_host_is_sent(clients, sitemapbot):
    first, second = clients
    parts = [(f"{first.origin}/{name}/", f'include = "/{name}/"\noutput = "{name}.xml"') for name in "ab"]
    sitemapbot("crawl", config(sitemapbot.folder, "", *parts), env={"SITEMAPBOT_AUTH": "anna:hunter2"})
    flag = config(sitemapbot.folder, "", (first.origin, ""), (second.origin, ""))
    sitemapbot("crawl", second.origin, flag, "--auth=anna:hunter2")
    assert sent(first) == sent(second) == {BASIC} and {"/a/", "/b/"} < set(first.paths)


def test_the_config_of_one_site_keeps_its_login_from_another(clients, sitemapbot):
    own, other = clients
    (sitemapbot.folder / "own.toml").write_text(f'url = "{own.origin}"\nauth = "anna:hunter2"')
    flag, theirs = "--config=own.toml", f"{other.origin}/map.xml"
    assert "auth at its top" in sitemapbot("crawl", other.origin, flag, exits=2).log
    sitemapbot("crawl", other.origin, flag, "--auth=")
    sitemapbot("check", theirs, flag, "--cookies=id=1")
    sitemapbot("compare", theirs, flag, f"--site={other.origin}", "--cookies=id=1")
    sitemapbot("check", f"{own.origin}/map.xml", flag, "--live", f"--against={other.origin}")
    assert (sent(other), sent(other, "Cookie")) == ({None}, {None, "id=1"})
    own.requests.clear()
    sitemapbot("check", f"{own.origin}/map.xml", flag, "--cookies=id=1")
    assert sent(own) == {BASIC}
