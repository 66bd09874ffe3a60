"""What is said when an extra or a wheel is missing."""

import json
import os
import runpy
import shutil
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest

from sitemapbot import installation
from sitemapbot.errors import OptionsError
from sitemapbot.installation import EXTRAS, needs_extra
from sitemapbot.options import Options
from tests.support.crawls import ROOT

GIT = {"url": "https://me:token@git.example/bot", "vcs_info": {"vcs": "git", "requested_revision": "v1"}}
CLONE = {"url": "file:///src/bot", "dir_info": {}}
RECEIPT = {"uv-receipt.toml": '[tool]\nrequirements = [{ name = "sitemapbot", extras = ["web"] }]'}


def test_the_extras_are_those_of_the_project():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert {name: packages for name, packages in declared.items() if name not in ("test", "lint")} == EXTRAS


@pytest.mark.parametrize(
    ("folder", "files", "origin", "has_pip", "command"),
    [
        ("venv", {}, GIT, True, "'/my env/python' -m pip install 'paramiko>=3.4'"),
        ("scrapyd", {}, None, True, "'/my env/python' -m pip install 'paramiko>=3.4'"),
        ("venvs/sitemapbot-2", {"pipx_metadata.json": "{}"}, GIT, True, "pipx inject sitemapbot-2 'paramiko>=3.4'"),
        ("tool", RECEIPT, GIT, False, "uv tool install 'sitemapbot[sftp,web] @ git+https://git.example/bot@v1'"),
        ("scrapyd", RECEIPT, None, False, "uv pip install --python '/my env/python' 'paramiko>=3.4'"),
        ("archive-v0/x", {}, CLONE, False, "uvx --from 'sitemapbot[sftp] @ file:///src/bot' sitemapbot ..."),
        ("venv", {}, CLONE, False, "uv pip install --python '/my env/python' 'paramiko>=3.4'"),
    ],
)
def test_the_command_fits_the_installation(tmp_path, monkeypatch, folder, files, origin, has_pip, command):
    home = tmp_path / folder
    (home / "sitemapbot-1.dist-info").mkdir(parents=True)
    for name, text in (files | {"sitemapbot-1.dist-info/direct_url.json": json.dumps(origin or {})}).items():
        (home / name).write_text(text)
    monkeypatch.syspath_prepend(home)
    monkeypatch.setattr(sys, "prefix", str(home))
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setattr(installation, "find_spec", lambda name: has_pip)
    assert needs_extra("sftp") == f'needs the extra "sftp". Run: {command}'


def test_a_message_ends_with_the_command_so_that_it_can_be_copied(monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(OptionsError, match=r"'apprise>=1\.9'$"):
        Options.parse({"url": "example.com", "notify": "json://127.0.0.1"})


def test_an_install_that_finds_no_wheel_gives_the_ways_out(tmp_path, monkeypatch, capfd):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)

    def with_our_pip(folder, **_):
        """Installing one takes many seconds."""
        venv.EnvBuilder(symlinks=os.name != "nt").create(folder)
        packages = sysconfig.get_path("purelib", "venv", {"base": str(folder)})
        Path(packages, "pip.pth").write_text(sysconfig.get_path("purelib"))

    monkeypatch.setattr(venv, "create", with_our_pip)
    for name, value in {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": ""}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "argv", ["environment.py"])
    with pytest.raises(SystemExit, match="apk add build-base curl-dev"):
        runpy.run_path(tmp_path / "scripts/environment.py", run_name="__main__")
    printed = capfd.readouterr()
    assert printed.out == "" and "No matching distribution" in printed.err
    assert not list(tmp_path.glob(".venv/installed-*"))
