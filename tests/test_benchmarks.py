import json
import shlex
import subprocess
import sys

import pytest

from tests.support.crawls import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the benchmarks need wait4")


def benchmark(*arguments):
    command = [sys.executable, "-m", "benchmarks", "--scale=0.001", "--repeats=1", *arguments]
    # With an empty PATH there is no npm to call.
    return subprocess.run(command, cwd=ROOT, env={"PATH": ""}, capture_output=True, text=True, timeout=120)


def test_a_tiny_run_measures_each_contestant(tmp_path):
    finished = benchmark("cpu", f"--json={tmp_path}/figures.json")

    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "skipped: it needs node and npm" in finished.stdout
    assert "target at least 9: " in finished.stdout
    runs = json.loads((tmp_path / "figures.json").read_text())["scenarios"]["cpu"]["runs"]
    assert {run["contestant"]: run["urls_found"] for run in runs} == {"sitemapbot": 20, "plain Scrapy spider": 2}
    assert all(run["requests"] > run["pages"] and run["cpu_s"] > 0 and run["peak_mb"] > 10 for run in runs)


def test_the_dynamic_shop_is_listed_without_its_views(tmp_path):
    finished = benchmark("dynamic", "--scale=0.006", f"--json={tmp_path}/figures.json")

    assert finished.returncode == 0, finished.stdout + finished.stderr
    plain, dynamic = json.loads((tmp_path / "figures.json").read_text())["scenarios"]["dynamic"]["runs"]
    assert plain["urls_found"] == dynamic["urls_found"] == 30
    assert dynamic["requests"] >= plain["requests"] + 4


def test_a_crawl_that_lists_too_few_pages_gets_no_figure():
    three_pages = ["/bin/sh", "-c", 'exec "$0" -m benchmarks.server "$@" --pages 3', sys.executable]
    finished = benchmark("startup", f"--site-command={shlex.join(three_pages)}")

    assert finished.returncode == 1
    assert "sitemapbot listed 3 URLs, and the site should have 5" in finished.stdout
    assert "target" not in finished.stdout
