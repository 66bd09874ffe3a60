"""Sends a crawl's events as NDJSON, for as long as the client stays."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable

from pydantic import BaseModel
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from sitemapbot.web.events import EndEvent, Event
from sitemapbot.web.jobs import Crawl, Crawls

NDJSON = "application/x-ndjson"
ID_HEADER = "X-Crawl-Id"


class EventStream(StreamingResponse):
    def __init__(self, crawls: Crawls, crawl: Crawl, translate: Callable[[Event, Crawl], BaseModel]) -> None:
        # Without the second header, nginx would hold the lines back.
        super().__init__(self._lines(), media_type=NDJSON, headers={ID_HEADER: crawl.id, "X-Accel-Buffering": "no"})
        self._crawls, self._crawl, self._translate = crawls, crawl, translate
        self._has_named_files = False

    async def _lines(self) -> AsyncIterator[str]:
        async for batch in self._crawl.batches():
            events = [self._translate(event, self._crawl) for event in batch]
            # In ASCII, because some readers take U+2028 in a title for the end of a line.
            yield "".join(json.dumps(event.model_dump()) + "\n" for event in events)
            self._has_named_files = isinstance(events[-1], EndEvent)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Listens as well as sends: a write alone would not notice a client that leaves while the site is silent."""
        tasks = [asyncio.create_task(job) for job in (self.stream_response(send), self.listen_for_disconnect(receive))]
        try:
            for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            if not self._has_named_files:
                self._crawls.remove(self._crawl.id)
