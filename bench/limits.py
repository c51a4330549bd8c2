"""The machine's bare limits, and the client that loads a server."""
import contextlib
import json
import sqlite3
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bench.harness import Bench, Sampler, elapsed_ms, require
from bench.project import card

PAGES_BETWEEN_CHECKPOINTS = 1000


@contextlib.contextmanager
def bare_commit(bench: Bench) -> Iterator[Sampler]:
    """Times one row in a transaction of its own, as durable as agentd's."""
    with contextlib.closing(sqlite3.connect(bench.folder() / "bare.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE writes (body)")
        # From here on the log is overwritten, which is quicker than extending it.
        database.execute("INSERT INTO writes VALUES (zeroblob(4096 * ?))", [PAGES_BETWEEN_CHECKPOINTS])
        row = [json.dumps(card("bare"))]
        yield lambda: elapsed_ms(lambda: database.execute("INSERT INTO writes VALUES (?)", row))


class Server(Protocol):
    port: int
    token: str
    pid: int
    database: Path


@dataclass
class BareServer:
    port: int
    token: str
    pid: int
    database: Path


@contextlib.contextmanager
def bare_server(bench: Bench, like: Server, reply: bytes = b"") -> Iterator[BareServer]:
    """It ignores the token, which is sent so that requests to both servers are the same."""
    database = bench.folder() / "bare.db"
    with subprocess.Popen([bench.tools / "bare_server", database, reply], stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            yield BareServer(int(process.stdout.readline()), like.token, process.pid, database)
        finally:
            process.kill()


def load(bench: Bench, mode: str, server: Server, *arguments: object) -> list[float]:
    """load_client.cpp explains the arguments and the numbers."""
    command = [bench.tools / "load_client", mode, server.port, server.token, *arguments]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    require(done.returncode == 0, done.stderr)
    return list(map(float, done.stdout.split()))
