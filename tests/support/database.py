"""A throwaway PostgreSQL cluster, run from the system's own binaries."""

import atexit
import functools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import pytest

PASSWORD = "throwaway-password"


def find_binaries() -> Path | None:
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    found = max(debian, key=lambda path: float(path.parts[-3]), default=shutil.which("initdb"))
    return Path(found).resolve().parent if found else None


def require_binaries() -> Path:
    if binaries := find_binaries():
        return binaries
    reason = "PostgreSQL's server is not installed (apt-get install postgresql)"
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


class Postgres:
    """Listens on loopback only. `durable` keeps fsync on, for benchmarks.

    One that `follows` another is its streaming standby.
    """

    def __init__(self, *, durable: bool = False, follows: "Postgres | None" = None) -> None:
        self._binaries = require_binaries()
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._durable = durable
        self.folder = Path(tempfile.mkdtemp(prefix="sentinel-postgres-"))
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
            shutil.chown(self.folder / "password", self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        if follows:
            self._run(
                *("pg_basebackup", "--pgdata=data", f"--dbname={follows.url()}"),
                *("--write-recovery-conf", "--checkpoint=fast", "--no-sync"),
            )
        else:
            self._run(
                *("initdb", "--pgdata=data", "--username=sentinel", "--pwfile=password"),
                *("--auth=password", "--encoding=UTF8", "--no-locale", "--no-sync"),
            )
        self.start()

    @property
    def pid(self) -> int:
        return int((self.folder / "data" / "postmaster.pid").read_text().split()[0])

    def url(self, name: str = "postgres") -> str:
        return f"postgresql://sentinel:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def create_database(self, options: str = "") -> str:
        """Returns the URL of a new, empty database."""
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def drop_database(self, url: str) -> None:
        self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def execute(self, statement: str) -> list[tuple]:
        with psycopg.connect(self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def start(self) -> None:
        settings = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        settings += "" if self._durable else " -c fsync=off"
        self._run("pg_ctl", "start", "--pgdata=data", "--wait", "--log=log", "-o", settings)

    def stop(self) -> None:
        """Without a checkpoint, as in a crash."""
        self._run("pg_ctl", "stop", "--pgdata=data", "--wait", "--mode=immediate")

    def promote(self) -> None:
        self._run("pg_ctl", "promote", "--pgdata=data", "--wait")

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Connections stay open and nothing answers, as when the server's machine hangs."""
        server = psutil.Process(self.pid)
        server.suspend()
        # It stops only once a fork is done, and a child that is missed would go on answering.
        while server.status() != psutil.STATUS_STOPPED:
            time.sleep(0.001)
        children = server.children()
        try:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.suspend()
            yield
        finally:
            for process in (*children, server):
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(signal.SIGCONT)

    def close(self) -> None:
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _run(self, program: str, *arguments: str) -> None:
        done = subprocess.run(
            [self._binaries / program, *arguments],
            cwd=self.folder,
            user=self._user,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            log = self.folder / "log"
            raise RuntimeError(f"{program}: {done.stderr}{log.read_text() if log.exists() else ''}")


@functools.cache
def shared_postgres() -> Postgres:
    """One cluster for each test process. A test that stops its server makes its own."""
    cluster = Postgres()
    atexit.register(cluster.close)
    return cluster


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request: pytest.FixtureRequest) -> Iterator[str | None]:
    """Runs a test on both databases. None means SQLite in the data directory."""
    if request.param == "sqlite":
        yield None
        return
    url = shared_postgres().create_database()
    yield url
    shared_postgres().drop_database(url)
