"""The tables through which workers share one run. They hold no history: all that lasts is in the store."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sitemapbot.store.database import Database

# Released stores on PostgreSQL hold these tables, so their names stay.
_TABLES = (
    "CREATE TABLE IF NOT EXISTS crew (id INTEGER PRIMARY KEY, job BIGINT, run INTEGER, pace TEXT)",
    "INSERT INTO crew (id) VALUES (1) ON CONFLICT DO NOTHING",
    """CREATE TABLE IF NOT EXISTS crew_workers (
        id TEXT PRIMARY KEY,
        lease DOUBLE PRECISION NOT NULL, -- until then, its slots and its tasks are its own
        slots INTEGER NOT NULL,          -- the most requests that it may have in flight
        busy INTEGER NOT NULL,
        result TEXT                      -- JSON, once the run has ended
    )""",
    """CREATE TABLE IF NOT EXISTS crew_tasks (
        address TEXT PRIMARY KEY, position BIGINT NOT NULL, ticket TEXT NOT NULL, worker TEXT, answer TEXT
    )""",
    "CREATE INDEX IF NOT EXISTS crew_open ON crew_tasks (position) WHERE answer IS NULL",
    "CREATE INDEX IF NOT EXISTS crew_answered ON crew_tasks (position) WHERE answer IS NOT NULL",
)
_FORGET_WORKERS_AFTER = 24 * 3600


class WorkerRow(NamedTuple):
    id: str
    lease: float
    slots: int
    busy: int
    result: str | None = None


class TeamRow(NamedTuple):
    job: int | None
    """The signature of the options that a worker must have."""
    run: int | None
    pace: str | None
    now: float
    """By the database's clock, so that the workers' clocks need not agree."""


class SharedQueue:
    """The caller commits."""

    def __init__(self, database: Database) -> None:
        self.database = database
        if "crew_tasks" not in database.tables():
            database.create(_TABLES)
        database.commit()

    def lock_team(self) -> TeamRow:
        database = self.database
        database.begin_writing()
        ((job, run, pace),) = database.few_rows(f"SELECT job, run, pace FROM crew {database.FOR_UPDATE}")
        return TeamRow(job, run, pace, database.value(f"SELECT {database.CLOCK}"))

    def begin_job(self, job: int, now: float) -> None:
        # Another job's answers may be in another format.
        self.database.execute("DELETE FROM crew_tasks WHERE (SELECT job FROM crew) <> ?", job)
        self.database.execute("UPDATE crew SET job = ?, run = NULL, pace = NULL", job)
        self.database.execute("DELETE FROM crew_tasks WHERE answer IS NULL")  # today's rules may forbid them
        self.database.execute("DELETE FROM crew_workers WHERE lease < ?", now - _FORGET_WORKERS_AFTER)

    def begin_run(self, run: int, *, resumed: bool) -> None:
        self.database.execute("UPDATE crew SET run = ?", run)
        if not resumed:
            self.database.execute("DELETE FROM crew_tasks")

    def end_run(self, result: str) -> None:
        self.database.execute("UPDATE crew SET run = NULL")
        self.database.execute("UPDATE crew_workers SET result = ? WHERE result IS NULL", result)
        self.database.execute("DELETE FROM crew_tasks")

    def workers(self) -> list[WorkerRow]:
        return list(map(WorkerRow._make, self.database.few_rows("SELECT * FROM crew_workers")))

    def renew(self, worker: WorkerRow, pace: str) -> None:
        self.database.execute("UPDATE crew SET pace = ?", pace)
        self.database.execute(
            """INSERT INTO crew_workers VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
               lease = excluded.lease, slots = excluded.slots, busy = excluded.busy""",
            *worker,
        )

    def remove(self, worker: str) -> None:
        self.database.execute("DELETE FROM crew_workers WHERE id = ?", worker)

    def offer(self, tasks: Iterable[tuple[str, int, str]]) -> None:
        """Address, position and request. One that is there already, from an earlier leader, stays as it is."""
        sql = "INSERT INTO crew_tasks (address, position, ticket) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        self.database.execute_many(sql, tasks)

    def claim(self, worker: str, count: int) -> list[str]:
        """The first requests that no living worker holds."""
        database = self.database
        rows = database.few_rows(
            f"""SELECT address, ticket FROM crew_tasks WHERE answer IS NULL AND (worker IS NULL OR worker NOT IN (
                    SELECT id FROM crew_workers WHERE lease > {database.CLOCK} OR id = ?))
                ORDER BY position LIMIT ? {database.SKIP_LOCKED}""",
            *(worker, count),
        )
        # Not one statement with RETURNING, which the SQLite of RHEL 9 lacks.
        database.execute_many("UPDATE crew_tasks SET worker = ? WHERE address = ?", ((worker, row[0]) for row in rows))
        return [page_request for _, page_request in rows]

    def release(self, worker: str, but: Collection[str]) -> None:
        held = self.database.few_rows("SELECT address FROM crew_tasks WHERE worker = ? AND answer IS NULL", worker)
        self.database.execute_many(
            "UPDATE crew_tasks SET worker = NULL WHERE address = ? AND worker = ?",
            ((address, worker) for (address,) in held if address not in but),
        )

    def deliver(self, worker: str, answers: Mapping[str, str]) -> None:
        """Where the task has gone to another worker meanwhile, that one's answer counts."""
        self.database.execute_many(
            "UPDATE crew_tasks SET answer = ? WHERE address = ? AND worker = ?",
            ((answer, address, worker) for address, answer in answers.items()),
        )

    def answers(self) -> list[tuple[str, str]]:
        return self.database.few_rows("SELECT address, answer FROM crew_tasks WHERE answer IS NOT NULL")

    def forget(self, addresses: Iterable[str]) -> None:
        self.database.execute_many("DELETE FROM crew_tasks WHERE address = ?", zip(addresses))
