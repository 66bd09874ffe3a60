"""A child process with a temporary folder of its own. It is started ahead, and then waits for its order."""

import asyncio
import shutil
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from sitemapbot.launch import parent

_MAX_LINE_BYTES = 16 * 2**20
_BROWSER_CLOSING_SECONDS = 5


async def _relay(errors: asyncio.StreamReader) -> None:
    while text := await errors.read(2**16):
        sys.stderr.write(text.decode(errors="replace"))


class CrawlProcess:
    def __init__(self, folder: Path, process: Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.folder = folder
        self._process, self._orders, self._lines = process, process.stdin, process.stdout
        self._relay = asyncio.create_task(_relay(process.stderr))

    @classmethod
    async def start(cls, root: Path) -> Self:
        # The name is short because Chromium keeps a socket in there, and a socket's path has 107 bytes.
        folder = Path(tempfile.mkdtemp(prefix="", dir=root))
        inherited = {name: text for name, text in parent.environment().items() if not name.startswith("SITEMAPBOT_")}
        process = await asyncio.create_subprocess_exec(
            *parent.COMMAND,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env=inherited | {"TMPDIR": str(folder)},
            limit=_MAX_LINE_BYTES,
            start_new_session=True,  # Ctrl-C is for the server alone
        )
        return cls(folder, process)

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def send(self, data: bytes) -> None:
        self._orders.write(data)

    async def messages(self) -> AsyncIterator[object]:
        async for line in self._lines:
            yield parent.Message.decode(line)

    async def end(self) -> None:
        self._orders.close()
        # A browser's driver shares standard error, so that ends once the browser has stopped writing files.
        await asyncio.wait([self._relay], timeout=_BROWSER_CLOSING_SECONDS)
        if not self._relay.done():
            with suppress(ProcessLookupError):
                self._process.kill()
        await self._process.wait()

    async def remove(self) -> None:
        await self.end()
        await asyncio.to_thread(shutil.rmtree, self.folder, ignore_errors=True)
