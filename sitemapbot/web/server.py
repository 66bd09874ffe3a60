"""Runs the app on uvicorn, and leaves nothing behind."""

import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette

from sitemapbot.web.app import create_app
from sitemapbot.web.jobs import Crawls
from sitemapbot.web.policy import Policy
from sitemapbot.web.sites import ReadStatuses


class _Server(uvicorn.Server):
    def __init__(self, app: Starlette, crawls: Crawls, on_ready: Callable[[], None]) -> None:
        # No access log: a crawl's address is a secret.
        config = uvicorn.Config(
            app, loop="asyncio", ws="none", lifespan="off", log_level="warning", timeout_graceful_shutdown=2
        )
        super().__init__(config)
        self._crawls, self._on_ready = crawls, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await self._crawls.open()
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._crawls.close()  # first, or uvicorn would wait for their streams
        await super().shutdown(sockets)


def run(
    listener: socket.socket, policy: Policy, read_statuses: ReadStatuses | None, on_ready: Callable[[], None]
) -> None:
    with tempfile.TemporaryDirectory(prefix="sitemapbot-", ignore_cleanup_errors=True) as root:
        crawls = Crawls(Path(root).resolve(), policy)
        server = _Server(create_app(crawls, policy, read_statuses), crawls, on_ready)
        # uvicorn raises the signal again once it has shut down, and the folder is still to be removed then.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
        server.run([listener])
