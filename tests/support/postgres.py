"""A private PostgreSQL cluster, reached only through a socket in its own folder."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import psycopg


def find_programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].resolve().parent if found else None


class Cluster:
    def __init__(self, programs):
        self._programs = programs
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder = Path(tempfile.mkdtemp(prefix="pg"))  # a socket's path must be short
        if self._user:
            shutil.chown(self.folder, self._user)
        # A collation that does not sort by bytes, as most real databases have.
        has_icu = b"--icu-locale" in subprocess.check_output([programs / "initdb", "--help"])
        locale = ["--locale=C", *(["--locale-provider=icu", "--icu-locale=en"] if has_icu else [])]
        self._run("initdb", "--no-sync", "--auth=trust", "--username=owner", "--encoding=UTF8", *locale)
        self.url = f"postgresql://owner:hunter2@/postgres?host={quote(str(self.folder))}"
        self.start()

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, capture_output=True, timeout=120)

    def start(self):
        settings = f"-c listen_addresses= -c unix_socket_directories={self.folder} -c fsync=off"
        self._run("pg_ctl", "start", "--log", self.folder / "log", "-o", settings)

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def sql(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def empty(self):
        for (schema,) in self.sql("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'sitemapbot%'"):
            self.sql(f'DROP SCHEMA "{schema}" CASCADE')

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)
