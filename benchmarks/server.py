"""Serves a generated site on loopback. `GET /_stats` returns the counters as JSON, and resets them."""

import argparse
import asyncio
import gzip
import json
import re
import time
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http import HTTPStatus

import uvloop

from benchmarks import pages

_SHAPES = {"shop": pages.shop, "dynamic": pages.dynamic, "chain": pages.chain, "wide": pages.wide}
_ID = re.compile(r"(?:/|\?id=)(\d+)(?:&.*)?$")


def _response(
    status: int, body: str = "", media_type: str = "text/html", etag: str = "", *, pack: bool = False
) -> bytes:
    content = gzip.compress(body.encode(), 1) if pack else body.encode()
    lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}", *([f"ETag: {etag}"] if etag else [])]
    lines += ["Content-Encoding: gzip"] if pack else []
    lines += [f"Content-Type: {media_type}; charset=utf-8", f"Content-Length: {len(content)}", "", ""]
    return "\r\n".join(lines).encode() + content


@dataclass
class _Server:
    options: argparse.Namespace
    counters: dict[str, float] = field(default_factory=lambda: defaultdict(int))
    in_flight: int = 0

    async def run(self) -> None:
        server = await asyncio.start_server(self._converse, "127.0.0.1", self.options.port, backlog=1024)
        await server.serve_forever()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                response = await self._answer((await reader.readuntil(b"\r\n\r\n")).decode("latin-1"))
                if not writer.is_closing():
                    writer.write(response)

    async def _answer(self, request: str) -> bytes:
        path = request.split(" ", 2)[1]
        if path == "/_stats":
            counters, self.counters = self.counters, defaultdict(int)
            return _response(200, json.dumps(counters), "application/json")
        self.counters.setdefault("first_request_at", time.time())
        self.in_flight += 1
        self.counters["peak_in_flight"] = max(self.counters["peak_in_flight"], self.in_flight)
        await asyncio.sleep(self.options.latency)
        self.in_flight -= 1
        response = self._resource(path, request)
        self.counters[response[9:12].decode()] += 1  # by status
        return response

    def _resource(self, path: str, request: str) -> bytes:
        if path == "/robots.txt":
            return _response(200, "User-agent: *\nDisallow: /account/\n", "text/plain")
        number, is_dynamic = int(found[1]) if (found := _ID.search(path)) else 0, self.options.shape == "dynamic"
        is_there = path.partition("&")[0] == pages.query(number) if is_dynamic else path == pages.path(number)
        if not is_there or number >= self.options.pages:
            return _response(404, "<title>No such page</title>")
        etag = f'"page-{number}"' if self.options.validators else ""
        if etag and etag in request:
            return _response(304, etag=etag)
        html = _SHAPES[self.options.shape](number, self.options.pages)
        return _response(200, html, etag=etag, pack=is_dynamic and "gzip" in request)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--pages", type=int, required=True)
    parser.add_argument("--shape", choices=_SHAPES, default="shop")
    parser.add_argument("--latency", type=float, default=0, help="in seconds")
    parser.add_argument("--validators", action="store_true", help="honour If-None-Match")
    with suppress(KeyboardInterrupt):
        uvloop.run(_Server(parser.parse_args()).run())
