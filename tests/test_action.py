"""action.yml, as a runner would run it and as the manual uses it."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from sitemapbot.errors import OptionsError
from tests.support.crawls import ENVIRONMENT, ROOT
from tests.support.manual import example
from tests.support.pages import Reply, words_for
from tests.support.sitemaps import read_sitemap

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]


def run_step(folder, inputs):
    """The step that crawls, with this Python for the one that the step before installs."""
    assert inputs.keys() <= ACTION["inputs"].keys()
    known = {f"inputs.{name}": inputs.get(name, "") for name in ACTION["inputs"]}
    known["steps.install.outputs.python"] = sys.executable
    env = {name: known[expression.strip("${ }")] for name, expression in STEPS[-1]["env"].items()}
    files = {"GITHUB_OUTPUT": folder / "outputs", "GITHUB_STEP_SUMMARY": folder / "summary"}
    for file in files.values():
        file.write_text("")
    env |= files | {"GITHUB_ACTION_PATH": ROOT, "PYTHONPATH": ROOT, "RUNNER_TEMP": folder}
    command = ["bash", "-eo", "pipefail", "-c", STEPS[-1]["run"]]
    step = subprocess.run(command, cwd=folder, env=ENVIRONMENT | env, capture_output=True, text=True, timeout=120)
    assert step.stderr == ""
    outputs = re.findall(r"(.+)<<(\w+)\n(.*)\n\2\n", files["GITHUB_OUTPUT"].read_text())
    return step, {name: value for name, _, value in outputs}, files["GITHUB_STEP_SUMMARY"].read_text()


def build(public, edit="", link=""):
    shutil.rmtree(public, ignore_errors=True)
    public.mkdir()
    for name in ("index", "a", "b"):
        text = words_for(name + edit * (name == "a"))
        links = f'<a href="/a.html">A</a> <a href="/b.html">B</a> <a href="/llms.txt">Guide</a> {link}'
        (public / f"{name}.html").write_text(f"<title>{name}</title><nav>{links}</nav><main><p>{text}</p></main>")


def test_the_manuals_step_keeps_dates_from_one_fresh_build_to_the_next(tmp_path, site, today):
    steps = yaml.safe_load(example("folder.md", "uses:", site.origin))["jobs"]["build"]["steps"]
    inputs, public = next(step["with"] for step in steps if step.get("id") == "sitemap"), tmp_path / "public"
    build(public)
    step, outputs, summary = run_step(tmp_path, inputs)
    assert (step.returncode, outputs.keys()) == (0, ACTION["outputs"].keys())
    assert (outputs["outcome"], outputs["pages"], outputs["sitemap"]) == ("published", "3", str(public / "sitemap.xml"))
    assert "Listed 3 pages" in summary and "\n::warning::Cannot read the previous sitemap" in step.stdout
    assert (public / "robots.txt").read_text() == f"Sitemap: {site.origin}/sitemap.xml\n"

    site.routes = {"/sitemap.xml": Reply(body=(public / "sitemap.xml").read_bytes())}
    build(public, edit="new", link='<a href="/gone*now*">Gone</a>')
    step, outputs, summary = run_step(tmp_path, inputs)
    assert (step.returncode, outputs["broken-links"]) == (4, "1") and "\n::error::Alert broken_links>0" in step.stdout
    dates = read_sitemap(public / "sitemap.xml")
    assert {url: date for url, date in dates.items() if date} == {f"{site.origin}/a.html": today}
    assert "/gone*now*" in MarkdownIt().render(summary) and "/gone*now*" in Path(outputs["report"]).read_text()


def test_a_bad_input_is_text_and_fails_the_step(tmp_path):
    inputs = {"url": './$(touch ran)"; touch ran #', "public-url": "https://example.com"}
    step, outputs, summary = run_step(tmp_path, inputs)
    assert (step.returncode, outputs, "Cannot read the folder" in summary) == (2, {"outcome": "bad_options"}, True)
    assert not (tmp_path / "ran").exists() and not any("${{" in step.get("run", "") for step in STEPS)


def test_lists_in_options_add_up_and_a_bad_line_is_not_quoted(monkeypatch):
    read = runpy.run_path(ROOT / "scripts/action.py")["_inputs"]
    for name in STEPS[-1]["env"]:
        monkeypatch.setenv(name, "")
    monkeypatch.setenv("INPUT_OPTIONS", good := "exclude=/a\r\n\n# more\nexclude = /b\nmax-pages=5\n")
    assert read() == {"exclude": "/a /b", "max_pages": "5"}
    for bad in ("auth me:s3cret==", "s3cret", "max_pages=6"):
        monkeypatch.setenv("INPUT_OPTIONS", good + bad)
        with pytest.raises(OptionsError, match="Line 6 of options") as refusal:
            read()
        assert "s3cret" not in str(refusal.value)


def test_a_host_that_has_no_sitemap_yet_and_says_403(tmp_path, site):
    site.routes = {"/*": Reply(403)}
    build(tmp_path / "public")
    previous = f"{site.origin}/sitemap.xml?part=2&token=s3cret"
    step, _, summary = run_step(tmp_path, {"url": "./public", "public-url": site.origin, "previous": previous})
    assert step.returncode == 1 and "previous: false" in summary and "/sitemap.xml?part=2: forbidden" in summary
    assert "s3cret" not in step.stdout + summary and "s3cret" in site.paths[-1]


def test_actionlint_accepts_the_manuals_workflow_and_the_actions_steps(tmp_path):
    if not shutil.which("actionlint") and not os.environ.get("CI"):
        pytest.skip("actionlint is not installed")
    (tmp_path / ".git").mkdir()
    (workflows := tmp_path / ".github/workflows").mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path)
    recipe = example("folder.md", "uses:", "https://example.com")
    (workflows / "manual.yml").write_text(re.sub(r"OWNER/\S+", "./", recipe))
    # It reads an action's steps only as those of a workflow.
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    called = {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": STEPS}
    (workflows / "steps.yml").write_text(yaml.safe_dump({"on": called, "jobs": {"action": job}}))
    lint = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")
