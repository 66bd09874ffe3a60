import compileall
import gc
import json
import os
import shutil
import sys
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from sitemapbot.cli.main import main
from sitemapbot.fetch.browser.chromium import _FLAGS
from sitemapbot.launch import parent

pytest.register_assert_rewrite("tests.support")

from tests.support.crawls import ROOT, Crawler, command_of_a_forked_child, finish, start_command  # noqa: E402
from tests.support.offline import OfflineSite  # noqa: E402
from tests.support.postgres import Cluster, find_programs  # noqa: E402
from tests.support.proxy import LoopbackProxy  # noqa: E402
from tests.support.server import LoopbackSite  # noqa: E402


@pytest.fixture
def serve():
    """Starts further loopback sites."""
    sites = []

    def start(**arguments):
        sites.append(LoopbackSite(**arguments))
        return sites[-1]

    yield start
    for started in sites:
        started.stop()


@pytest.fixture
def proxies():
    """Starts loopback proxies."""
    started = []

    def start(*arguments, **keywords):
        started.append(LoopbackProxy(*arguments, **keywords))
        return started[-1]

    yield start
    for proxy in started:
        proxy.stop()


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture
def crawl(site, tmp_path):
    return Crawler(site, tmp_path)


@pytest.fixture
def forked_children(monkeypatch):
    """For a test that starts crawls from its own process."""
    if sys.platform == "linux":
        monkeypatch.setattr(parent, "COMMAND", command_of_a_forked_child())


@pytest.fixture(scope="session")
def cluster():
    programs = find_programs()
    if programs is None and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed")
    assert programs, "CI must run the PostgreSQL tests"
    cluster = Cluster(programs)
    yield cluster
    cluster.remove()


@pytest.fixture
def postgres(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home"))
    cluster.empty()
    return cluster


@pytest.fixture(scope="session")
def chromium():
    if not (program := shutil.which("chromium")):
        assert not os.environ.get("CI"), "CI must run the Chromium tests"
        pytest.skip("Chromium is not installed")
    return program


@pytest.fixture(scope="module")
def browser(chromium):
    """For our own pages. It starts as a crawl's does, which halves its cost, but can reach loopback."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    flags = [flag.replace("~NOTFOUND", "~NOTFOUND, EXCLUDE 127.0.0.1") for flag in _FLAGS]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*flags, "--disable-gpu"])


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # where no bytecode is written, each of hundreds of processes would compile
        for folder in ("sitemapbot", "tests/support"):
            compileall.compile_dir(ROOT / folder, quiet=1)


def pytest_collection_modifyitems(items):
    """These wait longest, so at the end they would leave the cores idle."""
    items.sort(key=lambda item: item.path.parent.name != "workers")


def pytest_collection_finish():
    # As in a crawl's own process: the collector need not scan every module and test again and again.
    gc.freeze()
    gc.set_threshold(10_000)
    bytes(16 * 2**20)  # see launch/process.py


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("on_both_databases") and "offline" in metafunc.fixturenames:
        metafunc.parametrize("offline", ["sqlite", "postgres"], indirect=True)


@pytest.fixture
def offline(tmp_path, request):
    site = OfflineSite(tmp_path / "offline")
    if getattr(request, "param", None) == "postgres":
        site.state = request.getfixturevalue("postgres").url
    return site


@pytest.fixture
def sitemapbot(tmp_path):
    """Runs the command in an empty folder, with its default state folder beside that."""
    folder = tmp_path / "cwd"
    folder.mkdir()

    def run(*arguments, exits=0, env=None, **keywords):
        environment = {"XDG_STATE_HOME": str(tmp_path / "home"), "HOME": str(tmp_path / "home"), **(env or {})}
        finished = finish(start_command(*arguments, cwd=folder, env=environment, **keywords))
        assert finished.code == exits, finished.log + finished.stdout
        return finished

    run.folder = folder
    return run


@pytest.fixture
def ask(offline):
    """Runs, in this process, a command that reads the offline site's store."""

    def run(*arguments, exits=0):
        result = CliRunner().invoke(main, [*arguments, "--state", str(offline.state)], catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


class _Today:
    """Equal to today's date, even in a test that runs across midnight."""

    def __init__(self):
        self.began = datetime.now(UTC).date().isoformat()

    def __eq__(self, other):
        return other in (self.began, datetime.now(UTC).date().isoformat())

    def __repr__(self):
        return self.began


@pytest.fixture
def today():
    return _Today()
