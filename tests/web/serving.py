"""Runs `sitemapbot serve`, and talks to it."""

import json
import os
import re
import shutil
import socket
import tempfile
import threading
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

from tests.support.crawls import ROOT, start_command, wait_until


class Server:
    def __init__(self, *flags, env=None, token=None, forked=True):
        # Not pytest's folder: Chromium's socket needs a short path.
        self.home = Path(tempfile.mkdtemp())
        self.temporary, self._log = self.home / "tmp", self.home / "log"
        self.temporary.mkdir()
        self.headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        environment = {
            "TMPDIR": str(self.temporary),
            "XDG_STATE_HOME": str(self.home / "state"),
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests/web/fake_dns")]),
            "SITEMAPBOT_TOKEN": token or "",
        } | (env or {})
        with self._log.open("w") as log:
            self.process = start_command(
                "serve", "--port=0", *flags, cwd=self.home, env=environment, forked=forked, stderr=log.fileno()
            )
        self.wait_until(lambda: "Ctrl-C" in self.log)
        self.origin = re.search(r"http://[\d.:]+", self.log)[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.communicate(timeout=60)
            assert "Traceback" not in self.log, self.log
        finally:
            self.process.kill()
            shutil.rmtree(self.home)

    @property
    def log(self):
        return self._log.read_text()

    def wait_until(self, condition):
        wait_until(condition, self.process, every=0.05)  # some conditions read all of /proc
        assert self.process.poll() is None, self.log

    @property
    def folders(self):
        """One for each crawl that runs or is kept, and one for the spare process."""
        return set(self.temporary.glob("*/*"))

    def folders_at_rest(self):
        """Their number, once the spare is there."""
        self.wait_until(lambda: self.descendants)
        return len(self.folders)

    @property
    def children(self):
        """Those that are starting or not yet reaped too."""
        return set(Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split())

    @property
    def descendants(self):
        """The ids of the processes that have inherited a crawl's TMPDIR."""
        found = set()
        for path in Path("/proc").glob("[0-9]*/environ"):
            try:
                if f"TMPDIR={self.temporary}/".encode() in path.read_bytes():
                    found.add(int(path.parent.name))
            except OSError:
                continue
        return found

    def ask(self, path, body=None, method=None, **headers):
        connection = HTTPConnection(self.origin.removeprefix("http://"), timeout=60)
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        headers = self.headers | {"Connection": "close"} | {k.replace("_", "-"): v for k, v in headers.items()}
        connection.request(method or ("GET" if body is None else "POST"), path, data, headers)
        return connection.getresponse()

    def crawl(self, path="/api/crawl", **options):
        response = self.ask(path, options)
        assert response.status == 200, response.read()
        return [json.loads(line) for line in response]


class Relay:
    """Stands between a browser and the server, where a proxy or a network would."""

    def __init__(self, server):
        self._to = ("127.0.0.1", int(server.origin.rpartition(":")[2]))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.origin = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.is_down = self.is_silent = False
        self._sockets = []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                if self.is_down:
                    client.close()
                    continue
                pair = [client, socket.create_connection(self._to)]
                self._sockets += pair
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self.is_silent:
                    target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    def cut(self):
        while self._sockets:
            with self._sockets.pop() as each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._sockets.append(self._listener)
        self.cut()
