"""Imports Scrapy and sitemapbot once. Then, for each order, a fork of it does what `python -m` would.

`forks.py` and `fork_child.py` are the other side. An order comes with four descriptors: the standard streams, and a
pipe that is told the process's id and later its exit code. The process is killed if nobody is left to read that.
"""

import atexit
import gc
import json
import os
import runpy
import select
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module

from scrapy import cmdline
from scrapy.settings import default_settings
from scrapy.utils import versions
from scrapy.utils.misc import walk_modules_iter

from sitemapbot.launch import parent
from tests.support.forks import child_command

# Nothing here may install a reactor or start a thread.
_MODULES = """
    sitemapbot.addon.recorder sitemapbot.cli.console sitemapbot.cli.main sitemapbot.commands.crawl
    sitemapbot.pipelines sitemapbot.store.postgres
    scrapy.core.scheduler scrapy.core.scraper scrapy.pqueues scrapy.resolver scrapy.squeues
    scrapy.core.downloader.handlers.http11 scrapy.dupefilters
    twisted.internet.asyncioreactor uvloop
""".split()


def import_ahead():
    components = [*default_settings.EXTENSIONS_BASE, *default_settings.DOWNLOADER_MIDDLEWARES_BASE]
    components += default_settings.SPIDER_MIDDLEWARES_BASE
    for name in _MODULES + [path.rpartition(".")[0] for path in components]:
        import_module(name)
    list(walk_modules_iter("scrapy.commands"))
    # Each start would read the same metadata of every installed package.
    cmdline.entry_points, versions._version = cache(cmdline.entry_points), cache(versions._version)
    cmdline.entry_points(group="scrapy.commands")
    versions.get_versions()
    assert "twisted.internet.reactor" not in sys.modules
    gc.freeze()  # or each fork's collector would copy every page of memory


def serve(from_tests, from_children):
    """Returns only in a fork, with its order."""
    while True:
        orders = select.select([from_tests, from_children], [], [])[0][0]
        order, descriptors, *_ = socket.recv_fds(orders, 2**20, 4)
        if not order:
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            sys.exit()
        if os.fork() == 0:
            from_tests.close()
            from_children.close()
            fork_and_watch(*descriptors)
            return json.loads(order)
        for descriptor in descriptors:
            os.close(descriptor)


def fork_and_watch(stdin, stdout, stderr, news):
    """Only its parent can learn how a process has ended, so one stays behind to tell."""
    if (pid := os.fork()) == 0:
        os.dup2(stdin, 0)
        os.dup2(stdout, 1)
        os.dup2(stderr, 2)
    for stream in (stdin, stdout, stderr):
        os.close(stream)
    if pid:
        threading.Thread(target=kill_when_unread, args=[pid, news], daemon=True).start()
        with suppress(BrokenPipeError):
            os.write(news, b"%d\n" % pid)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with suppress(BrokenPipeError):
            os.write(news, b"%d\n" % code)
        os._exit(0)
    os.close(news)


def kill_when_unread(pid, news):
    select.select([news], [], [])  # the writing end of a pipe is ready to read only once it is broken
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def run(module, arguments, cwd, env, path):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:1], sys.argv[1:], tempfile.tempdir = path, arguments, None
    ended = []
    atexit.register(leave, ended)
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        ended.append(ending.code or 0)
        raise


def leave(ended):
    """After the program's threads and exit handlers. Taking every module apart would copy the server's memory."""
    if ended and isinstance(ended[0], int):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(ended[0])


if __name__ == "__main__":
    import_ahead()
    from_tests, from_children = (socket.socket(fileno=int(number)) for number in sys.argv[1:])
    parent.COMMAND = child_command(from_children.getsockname())
    print("Ready", flush=True)
    run(**serve(from_tests, from_children))
