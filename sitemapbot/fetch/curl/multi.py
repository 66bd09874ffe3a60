"""Runs libcurl's transfers on the asyncio loop.

pycurl's `AsyncCurlMulti` lets go of a handle when it ends, which closes a connection that `raw.py` has yet to use.
"""

import asyncio
from dataclasses import dataclass
from math import inf
from time import monotonic

import pycurl

_SHORTEST_WAIT = 0.001


@dataclass(slots=True)
class Outcome:
    code: int = pycurl.E_OK
    message: str = ""


class Multi:
    def __init__(self, connections: int) -> None:
        self._loop = asyncio.get_running_loop()
        self._running: dict[pycurl.Curl, asyncio.Future[Outcome]] = {}
        self._watched: dict[int, int] = {}
        self._due = self._timer_due = inf
        self._timer: asyncio.TimerHandle | None = None
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, connections)  # or idle ones are closed whenever few requests are out
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._multi.setopt(pycurl.M_TIMERFUNCTION, self._note_due)

    def start(self, curl: pycurl.Curl) -> asyncio.Future[Outcome]:
        """On an open connection, the request has gone out when this returns. Call `release` afterwards."""
        self._running[curl] = ended = self._loop.create_future()
        self._multi.add_handle(curl)
        self._act(pycurl.SOCKET_TIMEOUT, 0)
        return ended

    def release(self, curl: pycurl.Curl) -> None:
        if self._running.pop(curl, None) is not None:
            self._multi.remove_handle(curl)
            self._set_timer()
        curl.close()

    def close(self) -> None:
        for curl, ended in list(self._running.items()):
            ended.cancel()
            self.release(curl)
        for socket in list(self._watched):
            self._watch(pycurl.POLL_REMOVE, socket)
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, lambda *_: None)
        self._multi.close()
        if self._timer:
            self._timer.cancel()

    def _act(self, socket: int, event: int) -> None:
        self._multi.socket_action(socket, event)
        _, succeeded, failed = self._multi.info_read()
        for curl in succeeded:
            self._end(curl, Outcome())
        for curl, code, message in failed:
            self._end(curl, Outcome(code, message))
        self._set_timer()

    def _end(self, curl: pycurl.Curl, outcome: Outcome) -> None:
        if not (ended := self._running[curl]).cancelled():
            ended.set_result(outcome)

    def _watch(self, wanted: int, socket: int, *_: object) -> None:
        wanted = 0 if wanted == pycurl.POLL_REMOVE else wanted
        changed = wanted ^ self._watched.pop(socket, 0)
        if wanted:
            self._watched[socket] = wanted
        if changed & wanted & pycurl.POLL_IN:
            self._loop.add_reader(socket, self._act, socket, pycurl.CSELECT_IN)
        elif changed & pycurl.POLL_IN:
            self._loop.remove_reader(socket)
        if changed & wanted & pycurl.POLL_OUT:
            self._loop.add_writer(socket, self._act, socket, pycurl.CSELECT_OUT)
        elif changed & pycurl.POLL_OUT:
            self._loop.remove_writer(socket)

    def _note_due(self, milliseconds: int) -> None:
        self._due = inf if milliseconds < 0 else monotonic() + milliseconds / 1000

    def _set_timer(self) -> None:
        """libcurl moves its deadline several times a request, so a timer that is too early is left to run."""
        if self._due < self._timer_due:
            if self._timer:
                self._timer.cancel()
            self._timer_due = self._due
            self._timer = self._loop.call_later(max(self._due - monotonic(), _SHORTEST_WAIT), self._on_timer)

    def _on_timer(self) -> None:
        self._timer, self._timer_due = None, inf
        if self._due <= monotonic():
            self._due = inf
            self._act(pycurl.SOCKET_TIMEOUT, 0)
        else:
            self._set_timer()
