"""Reads an answer whose headers libcurl refuses and browsers take, such as one with a line that has no colon.

libcurl still makes the connection, so proxies, certificates and the rule on private addresses hold.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import pycurl
from scrapy import Request

from sitemapbot.fetch.curl.answer import Answer
from sitemapbot.fetch.curl.handles import BUFFER_BYTES
from sitemapbot.fetch.curl.route import Route, header_line, header_lines

_T = TypeVar("_T")

_MOST_HEADER_BYTES = 300 * 1024  # as in libcurl


def _question(request: Request, route: Route) -> bytes:
    """In HTTP/1.0, to which no server may answer in chunks."""
    lines = [f"{request.method} {route.target} HTTP/1.0".encode(), *header_lines(request)]
    if b"Host" not in request.headers:
        lines.insert(1, f"Host: {route.authority}".encode())
    if route.proxy and route.is_forwarded and (credentials := route.proxy.authorization):
        lines.append(header_line(b"Proxy-Authorization", credentials))
    return b"\r\n".join([*lines, b"", b""])


async def _when_ready(curl: pycurl.Curl, act: Callable[[], _T], *, writes: bool = False) -> _T:
    loop, socket = asyncio.get_running_loop(), curl.getinfo(pycurl.ACTIVESOCKET)
    watch, unwatch = (loop.add_writer, loop.remove_writer) if writes else (loop.add_reader, loop.remove_reader)
    await asyncio.sleep(0)  # or a server that never pauses would hold the loop
    while True:
        try:
            return act()
        except BlockingIOError:
            ready = asyncio.Event()
        watch(socket, ready.set)
        try:
            await ready.wait()
        finally:
            unwatch(socket)


async def _receive(curl: pycurl.Curl) -> bytes:
    try:
        return await _when_ready(curl, partial(curl.recv, BUFFER_BYTES))
    except pycurl.error:
        return b""


async def exchange(curl: pycurl.Curl, request: Request, route: Route, answer: Answer) -> None:
    """`curl` is connected, and has sent nothing."""
    question = _question(request, route)
    while question:
        question = question[await _when_ready(curl, partial(curl.send, question), writes=True) :]
    data, read = b"", 0
    while answer.headers is None:
        line, ending, rest = data.partition(b"\n")
        if ending:
            answer.on_header(line + ending)
            data = rest
        elif read < _MOST_HEADER_BYTES and (more := await _receive(curl)):
            data, read = data + more, read + len(more)
        else:
            return
    while not answer.stop and answer.received != answer.length and (data := data or await _receive(curl)):
        answer.on_body(data if answer.length is None else data[: answer.length - answer.received])
        data = b""
