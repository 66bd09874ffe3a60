"""Started in place of `python -m sitemapbot.launch.child`, which it has `fork_server.py` run on its own streams.

It passes signals on and ends as the fork does, and the fork dies with it. SIGSTOP alone does not reach the fork.
"""

import json
import os
import signal
import socket
import sys
from contextlib import suppress

PASSED_ON = [signal.SIGINT, signal.SIGTERM]

signal.pthread_sigmask(signal.SIG_BLOCK, PASSED_ON)
order = {"module": "sitemapbot.launch.child", "arguments": [], "cwd": os.path.realpath("."), "env": dict(os.environ)}
order["path"] = os.environ["PYTHONPATH"].split(os.pathsep)
ours, theirs = os.pipe()
with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server:
    server.connect(sys.argv[1])
    socket.send_fds(server, [json.dumps(order).encode()], [0, 1, 2, theirs])
os.close(theirs)
news = os.fdopen(ours, "rb")
pid = int(news.readline())


def pass_on(number, _):
    with suppress(ProcessLookupError):
        os.kill(pid, number)


for number in PASSED_ON:
    signal.signal(number, pass_on)
signal.pthread_sigmask(signal.SIG_UNBLOCK, PASSED_ON)
code = int(news.readline())
if code < 0:
    for number in PASSED_ON:
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), -code)
os._exit(code)
