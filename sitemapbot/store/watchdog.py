"""Cuts a connection to a PostgreSQL that has frozen. Its machine still answers keepalives, so nothing else would."""

import socket
import threading
import time
from contextlib import suppress
from weakref import ref

import psycopg

_TICK_SECONDS = 1.0
_ASKS_EVERY = 10


class Watchdog:
    """A statement may be slow, so it is given up only if a new connection gets no answer either, or at `patience`."""

    def __init__(self, connection: psycopg.Connection, conninfo: str, patience: int) -> None:
        self.has_cut = False
        self._connection = ref(connection)
        self._conninfo = conninfo
        self._patience = patience
        self._call: object = None
        threading.Thread(target=self._watch, daemon=True).start()

    def __enter__(self) -> None:
        self._call = object()

    def __exit__(self, *_: object) -> None:
        self._call = None

    def _watch(self) -> None:
        # Ticks are counted, and not the clock, so that a pause of this process is not held against the server.
        call, ticks = None, 0
        while not getattr(self._connection(), "closed", True):
            time.sleep(_TICK_SECONDS)
            call, ticks = self._call, ticks + 1 if call and call is self._call else 0
            is_frozen = ticks >= self._patience or (ticks and ticks % _ASKS_EVERY == 0 and self._is_silent())
            if is_frozen and call is self._call:
                self._cut()

    def _is_silent(self) -> bool:
        try:
            psycopg.connect(self._conninfo).close()
        except psycopg.Error as error:  # a refusal, such as "too many clients", is an answer
            return isinstance(error, psycopg.errors.ConnectionTimeout)
        return False

    def _cut(self) -> None:
        self.has_cut = True
        if connection := self._connection():
            with suppress(OSError, psycopg.Error), socket.socket(fileno=socket.dup(connection.fileno())) as line:
                line.shutdown(socket.SHUT_RDWR)
