"""The crawls that run or are kept, and the spare process that lets the next one begin at once."""

import asyncio
from pathlib import Path

from sitemapbot.options import Options
from sitemapbot.web.crawl import Crawl
from sitemapbot.web.policy import KEPT_CRAWLS, KEPT_SECONDS, Policy, RefusalError
from sitemapbot.web.process import CrawlProcess

_EXPIRED = "The crawl's files have been removed."
_CLOSING = "The server is shutting down."


class Crawls:
    def __init__(self, root: Path, policy: Policy) -> None:
        self._root, self._policy = root, policy
        self._crawls: dict[str, Crawl] = {}
        self._expiries: dict[str, asyncio.TimerHandle] = {}
        self._removals: set[asyncio.Task[None]] = set()
        self._starting = asyncio.Lock()
        self._spare: CrawlProcess | None = None

    async def open(self) -> None:
        self._spare = await CrawlProcess.start(self._root)

    async def start(self, options: Options) -> Crawl:
        async with self._starting:
            if self._spare is None:
                raise RefusalError(503, _CLOSING)
            if sum(crawl.ending is None for crawl in self._crawls.values()) >= self._policy.max_crawls:
                most = self._policy.max_crawls
                raise RefusalError(429, f"This server is busy: its limit of crawls at once is {most}. Try again soon.")
            if not self._spare.is_alive:
                await self._spare.remove()
                self._spare = await CrawlProcess.start(self._root)
            process, self._spare = self._spare, await CrawlProcess.start(self._root)
            crawl = Crawl(process, options, self._policy)
            self._crawls[crawl.id] = crawl
            crawl.running.add_done_callback(lambda _: self._keep(crawl))
            return crawl

    def find(self, crawl_id: str) -> Crawl:
        if crawl_id not in self._crawls:
            raise RefusalError(404, f"There is no such crawl. Files are kept for {KEPT_SECONDS // 60} minutes.")
        return self._crawls[crawl_id]

    def _keep(self, crawl: Crawl) -> None:
        if crawl.id in self._crawls:
            self._expiries[crawl.id] = asyncio.get_running_loop().call_later(KEPT_SECONDS, self.remove, crawl.id)
            if len(self._expiries) > KEPT_CRAWLS:
                self.remove(next(iter(self._expiries)))

    def remove(self, crawl_id: str, why: str = _EXPIRED) -> None:
        if expiry := self._expiries.pop(crawl_id, None):
            expiry.cancel()
        if crawl := self._crawls.pop(crawl_id, None):
            removal = asyncio.create_task(crawl.remove(why))
            self._removals.add(removal)
            removal.add_done_callback(self._removals.discard)

    async def close(self) -> None:
        async with self._starting:
            spare, self._spare = self._spare, None
        for crawl_id in list(self._crawls):
            self.remove(crawl_id, _CLOSING)
        await asyncio.gather(*self._removals, *([spare.remove()] if spare else []))
