"""Someone uses sitemapbot without knowing Scrapy."""

import contextlib
import json
import os
import re
import subprocess
import sys

import pytest

from sitemapbot import __version__
from sitemapbot.options import Options
from tests.support.crawls import ENVIRONMENT, ROOT, start_command
from tests.support.pages import Reply, numbered, page, redirect
from tests.support.sitemaps import read_sitemap

ONE_AFTER_ANOTHER = """
import json, sys
from sitemapbot.cli.main import main

for arguments in json.loads(sys.argv[1]):
    main(arguments, standalone_mode=False)
sys.exit(" ".join({"scrapy", "twisted", "click"} & sys.modules.keys()))
"""


def test_every_command_from_any_folder_and_only_crawl_imports_scrapy(site, sitemapbot, tmp_path):
    site.routes = {"/": page("/a", "/b", "/c"), "/?*": Reply(404), "/a": page()}
    log = sitemapbot("crawl", site.origin, "--exclude", "/b", "--exclude", "/c").log
    assert "Listed 2 pages" in log
    assert "\x1b" not in log
    commands = [
        (["why", f"{site.origin}/c"], "not listed: excluded"),
        (["diff"], "no published run before"),
        (["report", "--format", "csv", "-o", "-"], "url,verdict"),
        (["check", "sitemap.xml"], "0 errors"),
        (["--version"], f"sitemapbot {__version__}"),
        (["completion", "zsh"], "_SITEMAPBOT_COMPLETE"),
    ]
    for arguments, expected in commands:
        assert expected in sitemapbot(*arguments).stdout
    command = [sys.executable, "-c", ONE_AFTER_ANOTHER, json.dumps([arguments for arguments, _ in commands])]
    env = ENVIRONMENT | {"PYTHONPATH": ROOT, "XDG_STATE_HOME": tmp_path / "home"}
    assert subprocess.run(command, cwd=sitemapbot.folder, env=env, capture_output=True, text=True).stderr == "click\n"


def test_help_and_completion_know_every_option(sitemapbot):
    text = sitemapbot("crawl", "--help").stdout
    assert [name for name in Options.model_fields if f"--{name.replace('_', '-')} " not in text] == []
    assert re.search("Requests:\n  --concurrency N .*default: 8", text)
    asking = {"_SITEMAPBOT_COMPLETE": "bash_complete", "COMP_WORDS": "sitemapbot crawl --max-p", "COMP_CWORD": "2"}
    assert sitemapbot(env=asking).stdout == "plain,--max-pages\n"


def test_quiet_and_json(site, sitemapbot):
    site.routes = {"/": page("/gone")}
    finished = sitemapbot("crawl", site.origin, "--quiet", "--json")
    result = json.loads(finished.stdout)
    assert (finished.log, result["outcome"], result["listed"], result["left_out"]) == (
        "",
        "published",
        1,
        {"not_found": 1},
    )


@pytest.mark.parametrize(
    ("home", "flags", "code", "says"),
    [
        (Reply(401), [], 1, "with --auth user:password"),
        (redirect("http://127.0.0.2:1/"), [], 1, "run: sitemapbot crawl http://127.0.0.2:1/"),
        (page(), ["--max-pages", "many"], 2, "Bad value for max_pages"),
    ],
)
def test_a_failure_speaks_of_flags(site, sitemapbot, home, flags, code, says):
    site.routes = {"/": home}
    finished = sitemapbot("crawl", site.origin, "--json", *flags, exits=code)
    assert says in finished.log
    assert (says in json.loads(finished.stdout)["error"], json.loads(finished.stdout)["exit_code"]) == (True, code)


def test_a_config_with_a_flag_over_it_and_a_secret_from_the_environment(site, sitemapbot, tmp_path):
    site.routes = {"/*": lambda request: page("/a", "/b") if request.headers["Authorization"] else Reply(401)}
    config = tmp_path / "site.toml"
    config.write_text(f'url = "{site.origin}"\noutput = "map.xml"\nstate = "kept"\nexclude = ["/a"]\n')
    sitemapbot("crawl", "--config", config, "--exclude", "/b", env={"SITEMAPBOT_AUTH": "user:password"})
    assert list(read_sitemap(tmp_path / "map.xml")) == [f"{site.origin}/", f"{site.origin}/a"]
    assert "excluded" in sitemapbot("why", "/b", "--config", config).stdout


def test_a_terminal_gets_live_progress(site, tmp_path):
    site.routes = {"/": page(*numbered(30)), "/p/*": page(delay=0.2)}
    screen, terminal = os.openpty()
    process = start_command("crawl", site.origin, "--state=state", cwd=tmp_path, env={"TERM": "xterm"}, stderr=terminal)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), os.fdopen(screen, "rb", 0) as reading:
        while chunk := reading.read(4096):
            shown += chunk
    process.communicate()
    assert re.search(r"\d+ listed · \d+ queued · depth \d · \d+ pages/s · 0 errors", shown.decode())
    assert "Listed 31 pages" in shown.decode()
