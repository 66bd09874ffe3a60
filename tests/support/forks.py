"""Starts `python -m` as a fork of `fork_server.py`, because the imports cost several times what a small crawl does."""

import atexit
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def child_command(address):
    return sys.executable, "-I", "-S", str(ROOT / "tests/support/fork_child.py"), address


@cache
def fork_server(environment):
    """Our socket for orders, and the address for those of `fork_child.py`."""
    folder = tempfile.TemporaryDirectory()
    for_children, address = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM), f"{folder.name}/orders"
    for_children.bind(address)
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs, for_children:
        descriptors = [theirs.fileno(), for_children.fileno()]
        command = [sys.executable, "-m", "tests.support.fork_server", *map(str, descriptors)]
        server = subprocess.Popen(
            command,
            cwd=ROOT,
            env=dict(environment),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,  # Python notes at its start what kind of file each stream is
            stderr=subprocess.PIPE,
            pass_fds=descriptors,
        )
    assert server.stdout.readline(), server.stderr.read().decode()
    atexit.register(lambda: (ours.close(), server.wait(), folder.cleanup()))
    return ours, address


def _read(descriptor):
    with os.fdopen(descriptor) as pipe:
        return pipe.read()


class Fork:
    """As much of a `Popen` as the tests use. `imported_in` is the environment that the server has."""

    def __init__(self, module, arguments, cwd, env, imported_in, stdin=None, stderr=None):
        self.returncode = None
        (*outputs, news), theirs = zip(os.pipe(), os.pipe(), os.pipe(), strict=True)
        order = json.dumps({"module": module, "arguments": arguments, "cwd": str(cwd), "env": env, "path": [str(cwd)]})
        orders, _ = fork_server(frozenset(imported_in.items()))
        stdin = os.dup(stdin.fileno()) if stdin else os.open(os.devnull, os.O_RDONLY)
        socket.send_fds(orders, [order.encode()], [stdin, theirs[0], stderr or theirs[1], theirs[2]])
        for descriptor in (stdin, *theirs):
            os.close(descriptor)
        self._news = os.fdopen(news, "rb", buffering=0)
        self.pid = int(self._news.readline())
        readers = ThreadPoolExecutor()
        self._outputs = [readers.submit(_read, descriptor) for descriptor in outputs]
        readers.shutdown(wait=False)

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._news], [], [], timeout)[0]:
            with self._news:
                self.returncode = int(self._news.readline())
        return self.returncode

    def communicate(self, timeout=None):
        if self.poll(timeout) is None:
            raise TimeoutError(f"The process still runs after {timeout} s.")
        return tuple(output.result(timeout) for output in self._outputs)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
