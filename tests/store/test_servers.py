"""Databases that are old, strict or frozen."""

import os
import signal
import sqlite3
import time
from contextlib import closing, contextmanager

import pytest

from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from sitemapbot.store import postgres as postgres_module
from sitemapbot.store import watchdog
from sitemapbot.store.database import StoreLostError
from sitemapbot.store.store import open_store


def store_at(state):
    return closing(open_store(Options.parse({"url": "example.com", "state": str(state)})))


@contextmanager
def frozen(*pids):
    try:
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(OptionsError, match=r"needs 3\.24 or later"):
        store_at(tmp_path)


def test_a_server_that_ends_idle_sessions_keeps_ours(postgres):
    limits = "-cidle_session_timeout%3D500%20-cidle_in_transaction_session_timeout%3D500"
    with store_at(f"{postgres.url}&options={limits}") as store:
        for _ in ("outside a transaction", "inside one"):
            time.sleep(0.6)
            assert store.database.value("SELECT 1") == 1


def test_a_frozen_server_is_given_up_and_a_slow_one_is_not(postgres, monkeypatch):
    monkeypatch.setattr(watchdog, "_TICK_SECONDS", 0.01)
    server = int((postgres.folder / "data/postmaster.pid").read_text().split()[0])
    with store_at(f"{postgres.url}&connect_timeout=2") as store:
        backend = store.database.value("SELECT pg_backend_pid(), pg_sleep(0.3)")
        with frozen(server, backend), pytest.raises(StoreLostError, match="has stopped answering"):
            store.database.commit()


def test_a_frozen_session_is_given_up_in_the_middle_of_its_rows(postgres, monkeypatch):
    monkeypatch.setattr(watchdog, "_TICK_SECONDS", 0.01)
    monkeypatch.setattr(postgres_module, "_STATEMENT_SECONDS", 100)
    with store_at(postgres.url) as store:
        rows = store.database.rows("SELECT pg_backend_pid() FROM generate_series(1, 5000)")
        with frozen(*next(rows)), pytest.raises(StoreLostError, match="has stopped answering"):
            list(rows)
