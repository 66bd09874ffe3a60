"""A private Scrapyd on loopback, whose Python has sitemapbot's requirements but not sitemapbot."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from tests.support.crawls import ENVIRONMENT, ROOT

PROJECT = "sitemapbot"
PROJECT_FILES = ("setup.py", "pyproject.toml", "scrapy.cfg", "requirements.txt", "README.md", ".gitignore")
_CONFIGURATION = "[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {}\npoll_interval = 0.2\nmax_proc = 4\n"
_CONFIGURATION += "jobs_to_keep = 100\n"
_NOT_INHERITED = "PYTHONPATH|SCRAPY"
_ENVIRONMENT = {name: value for name, value in ENVIRONMENT.items() if not re.match(_NOT_INHERITED, name)}


def copy_of_the_project(folder):
    """What a fresh clone would hold of the package and the files beside it."""
    shutil.copytree(ROOT / "sitemapbot", folder / "sitemapbot", ignore=shutil.ignore_patterns("__pycache__"))
    for name in PROJECT_FILES:
        shutil.copy(ROOT / name, folder)
    return folder


def _python(folder, has_sitemapbot):
    venv.create(folder, symlinks=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": str(folder)})
    # The .pth files of a folder that is added so are not read, and one of them is the editable install.
    Path(packages, "requirements.pth").write_text(sysconfig.get_path("purelib") + f"\n{ROOT}" * has_sitemapbot)
    return folder / "bin" / "python"


class Scrapyd:
    """Its jobs run in `folder`, which also holds their default state. Use it in a `with`, and `deploy` first."""

    def __init__(self, folder, env=None, has_sitemapbot=False):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as free:  # Scrapyd cannot pick a port itself
            port = free.getsockname()[1]
        (folder / "scrapyd.conf").write_text(_CONFIGURATION.format(port))
        log = folder / "daemon.log"
        with log.open("w") as file:
            self._process = subprocess.Popen(
                [_python(folder / "env", has_sitemapbot), "-m", "scrapyd", "--pidfile="],
                cwd=folder,
                env=_ENVIRONMENT | {"HOME": str(folder), "XDG_STATE_HOME": str(folder / "state")} | (env or {}),
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        try:
            self.wait(lambda: f"starting on {port}" in log.read_text())
        except BaseException:
            self.stop()
            raise
        self.url = f"http://127.0.0.1:{port}/"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """Ends its jobs too."""
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def wait(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert self._process.poll() is None and time.monotonic() < deadline, self._logs()
            time.sleep(0.2)
        return found

    def _logs(self):
        logs = [self.folder / "daemon.log", *self.folder.glob("logs/*/*/*.log")]
        return "\n".join(log.read_text()[-3000:] for log in logs)

    def deploy(self, project=None):
        """Runs `scrapyd-deploy` in that folder or in a copy of our project, and returns the folder."""
        clone = project or copy_of_the_project(self.folder / "clone")
        (self.folder / ".scrapy.cfg").write_text(f"[deploy:private]\nurl = {self.url}\nproject = {PROJECT}\n")
        deployed = subprocess.run(
            [sys.executable, "-m", "scrapyd_client.deploy", "private"],
            cwd=clone,
            env=_ENVIRONMENT | {"HOME": str(self.folder)},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert '"spiders": 1' in deployed.stdout, deployed.stdout + deployed.stderr
        return clone

    def get(self, path, data=None):
        with build_opener(ProxyHandler({})).open(self.url + path, data, timeout=60) as response:
            return response.read().decode()

    def post(self, endpoint, **fields):
        answer = json.loads(self.get(endpoint, urlencode({"project": PROJECT, **fields}, doseq=True).encode()))
        assert answer["status"] == "ok", answer
        return answer

    def schedule(self, spider="sitemap", **options):
        """Returns the job's id. `setting` takes a list of `NAME=value`."""
        return self.post("schedule.json", spider=spider, **options)["jobid"]

    def cancel(self, job, **fields):
        self.post("cancel.json", job=job, **fields)

    def jobs(self, stage):
        """The `pending`, `running` or `finished` ones by id. A running one has a `pid`."""
        return {job["id"]: job for job in json.loads(self.get(f"listjobs.json?project={PROJECT}"))[stage]}

    def log(self, job):
        return self.get(f"logs/{PROJECT}/sitemap/{job}.log")

    def result(self, job, seconds=120, spider="sitemap"):
        """Waits for the job to end."""
        self.wait(lambda: job in self.jobs("finished"), seconds)
        return json.loads(self.get(f"logs/{PROJECT}/{spider}/{job}.json"))
